"""A workload in bytes and seconds, and what it means to run one: the runners' side of the contract."""

import hashlib
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Protocol

from ssdgate.analysis.trace import Direction, Trace

CHECKED_UNIT = 4096
"""Each piece of this size that a workload writes has a header with its offset and a checksum."""
_MOST_KEPT_BYTES = 2**28


@dataclass(frozen=True)
class ReadBack:
    """A job that verifies has had the time for it once it has moved so much, or ends before its runtime."""

    job: str
    least_bytes: int
    runtime_s: float | None
    mixed: bool
    after_each_pass: bool
    """It is time_based, and has no backlog. Some releases of fio then never stop writing."""


@dataclass(frozen=True)
class JobEnd:
    """A job has ended as planned once it has reached either."""

    runtime_s: float | None
    moved_bytes: int | None
    stage: int | None = None
    """Given where the first job of a stage that ends stops the others."""
    read_back: ReadBack | None = None


@dataclass(frozen=True)
class SimulatedPart:
    """One job of a user's file, or several that run side by side, as the simulator runs it."""

    load: "ResolvedWorkload"
    action: Literal["move", "verify", "trim"]
    job: str
    as_it_goes: bool
    """It verifies without waiting for the end of a pass."""


@dataclass(frozen=True)
class JobPlan:
    """What the runner must know of a user's job file to judge its run."""

    ends: tuple[JobEnd, ...]
    idle_s: float
    """The longest planned rest between two I/Os."""
    pauses_s: tuple[float, ...]
    """The longest that each pause between two jobs may take."""
    delay_s: float
    in_flight_bytes: int
    verify_doubt: str = ""
    """Why its verification may fail on a sound drive."""
    commands: int = 0
    """The reads and writes of a replay."""
    counts_trims: bool = False
    """At times it may only trim, so TRIMs count as its I/O."""
    notes: tuple[str, ...] = ()
    simulator_note: str = ""
    simulated: tuple[SimulatedPart, ...] = ()

    def notes_on(self, *, simulated: bool) -> tuple[str, ...]:
        return (*self.notes, self.simulator_note) if simulated and self.simulator_note else self.notes


@dataclass(frozen=True)
class HostSetup:
    """How fio makes a load. It changes nothing of what the drive is asked to do."""

    engine: str = "libaio"
    jobs: int = 1
    """They share the depth of all the load's own jobs."""
    cpus: tuple[int, ...] = ()
    refill_buffers: bool = False


@dataclass(frozen=True)
class ResolvedWorkload:
    """Ends after `duration_s` or `total_bytes`; with neither, it runs until it is stopped."""

    name: str
    random: bool
    read_share: float
    block_size: int
    queue_depth: int
    """Of each job."""
    jobs: int
    offset: int
    span: int
    duration_s: float | None
    total_bytes: int | None
    """Of all jobs together."""
    rate_iops: float | None = None
    """Of all jobs together."""
    seed: int = 0
    verify: bool = False
    """Write each block of the span once, then read all back. Wrong data raises DriveFailure.

    A load that only reads checks the headers that earlier loads wrote.
    """
    files: tuple[str, ...] = ()
    """In place of the drive: one file to work on, or two to copy from the first to the second."""
    fio_job: str | None = None
    """A user's job file, checked. fio runs that; the fields above describe it as well as they can."""
    plan: JobPlan | None = None
    """Goes with `fio_job`."""
    iolog: bytes = field(default=b"", repr=False)
    """The commands that `fio_job` replays."""
    flush_every: int = 0
    """A flush follows this many writes of a job."""
    reader: "ResolvedWorkload | None" = None
    """It runs beside this load, which only writes."""
    spread: tuple[tuple[str, str], ...] = ()
    """fio's options for mixed sizes and places. `block_size` is then the mean."""
    checksums: bool = True
    """Whether its writes are to be read back. For a long write, a checksum costs more than all else."""
    host: HostSetup = HostSetup()

    def as_recorded(self) -> dict[str, Any]:
        """:meta private:"""
        digest = hashlib.sha256(self.iolog).hexdigest() if self.iolog else None
        host = None if self.fio_job else asdict(replace(self.host, jobs=self.fio_jobs))
        reader = self.reader and self.reader.as_recorded()
        plan = self.plan and replace(self.plan, simulated=())
        return asdict(replace(self, iolog=b"", plan=plan)) | {"iolog": digest, "host": host, "reader": reader}

    @property
    def fio_jobs(self) -> int:
        return max(self.jobs, self.host.jobs)

    @property
    def has_end(self) -> bool:
        return bool(self.duration_s or self.total_bytes or self.fio_job)

    @property
    def passes(self) -> int:
        """How often it moves `total_bytes`."""
        return 2 if self.verify and self.read_share < 1 else 1

    @property
    def _takes_headers(self) -> bool:
        is_aligned = not (self.offset % CHECKED_UNIT or self.block_size % CHECKED_UNIT or self.spread)
        return is_aligned and self.read_share < 1 and not (self.verify or self.files or self.fio_job)

    @property
    def writes_checksums(self) -> bool:
        return self._takes_headers and self.checksums

    @property
    def keeps_buffers(self) -> bool:
        """Not if it also reads, since a read overwrites its buffer."""
        fits = self.block_size * self.queue_depth * self.jobs <= _MOST_KEPT_BYTES
        return self._takes_headers and fits and not (self.read_share or self.host.refill_buffers)

    @property
    def direction(self) -> Direction:
        if self.reader:
            return "both"
        return "write" if self.read_share == 0 else "read" if self.read_share == 1 else "both"


@dataclass(frozen=True)
class Progress:
    elapsed_s: float = 0.0
    done_bytes: int = 0
    iops: float | None = None
    """Of the last whole second."""


class Running(Protocol):
    """A load that has begun. Each method may raise DriveFailure or BenchError."""

    @property
    def started_s(self) -> float:
        """The trace's zero, on the drive's clock."""

    @property
    def progress(self) -> Progress: ...

    def wait(self, seconds: float) -> bool:
        """Let it run for that long at most. True once it has ended by itself."""

    def snapshot(self) -> Trace:
        """The trace so far, perhaps without latencies. Never raises, so that it serves as evidence."""

    def finish(self) -> Trace:
        """Stop it if it still runs, and wait for the I/O in flight."""

    def abort(self) -> None:
        """Stop it at once. Never raises or blocks for long; harmless after `finish`."""
