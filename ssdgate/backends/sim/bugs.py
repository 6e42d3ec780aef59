"""Faults that need a sequence of commands, a race, wear or a rare chance.

Each sees the commands that the media gets, and may do something else in their place.
"""

import random
from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from ssdgate.backends.sim.contents import Contents
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.protocol.commands import Range

_UNIT = 8
_Saved = tuple[int, bytes]
"""An LBA, and the data from there on."""


def _overlap(one: Range, other: Range) -> bool:
    return one[0] < sum(other) and other[0] < sum(one)


def _blocks(data: bytes) -> int:
    return len(data) // BLOCK_SIZE


@dataclass
class Activity:
    """What else the drive is doing."""

    beside: list[tuple[str, int, int]] = field(default_factory=list)
    """The other commands in flight, each as its kind, LBA and blocks."""
    collects: bool = False
    """Whether garbage collection has to move data."""


class Firmware:
    """A sound one. Where a drive has two bugs, reads and writes pass through one to the one `below`."""

    name: ClassVar[str]
    saved: _Saved | None = None

    def __init__(self, contents: Contents, seed: int, activity: Activity, below: "Firmware | None") -> None:
        self.contents, self.random = contents, random.Random(f"bug {seed}")
        self.activity, self._below = activity, below

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        if self._below:
            self._below.write(lba, data, fua)
        else:
            self.contents.write(lba, data)

    def read(self, lba: int, blocks: int) -> bytes:
        return (self._below or self.contents).read(lba, blocks)

    def trim(self, lba: int, blocks: int) -> None:
        """Before the blocks are cleared."""

    def flush(self) -> None: ...

    def idle(self, seconds: float) -> None: ...

    def reset(self) -> None: ...

    def collected(self, lba: int, blocks: int) -> None:
        """Garbage collection has run under random writes to this span."""

    def save(self, lba: int, blocks: int) -> None:
        self.saved = lba, self.contents.read(lba, blocks)

    def restore(self) -> None:
        if self.saved:
            self.contents.write(*self.saved)
        self.saved = None

    def holds(self, lba: int, blocks: int) -> bool:
        return bool(self.saved and _overlap((self.saved[0], _blocks(self.saved[1])), (lba, blocks)))

    def is_overwrite(self, lba: int) -> bool:
        return any(self.contents.read(lba, 1))

    def races(self, kind: str, lba: int = 0, blocks: int = 2**64) -> bool:
        beside = self.activity.beside
        return any(it == kind and _overlap((at, count or 1), (lba, blocks)) for it, at, count in beside)


class TrimOvertakesWrite(Firmware):
    """a TRIM ends in the next idle time, and then also takes a shorter write that came after it"""

    name = "trim-overtakes-write"
    trimmed: Range = (0, 0)
    victim: Range | None = None

    def trim(self, lba: int, blocks: int) -> None:
        self.trimmed = lba, blocks

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        super().write(lba, data, fua)
        if _overlap(self.trimmed, (lba, _blocks(data))) and _blocks(data) < self.trimmed[1]:
            self.victim = lba, _blocks(data)

    def flush(self) -> None:
        self.trimmed, self.victim = (0, 0), None

    def idle(self, seconds: float) -> None:
        if self.victim:
            self.contents.clear(*self.victim)
        self.flush()


class FlushUndoesTrim(Firmware):
    """a flush writes a cached write of up to 8 KiB back, although it was trimmed since"""

    name = "flush-undoes-trim"
    was_trimmed = False

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        super().write(lba, data, fua)
        self.saved, self.was_trimmed = None if fua or _blocks(data) > 2 * _UNIT else (lba, data), False

    def trim(self, lba: int, blocks: int) -> None:
        self.was_trimmed |= self.holds(lba, blocks)

    def flush(self) -> None:
        self.saved = self.saved if self.was_trimmed else None
        self.restore()


class ResetLosesMapEntry(Firmware):
    """a reset loses the map entry of the last overwrite under 4 KiB, flushed or not"""

    name = "reset-loses-map-entry"

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        if _blocks(data) < _UNIT and self.is_overwrite(lba):
            self.save(lba, 1)
        super().write(lba, data, fua)

    def reset(self) -> None:
        self.restore()


class CacheOverwritesFua(Firmware):
    """a FUA write passes a cached write of the same blocks, which the next flush then puts over it"""

    name = "cache-overwrites-fua"
    cached: _Saved | None = None

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        super().write(lba, data, fua)
        if not fua:
            self.cached = lba, data
        elif self.cached and _overlap((self.cached[0], _blocks(self.cached[1])), (lba, _blocks(data))):
            self.saved = self.cached

    def flush(self) -> None:
        self.cached = None
        self.restore()


