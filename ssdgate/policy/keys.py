"""How a key of the policy is declared, and the types of its values. Each type knows its unit."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ssdgate import units
from ssdgate.errors import Refused

_MAX_BYTES = 10**19
_MAX_ITEMS = 1000


class Keys(BaseModel):
    """A table of the policy. Declare each key as `name: Type = key(...)`. It is a pydantic model."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, validate_default=True)

    def check_against(self, policy: Any) -> None:
        """Override this to raise ValueError if these keys contradict another table of the policy."""


@dataclass(frozen=True)
class KeyUse:
    shapes_workload: bool = False
    shortens: bool = False
    calibrated: bool = True
    in_bytes: Callable[[float, Mapping[str, Any], int], float] | None = None


def key(
    default: object,
    help: str,
    *,
    shapes_workload: bool = False,
    shortens: bool = False,
    calibrated: bool = True,
    in_bytes: Callable[[float, Mapping[str, Any], int], float] | None = None,
) -> Any:
    """Declares a key. Write `default` as in a policy file, for example "5 min" or "none".

    Two runs that differ in a key with `shapes_workload` or `shortens` are not compared. If a key with
    `shortens` is below its default, the report says that the run was shortened. `ssdgate calibrate` sets each
    key that begins with `min_` or `max_`, unless `calibrated` is false. If a value can be a share or a size,
    `in_bytes(value, table, capacity)` gives the size.
    """
    field: Any = Field(default=default, description=help)
    field.metadata.append(KeyUse(shapes_workload or shortens, shortens, calibrated, in_bytes))
    return field


@dataclass(frozen=True)
class InUnit:
    unit: units.Unit


def is_none(written: object) -> bool:
    """Whether a value is the word "none", which switches a limit off."""
    return isinstance(written, str) and written.strip().lower() == "none"


def read_quantity(written: object, unit: units.Unit) -> float:
    """Reads a quantity as it is written in a policy. It raises ValueError, for use in a validator."""
    try:
        value = units.parse(written, unit, bare=False)
    except Refused as error:
        raise ValueError(str(error)) from None
    if unit == "fraction" and value > 1:
        raise ValueError(f'{written!r} is more than the whole. Write it like "25 %" or 0.25.')
    if unit == "s" and value > units.MAX_WORKLOAD_S:
        raise ValueError(f"{written!r} is longer than {units.MAX_WORKLOAD_S // 86400} days. Check the unit.")
    if unit == "B" and value > _MAX_BYTES:
        raise ValueError(f"{written!r} is more than {_MAX_BYTES // 10**15} PB. Check the unit.")
    return round(value) if unit == "B" else value


def _reader(unit: units.Unit, *, optional: bool = False) -> BeforeValidator:
    return BeforeValidator(
        lambda written: None if optional and is_none(written) else read_quantity(written, unit)
    )


def listed(written: object) -> list[object]:
    if isinstance(written, str) and re.match(r"\s*\d+,\d", written):
        raise ValueError(f"{written!r} may be one value or two. Use a decimal point, or a list in brackets.")
    if isinstance(written, list) and len(written) > _MAX_ITEMS:
        raise ValueError(f"it lists more than {_MAX_ITEMS} values. Shorten it.")
    return written if isinstance(written, list) else [written]


OneOrMore = BeforeValidator(listed)

Time = Annotated[float, _reader("s"), InUnit("s")]
Period = Annotated[float, _reader("s"), Field(gt=0), InUnit("s")]
Share = Annotated[float, _reader("fraction"), InUnit("fraction")]
Size = Annotated[int, _reader("B"), InUnit("B")]
Number = Annotated[float, _reader(""), InUnit("")]
DriveWrites = Annotated[Number, Field(le=1000)]
Flag = Annotated[bool, Field(strict=True)]
Count = Annotated[int, Field(ge=0, strict=True)]
Names = Annotated[list[str], OneOrMore]

# A limit can be "none".
TimeLimit = Annotated[float | None, _reader("s", optional=True), InUnit("s")]
IopsLimit = Annotated[float | None, _reader("IOPS", optional=True), InUnit("IOPS")]
ShareLimit = Annotated[float | None, _reader("fraction", optional=True), InUnit("fraction")]
CountLimit = Annotated[float | None, _reader("", optional=True), InUnit("")]
RateLimit = Annotated[float | None, _reader("B/s", optional=True), InUnit("B/s")]
