"""Health from the ATA parts of a smartctl report: Device Statistics and the attributes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ssdgate import units
from ssdgate.health import cross_check, vendors
from ssdgate.health.cross_check import TRAFFIC, Choice, Facts, Sources
from ssdgate.health.document import Document, celsius, count, first, flag, rows, times, words
from ssdgate.health.snapshot import Health
from ssdgate.health.verdict import LABELS, HealthFinding, Reading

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
# Where no table gives their unit, these can still confirm a statistic, or complete one that has wrapped.
_USUAL_ATTRIBUTES = {"host_written_bytes": 241, "host_read_bytes": 242}
_HOURS, _POWER_CYCLES, _OFFLINE_ERRORS, _TEMPERATURES = 9, 12, 198, (194, 190)
_PACKED = re.compile(r"(\d{1,20})(?: \(.*\)|h\+.*)")
_HOTTEST_C, _DEGREES_APART = 125, 10
# Compression brings it below 1. Beyond these, one of the two counts is in another unit.
_AMPLIFICATION = (0.3, 1000)
_FACTORY_BYTES = 2**36

Attributes = dict[int | None, Document]


def _statistics(report: Document) -> dict[str, int]:
    found = {}
    for page in rows(report, "ata_device_statistics", "pages"):
        for entry in rows(page, "table"):
            field = _STATISTICS.get((count(page, "number") or 0, count(entry, "offset") or 0))
            if field and flag(entry, "flags", "valid") is not False:
                found[field] = (celsius if field.startswith("temperature") else count)(entry, "value")
    return {field: value for field, value in found.items() if value is not None}


def _raw(attribute: Document, bits: int | None) -> int | None:
    value = count(attribute, "raw", "value")
    if value is not None and bits:
        return value % (1 << bits)
    # smartctl prints a packed value as "8 (2 1)" or "8h+03m": the count, then what shares its bytes.
    packed = _PACKED.fullmatch(words(attribute, "raw", "string") or "")
    return int(packed[1]) if packed else value


def _named(attributes: Attributes, number: int, name: str) -> int | None:
    attribute = attributes.get(number, {})
    return _raw(attribute, None) if re.search(name, words(attribute, "name") or "") else None


def _value(rule: vendors.Rule, attribute: Document) -> int | None:
    value = count(attribute, "value") if "normalised" in rule.read else _raw(attribute, rule.bits)
    if value is None or (value > 100 and rule.read != "raw"):
        return None  # no percentage: drives put 200 or 253 there until they have one
    return 100 - value if rule.read.startswith("100") else value


def _from_attributes(attributes: Attributes, rules: vendors.Rules, sector: int | None) -> dict[str, Sources]:
    found = {}
    for field, choices in rules.items():
        for rule in choices:
            attribute = attributes.get(rule.attribute)
            if attribute is None or not rule.accepts(words(attribute, "name") or ""):
                continue
            unit = sector if rule.unit == "sector" else int(units.parse(rule.unit, "B"))
            if unit and (value := _value(rule, attribute)) is not None:
                found[field] = Sources(attribute=value, unit=unit)
                limit = count(attribute, "thresh")
                binds = limit and (value >= limit or not _is_advisory(attribute))
                if field == "spare_percent" and "normalised" in rule.read and binds:
                    found["spare_threshold_percent"] = Sources(attribute=limit, unit=1)
                break
    return found


def _sources(
    report: Document, attributes: Attributes, rules: vendors.Rules, sector: int | None
) -> dict[str, Sources]:
    """What the attributes say, with the table's rules and without."""
    hours = _named(attributes, _HOURS, "^Power_On_Hours")
    if hours is None and "h+" in (words(attributes.get(_HOURS, {}), "raw", "string") or ""):
        hours = _raw(attributes[_HOURS], None)
    cycles = _named(attributes, _POWER_CYCLES, "^Power_Cycle")
    return {
        "power_on_hours": Sources(attribute=first(hours, count(report, "power_on_time", "hours"))),
        "power_cycles": Sources(attribute=first(cycles, count(report, "power_cycle_count"))),
        **{
            field: Sources(attribute=_named(attributes, number, "^(?!N[Aa][Nn][Dd]|Flash)"))
            for field, number in _USUAL_ATTRIBUTES.items()
        },
    } | _from_attributes(attributes, rules, sector)


def _counter_unit(chosen: dict[str, Choice], sector: int | None) -> int | None:
    def step(choice: Choice) -> int:
        if choice.value is None:
            return 0
        # The statistic may be the attribute's coarse counter, restated in sectors.
        return choice.unit if choice.unit and choice.value % choice.unit == 0 else sector or 0

    return max(step(chosen[field]) for field in TRAFFIC) or None


def _write_amplification(values: dict[str, Any]) -> float | None:
    if values.get("media_written_bytes") and values.get("host_written_bytes"):
        return float(values["media_written_bytes"] / values["host_written_bytes"])
    if values.get("host_pages") and "background_pages" in values:
        return float(1 + values["background_pages"] / values["host_pages"])
    return None


def _is_advisory(attribute: Document) -> bool:
    return flag(attribute, "flags", "prefailure") is False or count(attribute, "id") in _TEMPERATURES


