"""A value for each block of a drive, kept for runs of blocks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import Generic, TypeVar

_V = TypeVar("_V")
END = 2**64


class Extents(Generic[_V]):
    def __init__(self, everywhere: _V) -> None:
        self._starts, self._values = [0, END], [everywhere, everywhere]

    def __len__(self) -> int:
        return len(self._starts) - 1

    def within(self, first: int = 0, end: int = END) -> list[tuple[int, int, _V]]:
        """The start, the end and the value of each run, cut to this range."""
        low, high = bisect_right(self._starts, first), bisect_left(self._starts, end)
        inner = self._starts[low:high]
        return list(zip([first, *inner], [*inner, end], self._values[low - 1 : high], strict=True))

    def put(self, runs: Iterable[tuple[int, _V]], end: int) -> None:
        """Each run has its start and its value, and lasts until the next, or until `end`."""
        given = list(runs)
        low, high = bisect_left(self._starts, given[0][0]), bisect_right(self._starts, end)
        starts: list[int] = []
        values: list[_V] = []
        last: object = self._values[low - 1] if low else self
        for start, value in (*given, (end, self._values[high - 1])):
            if value != last or start == END:
                starts.append(start)
                values.append(last := value)
        self._starts[low:high], self._values[low:high] = starts, values
