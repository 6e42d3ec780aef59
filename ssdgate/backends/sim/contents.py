"""What the drive holds, as sparse extents: a full drive of any size takes one entry."""

import hashlib
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace

from ssdgate.backends.sim.spec import BLOCK_SIZE


@dataclass(frozen=True)
class _Extent:
    first: int
    end: int
    origin: int
    """The LBA at which `data` begins, which stays when the extent is cut."""
    data: bytes | None
    filler: int | bytes = 0
    """Without data: a seed for noise, or a pattern that repeats."""

    def read(self, first: int, end: int) -> bytes:
        if self.data is not None:
            return self.data[(first - self.origin) * BLOCK_SIZE : (end - self.origin) * BLOCK_SIZE]
        if isinstance(self.filler, bytes):
            return self.filler * ((end - first) * BLOCK_SIZE // len(self.filler))
        keys = (f"{self.filler} {lba}".encode() for lba in range(first, end))
        return b"".join(hashlib.shake_128(key).digest(BLOCK_SIZE) for key in keys)


class Contents:
    """Addressed in logical blocks. What no extent covers reads as zeroes."""

    def __init__(self) -> None:
        self._extents: list[_Extent] = []

    def read(self, lba: int, blocks: int) -> bytes:
        data = bytearray(blocks * BLOCK_SIZE)
        for extent in self._extents[self._overlapping(lba, lba + blocks)]:
            first, end = max(extent.first, lba), min(extent.end, lba + blocks)
            data[(first - lba) * BLOCK_SIZE : (end - lba) * BLOCK_SIZE] = extent.read(first, end)
        return bytes(data)

    def write(self, lba: int, data: bytes) -> None:
        end = lba + len(data) // BLOCK_SIZE
        self._replace(lba, end, _Extent(lba, end, lba, data))

    def fill(self, lba: int, blocks: int, filler: int | bytes) -> None:
        self._replace(lba, lba + blocks, _Extent(lba, lba + blocks, lba, None, filler))

    def clear(self, lba: int, blocks: int) -> None:
        self._replace(lba, lba + blocks)

    def first_without(self, lba: int, blocks: int, seed: int) -> int | None:
        """The first of these blocks that does not hold that seed's noise."""
        end = lba + blocks
        for extent in self._extents[self._overlapping(lba, end)]:
            if extent.first > lba or extent.data is not None or extent.filler != seed:
                break
            lba = extent.end
        return lba if lba < end else None

    def _overlapping(self, first: int, end: int) -> slice:
        return slice(
            bisect_right(self._extents, first, key=lambda extent: extent.end),
            bisect_left(self._extents, end, key=lambda extent: extent.first),
        )

    def _replace(self, first: int, end: int, *new: _Extent) -> None:
        if first == end:
            return
        where = self._overlapping(first, end)
        old = self._extents[where]
        before = [replace(extent, end=first) for extent in old[:1] if extent.first < first]
        after = [replace(extent, first=end) for extent in old[-1:] if extent.end > end]
        self._extents[where] = [*before, *new, *after]

    @property
    def blocks_in_use(self) -> int:
        """An erase leaves a pattern, or noise of a negative seed. Neither is the host's data."""
        return sum(it.end - it.first for it in self._extents if isinstance(it.filler, int) and it.filler >= 0)
