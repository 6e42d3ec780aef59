"""The JSON of other tools. An absent value is None; a damaged one is a ValueError, lest it hide a fault."""

import json
import re
import reprlib
from typing import Any

Document = dict[str, Any]

_START = re.compile(r'\{\s*(?:["}]|\Z)')
_LARGEST = 2**128
_LONGEST_TEXT = 1000
# Some versions of nvme-cli print counters as text, grouped as the locale has it.
_COUNT = re.compile(
    r"(?:(?P<hex>0x[0-9a-f]{1,32})|(?P<digits>\d{1,3}(?:[,.'\u2019\s]\d{3}){1,12}|\d{1,39})(?:\.0{1,2})?)"
    r"\s*(?:%|h|hours)?\s*(?:\(.*\)|\[.*\])?",
    re.IGNORECASE,
)
_NOT_GIVEN = ("", "-", "n/a")


def parse(text: str) -> Document:
    """The one JSON object in output that may have a banner above it and a prompt below."""
    if not (start := _START.search(text)):
        raise ValueError("it holds no JSON object" if text.strip() else "it is empty")
    try:
        found, end = json.JSONDecoder().raw_decode(text, start.start())
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    except json.JSONDecodeError as error:
        state = "damaged" if "}" in text[error.pos :] else "truncated"
        raise ValueError(f"its JSON is {state} at line {error.lineno}") from None
    except ValueError:
        raise ValueError("its JSON holds a number of absurd length") from None
    before, after = text[: start.start()].rstrip(), text[end:].lstrip()
    if before.endswith("["):
        after = after.removeprefix("]")
    if re.search(r'(?:"\s*:\s*\[?|\},)\Z', before[-80:]):
        raise ValueError("its JSON is truncated at the start")
    if _START.search(after):
        raise ValueError("it holds more than one report")
    if after.startswith((",", "}", "]")):
        raise ValueError("its JSON is damaged: the brackets do not pair up")
    return dict(found)


def _damaged(name: str, value: object, expected: str) -> ValueError:
    return ValueError(f"its {name} is {reprlib.repr(value)}, which is not {expected}")


def dig(document: Document, *path: str) -> object:
    found: object = document
    for depth, key in enumerate(path):
        if found is None:
            break
        if not isinstance(found, dict):
            raise _damaged(".".join(path[:depth]), found, "an object")
        found = found.get(key)
    return found


def rows(document: Document, *path: str) -> list[Document]:
    found = dig(document, *path)
    if found is None:
        return []
    if not isinstance(found, list) or not all(isinstance(row, dict) for row in found):
        raise _damaged(".".join(path), found, "a list of objects")
    return found


def words(document: Document, *path: str) -> str | None:
    found = dig(document, *path)
    if not isinstance(found, str):
        return None
    return found[:_LONGEST_TEXT].replace("\u00a0", " ").strip().rstrip("\0 ") or None


def flag(document: Document, *path: str) -> bool | None:
    found = dig(document, *path)
    if found is not None and not isinstance(found, bool):
        raise _damaged(".".join(path), found, "true or false")
    return found


def count(document: Document, *path: str, least: int = 0) -> int | None:
    found = dig(document, *path)
    if found is None or (isinstance(found, str) and found.strip().lower() in _NOT_GIVEN):
        return None
    if isinstance(found, str) and len(found) <= _LONGEST_TEXT and (match := _COUNT.fullmatch(found.strip())):
        found = int(match["hex"], 16) if match["hex"] else int(re.sub(r"\D", "", match["digits"]))
    elif isinstance(found, float) and found.is_integer():
        found = int(found)
    if type(found) is not int or not least <= found <= _LARGEST:
        raise _damaged(".".join(path), found, "a count")
    return found


def celsius(document: Document, *path: str) -> int | None:
    """Drives and bridges without a sensor say 0."""
    degrees = count(document, *path, least=-273)
    return degrees if degrees and degrees > -273 else None


def first(*values: int | None) -> int | None:
    return next((value for value in values if value is not None), None)


def times(value: int | None, unit: int | None) -> int | None:
    return None if value is None or not unit else value * unit
