"""The health of several drives: a table for the terminal, and a CSV file."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from rich.console import Console

from ssdgate.health.snapshot import Health
from ssdgate.health.verdict import LABELS
from ssdgate.report.console import STYLES, say
from ssdgate.report.table import cell
from ssdgate.text import one_line
from ssdgate.units import show

_SHOWN = {
    "wear_used_percent": "wear",
    "host_written_bytes": "written",
    "power_on_hours": "power-on",
    "media_errors": "media errors",
    "temperature_c": "temperature",
}
_COLUMNS = (
    *("file", "verdict", "model", "serial", "firmware", "simulated"),
    *(field.name for field in fields(Health)),
    *("failures", "notes", "error"),
)
_STYLES = STYLES | {"refused": STYLES["inconclusive"]}

Row = dict[str, Any]
"""What `--json` gives of one file."""


def _said(row: Row, *, fails: bool) -> list[str]:
    return [finding["text"] for finding in row["findings"] if finding["fails"] == fails]


def print_table(console: Console, rows: Sequence[Row]) -> None:
    table = [["verdict", "file", "model", *_SHOWN.values()]]
    for row in rows:
        values = ["-" if row[field] is None else show(row[field], LABELS[field][1]) for field in _SHOWN]
        table.append([row["verdict"], one_line(row["file"]), one_line(row["model"] or "-"), *values])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        cells = (
            text.ljust(width) if at < 3 else text.rjust(width)
            for at, (text, width) in enumerate(zip(line, widths, strict=True))
        )
        say(console, "  ".join(cells), "" if line[0] == "pass" else _STYLES.get(line[0], "bold"))
    say(console)
    for row in rows:
        for kind, texts in (("fail", _said(row, fails=True)), ("note", _said(row, fails=False))):
            for text in texts:
                say(console, one_line(f"{kind}: {row['file']}: {text}"), STYLES.get(kind, ""))
        if row["error"]:
            say(console, one_line(f"refused: {row['error']}"), _STYLES["refused"])
    counts = Counter(row["verdict"] for row in rows)
    say(console, ", ".join(f"{number} {verdict}" for verdict, number in sorted(counts.items())))


def render_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS)
    for row in rows:
        lists = {"failures": _said(row, fails=True), "notes": _said(row, fails=False)}
        lists["critical_warnings"] = row["critical_warnings"] or []
        cells = row | {column: "; ".join(texts) for column, texts in lists.items()}
        # `cell` would round a count beyond 2^53.
        values = (cells[column] for column in _COLUMNS)
        writer.writerow(value if type(value) is int else cell(value) for value in values)
    return text.getvalue()
