"""The workloads that a test can ask for."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

from ssdgate import units
from ssdgate.errors import Refused
from ssdgate.units import Quantity
from ssdgate.workload.load import ResolvedWorkload


@dataclass(frozen=True)
class Region:
    """Whole blocks of one drive."""

    lba: int
    blocks: int
    block_size: int

    @property
    def offset(self) -> int:
        return self.lba * self.block_size

    @property
    def size(self) -> int:
        return self.blocks * self.block_size


class Work(ABC):
    """Anything that `drive.run` and `drive.running` take."""

    @abstractmethod
    def _load(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload: ...


@dataclass(frozen=True)
class Idle:
    """A phase without I/O."""

    time: Quantity


@dataclass(frozen=True)
class Workload(Work):
    """Direct I/O with incompressible data.

    It covers `span`: a Region, or a size or percentage from the drive's start. It ends after
    `duration`, or after `amount`: a size, or a percentage of the span. With neither, `drive.run`
    moves the span's size once and `drive.running` goes on until its block ends. With `verify`, it
    writes each block once and reads all back.
    """

    block_size: Quantity = "4 KiB"
    _: KW_ONLY
    queue_depth: int = 32
    jobs: int = 1
    span: Quantity | Region = "100 %"
    duration: Quantity | None = None
    amount: Quantity | None = None
    rate_iops: float | None = None
    verify: bool = False
    name: str | None = None

    _random: ClassVar[bool]
    _words: ClassVar[str]

    def _read_share(self) -> float:
        return float(self._words.endswith("read"))

    def lasting(self, duration: Quantity) -> "Workload":
        return replace(self, duration=duration, amount=None)

    def _load(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        return _resolve(self, whole, seed, open_ended=open_ended)


class RandomWrite(Workload):
    _random, _words = True, "random write"


class RandomRead(Workload):
    _random, _words = True, "random read"


class SequentialWrite(Workload):
    _random, _words = False, "sequential write"


class SequentialRead(Workload):
    _random, _words = False, "sequential read"


@dataclass(frozen=True)
class _Mix(Workload):
    _: KW_ONLY
    writes: Quantity = "50 %"

    def _read_share(self) -> float:
        if (share := units.parse(self.writes, "fraction")) > 1:
            raise Refused(f'writes={self.writes!r} is more than all. Write it like "30 %".')
        return round(1 - share, 2)


class RandomMix(_Mix):
    _random, _words = True, "random mix"


class SequentialMix(_Mix):
    _random, _words = False, "sequential mix"


def _resolve(workload: Workload, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
    block_size = units.size(workload.block_size)
    if not block_size or block_size % whole.block_size:
        raise Refused(f"block size {workload.block_size!r} must be a multiple of {whole.block_size} bytes.")
    if workload.queue_depth < 1 or workload.jobs < 1 or (workload.rate_iops or 1) < 1:
        raise Refused("queue_depth, jobs and rate_iops must each be 1 or more.")
    if isinstance(workload.span, Region):
        offset, span = workload.span.offset, workload.span.size
    else:
        offset, span = 0, units.size(workload.span, of=whole.size)
    if offset + span > whole.size or span < block_size * workload.jobs:
        raise Refused(
            f"a span of {units.show(span, 'B')} must hold a block for each job, and fit in the drive's "
            f"{units.show(whole.size, 'B')}. Give it as a percentage."
        )
    span -= span % block_size
    if workload.duration is not None and workload.amount is not None:
        raise Refused("a workload takes a duration or an amount, not both.")
    duration = None if workload.duration is None else units.seconds(workload.duration)
    amount = None if workload.amount is None else units.size(workload.amount, of=span)
    if duration == 0 or amount == 0:
        raise Refused("a workload's duration or amount must be more than 0.")
    if workload.verify:
        if workload._read_share() or duration or amount or workload.jobs > 1:
            raise Refused("verify takes one job that only writes, and no duration or amount. Set the span.")
        amount = span
    return ResolvedWorkload(
        name=workload.name or f"{'verified ' if workload.verify else ''}{workload._words}",
        random=workload._random,
        read_share=workload._read_share(),
        block_size=block_size,
        queue_depth=workload.queue_depth,
        jobs=workload.jobs,
        offset=offset,
        span=span,
        duration_s=duration,
        total_bytes=amount or (None if duration or open_ended else span),
        rate_iops=workload.rate_iops,
        seed=seed,
        verify=workload.verify,
    )
