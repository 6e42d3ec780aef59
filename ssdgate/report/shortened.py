"""Where a run's policy did less than the built-in method."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ssdgate.policy import load
from ssdgate.record.model import RunRecord
from ssdgate.units import show


def _length(value: Any) -> float | None:
    """A stored policy may hold anything."""
    values = value if isinstance(value, list) else [value]
    return max((each for each in values if isinstance(each, int | float)), default=None)


def shortened(record: RunRecord) -> Iterator[str]:
    name = str(record.policy.get("name"))
    ran = (test.id for test in record.tests if test.outcome not in ("not-run", "unsupported"))
    capacity = max((drive.capacity_bytes or 0 for drive in record.drives), default=0)
    for suite, keys in load.keys_of_suites(ran, name if name in load.BUILT_IN else None).items():
        found = []
        for key, entry in keys.items():
            used, whole, unit = _length(record.setting(key)), _length(entry.value), entry.unit
            if not entry.use.shortens or used is None or whole is None:
                continue
            if in_bytes := entry.use.in_bytes:
                table = record.policy[key.partition(".")[0]]
                with suppress(KeyError, TypeError):
                    used, whole, unit = in_bytes(used, table, capacity), in_bytes(whole, table, capacity), "B"
            if used < whole:
                found.append(f"{key} is {show(used, unit)}, not {show(whole, unit)}")
        if found:
            yield f"Shortened: {suite}: {'; '.join(found)}"
