"""Seeded overwrites, TRIM, flushes and reads, most of them on a few hot blocks."""

import itertools
import random
from collections.abc import Sequence

from ssdgate import CheckedDrive, Region

_BYTES = (512, 1024, 1536, 4096, 4096, 4096, 4096, 8192, 16384, 65536, 131072)
_HOT_BYTES, _HOT_SHARE = 128 * 1024, 0.7
_STRETCH = 200
_SINGLE = {"write": 46, "read": 30, "trim": 8, "zeroes": 3, "fua": 4, "flush": 3}
KINDS = frozenset(_SINGLE)
# Sent together, to the same blocks or to their neighbours.
_RACES = {
    "write read": 4,
    "read write": 4,
    "write flush": 1,
    "flush write": 1,
    "trim read": 1,
    "write neighbour": 4,
    "trim neighbour": 2,
}
_OVERLAPS = {"write write": 5, "write fua": 2, "trim write": 4, "write trim": 4, "write zeroes": 1}
_NEEDS = {"trim": "trim", "zeroes": "write-zeroes", "fua": "fua"}


class Load:
    """It changes a block only after a read has checked the last write, so no lost write goes unseen.

    With `overlaps`, it also sends two changes of one block together. Then either may win.
    """

    def __init__(self, checked: CheckedDrive, places: Sequence[Region], *, overlaps: bool = False) -> None:
        self._checked, self._drive, self._places = checked, checked.drive, places
        self.random = random.Random(self._drive.random.getrandbits(64))
        self.kinds = KINDS
        """It writes in place of any other. Without reads, it overwrites blocks that no read has checked."""
        lacking = {name for name, capability in _NEEDS.items() if not self._drive.supports(capability)}
        mix = _SINGLE | _RACES | (_OVERLAPS if overlaps else {})
        self._turns = [turn.split() for turn, weight in mix.items() for _ in range(weight)]
        self._turns = [turn for turn in self._turns if lacking.isdisjoint(turn)]
        # On SATA, a TRIM or a flush empties the queue. Stretches without them fill it.
        queued = [turn for turn in self._turns if {"trim", "flush"}.isdisjoint(turn)]
        self._stretches = itertools.cycle([queued] * _STRETCH + [self._turns] * 2 * _STRETCH)

    def run(self, seconds: float, least_commands: int = 0) -> None:
        """For that long, or until wrong data is found."""
        checked, end, enough = (
            self._checked,
            self._drive.now() + seconds,
            self._checked.commands + least_commands,
        )
        while (self._drive.now() < end or checked.commands < enough) and not checked.has_mismatches:
            self.step()

    def changed(self) -> list[Region]:
        """The hot blocks, and all others whose latest write no read has followed."""
        hot = _HOT_BYTES // self._drive.block_size
        unread = (self._drive.blocks(lbas.start, len(lbas)) for lbas in self._checked.model.unread())
        return [*unread, *(next(place.split(hot)) for place in self._places)]

    def step(self) -> None:
        turn, (region, neighbour) = self.random.choice(next(self._stretches)), self._regions()
        reach = region.blocks + (neighbour.blocks if "neighbour" in turn else 0)
        if (
            "read" in self.kinds
            and turn != ["flush"]
            and not self._checked.model.is_verified(region.lba, reach)
        ):
            return self._checked.read(self._drive.blocks(region.lba, reach))
        with self._checked.together():
            for name in turn:
                self._send(name, neighbour if name == "neighbour" else region)
        return None

    def _regions(self) -> tuple[Region, Region]:
        """One, and the block that follows it."""
        dice, size = self.random, self._drive.block_size
        place, is_hot = dice.choice(self._places), dice.random() < _HOT_SHARE
        room = min(place.blocks, _HOT_BYTES // size) if is_hot else place.blocks
        wanted = dice.choice(_BYTES[:-2] if is_hot else _BYTES) // size
        blocks = max(1, min(wanted, room - 1, self._drive.limits.transfer_blocks))
        lba = place.lba + dice.randrange(room - blocks)
        if dice.random() < 0.5:
            lba = max(place.lba, lba - lba % self._drive.identity.trim_unit_blocks)
        return Region(lba, blocks, size), Region(lba + blocks, 1, size)

    def _send(self, name: str, region: Region) -> None:
        checked, name = self._checked, name if name in self.kinds else "write"
        if name == "trim":
            checked.trim(region)
        elif name == "zeroes":
            checked.write_zeroes(region, deallocate=self.random.random() < 0.5)
        elif name == "flush":
            checked.flush()
        elif name == "read":
            checked.read(region)
        else:
            checked.write(region, fua=name == "fua")
