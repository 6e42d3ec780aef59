"""The keys of the `powerloss` and `endurance` suites."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ssdgate.policy.quantities import (
    CountLimit,
    InUnit,
    Number,
    Period,
    Size,
    Table,
    TimeLimit,
    is_none,
    read,
)

_MIB = 2**20


def _size(written: object) -> float:
    if (size := read(written, "B")) < _MIB:
        raise ValueError(f"{written!r} is less than 1 MiB. Check the unit.")
    return size


def _rating(written: object) -> float | None:
    return None if is_none(written) else _size(written)


def _amount(written: object) -> float:
    if not (isinstance(written, str) and written.rstrip().endswith("%")):
        return _size(written)
    if not 0 < (percent := read(written.rstrip()[:-1], "")) <= 100:
        raise ValueError(f"{written!r} must be above 0 % and at most 100 %. Give more as a size.")
    return percent / 100


class PowerLoss(Table):
    protected: Annotated[bool, Field(strict=True)]
    cuts: Annotated[int, Field(ge=1, le=100_000, strict=True)]
    span: Annotated[Size, Field(ge=_MIB // 4, le=1024 * _MIB)]
    off_time: Period
    max_time_to_ready: TimeLimit
    max_uncounted_cuts: CountLimit
    switch_deadline: Period
    leave_deadline: Period
    return_deadline: Period


class Endurance(Table):
    rated_tbw: Annotated[int | None, BeforeValidator(_rating), InUnit("B")]
    assumed_drive_writes: Annotated[Number, Field(ge=1, le=1_000_000)]
    amount: Annotated[float, BeforeValidator(_amount)]
    """Up to 1, a share of the rating; above, bytes."""
    workload: Literal["sequential", "random"]
    rounds: Annotated[int, Field(ge=1, le=10_000, strict=True)]
    max_wear_ratio: CountLimit

    def rated_bytes(self, capacity: int) -> float:
        return self.rated_tbw or self.assumed_drive_writes * capacity

    def bytes_to_write(self, capacity: int) -> float:
        return self.amount if self.amount > 1 else self.amount * self.rated_bytes(capacity)
