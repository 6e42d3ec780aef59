"""The end of a run on the terminal: every check, what went wrong, and the verdict."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from ssdgate.record.model import Check, RunRecord, TestResult
from ssdgate.report import lot, lot_summary
from ssdgate.report.changes import print_comparison
from ssdgate.report.console import STYLES, say
from ssdgate.report.wording import check_cells as check_cells
from ssdgate.report.wording import describe_drive as describe_drive
from ssdgate.report.wording import interruptions, is_lot, not_run_together, outcome, remarks, warnings
from ssdgate.text import one_line
from ssdgate.units import show

REPORT = "report.html"
CHECK_HEADINGS = ("Check", "Value", "Limit", "Result")
_MOST_TOLD_IN_FULL = 3


def _is_news(check: Check) -> bool:
    """Counts of nothing, such as the counters that every test gets unasked, would bury the rest."""
    return not check.passed or (check.op != "==" and bool(check.unit or check.value))


def _print_table(console: Console, tests: Sequence[TestResult]) -> None:
    """An id has a line to itself and is never cut, so that it can be pasted."""
    shown = [[check_cells(check) for check in test.checks if _is_news(check)] for test in tests]
    for test, rows in zip(tests, shown, strict=True):
        figures = (
            figure for figure in test.figures if figure.value and not figure.name.startswith("health.")
        )
        rows += [(figure.name, show(figure.value, figure.unit), "no limit", "") for figure in figures]
    widths = [max((len(row[column]) for rows in shown for row in rows), default=0) for column in range(3)]
    for test, rows in zip(tests, shown, strict=True):
        say(console, f"{outcome(test):<12} {one_line(test.id)}", STYLES.get(test.outcome, ""))
        for *cells, result in rows:
            aligned = "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
            say(
                console,
                one_line(f"    {aligned}  {result}"),
                (STYLES.get(result, "") if result != "pass" else ""),
            )


def _print_trouble(console: Console, test: TestResult, folder: Path, name: str) -> None:
    say(console)
    say(console, one_line(f"{outcome(test).upper()} {name}"), STYLES.get(test.outcome, ""))
    lines = [*test.reason.splitlines(), *(note for note in test.notes if note not in test.reason)]
    if test.evidence and test.outcome in ("fail", "inconclusive"):
        lines.append(f"Evidence: {folder / test.evidence}/")
    if test.repeat and test.outcome in ("fail", "inconclusive"):
        lines.append(f"Repeat: {test.repeat}")
    say(console, "\n".join(f"  {one_line(line)}" for line in lines))


def _print_lot(console: Console, record: RunRecord, folder: Path) -> None:
    spreads = lot.spreads(record)
    lot_summary.print_table(console, record, spreads)
    told: Counter[str] = Counter()
    for test, drives in lot_summary.troubles(record):
        told[test.id] += 1
        if told[test.id] <= _MOST_TOLD_IN_FULL:
            _print_trouble(console, test, folder, f"{test.id} on {drives}")
        else:
            line = f"{outcome(test).upper()} also on {drives}: " + test.reason.partition("\n")[0]
            say(console, one_line(line), STYLES[test.outcome])
    lot_summary.print_outliers(console, spreads)


def print_summary(console: Console, record: RunRecord, folder: Path) -> None:
    say(console)
    if is_lot(record):
        _print_lot(console, record, folder)
    else:
        _print_table(console, record.tests)
        for test, name in not_run_together(record.tests):
            if test.outcome not in ("pass", "unsupported"):
                _print_trouble(console, test, folder, name)
    if record.comparison:
        say(console)
        print_comparison(console, record.comparison)
    say(console)
    for line in lot.not_run(record) if is_lot(record) else ():
        say(console, one_line(line), STYLES["not-run"])
    for remark in (*remarks(record), *interruptions(record)):
        say(console, one_line(remark))
    for warning in warnings(record):
        say(console, one_line(warning), STYLES["inconclusive"])
    if is_lot(record):
        lot_summary.print_verdicts(console, record)
    else:
        for drive in record.drives:
            say(console, describe_drive(drive))
    say(console, f"Record: {folder}/")
    if (folder / REPORT).is_file():
        say(console, f"Report: {folder / REPORT}")
    marks = (["partial"] if record.partial else []) + (
        ["simulated"] if any(drive.simulated for drive in record.drives) else []
    )
    remark = f" ({', '.join(marks)})" if marks else ""
    say(console, one_line(f"Verdict: {record.verdict}{remark}: {record.reason}."), STYLES[record.verdict])
