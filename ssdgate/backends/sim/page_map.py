"""A scale model of the flash translation layer. It knows where pages are, and nothing of time."""

import numpy as np
from numpy.typing import NDArray

PAGES = 2**17
"""At every capacity: write amplification depends on the share of spare blocks, not on their size."""
PAGES_PER_BLOCK = 256
_BLOCKS = round(PAGES / PAGES_PER_BLOCK * 2**30 / 10**9)  # flash comes in GiB and is sold in GB
_UNMAPPED = _BLOCKS * PAGES_PER_BLOCK


class PageMap:
    """Writes go to one open block. The next is the block with the fewest valid pages, compacted."""

    def __init__(self) -> None:
        self._slot_of = np.full(PAGES, _UNMAPPED, dtype=np.int64)
        self._page_in = np.zeros(_UNMAPPED, dtype=np.int64)
        self._valid = np.zeros(_BLOCKS, dtype=np.int64)
        self._block = 0
        self.room = PAGES_PER_BLOCK
        """Pages that the open block still takes."""
        self.copies_per_write = 0.0
        """What opening this block cost, for each page of room gained: the write amplification less one."""

    def write(self, pages: NDArray[np.int64]) -> None:
        """At most `room` pages."""
        distinct = np.unique(pages)
        self.unmap(distinct)
        self._place(distinct)
        self.room -= len(pages)
        if not self.room:
            self.open_emptiest_block()

    def unmap(self, pages: NDArray[np.int64]) -> int:
        """Returns how many of these distinct pages held data."""
        lost = np.bincount(self._slot_of[pages] // PAGES_PER_BLOCK, minlength=_BLOCKS + 1)
        self._valid -= lost[:_BLOCKS]
        self._slot_of[pages] = _UNMAPPED
        return len(pages) - int(lost[_BLOCKS])

    def open_emptiest_block(self) -> None:
        self._block = int(self._valid.argmin())
        slots = np.arange(self._block * PAGES_PER_BLOCK, (self._block + 1) * PAGES_PER_BLOCK)
        pages = self._page_in[slots]
        survivors = pages[self._slot_of[pages] == slots]
        self._valid[self._block], self.room = 0, PAGES_PER_BLOCK
        self._place(survivors)
        self.room -= len(survivors)
        self.copies_per_write = len(survivors) / self.room

    def _place(self, pages: NDArray[np.int64]) -> None:
        first = (self._block + 1) * PAGES_PER_BLOCK - self.room
        self._page_in[first : first + len(pages)] = pages
        self._slot_of[pages] = np.arange(first, first + len(pages))
        self._valid[self._block] += len(pages)
