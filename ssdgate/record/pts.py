"""What a test of the `pts` suite adds to its record. Every round of every cell is in its `pts.csv`."""

from ssdgate.record.base import Model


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
