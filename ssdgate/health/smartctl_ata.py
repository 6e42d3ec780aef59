"""Health from the ATA parts of a smartctl report: Device Statistics first, then the attributes."""

import re
from collections.abc import Sequence
from typing import Any

from ssdgate import units
from ssdgate.health import vendors
from ssdgate.health.document import Document, celsius, count, first, flag, rows, times, words
from ssdgate.health.snapshot import Health

# Page and offset in the Device Statistics log.
_STATISTICS = {
    (1, 0x08): "power_cycles",
    (1, 0x10): "power_on_hours",
    (1, 0x18): "host_written_bytes",
    (1, 0x28): "host_read_bytes",
    (3, 0x20): "reallocated_sectors",
    (3, 0x38): "pending_sectors",
    (4, 0x08): "media_errors",
    (5, 0x08): "temperature_c",
    (5, 0x58): "temperature_limit_c",
    (6, 0x18): "crc_errors",
    (7, 0x08): "wear_used_percent",
}
_HOST_COUNTERS = ("host_written_bytes", "host_read_bytes")
_PACKED = re.compile(r"(\d{1,20}) \(.*\)")


def _statistics(report: Document, sector: int | None) -> dict[str, int]:
    found = {}
    for page in rows(report, "ata_device_statistics", "pages"):
        for entry in rows(page, "table"):
            field = _STATISTICS.get((count(page, "number") or 0, count(entry, "offset") or 0))
            if field and flag(entry, "flags", "valid") is not False:
                value = celsius(entry, "value") if field.startswith("temperature") else count(entry, "value")
                found[field] = times(value, sector if field in _HOST_COUNTERS else 1)
    return {field: value for field, value in found.items() if value is not None}


def _raw(attribute: Document, bits: int | None) -> int | None:
    value = count(attribute, "raw", "value")
    if value is not None and bits:
        return value % (1 << bits)
    # smartctl prints a packed value as "8 (2 1)": the count, then what shares its bytes.
    packed = _PACKED.fullmatch(words(attribute, "raw", "string") or "")
    return int(packed[1]) if packed else value


def _step(rule: vendors.Rule, sector: int | None) -> int | None:
    return sector if rule.unit == "sector" else int(units.parse(rule.unit, "B"))


def _value(rule: vendors.Rule, attribute: Document, sector: int | None) -> int | None:
    value = count(attribute, "value") if "normalised" in rule.read else _raw(attribute, rule.bits)
    if value is None or (value > 100 and rule.read != "raw"):
        return None  # no percentage: drives put 200 or 253 there until they have one
    return 100 - value if rule.read.startswith("100") else times(value, _step(rule, sector))


def _from_attributes(
    attributes: Sequence[Document], rules: vendors.Rules, sector: int | None
) -> tuple[dict[str, int], dict[str, int]]:
    """The values, and the step in which each moves."""
    by_number = {count(attribute, "id"): attribute for attribute in attributes}
    values, steps = {}, {}
    for field, choices in rules.items():
        for rule in choices:
            attribute = by_number.get(rule.attribute)
            if attribute is None or not rule.accepts(words(attribute, "name") or ""):
                continue
            if (value := _value(rule, attribute, sector)) is not None:
                values[field], steps[field] = value, _step(rule, sector) or 1
                limit = count(attribute, "thresh")
                if field == "spare_percent" and "normalised" in rule.read and limit:
                    values["spare_threshold_percent"] = limit
                break
    return values, steps


def _counter_unit(statistics: dict[str, int], steps: dict[str, int], sector: int | None) -> int | None:
    def step(field: str) -> int:
        own = steps.get(field, 0)
        if field not in statistics:
            return own
        # The statistic may be the attribute's coarse counter, restated in sectors.
        return own if own and statistics[field] % own == 0 else sector or 0

    return max(map(step, _HOST_COUNTERS)) or None


def _write_amplification(values: dict[str, Any]) -> float | None:
    if values.get("media_written_bytes") and values.get("host_written_bytes"):
        return float(values["media_written_bytes"] / values["host_written_bytes"])
    if values.get("host_pages") and "background_pages" in values:
        return float(1 + values["background_pages"] / values["host_pages"])
    return None


def _warnings(attributes: Sequence[Document]) -> tuple[str, ...] | None:
    failing = [count(each, "id") for each in attributes if words(each, "when_failed") == "now"]
    if not failing and not any("thresh" in each for each in attributes):
        return None
    return tuple(f"attribute {number} at its threshold" for number in failing)


def from_ata(report: Document, entries: Sequence[dict[str, Any]]) -> Health:
    sector = count(report, "logical_block_size")
    attributes = rows(report, "ata_smart_attributes", "table")
    drive = (words(report, key) or "" for key in ("model_name", "model_family", "firmware_version"))
    rules = vendors.rules_for(entries, *drive)
    from_attributes, steps = _from_attributes(attributes, rules, sector)
    statistics = _statistics(report, sector)
    values: dict[str, Any] = from_attributes | statistics
    logged = (count(report, "ata_smart_error_log", log, "count") for log in ("extended", "summary"))
    return Health(
        **{field: value for field, value in values.items() if field not in vendors.PAGE_COUNTERS},
        critical_warnings=_warnings(attributes),
        error_log_entries=first(*logged),
        write_amplification=_write_amplification(values),
        counter_unit_bytes=_counter_unit(statistics, steps, sector),
    )
