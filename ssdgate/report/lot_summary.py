"""The parts of the terminal's summary that differ for a lot."""

from collections.abc import Iterator, Sequence

from rich.console import Console

from ssdgate.record.lot import Spread
from ssdgate.record.model import RunRecord, TestResult
from ssdgate.report import lot
from ssdgate.report.console import STYLES, say
from ssdgate.report.wording import counted, describe_drive, name_drives, outcome
from ssdgate.text import one_line

_MOST_OUTLIERS_OF_A_DRIVE = 5
_HEADINGS = ("", "min", "median", "max", "drives")


def _by_id(record: RunRecord) -> dict[str, list[TestResult]]:
    groups: dict[str, list[TestResult]] = {}
    for test in record.tests:
        groups.setdefault(test.id, []).append(test)
    return groups


def print_table(console: Console, record: RunRecord, spreads: Sequence[Spread]) -> None:
    """Each test once, with its worst outcome and the spread of what it holds."""
    headlines = lot.by_test(lot.headlines(spreads))
    rows = {test_id: [_HEADINGS, *map(lot.spread_cells, own)] for test_id, own in headlines.items()}
    widths = [
        max(map(len, column)) for column in zip(*(r for own in rows.values() for r in own), strict=True)
    ]
    for test_id, tests in _by_id(record).items():
        worst = min(tests, key=lot.rank)
        line = f"{outcome(worst):<12} {one_line(test_id)}  ({lot.tally(tests)})"
        say(console, line, STYLES.get(worst.outcome, ""))
        for row in rows.get(test_id, ()):
            aligned = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
            say(console, one_line(f"    {aligned}".rstrip()), ("dim" if row is _HEADINGS else ""))


def troubles(record: RunRecord) -> Iterator[tuple[TestResult, str]]:
    """Tests that failed or gave no answer, each with the drives on which it did so in the same words."""
    for tests in _by_id(record).values():
        alike: dict[tuple[str, ...], list[TestResult]] = {}
        for test in sorted(tests, key=lot.rank):
            if test.outcome in ("fail", "inconclusive"):
                alike.setdefault((outcome(test), test.reason, *test.notes), []).append(test)
        for same in alike.values():
            yield same[0], name_drives(record, (test.drive for test in same))


def print_outliers(console: Console, spreads: Sequence[Spread]) -> None:
    for serial, found in lot.outliers(spreads).items():
        say(console)
        say(console, one_line(f"{serial} is an outlier in {counted(len(found), 'value')}:"))
        for each in found[:_MOST_OUTLIERS_OF_A_DRIVE]:
            say(console, one_line(f"  {lot.describe_outlier(*each)}"))
        if len(found) > _MOST_OUTLIERS_OF_A_DRIVE:
            say(console, f"  and {len(found) - _MOST_OUTLIERS_OF_A_DRIVE} more, in the report")


def print_verdicts(console: Console, record: RunRecord) -> None:
    """The worst come last, where a long list leaves them on the screen."""
    say(console)
    for drive in sorted(record.drives, key=lambda it: ("pass", "inconclusive", "fail").index(it.verdict)):
        say(console, f"{drive.verdict:<12} {describe_drive(drive)}", STYLES[drive.verdict])
    say(console, f"Lot of {lot.verdicts(record)}")
