"""Where a run's policy did less than the built-in method. A PTS test says so itself."""

from collections.abc import Iterator
from typing import Any

from ssdgate.policy import load
from ssdgate.policy.model import entries
from ssdgate.record.model import RunRecord
from ssdgate.units import show

_LENGTHS = {
    "consistency": ("consistency.duration", "consistency.min_drive_writes"),
    "stalls": (
        *("stalls.duration", "stalls.trim_size", "stalls.delete_size", "stalls.after_trim"),
        *("stalls.wear_down", "stalls.idle", "stalls.idle_gaps", "consistency.min_drive_writes"),
    ),
    "integrity": ("integrity.verify_size",),
    "trim": ("integrity.verify_size",),
    "firmware": ("firmware.around_activation",),
    "ocp": ("ocp.duration",),
    "powerloss": ("powerloss.cuts", "powerloss.span"),
    "endurance": ("endurance.amount",),
}


def _length(value: Any) -> float | None:
    """A stored policy may hold anything."""
    numbers = [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, int | float)
    ]
    return max(numbers, default=None)


def _whole_amount(record: RunRecord, share: float) -> float:
    """In bytes, for a run that gave `endurance.amount` as a size."""
    capacity = max((drive.capacity_bytes or 0 for drive in record.drives), default=0)
    drive_writes = _length(record.setting("endurance.assumed_drive_writes")) or 0
    return share * (_length(record.setting("endurance.rated_tbw")) or drive_writes * capacity)


def shortened(record: RunRecord) -> Iterator[str]:
    name = str(record.policy.get("name"))
    method = entries(load.load(name if name in load.BUILT_IN else None))
    ran = {
        test.id.partition("::")[0] for test in record.tests if test.outcome not in ("not-run", "unsupported")
    }
    for suite in (each for each in _LENGTHS if each in ran):
        found = []
        for key in _LENGTHS[suite]:
            used, whole, unit = _length(record.setting(key)), _length(method[key][0]) or 0, method[key][1]
            if key == "endurance.amount":
                whole, unit = (_whole_amount(record, whole), "B") if (used or 0) > 1 else (whole, "fraction")
            if used is not None and used < whole:
                found.append(f"{key} is {show(used, unit)}, not {show(whole, unit)}")
        if found:
            yield f"Shortened: {suite}: {'; '.join(found)}"
