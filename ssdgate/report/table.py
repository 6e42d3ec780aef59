"""results.csv: a row for each drive, test and value."""

import csv
import io
import math
from collections.abc import Iterator

from ssdgate import suite
from ssdgate.comparison.values import values_of
from ssdgate.record.model import RunRecord, TestResult
from ssdgate.report import lot
from ssdgate.report.wording import check_cells, labels
from ssdgate.text import one_line

_COLUMNS = (
    *("drive", "model", "firmware", "simulated", "host", "labels", "verdict"),
    *("suite", "test", "outcome", "waived"),
    *("kind", "name", "requirement", "value", "unit", "op", "limit", "result", "outlier", "detail", "reason"),
)

Cell = str | float | bool | None


def cell(value: Cell) -> str | float:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        # A spreadsheet would run such text as a formula, quoted or not.
        text = one_line(value)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    if value is None or not math.isfinite(value):
        return ""
    return int(value) if value == int(value) and abs(value) < 2**53 else value


def _values(test: TestResult, outliers: set[tuple[str, ...]]) -> Iterator[dict[str, Cell]]:
    for value in values_of(test):
        row: dict[str, Cell] = {"kind": value.kind, "name": value.name, "value": value.amount}
        row["unit"] = value.unit
        if (test.drive, test.id, value.kind, value.name) in outliers:
            row["outlier"] = True
        if check := value.check:
            row |= {"requirement": check.requirement, "op": check.op, "limit": check.limit}
            row |= {"result": check_cells(check)[3], "detail": check.detail}
        yield row
    named = {each.name for each in test.checks} | {each.name for each in test.figures}
    for name, amount, unit in suite.ask(test.id, "more_values", test) or ():
        if name not in named:
            yield {"kind": "figure", "name": name, "value": amount, "unit": unit}


def _rows(record: RunRecord) -> Iterator[dict[str, Cell]]:
    outliers: set[tuple[str, ...]] = {
        (outlier.drive, spread.test, spread.kind, spread.name)
        for spread in lot.spreads(record)
        for outlier in spread.outliers
    }
    for drive in record.drives:
        of_drive = drive.model_dump(include={"model", "firmware", "simulated", "host", "verdict"})
        of_drive |= {"drive": drive.serial, "labels": labels(drive)}
        for test in lot.tests_of(record, drive):
            of_test = test.model_dump(include={"suite", "outcome", "waived"}) | {"test": test.id}
            first, *others = list(_values(test, outliers)) or [{}]
            for row in ({**first, "reason": test.reason}, *others):
                yield of_drive | of_test | row


def render(record: RunRecord) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS)
    writer.writerows([cell(row.get(column)) for column in _COLUMNS] for row in _rows(record))
    return text.getvalue()
