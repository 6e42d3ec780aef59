"""One read pass over all that fills and workloads have written, checked by fio."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

from ssdgate.access.channel import Channel
from ssdgate.analysis.mismatch import Mismatch, WrongData
from ssdgate.workload.kinds import Region, SequentialRead, Work
from ssdgate.workload.load import CHECKED_UNIT, ResolvedWorkload

_BLOCK = 128 * 1024
_MOST_READ_AGAIN = 2**30


@dataclass(frozen=True)
class _CheckedRead(Work):
    block_size: int
    span: Region

    def resolve(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        read = SequentialRead(self.block_size, span=self.span, name="read back")
        return replace(read.resolve(whole, seed, open_ended=False), verify=True)


def _part(whole: Region, start: int, end: int) -> Region:
    return Region(start // whole.block_size, (end - start) // whole.block_size, whole.block_size)


def read_back(run: Callable[[Work], object], channel: Channel, whole: Region) -> list[Mismatch]:
    unit = max(CHECKED_UNIT, whole.block_size)
    end = whole.size - whole.size % unit

    def wrong_in(start: int, stop: int, block_size: int) -> list[Mismatch]:
        try:
            if start < stop:
                run(_CheckedRead(block_size, _part(whole, start, stop)))
        except WrongData as error:
            channel.evidence.errors.remove(error)
            channel.on_failure()
            return error.mismatches
        return []

    def by_unit(wrong: list[Mismatch]) -> dict[int, list[Mismatch]]:
        return {at: list(run) for at, run in groupby(wrong, lambda each: each.lba * whole.block_size // unit)}

    again: list[Mismatch] = []
    if found := wrong_in(0, end - end % _BLOCK, _BLOCK):
        # After a wrong header, fio skips the rest of that read.
        first, last = (each.lba * whole.block_size // _BLOCK * _BLOCK for each in (found[0], found[-1]))
        if last - first < _MOST_READ_AGAIN:
            again = wrong_in(first, last + _BLOCK, unit)
    found += wrong_in(end - end % _BLOCK, end, unit)
    # The read that is as long as the write was can tell which blocks of a unit are wrong.
    units = by_unit(found)
    units |= {at: min(units.get(at, run), run, key=len) for at, run in by_unit(again).items()}
    return [each for at in sorted(units) for each in units[at]]
