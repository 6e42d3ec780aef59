"""What fio's report says of a run, in whichever form it came.

Its `iops_min` is not read: it leaves out the seconds without I/O.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ssdgate.analysis.directions import PERCENTILES, commands_needed

DIRECTIONS = ("read", "write", "trim")
ALL_CLIENTS = "All clients"
"""The name of the sum that fio's client adds."""


class Longest(NamedTuple):
    """A latency as fio gave it, and the least and the most of it that may be the drive's."""

    seconds: float = 0
    least_s: float = 0
    most_s: float = 0


def longest_of(latencies: Iterable[Longest]) -> Longest:
    return Longest(*map(max, zip(Longest(), *latencies, strict=True)))


@dataclass
class Side:
    """The reads, the writes or the trims of a job."""

    runtime_ms: float = 0
    iops: float = 0
    ios: float = 0
    moved_bytes: float = 0
    longest: Longest | None = None
    percentiles: dict[float, float] = field(default_factory=dict)


@dataclass
class Job:
    """Or a group of jobs that report together."""

    name: str
    group: int = 0
    members: int | None = None
    error: int = 0
    sides: dict[int, Side] = field(default_factory=dict)
    """By direction, as the logs number them."""
    flush: Longest = field(default_factory=Longest)
    host: str = ""
    process: tuple[int, int] | None = None
    """The start of fio in the file, and the process id. Ids repeat in containers."""
    interval_ms: int = 0
    waits: bool = False
    moment: float = 0
    """It rises from one report to the next, where ramp_time may reset the counts between them."""

    @property
    def runtime_ms(self) -> float:
        return max((side.runtime_ms for side in self.sides.values()), default=0)

    @property
    def moved_bytes(self) -> float:
        return sum(side.moved_bytes for side in self.sides.values())

    @property
    def longest(self) -> Longest:
        return longest_of(side.longest for side in self.sides.values() if side.longest)

    def may_follow(self, earlier: "Job") -> bool:
        """Whether this can be the same job, later in its run."""
        if any(getattr(self, it) != getattr(earlier, it) for it in ("name", "group", "host", "process")):
            return False
        return self.moment > earlier.moment or (
            self.runtime_ms >= earlier.runtime_ms
            and self.moved_bytes >= earlier.moved_bytes
            and self.longest.most_s >= earlier.longest.seconds
            and bool(self.error) >= bool(earlier.error)
        )


def latency_unit_of(version: str) -> float | None:
    """Of the logs."""
    numbers = tuple(map(int, re.findall(r"\d{1,9}", version)[:2]))
    return None if not numbers else 1e-6 if numbers < (2, 99) else 1e-9


@dataclass
class Summary:
    path: Path
    entries: list[Job] = field(default_factory=list)
    latency_unit_s: float | None = None
    """Of the logs, where the report shows fio's version."""
    has_flushes: bool = True
    """It would show a slow flush."""
    cut: str = ""
    """What shows that jobs or directions may be missing."""
    notes: list[str] = field(default_factory=list)

    @property
    def _sides(self) -> list[tuple[int, Side]]:
        return [pair for job in self.entries for pair in job.sides.items()]

    @property
    def jobs(self) -> int:
        return sum(job.members or 1 for job in self.entries)

    @property
    def counts_jobs(self) -> bool:
        return not self.cut and all(job.members for job in self.entries)

    @property
    def runtimes_ms(self) -> list[float]:
        return [job.runtime_ms for job in self.entries]

    @property
    def ios(self) -> float:
        return sum(side.ios for _, side in self._sides)

    @property
    def mean_iops(self) -> float:
        return sum(side.iops for _, side in self._sides)

    @property
    def mean_bytes_per_s(self) -> float:
        return sum(side.moved_bytes * 1000 / side.runtime_ms for _, side in self._sides if side.runtime_ms)

    @property
    def longest_io(self) -> Longest:
        return longest_of(job.longest for job in self.entries)

    @property
    def longest_flush(self) -> Longest:
        return longest_of(job.flush for job in self.entries)

    @property
    def longest(self) -> Longest:
        return longest_of((self.longest_io, self.longest_flush))

    @property
    def times_every_io(self) -> bool:
        return not self.cut and all(side.longest for _, side in self._sides if side.moved_bytes)

    @property
    def percentiles(self) -> dict[float, float]:
        """Of the slowest job and direction."""
        sides = [side for _, side in self._sides]
        found = {
            rank: max(
                (it.percentiles.get(rank, 0) for it in sides if it.ios >= commands_needed(rank)), default=0
            )
            for rank in PERCENTILES
        }
        return {rank: seconds for rank, seconds in found.items() if seconds}

    @property
    def block_sizes(self) -> dict[int, set[int]]:
        """By direction."""
        sizes: dict[int, set[int]] = {}
        for way, side in self._sides:
            if side.ios >= 1:
                sizes.setdefault(way, set()).add(round(side.moved_bytes / side.ios / 512) * 512)
        return sizes

    @property
    def intervals_ms(self) -> set[int]:
        return {job.interval_ms for job in self.entries} - {0}

    @property
    def errors(self) -> list[str]:
        return [f"Job {job.name[:60]!r} met error {job.error}." for job in self.entries if job.error]

    @property
    def in_turn(self) -> bool:
        """Some jobs waited for others, or may have."""
        return any(job.waits for job in self.entries[1:])