class StaleReadAhead(Firmware):
    """a read also fetches the next 4 KiB, and a write of less than that does not drop them"""

    name = "stale-read-ahead"

    def read(self, lba: int, blocks: int) -> bytes:
        data = super().read(lba, blocks)
        if self.saved and 0 <= (at := lba - self.saved[0]) <= _UNIT - blocks:
            data = self.saved[1][at * BLOCK_SIZE : (at + blocks) * BLOCK_SIZE]
        self.save(lba + blocks, _UNIT)
        return data

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        super().write(lba, data, fua)
        self.saved = None if _blocks(data) >= _UNIT else self.saved

    def trim(self, lba: int, blocks: int) -> None:
        self.saved = None


class WriteRevivesTrimmed(Firmware):
    """a short write into the last trimmed range merges with the old data of its 4 KiB, one time in three"""

    name = "write-revives-trimmed"

    def trim(self, lba: int, blocks: int) -> None:
        self.save(lba, min(blocks, 16 * _UNIT))

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        unit = lba - lba % _UNIT
        if self.saved and self.holds(lba, 1) and _blocks(data) < _UNIT and self.random.random() < 1 / 3:
            at = max(0, unit - self.saved[0])
            self.contents.write(
                self.saved[0] + at, self.saved[1][at * BLOCK_SIZE : (at + _UNIT) * BLOCK_SIZE]
            )
        self.saved = None if self.holds(lba, _blocks(data)) else self.saved
        super().write(lba, data, fua)


class IdleReordersWrites(Firmware):
    """in idle time of over 150 ms, the last two cached writes reach the flash in the wrong order"""

    name = "idle-reorders-writes"
    latest: _Saved | None = None

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        super().write(lba, data, fua)
        self.saved, self.latest = (None, None) if fua else (self.latest, (lba, data))

    def trim(self, lba: int, blocks: int) -> None:
        self.flush()

    def flush(self) -> None:
        self.saved = self.latest = None

    def idle(self, seconds: float) -> None:
        if seconds > 0.15:
            self.restore()


class ReadCancelsWrite(Firmware):
    """one write in ten is lost if a read of its blocks is in flight"""

    name = "read-cancels-write"

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        if not (self.races("read", lba, _blocks(data)) and self.random.random() < 0.1):
            super().write(lba, data, fua)


class FlushDropsWrite(Firmware):
    """one overwrite in fifty is lost if a flush is in flight"""

    name = "flush-drops-write"

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        if not (self.races("flush") and self.is_overwrite(lba) and self.random.random() < 0.02):
            super().write(lba, data, fua)


class NeighboursCollide(Firmware):
    """two writes in flight to parts of the same 4 KiB each store all of it, so the first is lost"""

    name = "neighbours-collide"

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        if self.holds(lba, 1):
            self.restore()
        end = lba + _blocks(data)
        if end % _UNIT and self.races("write", end, 1):
            self.save(end - end % _UNIT, _UNIT)
        super().write(lba, data, fua)


class ResetMisplacesWrite(Firmware):
    """a write that a reset interrupts is stored 4 KiB too far"""

    name = "reset-misplaces-write"

    def reset(self) -> None:
        for _, lba, blocks in [each for each in self.activity.beside if each[0] == "write"][:1]:
            self.contents.write(lba + _UNIT, self.contents.read(lba, blocks))


class GcRevivesOldData(Firmware):
    """garbage collection copies a block during its overwrite, and the old data returns 100 writes later"""

    name = "gc-revives-old-data"

    @cached_property
    def copies(self) -> deque[_Saved | None]:
        return deque([None] * 100)

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        if self.activity.collects:
            self.copies.append((lba, self.contents.read(lba, 1)) if self.random.random() < 0.01 else None)
            self.saved = self.copies.popleft()
            self.restore()
        super().write(lba, data, fua)


class GcMisplacesBlock(Firmware):
    """garbage collection gives one block of the drive the map entry of another"""

    name = "gc-misplaces-block"

    def collected(self, lba: int, blocks: int) -> None:
        one, other = (lba + self.random.randrange(blocks // _UNIT) * _UNIT for _ in range(2))
        self.contents.write(one, self.contents.read(other, _UNIT))


class GcDropsBlock(Firmware):
    """garbage collection erases one block of the drive that is still in use"""

    name = "gc-drops-block"

    def collected(self, lba: int, blocks: int) -> None:
        self.contents.clear(lba + self.random.randrange(blocks // _UNIT) * _UNIT, _UNIT)


class RareLostOverwrite(Firmware):
    """one overwrite in a thousand is acknowledged and dropped"""

    name = "rare-lost-overwrite"

    def write(self, lba: int, data: bytes, fua: bool) -> None:
        if self.random.random() >= 0.001 or not self.is_overwrite(lba):
            super().write(lba, data, fua)


BUGS = {bug.name: bug for bug in Firmware.__subclasses__()}
