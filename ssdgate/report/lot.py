"""What the reports say of a lot as a whole."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ssdgate.comparison.spread import FEWEST_DRIVES, lot_of, lot_warnings
from ssdgate.record.lot import Outlier, Spread
from ssdgate.record.model import DriveResult, RunRecord, TestResult
from ssdgate.record.verdict import against_baseline
from ssdgate.report.wording import (
    counted,
    describe_model,
    grouped,
    is_lot,
    name_drives,
    outcome,
    with_requirement,
)
from ssdgate.units import show

TOO_FEW = f"Outliers are sought in the values that {FEWEST_DRIVES} drives or more have measured."
_WORST_FIRST = ("fail", "inconclusive", "not-run", "pass", "unsupported")
_MOST_NAMED_TESTS = 3


def spreads(record: RunRecord) -> list[Spread]:
    """A run that was killed has stored none."""
    return (record.lot or lot_of(record)).spreads if is_lot(record) else []


def unlike_drives(record: RunRecord) -> list[str]:
    return [f"Warning: {each}" for each in lot_warnings(record)]


def by_test(found: Iterable[Spread]) -> dict[str, list[Spread]]:
    return grouped((spread.test, spread) for spread in found)


def _is_headline(spread: Spread) -> bool:
    """Held by a test itself, and not 0 on every drive."""
    return spread.kind != "metric" and not spread.name.startswith("health.") and any((spread.min, spread.max))


def headlines(found: Iterable[Spread]) -> list[Spread]:
    return list(filter(_is_headline, found))


def spread_cells(spread: Spread) -> tuple[str, ...]:
    amounts = (show(amount, spread.unit) for amount in (spread.min, spread.median, spread.max))
    return with_requirement(spread.name, spread.requirement), *amounts, str(spread.count)


def outliers(found: Sequence[Spread]) -> dict[str, list[tuple[Spread, Outlier]]]:
    """By drive, with the values that a test holds first."""
    ordered = sorted(found, key=lambda spread: not _is_headline(spread))
    return grouped((each.drive, (spread, each)) for spread in ordered for each in spread.outliers)


def seeks_outliers(found: Iterable[Spread]) -> bool:
    return any(spread.count >= FEWEST_DRIVES for spread in found)


def describe_outlier(spread: Spread, outlier: Outlier) -> str:
    name, _, middle, *_ = spread_cells(spread)
    return f"{spread.test}: {name}: {show(outlier.value, spread.unit)}, median {middle}"


def tests_of(record: RunRecord, drive: DriveResult) -> list[TestResult]:
    return [test for test in record.tests if test.drive == drive.serial]


def rank(test: TestResult) -> tuple[bool, int]:
    """Lowest for the test that weighs most on the verdict."""
    return test.waived or test.outcome == "unsupported", _WORST_FIRST.index(test.outcome)


def tally(tests: Iterable[TestResult]) -> str:
    counts = Counter(test.outcome + (" (waived)" if test.waived else "") for test in sorted(tests, key=rank))
    return ", ".join(f"{count} {name}" for name, count in counts.items()) or "no tests"


def tally_of(record: RunRecord, drive: DriveResult) -> str:
    """A drive that passes every test can still fail against the baseline."""
    regressed = record.comparison and against_baseline(record.comparison, drive.serial) == "fail"
    return tally(tests_of(record, drive)) + ("; regressed against the baseline" if regressed else "")


def worst_first(record: RunRecord) -> list[DriveResult]:
    return sorted(record.drives, key=lambda drive: _WORST_FIRST.index(drive.verdict))


def kinds(record: RunRecord) -> list[str]:
    return list(dict.fromkeys(describe_model(drive, firmware=False) for drive in record.drives))


def verdicts(record: RunRecord) -> str:
    counts = Counter(drive.verdict for drive in worst_first(record))
    noun = "results" if record.imported else "drives"
    return f"{len(record.drives)} {noun}: {', '.join(f'{count} {name}' for name, count in counts.items())}"


def not_run(record: RunRecord) -> list[str]:
    """A line for each cause: a lost host leaves hundreds of tests with the same one."""
    tests = (test for test in record.tests if test.outcome == "not-run")
    ids = grouped(((outcome(test), test.reason, test.drive), test.id) for test in tests)
    drives: dict[tuple[str, str, str], list[str]] = {}
    for (state, reason, serial), own in ids.items():
        what = ", ".join(own) if len(own) <= _MOST_NAMED_TESTS else counted(len(own), "test")
        drives.setdefault((state.replace("not-run", "Not run"), what, reason), []).append(serial)
    return [f"{': '.join(filter(None, key))} (on {name_drives(record, own)})" for key, own in drives.items()]
