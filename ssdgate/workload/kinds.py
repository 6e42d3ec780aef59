"""The workloads that a test can ask for."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

from ssdgate import units
from ssdgate.errors import Refused
from ssdgate.units import Quantity
from ssdgate.workload.load import ResolvedWorkload

_LONGEST_CHECKED = 16 * 1024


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

    @property
    def lbas(self) -> range:
        """The address of each block."""
        return range(self.lba, self.lba + self.blocks)

    def split(self, most: int) -> Iterator["Region"]:
        """Its parts in order, each of at most this many blocks."""
        if most < 1:
            raise Refused(f"a region cannot be split into parts of {most} blocks. Give 1 or more.")
        return (replace(self, lba=lba, blocks=min(most, self.lbas.stop - lba)) for lba in self.lbas[::most])


class Work(ABC):
    """Anything that `drive.run` and `drive.running` take."""

    @abstractmethod
    def resolve(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        """:meta private:"""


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
    flush_every: int = 0
    """Each job sends a flush after this many writes, which also limits its depth."""

    _random: ClassVar[bool]
    _words: ClassVar[str]

    def _read_share(self) -> float:
        return float(self._words.endswith("read"))

    def lasting(self, duration: Quantity) -> "Workload":
        """A copy of this workload with the given duration."""
        return replace(self, duration=duration, amount=None)

    def resolve(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        """:meta private:"""
        block_size = units.size(self.block_size)
        if not block_size or block_size % whole.block_size:
            raise Refused(f"block size {self.block_size!r} must be a multiple of {whole.block_size} bytes.")
        if self.queue_depth < 1 or self.jobs < 1 or (self.rate_iops or 1) < 1:
            raise Refused("queue_depth, jobs and rate_iops must each be 1 or more.")
        if not isinstance(self.flush_every, int) or self.flush_every < 0:
            raise Refused(f"flush_every is {self.flush_every!r}. Give a number of writes.")
        if isinstance(self.span, Region):
            offset, span = self.span.offset, self.span.size
        else:
            offset, span = 0, units.size(self.span, of=whole.size)
        if offset + span > whole.size or span < block_size * self.jobs:
            raise Refused(
                f"a span of {units.show(span, 'B')} must hold a block for each job, and fit in the drive's "
                f"{units.show(whole.size, 'B')}. Give it as a percentage."
            )
        span -= span % block_size
        if self.duration is not None and self.amount is not None:
            raise Refused("a workload takes a duration or an amount, not both.")
        duration = None if self.duration is None else units.seconds(self.duration)
        amount = None if self.amount is None else units.size(self.amount, of=span)
        if duration == 0 or amount == 0:
            raise Refused("a workload's duration or amount must be more than 0.")
        if self.verify:
            if self._read_share() or duration or amount or self.jobs > 1:
                raise Refused(
                    "verify takes one job that only writes, and no duration or amount. Set the span."
                )
            amount = span
        return ResolvedWorkload(
            name=self.name or f"{'verified ' if self.verify else ''}{self._words}",
            random=self._random,
            read_share=self._read_share(),
            block_size=block_size,
            # With more in flight, fio would leave flushes out.
            queue_depth=min(self.queue_depth, self.flush_every or self.queue_depth),
            jobs=self.jobs,
            offset=offset,
            span=span,
            duration_s=duration,
            total_bytes=amount or (None if duration or open_ended else span),
            rate_iops=self.rate_iops,
            seed=seed,
            verify=self.verify,
            checksums=block_size <= _LONGEST_CHECKED or isinstance(self, Fill),
            flush_every=self.flush_every,
        )


class RandomWrite(Workload):
    _random, _words = True, "random write"


class RandomRead(Workload):
    _random, _words = True, "random read"


class SequentialWrite(Workload):
    _random, _words = False, "sequential write"


class Fill(SequentialWrite):
    """The only long writes that carry checksums."""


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


class Jesd219(Workload):
    """The random writes of JESD219's enterprise workload. It has its own sizes, from 512 bytes to 64 KiB."""

    _random, _words = True, "JESD219 enterprise writes"

    def resolve(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        """:meta private:"""
        if self.verify or whole.block_size > 4096:
            raise Refused("Jesd219 cannot verify, and needs blocks of up to 4 KiB. Use RandomWrite.")
        small = {512: 4, **dict.fromkeys(range(1024, 4096, 512), 1)} if whole.block_size == 512 else {}
        shares = {**small, 4096: 77 - sum(small.values()), 8192: 10, 16384: 7, 32768: 3, 65536: 3}
        spread = {
            "bssplit": ":".join(f"{size}/{share}" for size, share in shares.items()),
            "blockalign": "4096",
            "random_distribution": "zoned:50/5:30/15:20/80",
        }
        load = Workload.resolve(replace(self, block_size=8192), whole, seed, open_ended=open_ended)
        return replace(load, spread=tuple(spread.items()))


@dataclass(frozen=True)
class Together(Work):
    """A reader beside a writer, for the duration that either of them has.

    `trace.reads` and `trace.writes` have the results of each.
    """

    reader: Workload
    writer: Workload

    def resolve(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        """:meta private:"""
        both = (self.reader, self.writer)
        parts = [
            it.resolve(whole, seed + n, open_ended=True)
            for n, it in enumerate(both)
            if isinstance(it, Workload)
        ]
        if [each.read_share for each in parts] != [1, 0]:
            raise Refused("Together takes a workload that only reads, and then one that only writes.")
        reader, writer = parts
        durations = {reader.duration_s, writer.duration_s} - {None}
        if reader.total_bytes or writer.total_bytes or len(durations) > 1 or not (durations or open_ended):
            raise Refused(
                "Together needs one duration, and takes no amount and no verify. Give it to the reader."
            )
        duration_s = next(iter(durations), None)
        name, reader = f"{reader.name} beside {writer.name}", replace(reader, duration_s=duration_s)
        return replace(writer, name=name, duration_s=duration_s, reader=reader)
