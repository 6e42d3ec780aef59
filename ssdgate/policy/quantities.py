"""The types of policy values. Each knows its unit, which a check's record carries."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ssdgate import units
from ssdgate.errors import Refused

_MAX_BYTES = 10**19
_MAX_ITEMS = 1000


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


@dataclass(frozen=True)
class InUnit:
    unit: units.Unit


def is_none(written: object) -> bool:
    return isinstance(written, str) and written.strip().lower() == "none"


def read(written: object, unit: units.Unit) -> float:
    """Raises ValueError, to which validation adds the key."""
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
    return BeforeValidator(lambda written: None if optional and is_none(written) else read(written, unit))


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
Names = Annotated[list[str], OneOrMore]

# A limit can be "none".
TimeLimit = Annotated[float | None, _reader("s", optional=True), InUnit("s")]
IopsLimit = Annotated[float | None, _reader("IOPS", optional=True), InUnit("IOPS")]
ShareLimit = Annotated[float | None, _reader("fraction", optional=True), InUnit("fraction")]
CountLimit = Annotated[float | None, _reader("", optional=True), InUnit("")]
RateLimit = Annotated[float | None, _reader("B/s", optional=True), InUnit("B/s")]
