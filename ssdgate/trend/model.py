"""What `ssdgate trend --json` prints. A build is named by its place in `builds`, from 0."""

from typing import Literal

from pydantic import Field

from ssdgate.record.base import Model
from ssdgate.record.model import FORMAT, Verdict

Outcome = Literal["regressed", "inconclusive", "improved", "unchanged"]


class Build(Model):
    name: str
    folder: str
    started: str
    firmware: str
    labels: dict[str, str]
    drives: list[str]
    verdict: Verdict


class Move(Model):
    kind: Literal["step", "drift"]
    build: int
    """The first that has moved."""
    last_build: int
    before: float
    after: float
    change: float | None
    """As a share of `before`."""
    worse: bool
    tolerances: float = Field(exclude=True)
    """Its size in these, by which unlike values are ranked."""


class ValueTrend(Model):
    test: str
    metric: str
    unit: str
    outcome: Outcome
    detail: str = ""
    first: float
    latest: float
    """This and `first` are fitted levels, not single measurements."""
    change: float | None
    moves: list[Move]
    outliers: list[int]
    values: list[float | None]
    levels: list[float | None] = Field(exclude=True)


class TestTrend(Model):
    __test__ = False

    test: str
    outcome: Outcome
    detail: str
    first_failing: int | None
    failing_since: int | None
    """Null if the last build with an answer passed."""
    outcomes: list[str | None]


class Wear(Model):
    """Of one sample. The lists have its state at the end of each of its runs."""

    serial: str
    builds: list[int] = Field(default=[])
    wear_used_percent: list[int | None] = Field(default=[])
    written_bytes: list[int] = Field(default=[])
    """The drive's counter, or what its runs have written if that is more."""
    written_by_runs_bytes: int = 0
    rated_bytes: float | None = None
    rating_assumed: bool = True
    rating_used: float | None = None
    runs_left: int | None = None
    """Until the wear counter or the rating is used up, at the rate of these runs."""


class LeftOut(Model):
    folder: str
    reason: str


class Trend(Model):
    format: int = FORMAT
    verdict: Verdict
    reason: str
    drive: str
    simulated: bool
    builds: list[Build]
    tests: list[TestTrend]
    values: list[ValueTrend]
    wear: list[Wear]
    left_out: list[LeftOut]
    warnings: list[str]
