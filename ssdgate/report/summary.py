"""The end of a run on the terminal: every check, what went wrong, and the verdict."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console

from ssdgate.record.lot import Spread
from ssdgate.record.model import Check, RunRecord, TestResult
from ssdgate.report import lot, overview, wording
from ssdgate.report.changes import print_comparison
from ssdgate.report.console import STYLES, say
from ssdgate.report.wording import check_cells, counted, describe_drive, grouped, is_lot, name_drives, outcome
from ssdgate.text import one_line
from ssdgate.units import show

REPORT = "report.html"
_SPREAD_HEADINGS = ("", "min", "median", "max", "drives")
_MOST_OUTLIERS_OF_A_DRIVE = 5
_MOST_TOLD_IN_FULL = 3


def _is_news(check: Check) -> bool:
    """Counts of nothing, such as the counters that every test gets unasked, would bury the rest."""
    return not check.passed or (check.op != "==" and bool(check.unit or check.value))


def _widths(tables: Iterable[Sequence[Sequence[str]]]) -> list[int]:
    return [max(map(len, column)) for column in zip(*(row for rows in tables for row in rows), strict=True)]


def _aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    return "    " + "  ".join(map(str.ljust, cells, widths))


def _print_table(console: Console, tests: Sequence[TestResult]) -> None:
    """An id has a line to itself and is never cut, so that it can be pasted."""
    unlisted = {test.id for group in wording.unsupported_together(tests) for test in group}
    tests = [test for test in tests if test.id not in unlisted]
    shown = [[check_cells(check) for check in test.checks if _is_news(check)] for test in tests]
    for test, rows in zip(tests, shown, strict=True):
        figures = (each for each in test.figures if each.value and not each.name.startswith("health."))
        rows += [(figure.name, show(figure.value, figure.unit), "no limit", "") for figure in figures]
    widths = _widths(shown)
    for test, rows in zip(tests, shown, strict=True):
        say(console, f"{outcome(test):<12} {one_line(test.id)}", STYLES.get(test.outcome, ""))
        for *cells, result in rows:
            style = "" if result == "pass" else STYLES.get(result, "")
            say(console, one_line(f"{_aligned(cells, widths)}  {result}"), style)


def _print_trouble(console: Console, test: TestResult, folder: Path, name: str) -> None:
    say(console)
    say(console, one_line(f"{outcome(test).upper()} {name}"), STYLES.get(test.outcome, ""))
    lines = [*test.reason.splitlines(), *(note for note in test.notes if note not in test.reason)]
    if test.evidence and test.outcome in ("fail", "inconclusive"):
        lines.append(f"Evidence: {folder / test.evidence}/")
    if test.repeat and test.outcome in ("fail", "inconclusive"):
        lines.append(f"Repeat: {test.repeat}")
    say(console, "\n".join(f"  {one_line(line)}" for line in lines))


def _print_spreads(console: Console, record: RunRecord, spreads: Sequence[Spread]) -> None:
    """Each test once, with its worst outcome and the spread of what it holds."""
    headlines = lot.by_test(lot.headlines(spreads))
    rows = {test_id: [_SPREAD_HEADINGS, *map(lot.spread_cells, own)] for test_id, own in headlines.items()}
    widths = _widths(rows.values())
    for test_id, tests in grouped((test.id, test) for test in record.tests).items():
        worst = min(tests, key=lot.rank)
        line = f"{outcome(worst):<12} {one_line(test_id)}  ({lot.tally(tests)})"
        say(console, line, STYLES.get(worst.outcome, ""))
        for row in rows.get(test_id, ()):
            say(console, one_line(_aligned(row, widths).rstrip()), "dim" if row is _SPREAD_HEADINGS else "")


def _print_outliers(console: Console, spreads: Sequence[Spread]) -> None:
    for serial, found in lot.outliers(spreads).items():
        say(console)
        say(console, one_line(f"{serial} is an outlier in {counted(len(found), 'value')}:"))
        for each in found[:_MOST_OUTLIERS_OF_A_DRIVE]:
            say(console, one_line(f"  {lot.describe_outlier(*each)}"))
        if len(found) > _MOST_OUTLIERS_OF_A_DRIVE:
            say(console, f"  and {len(found) - _MOST_OUTLIERS_OF_A_DRIVE} more, in the report")


def _print_verdicts(console: Console, record: RunRecord) -> None:
    """The worst come last, where a long list leaves them on the screen."""
    say(console)
    for drive in sorted(record.drives, key=lambda it: ("pass", "inconclusive", "fail").index(it.verdict)):
        say(console, f"{drive.verdict:<12} {describe_drive(drive)}", STYLES[drive.verdict])
    say(console, f"Lot of {lot.verdicts(record)}")


def _print_lot(console: Console, record: RunRecord, folder: Path) -> None:
    """Each trouble is told once, with the drives that had it in the same words."""
    spreads = lot.spreads(record)
    _print_spreads(console, record, spreads)
    for tests in grouped((test.id, test) for test in record.tests).values():
        troubled = (test for test in sorted(tests, key=lot.rank) if test.outcome in ("fail", "inconclusive"))
        alike = grouped(((outcome(test), test.reason, *test.notes), test) for test in troubled)
        for told, same in enumerate(alike.values()):
            test, drives = same[0], name_drives(record, (each.drive for each in same))
            if told < _MOST_TOLD_IN_FULL:
                _print_trouble(console, test, folder, f"{test.id} on {drives}")
            else:
                line = f"{outcome(test).upper()} also on {drives}: " + test.reason.partition("\n")[0]
                say(console, one_line(line), STYLES[test.outcome])
    _print_outliers(console, spreads)


def print_summary(console: Console, record: RunRecord, folder: Path) -> None:
    say(console)
    if is_lot(record):
        _print_lot(console, record, folder)
    else:
        _print_table(console, record.tests)
        for test, name in wording.not_run_together(record.tests):
            if test.outcome not in ("pass", "unsupported"):
                _print_trouble(console, test, folder, name)
    if record.comparison:
        say(console)
        print_comparison(console, record.comparison)
    say(console)
    for line in lot.not_run(record) if is_lot(record) else ():
        say(console, one_line(line), STYLES["not-run"])
    for remark in (*wording.remarks(record), *wording.interruptions(record)):
        say(console, one_line(remark))
    for warning in (*lot.unlike_drives(record), *wording.warnings(record)):
        say(console, one_line(warning), STYLES["inconclusive"])
    if is_lot(record):
        _print_verdicts(console, record)
    else:
        for drive in record.drives:
            say(console, describe_drive(drive))
    say(console, f"Record: {folder}/")
    if (folder / REPORT).is_file():
        say(console, f"Report: {folder / REPORT}")
    marks = [mark for mark in ("partial", "simulated") if mark in overview.marks(record)]
    remark = f" ({', '.join(marks)})" if marks else ""
    say(console, one_line(f"Verdict: {record.verdict}{remark}: {record.reason}."), STYLES[record.verdict])
