"""TOML as users write and paste it."""

import itertools
import re
import reprlib
import sys
from pathlib import Path
from typing import Any

from ssdgate.errors import Refused
from ssdgate.text import read_settings, warn_of_open_end
from ssdgate.units import GROUP_OR_DECIMALS

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_DEPTH = 16
_MAX_WORD = 200
_TOP_KEYS = ("extends", "format", "labels")
_STRINGS_AND_COMMENTS = re.compile(
    r'("""(?s:.*?)(?:"{3,5}|\Z)'
    r"|'''(?s:.*?)(?:'{3,5}|\Z)"
    r'|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?'
    r"|'[^'\n]*'?"
    r"|#.*"
    r"|[\u201c\u201d\u201e][^\u201c\u201d\"\n]*[\u201c\u201d\"]?"
    r"|[\u2018\u2019][^\u2018\u2019'\n]*[\u2018\u2019']?)"
)
_STRAIGHT = dict.fromkeys("\u201c\u201d\u201e", '"') | dict.fromkeys("\u2018\u2019", "'")
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u3000\ufeff]")


class PastLimit(ValueError):
    """Found before parsing: the parser's memory grows with the square of a key's length."""


def _straightened(quoted: str) -> str:
    if quote := _STRAIGHT.get(quoted[0]):
        return quote + quoted[1:-1] + _STRAIGHT.get(quoted[-1], quoted[-1])
    return quoted


def _require_within_limits(bare: str) -> None:
    depths = itertools.accumulate(1 if each in "[{" else -1 for each in re.findall(r"[][{}]", bare))
    dots = (part.count(".") for part in re.split(r"[=,\n]", bare))
    if max(depths, default=0) > MAX_DEPTH or max(dots) >= MAX_DEPTH:
        raise PastLimit(f"is nested too deeply, past {MAX_DEPTH} levels")
    if max(map(len, re.findall(r"\w+", bare)), default=0) > _MAX_WORD:
        raise PastLimit(f"has a key or a number of over {_MAX_WORD} characters")


def _float(written: str) -> float | str:
    """5.000 stays as it was written, so that it can be refused where it may mean 5000."""
    return written if GROUP_OR_DECIMALS.fullmatch(written) else float(written)


def loads(text: str) -> dict[str, Any]:
    """Also with the quotes and spaces of a word processor. What is inside a string stays as it is."""
    parts = _STRINGS_AND_COMMENTS.split(text)
    parts[::2] = [_ODD_SPACE.sub(" ", bare) for bare in parts[::2]]
    parts[1::2] = map(_straightened, parts[1::2])
    _require_within_limits(" ".join(parts[::2]))
    return tomllib.loads("".join(parts), parse_float=_float)


def _remedy(error: ValueError, lines: list[str]) -> str:
    found = re.search(r"at line (\d+)", str(error))
    number = int(found[1]) if found else len(lines)
    line = lines[number - 1].strip()
    if not line or (number == len(lines) and not found):
        return "Check that the file was not cut short, and that its quotes and brackets are closed."
    if re.search(r"=\s*\d+[,\s']\d", line):
        return f"In {reprlib.repr(line)}, use a decimal point and no thousands separator."
    if re.search("Expected '='|Invalid statement", str(error)):
        return f'In {reprlib.repr(line)}, write a setting like key = "value", or begin a comment with #.'
    if "\\" in line:
        return "A string with backslashes needs single quotes."
    return 'Check that line: a string or a quantity needs quotes, like "500 ms".'


def read_toml(path: Path) -> dict[str, Any]:
    text = read_settings(path, _TOP_KEYS, ("#",))
    lines = text.split("\n")
    try:
        document = loads(text)
    except PastLimit as error:
        raise Refused(f"{path} {error}. Check that it is the right file.") from None
    except ValueError as error:
        raise Refused(f"{path} is not valid TOML: {error}. {_remedy(error, lines)}") from None
    warn_of_open_end(path, text)
    return document
