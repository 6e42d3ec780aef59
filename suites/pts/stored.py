"""What a test of the `pts` suite adds to its record. Every round of every cell is in its `pts.csv`."""

from collections.abc import Iterator

from pydantic import BaseModel, ConfigDict

from ssdgate.extend import ComparedAs, TestResult, steady

from .method import UNITS

_METRICS = {
    "max_latency": "max_latency_s",
    "max_p99_999_latency": "p99.9_latency_s",
    "max_mean_latency": "mean_latency_s",
    "max_time": "mean_latency_s",
}


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True)


class PtsCell(Model):
    values: dict[str, float | None]
    """By the name of the limit that each can have. Of a matrix, over the last window."""
    spread: float | None = None
    """The range of its first measure over the window, as a share of the mean."""
    host_paced: bool = False
    doubt: str = ""
    """Why it has no value, or why a value may not be the drive's."""


class PtsTrack(Model):
    """A cell that must settle."""

    cell: str
    unit: str
    rounds: list[float | None] = []
    mean: float | None = None
    """Of the last window, as the two shares of it below are."""
    excursion: float | None = None
    drift: float | None = None
    steady: bool = False


class PtsPhase(Model):
    """A stretch of a test that runs over time, averaged down to a few points."""

    name: str
    unit: str
    start_s: float
    step_s: float
    points: list[float | None]


class PtsResult(Model):
    test: str
    profile: str
    active_bytes: int
    jobs: int
    queue_depth: int
    """Of each job."""
    shortened: list[str] = []
    """How the policy cut the method short."""
    purge: str | None = None
    write_cache: bool | None = None
    """None: the drive has none."""
    finished: bool = False
    steady: bool | None = None
    """None: it could not be told, or the test does not ask."""
    ending: str = ""
    """Why the test stopped where it did."""
    tracked: list[PtsTrack] = []
    cells: dict[str, PtsCell] = {}
    phases: list[PtsPhase] = []


def result_of(test: TestResult) -> PtsResult | None:
    return PtsResult.model_validate(test.suite_data) if test.suite_data else None


def remarks(test: TestResult) -> Iterator[str]:
    if result := result_of(test):
        if result.shortened:
            yield f"Shortened: {test.id}: {'; '.join(result.shortened)}"
        if result.steady is False and test.outcome == "pass":
            yield f"Not steady: {test.id}"


def cells(test: TestResult) -> Iterator[tuple[str, float | None, str]]:
    """Every value of every cell, by the key of its limit. An unfinished test has only values so far."""
    if (result := result_of(test)) and result.finished:
        for name, cell in result.cells.items():
            for measure, value in cell.values.items():
                yield f"pts.{result.profile}.{result.test}.{name}.{measure}", value, UNITS.get(measure, "")


def compared_as(test: TestResult, check: str) -> ComparedAs | None:
    """A mean of five rounds is uncertain by about their range, which counts as far as steady state allows."""
    if check == "pts.max_stall":
        return ComparedAs("max_stall_s")
    place, _, measure = check.rpartition(".")
    if not ((result := result_of(test)) and (cell := result.cells.get(place.rpartition(".")[2]))):
        return None
    is_mean = measure in ("min_iops", "min_rate", "max_mean_latency")
    noise = min(cell.spread or 0, steady.MAX_EXCURSION) if is_mean else 0
    return ComparedAs(_METRICS.get(measure, "mean_iops"), noise, cell.host_paced)
