"""The vendor tables: which SATA attribute means what, on which drives."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ssdgate import units
from ssdgate.errors import Refused
from ssdgate.text import suggest
from ssdgate.toml import read_toml

FORMAT = 1
PAGE_COUNTERS = ("host_pages", "background_pages")
_BUILT_IN = Path(__file__).with_name("vendors.toml")
_SELECTORS = ("model", "family", "firmware")
_PERCENTAGES = ("wear_used_percent", "spare_percent")
_SIZES = ("host_written_bytes", "host_read_bytes", "media_written_bytes")
_COUNTS = (
    *("media_errors", "reallocated_sectors", "pending_sectors", "crc_errors"),
    *("unsafe_shutdowns", "throttle_events", *PAGE_COUNTERS),
)
_FIELDS = (*_PERCENTAGES, *_SIZES, *_COUNTS)
_READINGS = ("raw", "normalised", "100 - raw", "100 - normalised")


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _matches(patterns: Iterable[str], text: str) -> bool:
    plain = _plain(text)
    return any(fnmatchcase(plain, pattern) for pattern in patterns)


@dataclass(frozen=True)
class Rule:
    attribute: int
    normalised: bool
    remaining: bool
    """It counts down from 100."""
    unit_bytes: int | None
    """None for the drive's logical sector; 1 for what is no size."""
    bits: int | None
    names: tuple[str, ...]

    def accepts(self, name: str) -> bool:
        return not self.names or _matches(self.names, name)


Rules = dict[str, tuple[Rule, ...]]


@dataclass(frozen=True)
class Entry:
    models: tuple[str, ...]
    families: tuple[str, ...]
    firmwares: tuple[str, ...]
    rules: Rules

    def is_for(self, model: str, family: str, firmware: str) -> bool:
        named = _matches(self.models, model) or (bool(family) and _matches(self.families, family))
        return named and (not self.firmwares or _matches(self.firmwares, firmware))


@dataclass(frozen=True)
class VendorTable:
    entries: tuple[Entry, ...]

    def rules_for(self, model: str, family: str, firmware: str) -> Rules:
        """For each field, the first entry that fits the drive and names the field decides."""
        rules: Rules = {}
        for entry in self.entries:
            if entry.is_for(model, family, firmware):
                rules = entry.rules | rules
        return rules


def _require_known(table: dict[str, Any], known: Sequence[str]) -> None:
    for key in table:
        if key not in known:
            raise Refused(f"unknown key {key!r}. {suggest(key, known, 'keys')}")


def _patterns(table: dict[str, Any], key: str) -> tuple[str, ...]:
    written = table.get(key, [])
    patterns = written if isinstance(written, list) else [written]
    for pattern in patterns:
        if not isinstance(pattern, str) or not pattern.strip():
            raise Refused(f'{key} is {pattern!r}. Write a text or a list of texts, like "ACME S1*".')
        if re.search(r"\.\*|[|^$\\]", pattern):
            raise Refused(f"{key} {pattern!r} looks like a regular expression. Use only *, ? and [abc].")
    return tuple(map(_plain, patterns))


def _whole(rule: dict[str, Any], key: str, most: int) -> int:
    value = rule.get(key)
    if type(value) is not int or not 1 <= value <= most:
        state = "missing" if value is None else repr(value)
        raise Refused(f"{key} is {state}. Give a number from 1 to {most}, without quotes.")
    return value


def _unit(written: object) -> int | None:
    if written is None:
        raise Refused('unit is missing. Say what one count is, like unit = "32 MiB" or unit = "sector".')
    if written in ("sector", "sectors"):
        return None
    if (size := int(units.parse(written, "B"))) < 1:
        raise Refused(f'unit is {written!r}. Give one byte or more, like "32 MiB".')
    return size


def _rule(field: str, rule: object) -> Rule:
    if not isinstance(rule, dict):
        raise Refused(f'{rule!r} is no rule. Write it like {{ attribute = 187 }}, or "none".')
    own = ["read"] if field in _PERCENTAGES else ["unit"] if field in _SIZES else []
    _require_known(rule, ["attribute", "named", "bits", *own])
    read = str(rule.get("read", "" if field in _PERCENTAGES else "raw"))
    reading = " - ".join(map(_plain, read.split("-"))).replace("normalized", "normalised")
    if reading not in _READINGS:
        state = repr(read) if read else "missing"
        raise Refused(f"read is {state}. Choose from {', '.join(map(repr, _READINGS))}.")
    return Rule(
        attribute=_whole(rule, "attribute", 255),
        normalised=reading.endswith("normalised"),
        remaining=reading.startswith("100"),
        unit_bytes=_unit(rule.get("unit")) if field in _SIZES else 1,
        bits=_whole(rule, "bits", 64) if "bits" in rule else None,
        names=_patterns(rule, "named"),
    )


def _entry(entry: dict[str, Any]) -> Entry:
    _require_known(entry, (*_SELECTORS, *_FIELDS))
    models, families, firmwares = (_patterns(entry, key) for key in _SELECTORS)
    if not models and not families:
        raise Refused('it names no drive. Give a model or a family, like model = "ACME S1*".')
    rules: Rules = {}
    for field in (key for key in entry if key in _FIELDS):
        written = entry[field]
        choices = [] if written == "none" else written if isinstance(written, list) else [written]
        try:
            rules[field] = tuple(_rule(field, choice) for choice in choices)
        except Refused as error:
            raise Refused(f"{field}: {error}") from None
    return Entry(models, families, firmwares, rules)


@functools.cache
def _entries(path: Path) -> tuple[Entry, ...]:
    """Read once, so that both readings of a test follow the same rules."""
    table, entries = read_toml(path), []
    where = str(path)
    try:
        if (version := table.get("format", FORMAT)) != FORMAT:
            raise Refused(f"it has format {version!r}; this ssdgate reads {FORMAT}. Upgrade ssdgate.")
        _require_known(table, ("format", "drives"))
        drives = table.get("drives")
        if not drives or not isinstance(drives, list) or not all(isinstance(each, dict) for each in drives):
            raise Refused("it lists no drives. Begin each entry with [[drives]].")
        for number, drive in enumerate(drives, start=1):
            where = f"{path}, entry {number}"
            entries.append(_entry(drive))
    except Refused as error:
        raise Refused(f"{where}: {error}") from None
    return tuple(entries)


def load(tables: Sequence[Path] = ()) -> VendorTable:
    """The user's tables in their order, then the built-in one."""
    return VendorTable(tuple(entry for path in (*tables, _BUILT_IN) for entry in _entries(path.absolute())))
