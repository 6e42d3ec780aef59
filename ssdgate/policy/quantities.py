"""The types of policy values. Each knows its unit, which a check's record carries."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ssdgate import units
from ssdgate.errors import Refused

MAX_DURATION_S = 366 * 86400


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


@dataclass(frozen=True)
class InUnit:
    unit: units.Unit


def _reader(unit: units.Unit, *, optional: bool = False) -> BeforeValidator:
    def read(written: object) -> float | None:
        if optional and isinstance(written, str) and written.lower() == "none":
            return None
        try:
            value = units.parse(written, unit, bare=False)
        except Refused as error:
            raise ValueError(str(error)) from None
        if unit == "fraction" and value > 1:
            raise ValueError(f'{written!r} is more than the whole. Write it like "25 %" or 0.25.')
        if unit == "s" and value > MAX_DURATION_S:
            raise ValueError(f"{written!r} is longer than a year. Check the unit.")
        return round(value) if unit == "B" else value

    return BeforeValidator(read)


def _listed(written: object) -> object:
    return written if isinstance(written, list) else [written]


OneOrMore = BeforeValidator(_listed)

Time = Annotated[float, _reader("s"), InUnit("s")]
Period = Annotated[float, _reader("s"), Field(gt=0), InUnit("s")]
Share = Annotated[float, _reader("fraction"), InUnit("fraction")]
Size = Annotated[int, _reader("B"), InUnit("B")]
Number = Annotated[float, _reader(""), InUnit("")]
Names = Annotated[list[str], OneOrMore]

# A limit can be "none".
TimeLimit = Annotated[float | None, _reader("s", optional=True), InUnit("s")]
IopsLimit = Annotated[float | None, _reader("IOPS", optional=True), InUnit("IOPS")]
ShareLimit = Annotated[float | None, _reader("fraction", optional=True), InUnit("fraction")]
CountLimit = Annotated[float | None, _reader("", optional=True), InUnit("")]
RateLimit = Annotated[float | None, _reader("B/s", optional=True), InUnit("B/s")]
