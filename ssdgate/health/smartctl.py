"""Health from what `smartctl --json` says of a SATA drive."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ssdgate.health.snapshot import Health

ARGUMENTS = ("--json", "-d", "sat", "-iHA", "-l", "devstat", "-l", "error")
_REPORTED_UNCORRECTABLE = 187


def _statistics(report: dict[str, Any]) -> dict[tuple[int, int], int]:
    pages = report.get("ata_device_statistics", {}).get("pages", [])
    return {(p["number"], e["offset"]): e["value"] for p in pages for e in p.get("table", []) if "value" in e}


def from_smartctl(text: str, tables: Sequence[Path] = ()) -> Health:
    """Raises ValueError with the cause where the text holds no SMART data."""
    report = json.loads(text)
    attributes = report.get("ata_smart_attributes", {}).get("table", [])
    statistics = _statistics(report)
    if not attributes and not statistics:
        said = [message["string"] for message in report.get("smartctl", {}).get("messages", [])]
        raise ValueError(said[0] if said else "it holds no SMART data")
    raw = {attribute["id"]: attribute["raw"]["value"] for attribute in attributes}
    warnings = [f"attribute {a['id']} at its threshold" for a in attributes if a.get("when_failed") == "now"]
    if report.get("smart_status", {}).get("passed") is False:
        warnings.append("SMART status failed")
    written, read = statistics.get((1, 0x18)), statistics.get((1, 0x28))
    sector = report.get("logical_block_size", 512)
    return Health(
        wear_used_percent=statistics.get((7, 8)),
        host_written_bytes=None if written is None else written * sector,
        host_read_bytes=None if read is None else read * sector,
        media_errors=statistics.get((4, 8), raw.get(_REPORTED_UNCORRECTABLE)),
        temperature_c=report.get("temperature", {}).get("current"),
        power_on_hours=report.get("power_on_time", {}).get("hours"),
        critical_warnings=tuple(warnings),
    )
