"""The drive keeps its data through many writes, and wears no faster than its rating allows."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ssdgate.extend import Count, CountLimit, InUnit, Keys, Number, Suite, is_none, key, read_quantity

from . import section

_MIB = 2**20


def _size(written: object) -> float:
    if (size := read_quantity(written, "B")) < _MIB:
        raise ValueError(f"{written!r} is less than 1 MiB. Check the unit.")
    return size


def _rating(written: object) -> float | None:
    return None if is_none(written) else _size(written)


def _amount(written: object) -> float:
    if not (isinstance(written, str) and written.rstrip().endswith("%")):
        return _size(written)
    if not 0 < (percent := read_quantity(written.rstrip()[:-1], "")) <= 100:
        raise ValueError(f"{written!r} must be above 0 % and at most 100 %. Give more as a size.")
    return percent / 100


def _in_bytes(amount: float, keys: Mapping[str, Any], capacity: int) -> float:
    """An amount of up to 1 is a share of the rating."""
    rating: float = keys["rated_tbw"] or keys["assumed_drive_writes"] * capacity
    return amount if amount > 1 else amount * rating


class Endurance(Keys):
    """Wear and data retention over many writes."""

    rated_tbw: Annotated[int | None, BeforeValidator(_rating), InUnit("B")] = key(
        "none", 'from the data sheet, like "600 TB"', shapes_workload=True
    )
    assumed_drive_writes: Annotated[Number, Field(ge=1, le=1_000_000)] = key(
        300, "without rated_tbw, the rating is this many times the capacity", shapes_workload=True
    )
    amount: Annotated[float, BeforeValidator(_amount)] = key(
        "2 %", "of the rating, or a size; the wear counter needs 2 %", shortens=True, in_bytes=_in_bytes
    )
    workload: Literal["sequential", "random", "jesd219"] = key(
        "sequential",
        "sequential in 128 KiB, random in 4 KiB, or jesd219 for its enterprise workload",
        shapes_workload=True,
    )
    rounds: Annotated[Count, Field(ge=1, le=10_000)] = key(
        10, "the data is verified after each", shapes_workload=True
    )
    max_wear_ratio: CountLimit = key(1, "the wear used, divided by the share of the rating written")

    def rated_bytes(self, capacity: int) -> float:
        return self.rated_tbw or self.assumed_drive_writes * capacity

    def bytes_to_write(self, capacity: int) -> float:
        return _in_bytes(self.amount, dict(self), capacity)


SUITE = Suite("endurance", keys=Endurance, plans=["qualification"], position=95, summary_section=section.html)
