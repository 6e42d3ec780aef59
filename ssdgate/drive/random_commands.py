"""Random commands of any size and alignment, crowded onto a few hot ranges and boundaries."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from types import SimpleNamespace

from ssdgate.drive.checked import CheckedDrive
from ssdgate.drive.drive import Drive
from ssdgate.workload.kinds import Region

OwnCommand = Callable[[CheckedDrive, Region], object]

_HOT_BYTES, _WIDE_BYTES = 64 * 1024, 4 * 2**20
_STRETCH, _EMPHASIS = 50, (0.05, 1, 1, 3)
_IDLE_S = (0.01, 0.05, 0.2, 0.2, 1.0)
# Each with its weight and the capability that it needs.
_BUILT_IN = {
    "write": (32, None),
    "fua": (7, "fua"),
    "read": (24, None),
    "trim": (14, "trim"),
    "write_zeroes": (6, "write-zeroes"),
    "flush": (10, None),
    "idle": (3, None),
    "reset": (1, None),
}


def source_of(region: Region) -> str:
    return f"drive.blocks({region.lba}, {region.blocks})"


@dataclass(frozen=True)
class Step:
    """One call. It is sent and printed from the same fields, so that a written test does what it did."""

    call: str
    regions: tuple[Region, ...] = ()
    flag: str = ""
    seconds: tuple[float, ...] = ()
    own: OwnCommand | None = None

    def send(self, checked: CheckedDrive) -> None:
        if self.own:
            self.own(checked, *self.regions)
        else:
            call = attrgetter(self.call)(SimpleNamespace(checked=checked, drive=checked.drive))
            call(*self.regions, *self.seconds, **({self.flag: True} if self.flag else {}))

    def __str__(self) -> str:
        arguments = [*["checked"] * bool(self.own), *map(source_of, self.regions), *map(str, self.seconds)]
        return f"{self.call}({', '.join([*arguments, f'{self.flag}=True'] if self.flag else arguments)})"

    def touches(self, places: Sequence[Region]) -> bool:
        return any(region.lba in place.lbas for region in self.regions for place in places)


class CommandMix:
    def __init__(self, drive: Drive) -> None:
        self._drive, size, total = drive, drive.block_size, drive.identity.blocks
        self._weights: dict[str | OwnCommand, float] = {
            name: weight for name, (weight, needs) in _BUILT_IN.items() if not needs or drive.supports(needs)
        }
        hot = max(32, _HOT_BYTES // size, 4 * drive.identity.trim_unit_blocks)
        hot, wide = min(hot, total // 64), min(_WIDE_BYTES // size, total // 16)
        # Where pages, map segments and address widths end.
        edge = 2**32 if total > 2**32 + hot else 2 ** ((total // 2).bit_length() - 1)
        inside = drive.random.randrange(wide + hot, total // 8)
        starts = (0, inside, edge - hot // 2, total - hot)
        self.ranges = [*(drive.blocks(lba, hot) for lba in starts), drive.blocks(total * 3 // 4 + 1, wide)]
        """The last is wide, for transfers up to the drive's limit and beyond."""

    def add(self, command: OwnCommand, weight: float) -> None:
        self._weights[command] = weight

    def steps(self, seed: int) -> Iterator[Step]:
        """Without end. Most commands aim at or beside the blocks of one of the last two."""
        dice, recent = random.Random(seed), list[tuple[Region, Region]]()
        while True:
            # Some bugs need one kind of command to be absent, or frequent.
            weights = [weight * dice.choice(_EMPHASIS) for weight in self._weights.values()]
            for kind in dice.choices(list(self._weights), weights, k=_STRETCH):
                if kind == "idle":
                    yield Step("drive.sleep", seconds=(dice.choice(_IDLE_S),))
                elif kind in ("flush", "reset"):
                    yield Step(f"checked.{kind}")
                else:
                    near = dice.choice([*recent, recent[-1]]) if recent and dice.random() < 0.7 else None
                    recent = [*recent[-1:], self._aim(dice, near)]
                    yield self._step(dice, kind, recent[-1][1])
                # Or the next write might hide the harm.
                if recent and dice.random() < (0.7 if kind in ("idle", "flush", "reset") else 0.1):
                    place, region = recent[-1]
                    yield Step("checked.read", (region if place is self.ranges[-1] else place,))

    def _step(self, dice: random.Random, kind: str | OwnCommand, region: Region) -> Step:
        if not isinstance(kind, str):
            return Step(kind.__name__, (region,), own=kind)
        if kind == "fua":
            return Step("checked.write", (region,), "fua")
        if kind == "trim" and dice.random() < 0.2:
            other = self._aim(dice, None)[1]
            if other.lba >= region.lbas.stop or region.lba >= other.lbas.stop:
                return Step("checked.trim", (region, other))
        flag = "deallocate" if kind == "write_zeroes" and dice.random() < 0.5 else ""
        return Step(f"checked.{kind}", (region,), flag)

    def _aim(self, dice: random.Random, near: tuple[Region, Region] | None) -> tuple[Region, Region]:
        if near and near[0] is not self.ranges[-1] and dice.random() < 0.4:
            return near
        place = near[0] if near else self.ranges[-1 if dice.random() < 0.02 else dice.randrange(4)]
        most = dice.choice((min(8, place.blocks), place.blocks))
        blocks = round(most ** dice.random())  # mostly small, and now and then all
        low, high = place.lba, place.lbas.stop - blocks
        lba = dice.randint(near[1].lba - blocks, near[1].lbas.stop) if near else dice.randint(low, high)
        if near and dice.random() < 0.5:
            lba = near[1].lbas.stop
        elif dice.random() < 0.4:
            unit = self._drive.identity.trim_unit_blocks
            lba, blocks = lba - lba % unit, min(blocks + -blocks % unit, place.blocks)
        return place, self._drive.blocks(max(low, min(lba, place.lbas.stop - blocks)), blocks)
