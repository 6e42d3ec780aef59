"""The wear that an amount of writing has used, beside what the rating allows for it."""

import math

from ssdgate import Cost, Drive, Reading, show
from ssdgate.extend import AssumedDrive

from . import Endurance

# Below this, the counter's rounding would hide wear at many times the rating.
_LEAST_PERCENT = 2
# Whole blocks may leave an amount just short.
_SLACK = 0.99
# Where a counter stops: the standards' at 255, a SATA attribute that counts down at 100.
_ENDS = {"nvme": (255,), "sata": (100, 255)}


def cost(rules: Endurance, drive: AssumedDrive) -> Cost:
    amount, reading = rules.bytes_to_write(drive.capacity), Cost(0, drive.capacity / drive.sequential_rate)
    if rules.workload != "sequential":
        return drive.random_write(amount / drive.random_rate) + reading
    return drive.sequential_write(amount) + reading


class WearMeter:
    def __init__(self, drive: Drive, rules: Endurance) -> None:
        self._drive, self._rules = drive, rules
        self._rated_bytes = rules.rated_bytes(drive.capacity)
        self._before = drive.health().wear_used_percent
        self._written_bytes = 0
        if not rules.rated_tbw:
            drive.note(f"endurance.rated_tbw is not set, so {show(self._rated_bytes, 'B')} is assumed.")

    @property
    def _due_percent(self) -> float:
        return 100 * self._written_bytes / self._rated_bytes

    def wrote(self, size: int) -> None:
        self._written_bytes += size
        self._drive.expect_wear(self._due_percent * (self._rules.max_wear_ratio or 1))

    def ratio(self) -> Reading | None:
        """The least that it can be: a counter of whole percents that moves by N has seen more than N - 1."""
        before, after = self._before, self._drive.health().wear_used_percent
        if before is None or after is None:
            return None
        detail = (
            f"The wear went from {before} % to {after} % over {show(self._written_bytes, 'B')}, "
            f"which is {self._due_percent:.2g} % of a rating of {show(self._rated_bytes, 'B')}."
        )
        blind = ""
        if after < before or after in _ENDS[self._drive.identity.interface]:
            blind = f"{detail} A counter that falls, or is at its end, measures nothing."
        elif self._due_percent < _LEAST_PERCENT * _SLACK:
            blind = f"{detail} The counter cannot resolve that. Raise endurance.amount to {_LEAST_PERCENT} %."
        least = max(0, after - before - 1) / self._due_percent
        return Reading(least, detail=detail, ceiling=math.inf if blind else least, ceiling_doubt=blind)
