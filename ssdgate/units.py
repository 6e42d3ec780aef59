"""Quantities as people type them, to seconds, bytes and fractions, and back."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from ssdgate.errors import Refused

Unit = Literal["s", "B", "B/s", "IOPS", "fraction", "C", ""]
Quantity = str | int | float

MAX_WORKLOAD_S = 30 * 86400
"""A workload's trace holds values for each of its seconds."""

_TIME_NAMES = {"ns nsec": "1e-9", "us µs μs usec": "1e-6", "ms msec": "1e-3", "s sec secs second seconds": 1}
_TIME_NAMES |= {"min mins minute minutes": 60, "h hr hrs hour hours": 3600, "d day days": 86400}
_SECONDS = {name: factor for names, factor in _TIME_NAMES.items() for name in names.split()}
_BYTES: dict[str, object] = {"b": 1, "bytes": 1}
for _power, _prefix in enumerate("kmgtp", start=1):
    # A lone prefix is binary, as in fio: 4k is 4 KiB.
    _BYTES |= {_prefix: 1024**_power, f"{_prefix}ib": 1024**_power, f"{_prefix}b": 1000**_power}
_IOPS: dict[str, object] = {"": 1, "iops": 1}
for _prefix, _factor in (("k", 10**3), ("m", 10**6)):
    _IOPS |= dict.fromkeys((_prefix, f"{_prefix}iops", f"{_prefix} iops"), _factor)
_NAMES_A_SIZE = re.compile(r"(?:\b|_)(?:(?:block)?size|byte|span|bs|length|capacity)s?(?:\b|_)")


@dataclass(frozen=True)
class _Kind:
    noun: str
    example: str
    factors: dict[str, object]


KINDS: dict[Unit, _Kind] = {
    "s": _Kind("a time", '"500 ms" or "30 min"', _SECONDS),
    "B": _Kind("a size", '"4 KiB" or "20 GB"', _BYTES),
    "B/s": _Kind("a rate", '"500 MB/s"', {f"{name}/s": factor for name, factor in _BYTES.items()}),
    "IOPS": _Kind("a number of IOPS", "1000", _IOPS),
    "fraction": _Kind("a share", '"25 %" or 0.25', {"": 1, "%": "0.01"}),
    "C": _Kind("a temperature", '"70 C"', {"": 1, "c": 1, "°c": 1, "℃": 1}),
    "": _Kind("a plain number", "0.5", {"": 1, "k": 1000}),
}
GROUP_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_NUMBER_AND_SUFFIX = re.compile(r"\+?([\d.][\d_.,'\u2019 ]{0,60}(?<! ))((?:[eE][-+]?\d{1,2})?) ?(\D*)")
_PLAIN = re.compile(r"\d+[.,]?\d*|\.\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_BITS = re.compile(r"[kKMGT]b/s")


def _number(digits: str) -> str | None:
    if _PLAIN.fullmatch(digits):
        return digits.replace(",", ".")
    grouped = _GROUPED.fullmatch(digits)
    return digits.replace(grouped[1], "").replace(",", ".") if grouped else None


def _split(quantity: object, *, counts: bool = False) -> tuple[Decimal, str] | None:
    """A point is a decimal point, but nobody `counts` to three decimals."""
    if isinstance(quantity, bool) or not isinstance(quantity, str | int | float):
        return None
    if not (match := _NUMBER_AND_SUFFIX.fullmatch(" ".join(str(quantity).split()))):
        return None
    digits, exponent, suffix = match[1].replace("_", ""), match[2], match[3].lower()
    is_count = isinstance(quantity, str) and (suffix == "iops" or (counts and not suffix))
    if GROUP_OR_DECIMALS.fullmatch(digits) and ("," in digits or is_count):
        whole, fraction = re.sub(r"\D", "", digits), float(digits.replace(",", "."))
        raise Refused(
            f"{quantity!r} may mean {whole} or {fraction:g}. Use a decimal point and no thousands separator."
        )
    if _BITS.fullmatch(match[3]):
        raise Refused(f'{quantity!r} may mean bits or bytes. Write it in bytes, like "500 MB/s".')
    number = _number(digits)
    return None if number is None else (Decimal(number + exponent), suffix)


def parse(quantity: object, unit: Unit, *, bare: bool = True) -> float:
    """The value in `unit`. With `bare`, a number (not a string) is taken to be in that unit already."""
    kind = KINDS[unit]
    if parts := _split(quantity, counts=unit == "IOPS"):
        number, suffix = parts
        if suffix in kind.factors:
            return float(number * Decimal(str(kind.factors[suffix])))
        if not suffix and (number == 0 or (bare and not isinstance(quantity, str))):
            return float(number)
    raise Refused(f"{quantity!r} is not {kind.noun}. Write it like {kind.example}.")


def unit_of(quantity: object, key: str = "") -> Unit:
    """The unit that a quantity of a user's own is written in. For a lone prefix, its key's name tells."""
    name = key.rpartition(".")[2].lower()
    if parts := _split(quantity):
        units = [unit for unit, kind in KINDS.items() if parts[1] in kind.factors]
        if parts[1] in ("k", "m") and ("iops" in name or _NAMES_A_SIZE.search(name)):
            return "IOPS" if "iops" in name else "B"
        if "" in units:
            return ""
        if len(units) == 1:
            return units[0]
    raise Refused(f'{quantity!r} has no clear unit. Write it like "500 ms", "4 KiB", "1000 IOPS" or 0.5.')


def seconds(quantity: Quantity) -> float:
    return parse(quantity, "s")


def size(quantity: Quantity, *, of: int | None = None) -> int:
    """Bytes. Given a whole, a percentage of it is a size too."""
    if of is not None and isinstance(quantity, str) and quantity.strip().endswith("%"):
        return int(of * parse(quantity, "fraction"))
    return int(parse(quantity, "B"))


def _three_digits(value: float) -> str:
    decimals = 2 if abs(value) < 9.995 else 1 if abs(value) < 99.95 else 0
    return f"{value:,.{decimals}f}"


def show(value: float | None, unit: str) -> str:
    """Formats a value for people: `show(0.5, "s")` is "500 ms"."""
    if value is None or not math.isfinite(value):
        return "not measured"
    if unit == "s":
        for limit, factor, name in ((1e-3, 1e6, "us"), (1, 1e3, "ms"), (1e4, 1, "s")):
            if abs(value) < limit:
                return f"{_three_digits(value * factor)} {name}" if value else "0 s"
        return f"{_three_digits(value / 3600)} h"
    if unit in ("B", "B/s"):
        for power, prefix in ((4, "T"), (3, "G"), (2, "M"), (1, "k")):
            if abs(value) >= 1000**power:
                return f"{_three_digits(value / 1000**power)} {prefix}{unit}"
    if unit == "fraction":
        return f"{value * 100:.4g} %"
    number = f"{value:,.0f}" if abs(value) >= 100 or value == int(value) else f"{value:.3g}"
    return f"{number} {unit}".strip()


def show_clock(time_s: float) -> str:
    """Formats seconds as hours, minutes and seconds."""
    minutes, second = divmod(round(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
