"""The report's table of rules."""

import re
from pathlib import Path

from ssdgate.extend import RunRecord, TestResult, render

_NAME = re.compile(r"(?:conformance::)?test_([a-z]{2})(\d+)_(\w+)")
_IDENTIFIERS = {
    "NGUID": ("namespace", 104, 120),
    "EUI-64": ("namespace", 120, 128),
    "world wide name": ("device", 216, 224),
}
_WORST_FIRST = ("fail", "warning", "inconclusive", "not-run", "waived", "pass", "unsupported")


def id_and_name(test: str) -> tuple[str, str] | None:
    """("FT-4", "reserved_select") from test_ft4_reserved_select."""
    found = _NAME.fullmatch(test)
    return found and (f"{found[1].upper()}-{found[2]}", found[3])


def _cell(test: TestResult) -> tuple[str, str]:
    warnings = [check.detail for check in test.checks if check.is_warning]
    if test.outcome == "pass" and warnings:
        return "warning", " ".join(warnings)
    return "waived" if test.waived else test.outcome, " ".join([test.reason, *warnings])


def twins(record: RunRecord) -> list[list[str]]:
    """Drives that share an identifier, against ID-15 and AT-6. No test of one drive can see that."""
    owners: dict[tuple[str, bytes], list[str]] = {}
    for drive in record.drives:
        for name, (page, first, end) in _IDENTIFIERS.items():
            if (value := bytes.fromhex(drive.identify.get(page, ""))[first:end]).strip(b"\x00\xff"):
                owners.setdefault((name, value), []).append(drive.serial)
    return [[name, *serials] for (name, _), serials in owners.items() if len(serials) > 1]


def rules_table(record: RunRecord) -> str:
    """The broken rules come first. Those of the other interface are left out."""
    interfaces = {drive.interface for drive in record.drives}
    rules: dict[tuple[str, str], dict[str, tuple[str, str]]] = {}
    for test in record.tests:
        rule = id_and_name(test.id)
        if rule and ("sata" if rule[0].startswith("AT") else "nvme") in interfaces:
            rules.setdefault(rule, {})[test.drive] = _cell(test)
    rows = sorted(
        rules.items(), key=lambda row: min(_WORST_FIRST.index(state) for state, _ in row[1].values())
    )
    serials = [drive.serial for drive in record.drives]
    page = Path(__file__).with_suffix(".html")
    return render(page, rows=rows, serials=serials, twins=twins(record)) if rows else ""
