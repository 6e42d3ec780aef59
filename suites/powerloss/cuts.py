"""The load around each power cut, and the promises that a cut can break."""

import os
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from typing import IO

from ssdgate import CheckedDrive, Mismatch

from ..stress.load import KINDS, Load

_PLACES = 16
_MOST_STEPS = 400


class Cuts:
    """It begins by stamping places across the drive: in each, a busy part between two that stay at rest."""

    def __init__(self, checked: CheckedDrive, span: int, journal: IO[str]) -> None:
        self._checked, self._journal, drive = checked, journal, checked.drive
        half = max(1, min(span, drive.capacity // 4) // drive.block_size // _PLACES // 2)
        places = drive.spread(_PLACES, 4 * half)
        self._busy = [drive.blocks(place.lba + half, 2 * half) for place in places]
        self.load = Load(checked, self._busy, overlaps=True)
        # A drive may empty its cache for a TRIM or a FUA write, and a flush takes most of the time.
        # So one cut in three has only flushes among its writes, and one has nothing but writes.
        self.kinds: Iterator[frozenset[str]] = cycle([frozenset({"flush"}), frozenset(), KINDS - {"read"}])
        checked.keep_journal(journal)
        checked.write(*places)
        checked.flush()

    def write(self) -> None:
        """Up to the seeded moment at which the switch is to be thrown."""
        # However long a switch takes, it draws nothing from the seeds of later cuts.
        self.load.random = dice = random.Random(self._checked.drive.random.getrandbits(64))
        self.load.kinds = next(self.kinds)
        os.fsync(self._journal.fileno())
        for _ in range(dice.randint(_MOST_STEPS // 20, _MOST_STEPS)):
            self.load.step()

    def losses(self) -> dict[str, list[Mismatch]]:
        """Reads every block back. By the promise broken: at-rest, flushed, old-or-new and acknowledged."""
        os.fsync(self._journal.fileno())
        losses: dict[str, list[Mismatch]] = defaultdict(list)
        for wrong in self._checked.mismatches():
            if not any(wrong.lba in busy.lbas for busy in self._busy):
                losses["at-rest"].append(wrong)
                continue
            losses["acknowledged"].append(wrong)
            if wrong.promise != "acknowledged":
                losses[wrong.promise or "flushed"].append(wrong)
        return losses
