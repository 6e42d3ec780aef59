"""How much of each sample the runs have used up."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ssdgate.health.snapshot import Health
from ssdgate.record.model import RunRecord
from ssdgate.trend.model import Wear
from ssdgate.units import show

_NEARLY_WORN = 0.9
_LEAST_PERCENT = 2
"""A counter of whole percents shows no rate until it has moved by this much."""


class Reading(NamedTuple):
    """Of one drive, at the end of one run."""

    serial: str
    wear_used_percent: int | None
    host_written_bytes: int | None
    written_bytes: int
    rated_bytes: float | None
    assumed_bytes: float | None


def _number(value: object) -> float:
    return value if isinstance(value, int | float) and value > 0 else 0


def readings_of(record: RunRecord) -> list[Reading]:
    rated = _number(record.setting("endurance.rated_tbw"))
    drive_writes = _number(record.setting("endurance.assumed_drive_writes"))
    readings = []
    for drive in record.drives:
        own = [test for test in record.tests if test.drive == drive.serial]
        healths = [drive.health, *(test.health.after for test in own)]
        last = next(filter(None, reversed(healths)), Health())
        counters = last.wear_used_percent, last.host_written_bytes, sum(test.written_bytes for test in own)
        assumed = drive_writes * (drive.capacity_bytes or 0)
        readings.append(Reading(drive.serial, *counters, rated or None, assumed or None))
    return readings


def _runs_left(wear: Wear, written: int) -> int | None:
    left = []
    if wear.rated_bytes and wear.written_by_runs_bytes:
        left.append((wear.rated_bytes - written) * len(wear.builds) / wear.written_by_runs_bytes)
    counts = [(run, used) for run, used in enumerate(wear.wear_used_percent) if used is not None]
    if counts and (moved := counts[-1][1] - counts[0][1]) >= _LEAST_PERCENT:
        left.append((100 - counts[-1][1]) * (counts[-1][0] - counts[0][0]) / moved)
    return max(0, int(min(left))) if left else None


def latest(counts: Sequence[int | None]) -> int | None:
    return next((count for count in reversed(counts) if count is not None), None)


def wear_of(runs: Sequence[Sequence[Reading]]) -> list[Wear]:
    """The most worn first."""
    samples: dict[str, Wear] = {}
    for build, readings in enumerate(runs):
        for reading in readings:
            wear = samples.setdefault(reading.serial, Wear(serial=reading.serial))
            wear.builds.append(build)
            wear.wear_used_percent.append(reading.wear_used_percent)
            wear.written_by_runs_bytes += reading.written_bytes
            # A drive may lack the counter, and a simulated one starts each run new.
            wear.written_bytes.append(max(reading.host_written_bytes or 0, wear.written_by_runs_bytes))
            if reading.rated_bytes or wear.rating_assumed:
                wear.rated_bytes = reading.rated_bytes or reading.assumed_bytes
                wear.rating_assumed = not reading.rated_bytes
    for wear in samples.values():
        written = wear.written_bytes[-1]
        wear.rating_used = written / wear.rated_bytes if wear.rated_bytes else None
        wear.runs_left = _runs_left(wear, written)
    return sorted(samples.values(), key=lambda wear: -_used(wear))


def _used(wear: Wear) -> float:
    return max(wear.rating_used or 0, (latest(wear.wear_used_percent) or 0) / 100)


def warnings(samples: Sequence[Wear]) -> Iterator[str]:
    for wear in samples:
        if (used := _used(wear)) >= _NEARLY_WORN:
            yield (
                f"{wear.serial} has used {show(used, 'fraction')} of its endurance. "
                "Its wear can look like a drift of the firmware, so replace it"
            )
