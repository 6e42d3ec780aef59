"""The tables that smartctl prints of an ATA drive."""

import re

from ssdgate.health.document import Document
from ssdgate.health.text.lines import MARK, Lines, put

ATTRIBUTES_HEADING = r"ID# ATTRIBUTE_NAME"
_ROW_START = (
    r"(?P<id>\d{1,3}|0x[0-9a-f]{2}) (?P<name>\S+) (?P<flags>0x[0-9a-f]{4}|[-P][-O][-S][-R][-C][-K]\+?) "
    r"(?P<value>\d{1,3}|-{2,4}) "
)
_ATTRIBUTE = re.compile(
    MARK + _ROW_START + r"(?:\d{1,3}|-+) (?P<thresh>\d{1,3}|-+) (?:(?:Pre-fail|Old_age) (?:Always|Offline) )?"
    r"(?P<failed>-|NOW|FAILING_NOW|Past|In_the_past) (?P<raw>[-\d].*)",
    re.ASCII,
)
_MOST_ROWS = 1000  # a drive has 30 at most
_WHEN_FAILED = {"-": "", "NOW": "now", "FAILING_NOW": "now", "Past": "past", "In_the_past": "past"}
# What may follow the number: the rest of a packed value or of a time, or the remark of whoever pasted it.
_RAW = re.compile(r"(0x[0-9a-f]{1,16}|-?\d{1,20})(?:h\+.*| ?[(<\u2190#].*| [^\d].*)?", re.ASCII)
_RAW_PARTS = re.compile(r"\d{1,10}/\d{1,10}|\d{1,5}(?: \d{1,5}){2}|\d{1,3}(?: \d{1,3}){5}", re.ASCII)
_BITS_OF_A_PART = {2: 32, 3: 16, 6: 8}
# Before smartctl 6.5 the page was in decimal, and `~` stood for the flags.
_STATISTIC = r"(?:0x0)?([1-7]) 0x([0-9a-f]{3}) [1-8] (-?\d{1,20}|-)~? \S"
_SELF_TEST_RESULTS = {
    "Completed without error": 0,
    "Aborted by host": 1,
    "Interrupted (host reset)": 2,
    "Fatal or unknown error": 3,
    "Completed: unknown failure": 4,
    "Completed: electrical failure": 5,
    "Completed: servo/seek failure": 6,
    "Completed: read failure": 7,
    "Completed: handling damage": 8,
    "Self-test routine in progress": 15,
}
SELF_TEST = rf"# ?(\d{{1,4}}) .{{1,30}}? ({'|'.join(map(re.escape, _SELF_TEST_RESULTS))})"
_ERROR_LOGS = {
    "extended": "SMART Extended Comprehensive Error Log Version",
    "summary": "SMART Error Log Version",
}


def _raw_value(shown: str) -> int | None:
    if parts := _RAW_PARTS.match(shown):
        numbers = [int(part) for part in re.split("[ /]", parts[0])]
        return sum(part << _BITS_OF_A_PART[len(numbers)] * at for at, part in enumerate(reversed(numbers)))
    found = _RAW.fullmatch(shown)
    return max(0, int(found[1], 16 if "x" in found[1] else 10)) if found else None


def _attribute(lines: Lines, at: int) -> Document:
    row, (_, following) = _ATTRIBUTE.fullmatch(lines.all[at]), next(lines.after(at), (0, ""))
    if not row and not re.match(_ROW_START, following):  # a mail program has wrapped it
        row = _ATTRIBUTE.fullmatch(f"{lines.all[at]} {following}")
    if not row or (raw := _raw_value(row["raw"])) is None:
        raise lines.damaged(at)
    flags = row["flags"]
    return {
        "id": int(row["id"], 16 if "x" in row["id"] else 10),
        "name": row["name"],
        **{key: int(row[key]) for key in ("value", "thresh") if row[key].isdigit()},
        "when_failed": _WHEN_FAILED[row["failed"]],
        "flags": {"prefailure": bool(int(flags, 16) & 1) if "x" in flags else flags[0] == "P"},
        "raw": {"value": raw, "string": row["raw"]},
    }


def attribute_rows(lines: Lines) -> list[int]:
    """Also what only begins like a row: a row that is skipped could hide a fault."""
    rows = {at for at, _ in lines.find(_ROW_START)}
    for heading, _ in lines.find(ATTRIBUTES_HEADING):
        for at, line in lines.after(heading):
            if at not in rows and not re.search(rf"^\d{{1,3}} [A-Za-z][\w/-]*_|\b(?:{_ROW_START})", line):
                break
            rows.add(at)
    return sorted(rows)


def _read_attributes(lines: Lines, report: Document) -> None:
    headings = [at for at, _ in lines.find(ATTRIBUTES_HEADING)]
    found = attribute_rows(lines)
    if len(headings) > 100 or len(found) > _MOST_ROWS:
        raise ValueError("it holds more than one report")
    tables: dict[int, tuple[int, list[Document]]] = {}
    for at in found:
        tables.setdefault(sum(heading < at for heading in headings), (at, []))[1].append(
            _attribute(lines, at)
        )
    # Rows above the first heading are quoted from the table.
    quoted = tables.pop(0)[1] if len(tables) > 1 and 0 in tables else []
    for at, table in tables.values():
        put(report, "ata_smart_attributes.table", table, at)
        by_id = {row["id"]: row for row in table}
        if any(row not in table for row in quoted) or 2 * len(by_id) <= len(table) > 1:
            raise ValueError("it holds more than one report: attributes come twice")


def _read_statistics(lines: Lines, report: Document) -> None:
    values: Document = {}
    for at, row in lines.find(_STATISTIC):
        if row[3] != "-":
            put(values, f"{row[1]}.{row[2]}", int(row[3]), at)
    pages = [
        {
            "number": int(page),
            "table": [{"offset": int(at, 16), "value": value} for at, value in rows.items()],
        }
        for page, rows in values.items()
    ]
    if pages:
        report["ata_device_statistics"] = {"pages": pages}


def _read_logs(lines: Lines, report: Document) -> None:
    for log, heading in _ERROR_LOGS.items():
        for start, _ in lines.find(heading):
            near = range(start, min(start + 8, len(lines.all)))
            for at, found in lines.find(r"No Errors Logged|(?:ATA|Device) Error Count: (\d{1,5})\b", near):
                put(report, f"ata_smart_error_log.{log}.count", int(found[1] or 0), at)
                break
    tests = [
        {"status": {"value": _SELF_TEST_RESULTS[row[2]] << 4, "string": row[2]}}
        for _, row in lines.find(SELF_TEST)
    ]
    if tests:
        report["ata_smart_self_test_log"] = {"standard": {"table": tests}}


def read(lines: Lines, report: Document) -> None:
    _read_attributes(lines, report)
    _read_statistics(lines, report)
    _read_logs(lines, report)
