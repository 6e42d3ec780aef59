"""The numbers on one line of a log, as fio or a spreadsheet wrote them."""

import csv
import re
from decimal import Decimal

_WHOLE = re.compile(r"(0|[1-9][0-9]{0,17})(?:[.,]0{0,2}|[.,]0{4,})?")  # 001 and 1.000 may be thousands
_SCIENTIFIC = re.compile(r"([0-9](?:[.,][0-9]{1,20})?)[eE]\+?([0-9]{1,2})")
_GROUPED = re.compile(r"[0-9]{1,3}([.,'\s][0-9]{3})+([.,]0+)?")
_IN_ONE_CELL = re.compile(r'\s*"([^"]*)"[\s,;]*')
REMEDY = "Give fio's own log, or save the numbers with all their digits and no separators."


def _unwrapped(text: str) -> str:
    """A spreadsheet that did not split a row quotes all of it."""
    return (match[1] if (match := _IN_ONE_CELL.fullmatch(text)) else text).rstrip(" \t,;|")


def separator_of(text: str) -> str:
    """The comma comes late, since it may be a decimal one."""
    text = _unwrapped(text).strip().replace(",\t", ",").replace(";\t", ";")
    return next((mark for mark in ";\t|," if mark in text), " ")


def split(text: str, separator: str) -> list[str]:
    """Without the empty cells at the end."""
    text = _unwrapped(text)
    if '"' in text:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=separator != " "))
    else:
        cells = text.split(separator.strip(" ") or None)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def number(cell: str) -> tuple[int, int]:
    """Its value, and in scientific notation the count of digits shown. ValueError has the cause."""
    if match := _WHOLE.fullmatch(cell):
        return int(match[1]), 0
    if match := _SCIENTIFIC.fullmatch(cell):
        value = Decimal(cell.replace(",", "."))
        if value < 10**18 and value == int(value):
            return int(value), len(value.as_tuple().digits)
    if _GROUPED.fullmatch(cell):
        raise ValueError(f"{cell[:30]!r} has a thousands separator or a fraction. {REMEDY}")
    raise ValueError(f"{cell[:30]!r} is not a whole number. The log is damaged, or is not fio's.")