def _thresholds(table: Sequence[Document], notes: list[HealthFinding]) -> tuple[str, ...] | None:
    """Only a pre-failure attribute at its threshold is a warning."""
    failing = []
    for attribute in (each for each in table if words(each, "when_failed") == "now"):
        text = f"attribute {count(attribute, 'id')} at its threshold"
        if _is_advisory(attribute):
            notes.append(
                HealthFinding("attributes", False, f"{text}, which is advisory and predicts no failure")
            )
        else:
            failing.append(text)
    return tuple(failing) if failing or any("thresh" in each for each in table) else None


def _temperature(
    report: Document, attributes: Attributes, statistics: dict[str, int], notes: list[HealthFinding]
) -> dict[str, int | None]:
    """The highest operating temperature is advice. It stands for the limit only if the drive gives none."""
    sensed = [statistics.get("temperature_c"), celsius(report, "temperature", "current")]
    sensed += [_named(attributes, number, "(?i)temp") for number in _TEMPERATURES]
    now = next((degrees for degrees in sensed if degrees and degrees <= _HOTTEST_C), None)
    # Some drives give their highest temperature as the current statistic.
    if now and now == sensed[0] and (other := sensed[2]) and other < now - _DEGREES_APART:
        text = f"temperature: the statistic says {now} C and the attribute {other} C; the attribute is used"
        notes.append(HealthFinding("temperature_c", False, text))
        now = other
    advised = first(statistics.get("temperature_limit_c"), celsius(report, "temperature", "op_limit_max"))
    limit = celsius(report, "temperature", "limit_max")
    if limit and limit < max(advised or 0, 1):
        limit = None
    if advised and now and now > advised > 0:
        text = f"the temperature is above the {advised} C that the drive recommends"
        notes.append(HealthFinding("temperature_c", False, text))
        advised = None
    return {"temperature_c": now, "temperature_limit_c": limit or (advised if (advised or 0) > 0 else None)}


def _settled(
    given: dict[str, Sources], ranked: set[str], facts: Facts, kept: dict[str, Choice] | None
) -> dict[str, Choice]:
    chosen = {}
    for field in cross_check.RULES:
        sources = given[field]
        if field in ranked:
            chosen[field] = Choice(times(sources.attribute, sources.unit), unit=sources.unit)
        else:
            chosen[field] = cross_check.settle(field, sources, facts, kept)
        if field == "power_on_hours":
            facts = replace(facts, hours=chosen[field].value)
        elif field == "wear_used_percent":
            facts = replace(facts, wear=chosen[field].value)
    return chosen


def from_ata(report: Document, tables: Sequence[Path], kept: dict[str, Choice] | None = None) -> Reading:
    sector, table = count(report, "logical_block_size"), rows(report, "ata_smart_attributes", "table")
    attributes: Attributes = {count(attribute, "id"): attribute for attribute in table}
    model, family, firmware = (
        words(report, key) or "" for key in ("model_name", "model_family", "firmware_version")
    )
    drive = vendors.Drive(model, family, firmware, frozenset(attributes))
    entries = vendors.load(tables)
    own = vendors.rules_for(entries[: -len(vendors.load())], drive)
    given = _sources(report, attributes, vendors.rules_for(entries, drive), sector)
    statistics, ignored = _statistics(report), vendors.ignored_statistics(entries, drive)
    # A user's rule outranks the statistic and every check.
    ranked = {field for field in own if given.get(field, Sources()).unit}
    for field in cross_check.RULES:
        statistic = None if field in ignored else statistics.get(field)
        given[field] = replace(given.get(field, Sources()), statistic=statistic)
    logged = first(*(count(report, "ata_smart_error_log", log, "count") for log in ("extended", "summary")))
    chosen = _settled(given, ranked, Facts(sector, count(report, "user_capacity", "bytes"), logged), kept)

    values: dict[str, Any] = {field: times(each.attribute, each.unit) for field, each in given.items()}
    values |= {field: choice.value for field, choice in chosen.items()}
    notes = [
        HealthFinding(field, False, f"{LABELS[field][0]}: {choice.note}")
        for field, choice in chosen.items()
        if choice.note
    ]
    amplification = _write_amplification(values)
    is_odd = amplification and not _AMPLIFICATION[0] <= amplification <= _AMPLIFICATION[1]
    if amplification and is_odd and not {"media_written_bytes", "host_pages"} & ranked:
        text = f"write amplification: the counters give {amplification:.3g}, which is not plausible"
        notes.append(HealthFinding("write_amplification", False, text))
        # A new drive has written more to its flash than the host has sent.
        if (values.get("media_written_bytes") or 0) > _FACTORY_BYTES:
            values["media_written_bytes"] = None
            if amplification > 1 and chosen["host_written_bytes"].source == "attribute":
                values |= dict.fromkeys(TRAFFIC)
                chosen |= dict.fromkeys(TRAFFIC, Choice())
        amplification = None
    if errors := _named(attributes, _OFFLINE_ERRORS, "^Offline_Uncorrectable"):
        text = f"uncorrectable sectors that a self-test or scan found (attribute 198): {errors:,}"
        notes.append(HealthFinding("attributes", False, text))
    values |= _temperature(report, attributes, statistics, notes)
    health = Health(
        **{field: value for field, value in values.items() if field not in vendors.PAGE_COUNTERS},
        critical_warnings=_thresholds(table, notes),
        error_log_entries=logged,
        write_amplification=amplification,
        counter_unit_bytes=_counter_unit(chosen, sector),
    )
    return Reading(health, tuple(notes))
