"""The vendor tables: which SATA attribute means what, on which drives."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ssdgate.toml import read_toml

PAGE_COUNTERS = ("host_pages", "background_pages")
BUILT_IN = Path(__file__).with_name("vendors.toml")


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _listed(written: Any) -> list[Any]:
    return written if isinstance(written, list) else [written] if written else []


def _matches(patterns: object, text: str) -> bool:
    return any(fnmatchcase(_plain(text), _plain(pattern)) for pattern in _listed(patterns))


@dataclass(frozen=True)
class Rule:
    """With the keys of the file."""

    attribute: int
    bits: int | None = None
    named: object = None
    read: str = "raw"
    unit: object = 1

    def accepts(self, name: str) -> bool:
        return not self.named or _matches(self.named, name)


Rules = dict[str, list[Rule]]


@dataclass(frozen=True)
class Drive:
    model: str
    family: str
    firmware: str
    attributes: frozenset[int | None]


def _is_for(entry: dict[str, Any], drive: Drive) -> bool:
    return (
        drive.attributes.issuperset(entry.get("has", ()))
        and drive.attributes.isdisjoint(entry.get("lacks", ()))
        and (not entry.get("firmware") or _matches(entry["firmware"], drive.firmware))
        and (
            _matches(entry.get("model"), drive.model)
            or (bool(drive.family) and _matches(entry.get("family"), drive.family))
        )
    )


def rules_for(entries: Sequence[dict[str, Any]], drive: Drive) -> Rules:
    """For each field, the first entry that fits the drive and names the field decides."""
    return {
        field: [Rule(**rule) for rule in _listed(written) if rule != "none"]
        for entry in reversed(entries)
        if _is_for(entry, drive)
        for field, written in entry.items()
        if field not in ("model", "family", "firmware", "has", "lacks", "ignore_statistics")
    }


def ignored_statistics(entries: Sequence[dict[str, Any]], drive: Drive) -> set[str]:
    naming = (entry for entry in entries if "ignore_statistics" in entry and _is_for(entry, drive))
    return {field for entry in naming for field in _listed(entry["ignore_statistics"])}


@functools.cache
def _entries(path: Path) -> list[dict[str, Any]]:
    """Read once, so that both readings of a test follow the same rules."""
    if path == BUILT_IN:  # a test validates it, so that `ssdgate health` starts without pydantic
        return list(read_toml(path)["drives"])
    from ssdgate.health.vendor_file import read_entries

    return read_entries(path)


def load(tables: Sequence[Path] = ()) -> list[dict[str, Any]]:
    """The user's tables in their order, then the built-in one."""
    return [entry for path in (*tables, BUILT_IN) for entry in _entries(path.absolute())]
