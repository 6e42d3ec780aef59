"""The values of a lot, with the name of the drive beside each."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from ssdgate.comparison.values import Value, values_of
from ssdgate.record.lot import Spread
from ssdgate.record.model import RunRecord, TestResult
from ssdgate.report import lot
from ssdgate.report.wording import check_cells, grouped
from ssdgate.units import show

_RATES = ("IOPS", "B/s")


@dataclass(frozen=True)
class Row:
    spread: Spread
    values: dict[str, Value]
    """By serial, of the drives that count in the spread."""

    @property
    def test(self) -> str:
        return self.spread.test

    @property
    def limit(self) -> str:
        """One that follows from a measurement differs from drive to drive."""
        if not (checks := [value.check for value in self.values.values() if value.check]):
            return "no limit"
        ends = (show(end(check.limit for check in checks), self.spread.unit) for end in (min, max))
        return f"{checks[0].op} {' to '.join(dict.fromkeys(ends))}"

    def drive_with(self, amount: float) -> str:
        """Empty if several drives have it."""
        owners = [serial for serial, value in self.values.items() if value.amount == amount]
        return owners[0] if len(owners) == 1 else ""

    def cell(self, serial: str) -> tuple[str, str]:
        """The text, and its result unless that is a pass."""
        if not (value := self.values.get(serial)):
            return "not measured", ""
        result = check_cells(value.check)[3] if value.check else "pass"
        if result == "pass":
            result = "outlier" if any(each.drive == serial for each in self.spread.outliers) else ""
        unit = "" if self.spread.name.endswith("iops") else value.unit  # six columns must fit a page
        return show(value.amount, unit), result


def _is_own_pace(test: TestResult) -> bool:
    return not any(workload.host_paced for workload in test.workloads if workload.judged)


def _answered(record: RunRecord) -> list[TestResult]:
    return [test for test in record.tests if test.outcome in ("pass", "fail")]


def rows(record: RunRecord, spreads: Sequence[Spread]) -> list[Row]:
    values: dict[tuple[str, str, str], dict[str, Value]] = {}
    for test in _answered(record) if spreads else ():
        for value in values_of(test):
            is_sound = value.check.passed is not None if value.check else _is_own_pace(test)
            if is_sound and value.amount is not None:
                values.setdefault((test.id, value.kind, value.name), {})[test.drive] = value
    return [Row(each, values.get((each.test, each.kind, each.name), {})) for each in spreads]


def chief(found: Sequence[Row]) -> list[Row]:
    """Of each test, the values that have a limit, and its rates: those that it names, or else the mean."""
    held = {id(spread) for spread in lot.headlines(row.spread for row in found)}
    kept = []
    for own in grouped((row.test, row) for row in found).values():
        rates = [row for row in own if row.spread.kind == "figure" and row.spread.unit in _RATES]
        rates = rates or [row for row in own if row.spread.name == "mean_iops"]
        kept += [row for row in own if row.spread.kind == "check" and id(row.spread) in held] + rates
    return kept


def speeds(record: RunRecord) -> dict[str, str]:
    """For each drive, how far its mean IOPS lie from the lot's median: from its worst test to its best."""
    tests = (test for test in _answered(record) if test.metrics.mean_iops and _is_own_pace(test))
    shares: dict[str, list[float]] = {}
    for own in grouped((test.id, (test.drive, test.metrics.mean_iops or 0)) for test in tests).values():
        if len(own) > 1 and (middle := median(iops for _, iops in own)) > 0:
            for serial, iops in own:
                shares.setdefault(serial, []).append(100 * (iops / middle - 1))
    return {
        serial: " to ".join(dict.fromkeys(f"{round(end(own), 0) + 0.0:+,.0f} %" for end in (min, max)))
        for serial, own in shares.items()
    }
