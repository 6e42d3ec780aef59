"""What a vendor table may hold."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from ssdgate import units
from ssdgate.errors import Refused
from ssdgate.health.cross_check import RULES
from ssdgate.text import suggest
from ssdgate.validation import FileTable, read_validated, remedy

FORMAT = 1


def _pattern(written: str) -> str:
    if re.search(r"\.\*|[|^$\\]", written):
        raise ValueError(f"{written!r} looks like a regular expression. Use only *, ? and [abc].")
    return written


def _reading(written: object) -> str:
    return " - ".join(map(str.strip, str(written).lower().split("-"))).replace("normalized", "normalised")


def _unit(written: object) -> object:
    if written is None:
        raise ValueError('is missing. Say what one count is, like unit = "32 MiB" or unit = "sector".')
    if written in ("sector", "sectors"):
        return "sector"
    try:
        size = int(units.parse(written, "B"))
    except Refused as error:
        raise ValueError(error) from None
    if size < 1:
        raise ValueError(f'is {written!r}. Give one byte or more, like "32 MiB".')
    return written


_Item = TypeVar("_Item")
_OneOrMore = Annotated[list[_Item], BeforeValidator(lambda one: one if isinstance(one, list) else [one])]
_Choices = Annotated[_OneOrMore[_Item], BeforeValidator(lambda written: [] if written == "none" else written)]
_Patterns = Annotated[
    _OneOrMore[Annotated[str, Field(pattern=r"\S"), AfterValidator(_pattern)]],
    remedy('Write a string or a list of strings, like "ACME S1*".'),
]


_Number = Annotated[int, Field(ge=1, le=255), remedy("Give a number from 1 to 255, without quotes.")]


def _statistic(written: str) -> str:
    if written not in RULES:
        raise ValueError(f"{written!r} is no field of Device Statistics. {suggest(written, RULES, 'fields')}")
    return written


class _Count(FileTable):
    attribute: _Number
    bits: Annotated[int | None, Field(ge=1, le=64), remedy("Give a number from 1 to 64, without quotes.")] = (
        None
    )
    named: _Patterns = []


class _Percent(_Count):
    read: Annotated[
        Literal["raw", "normalised", "100 - raw", "100 - normalised"],
        BeforeValidator(_reading),
        remedy('Choose from "raw", "normalised", "100 - raw" and "100 - normalised".'),
    ]


class _Size(_Count):
    unit: Annotated[object, PlainValidator(_unit)]


class _Entry(FileTable):
    model: _Patterns = []
    family: _Patterns = []
    firmware: _Patterns = []
    has: list[_Number] = []
    lacks: list[_Number] = []
    ignore_statistics: _OneOrMore[Annotated[str, AfterValidator(_statistic)]] = []
    wear_used_percent: _Choices[_Percent] = []
    spare_percent: _Choices[_Percent] = []
    host_written_bytes: _Choices[_Size] = []
    host_read_bytes: _Choices[_Size] = []
    media_written_bytes: _Choices[_Size] = []
    media_errors: _Choices[_Count] = []
    reallocated_sectors: _Choices[_Count] = []
    pending_sectors: _Choices[_Count] = []
    crc_errors: _Choices[_Count] = []
    unsafe_shutdowns: _Choices[_Count] = []
    throttle_events: _Choices[_Count] = []
    host_pages: _Choices[_Count] = []
    background_pages: _Choices[_Count] = []

    @model_validator(mode="after")
    def _names_a_drive(self) -> "_Entry":
        if not self.model and not self.family:
            raise ValueError('it names no drive. Give a model or a family, like model = "ACME S1*".')
        return self


class _File(FileTable):
    drives: Annotated[list[_Entry], Field(min_length=1), remedy("Begin each entry with [[drives]].")]


def read_entries(path: Path) -> list[dict[str, Any]]:
    return [entry.model_dump(exclude_unset=True) for entry in read_validated(path, _File, FORMAT).drives]
