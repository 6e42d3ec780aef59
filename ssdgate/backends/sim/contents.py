"""What the drive holds, as sparse extents: a full drive of any size takes one entry."""

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from ssdgate.backends.sim.spec import BLOCK_SIZE

_PIECE = 64


@dataclass(slots=True)
class _Extent:
    first: int
    end: int
    data: bytes | None
    filler: int | bytes = 0
    """Without data: a seed for noise, or a pattern that repeats."""

    @property
    def is_in_use(self) -> bool:
        """An erase leaves a pattern, or noise of a negative seed. Neither is the host's data."""
        return isinstance(self.filler, int) and self.filler >= 0

    def part(self, first: int, end: int) -> "_Extent":
        return _Extent(first, end, self.data and self.read(first, end), self.filler)

    def read(self, first: int, end: int) -> bytes:
        if self.data is not None:
            return self.data[(first - self.first) * BLOCK_SIZE : (end - self.first) * BLOCK_SIZE]
        if isinstance(self.filler, bytes):
            return self.filler * ((end - first) * BLOCK_SIZE // len(self.filler))
        keys = (f"{self.filler} {lba}".encode() for lba in range(first, end))
        return b"".join(hashlib.shake_128(key).digest(BLOCK_SIZE) for key in keys)


class Contents:
    """Addressed in sectors. What no extent covers reads as zeroes."""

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
        # In pieces, so that a later write within it copies little.
        pieces = ((at, min(at + _PIECE, end)) for at in range(lba, end, _PIECE))
        whole = _Extent(lba, end, data)
        self._replace(lba, end, *(whole.part(*piece) for piece in pieces))

    def fill(self, lba: int, blocks: int, filler: int | bytes) -> None:
        self._replace(lba, lba + blocks, _Extent(lba, lba + blocks, None, filler))

    def clear(self, lba: int, blocks: int) -> None:
        self._replace(lba, lba + blocks)

    def without(self, lba: int, blocks: int, seed: int | None) -> Iterator[int]:
        """Those of these blocks that do not hold the noise of that load, or of any load for None."""
        end = lba + blocks
        for extent in self._extents[self._overlapping(lba, end)]:
            if extent.data is None and extent.is_in_use and seed in (None, extent.filler):
                yield from range(lba, extent.first)
                lba = extent.end
        yield from range(lba, end)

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
        before = [extent.part(extent.first, first) for extent in old[:1] if extent.first < first]
        after = [extent.part(end, extent.end) for extent in old[-1:] if extent.end > end]
        self._extents[where] = [*before, *new, *after]

    @property
    def blocks_in_use(self) -> int:
        return sum(it.end - it.first for it in self._extents if it.is_in_use)

    def is_in_use(self, lba: int, blocks: int) -> bool:
        """All of these blocks."""
        used = (it for it in self._extents[self._overlapping(lba, lba + blocks)] if it.is_in_use)
        return sum(min(it.end, lba + blocks) - max(it.first, lba) for it in used) == blocks
