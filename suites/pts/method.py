"""The tables of the SNIA PTS method: its profiles, and the cells and results of each test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from ssdgate.extend import Unit

KIB = 1024
BURST_S = 5
IDLE_TIMES_S = (5, 10, 15, 25, 50)
READ_PERCENTS = (100, 95, 65, 50, 35, 5, 0)
SIZES_KIB = (1024, 128, 64, 32, 16, 8, 4, 0.5)


@dataclass(frozen=True)
class Profile:
    write_cache: bool
    active_range: float
    threads: int
    queue_depth: int
    """Of each thread."""


PROFILES = {"client": Profile(True, 0.75, 2, 16), "enterprise": Profile(False, 1.0, 4, 32)}

UNITS: dict[str, Unit] = {
    "min_iops": "IOPS",
    "min_rate": "B/s",
    "max_mean_latency": "s",
    "max_p99_999_latency": "s",
    "max_latency": "s",
    "max_time": "s",
}
"""Each measure has the name of its limit."""


@dataclass(frozen=True)
class Cell:
    block_size: int
    read_percent: int

    @property
    def name(self) -> str:
        size = self.block_size if self.block_size < KIB else f"{self.block_size // KIB}k"
        return f"{size}_r{self.read_percent}"

    @property
    def words(self) -> str:
        return f"{self.block_size / KIB:g} KiB {self.read_percent}/{100 - self.read_percent}"


@dataclass(frozen=True)
class Matrix:
    cells: Sequence[Cell]
    """In the order of a round."""
    tracked: Sequence[Cell]
    headline: Sequence[Cell]
    """Recorded as figures even without a limit."""
    measures: Sequence[str]
    """The first is the one that must settle."""


def _cells(*pairs: tuple[float, int]) -> list[Cell]:
    return [Cell(int(kib * KIB), reads) for kib, reads in pairs]


def _grid(read_percents: Sequence[int], sizes_kib: Sequence[float]) -> list[Cell]:
    return _cells(*((kib, reads) for reads, kib in product(read_percents, sizes_kib)))


MATRICES = {
    "iops": Matrix(
        cells=_grid(READ_PERCENTS, SIZES_KIB),
        tracked=_cells((4, 0), (64, 65), (1024, 100)),
        headline=_cells((4, 0), (4, 65), (4, 100), (64, 65), (1024, 100)),
        measures=("min_iops",),
    ),
    "throughput": Matrix(
        cells=_cells((128, 100), (128, 0), (1024, 100), (1024, 0)),
        tracked=_grid((0,), (128, 1024)),
        headline=_grid((100, 0), (128, 1024)),
        measures=("min_rate",),
    ),
    "latency": Matrix(
        cells=_grid((100, 65, 0), (8, 4, 0.5)),
        tracked=_cells((4, 0)),
        headline=_grid((100, 0), (4,)),
        measures=("max_mean_latency", "max_p99_999_latency", "max_latency"),
    ),
}

IOPS, THROUGHPUT, LATENCY = MATRICES.values()

RESULTS: dict[str, Mapping[str, Sequence[str]]] = {
    **{test: {cell.name: it.measures for cell in it.cells} for test, it in MATRICES.items()},
    "write_saturation": dict.fromkeys(("fresh", "saturated"), ("min_iops",)),
    "host_idle_recovery": {
        f"{part}_{seconds}s": ("min_iops",) for seconds in IDLE_TIMES_S for part in ("idle", "after")
    },
    "cross_stimulus_recovery": {
        **dict.fromkeys(("sequential", "random", "sequential_again"), ("min_rate",)),
        "recovery": ("max_time",),
    },
}
"""For each test, its cells; for each cell, its measures."""
