"""Health from what `smartctl --json` says of a drive of any kind."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ssdgate.health import vendors
from ssdgate.health.document import Document, celsius, count, dig, first, flag, parse, rows, words
from ssdgate.health.nvme_json import from_counters
from ssdgate.health.smartctl_ata import from_ata
from ssdgate.health.snapshot import Health

ARGUMENTS = ("--json", "-d", "sat", "-iHA", "-l", "devstat", "-l", "xerror,error")
_NVME_LOG = "nvme_smart_health_information_log"
_OWN_KEYS = ("smartctl", "json_format_version", "smart_status", "ata_smart_attributes", _NVME_LOG)


def is_report(document: Document) -> bool:
    return any(key in document for key in _OWN_KEYS)


def _from_scsi(report: Document) -> Health:
    """`gigabytes_processed` is left alone: drives differ in what they count there."""
    uncorrected = [
        count(report, "scsi_error_counter_log", direction, "total_uncorrected_errors")
        for direction in ("read", "write", "verify")
    ]
    return Health(
        wear_used_percent=count(report, "scsi_percentage_used_endurance_indicator"),
        media_errors=None if first(*uncorrected) is None else sum(each or 0 for each in uncorrected),
        reallocated_sectors=count(report, "scsi_grown_defect_list"),
        pending_sectors=count(report, "scsi_pending_defects", "count"),
        temperature_limit_c=celsius(report, "temperature", "drive_trip"),
    )


def _by_protocol(report: Document, tables: Sequence[Path]) -> Health:
    if isinstance(log := dig(report, _NVME_LOG), dict):
        return replace(from_counters(log), temperature_c=celsius(report, _NVME_LOG, "temperature"))
    if log is not None:
        raise ValueError(f"its {_NVME_LOG} is not an object")
    if any(key.startswith("ata_") for key in report):
        return from_ata(report, vendors.load(tables))
    return _from_scsi(report)


def _with_summary(health: Health, report: Document) -> Health:
    """What smartctl gives alike for every protocol. Not `endurance_used`: it guesses that from names."""
    passed, warnings = flag(report, "smart_status", "passed"), health.critical_warnings
    if passed is not None:
        warnings = (*(warnings or ()), *(() if passed else ("SMART status failed",)))
    return replace(
        health,
        critical_warnings=warnings,
        temperature_c=first(health.temperature_c, celsius(report, "temperature", "current")),
        temperature_limit_c=first(health.temperature_limit_c, celsius(report, "temperature", "op_limit_max")),
        power_on_hours=first(health.power_on_hours, count(report, "power_on_time", "hours")),
        power_cycles=first(health.power_cycles, count(report, "power_cycle_count")),
    )


def _why_empty(report: Document) -> str:
    said = [text for row in rows(report, "smartctl", "messages") if (text := words(row, "string"))]
    if said:
        return f"it holds no SMART data, and smartctl said: {'; '.join(said[:3]).rstrip('.')}"
    if flag(report, "smart_support", "available") is False:
        return "it holds no SMART data: the device does not support SMART"
    if flag(report, "smart_support", "enabled") is False:
        return "it holds no SMART data: SMART is switched off"
    return "it holds no SMART data"


def from_report(report: Document, tables: Sequence[Path] = ()) -> Health:
    health = _with_summary(_by_protocol(report, tables), report)
    if health == Health():
        raise ValueError(_why_empty(report))
    return health


def from_smartctl(text: str, tables: Sequence[Path] = ()) -> Health:
    """Raises ValueError with the cause where the text holds no SMART data, or damaged data."""
    return from_report(parse(text), tables)
