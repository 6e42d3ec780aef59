"""Health from what `smartctl --json` says of a drive of any kind."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ssdgate.health import self_tests
from ssdgate.health.cross_check import MOST_HOURS, TRAFFIC, Choice
from ssdgate.health.document import Document, celsius, count, dig, first, flag, rows, words
from ssdgate.health.nvme_json import from_counters
from ssdgate.health.smartctl_ata import from_ata
from ssdgate.health.snapshot import Health
from ssdgate.health.verdict import LABELS, HealthFinding, Reading
from ssdgate.protocol.nvme.logs import DATA_UNIT_BYTES

ARGUMENTS = ("--json", "-d", "sat", "-iHA", "-l", "devstat", "-l", "xerror,error", "-l", "scttemp")
_NVME_LOG = "nvme_smart_health_information_log"
# 64 bits of ones, or more, in the data units of NVMe.
_MOST_NVME = {"power_on_hours": MOST_HOURS} | dict.fromkeys(TRAFFIC, (2**64 - 2) * DATA_UNIT_BYTES)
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


def without_impossible(health: Health) -> Reading:
    """For a drive that has one source of each value."""
    wrong = [field for field, most in _MOST_NVME.items() if (getattr(health, field) or 0) > most]
    notes = (HealthFinding(field, False, f"{LABELS[field][0]}: the count is impossible") for field in wrong)
    return Reading(replace(health, **dict.fromkeys(wrong)), tuple(notes))


def _with_summary(health: Health, report: Document) -> Health:
    """Not `endurance_used`: smartctl guesses that from names."""
    return replace(
        health,
        temperature_c=first(health.temperature_c, celsius(report, "temperature", "current")),
        temperature_limit_c=first(health.temperature_limit_c, celsius(report, "temperature", "op_limit_max")),
        power_on_hours=first(health.power_on_hours, count(report, "power_on_time", "hours")),
        power_cycles=first(health.power_cycles, count(report, "power_cycle_count")),
    )


def _by_protocol(report: Document, tables: Sequence[Path], kept: dict[str, Choice] | None) -> Reading:
    if isinstance(log := dig(report, _NVME_LOG), dict):
        health = replace(from_counters(log), temperature_c=celsius(report, _NVME_LOG, "temperature"))
    elif log is not None:
        raise ValueError(f"its {_NVME_LOG} is not an object")
    elif any(key.startswith("ata_") for key in report):
        return from_ata(report, tables, kept)
    else:
        health = _from_scsi(report)
    return without_impossible(_with_summary(health, report))


def _why_empty(report: Document) -> str:
    said = [text for row in rows(report, "smartctl", "messages") if (text := words(row, "string"))]
    if said:
        return f"it holds no SMART data, and smartctl said: {'; '.join(said[:3]).rstrip('.')}"
    if flag(report, "smart_support", "available") is False:
        return "it holds no SMART data: the device does not support SMART"
    if flag(report, "smart_support", "enabled") is False:
        return "it holds no SMART data: SMART is switched off"
    return "it holds no SMART data"


def from_report(
    report: Document, tables: Sequence[Path] = (), kept: dict[str, Choice] | None = None
) -> Reading:
    """Raises ValueError with the cause where the report holds no SMART data, or damaged data.

    `kept` carries the choice of sources from one reading of a run to the next.
    """
    reading = _by_protocol(report, tables, kept)
    health, tests = reading.health, self_tests.findings(report)
    if (passed := flag(report, "smart_status", "passed")) is not None:
        warnings = (*(health.critical_warnings or ()), *(() if passed else ("SMART status failed",)))
        health = replace(health, critical_warnings=warnings)
    if health == Health() and not tests:
        raise ValueError(_why_empty(report))
    return Reading(health, (*tests, *reading.remarks))
