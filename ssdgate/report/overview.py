"""What a release manager reads first, for the page and for summary.md alike."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ssdgate.record.checks import describe
from ssdgate.record.model import Check, RunRecord, TestResult
from ssdgate.report import failure_causes, lot, wording
from ssdgate.report.wording import Remark, check_cells, grouped, is_lot, merged, name_drives


@dataclass(frozen=True)
class Failure:
    test: str
    check: str = ""
    value: str = ""
    limit: str = ""
    margin: str = ""
    detail: str = ""
    drives: str = ""
    """In a lot, those that failed in just this way."""
    serials: tuple[str, ...] = ()
    name: str = ""
    """Of the check, without its requirement."""
    amount: float | None = field(default=None, compare=False)
    cause: str = ""
    weight: tuple[int, float] = field(default=(0, 0), compare=False)


def _margin(check: Check) -> str:
    if check.op == "==" or check.value is None or check.limit <= 0:
        return ""
    ratio = check.value / check.limit
    if ratio >= 2:
        return f"{ratio:,.1f} times the limit"
    return f"{abs(ratio - 1) * 100:.3g} % {'over' if ratio > 1 else 'under'}"


def _failures(test: TestResult) -> Iterator[Failure]:
    for check in test.checks:
        if check.passed is False and not (check.waiver or check.is_warning):
            name, value, limit, _ = check_cells(check)
            yield Failure(
                *(test.id, name, value, limit, _margin(check), check.detail),
                name=check.name,
                amount=check.value,
                cause=failure_causes.title_of(check, test),
                weight=failure_causes.weight(check, test),
            )
    # A test can also fail by an assertion or a dead drive, which no check tells.
    rest = test.reason
    for check in test.checks:
        if not check.passed:
            rest = rest.replace(describe(check), "")
    if rest.strip() or all(check.passed is not False or check.is_warning for check in test.checks):
        cause, weight = failure_causes.of_error(rest)
        yield Failure(test.id, detail=rest.strip(), cause=cause, weight=weight)


def failures(record: RunRecord) -> list[Failure]:
    failed = (test for test in record.tests if test.outcome == "fail" and not test.waived)
    alike = [(failure, test.drive) for test in failed for failure in _failures(test)]
    return [
        replace(failure, serials=tuple(own), drives=name_drives(record, own) if is_lot(record) else "")
        for failure, own in grouped(alike).items()
    ]


def failures_by_cause(record: RunRecord) -> dict[str, list[list[Failure]]]:
    """The worst first. In a lot, the failures of one check on all drives belong together."""
    worst_first = sorted(failures(record), key=lambda each: each.weight, reverse=True)
    seen: Counter[tuple[object, ...]] = Counter()
    rows = []
    for each in worst_first:
        # One drive can break one limit twice in a test.
        seen[again := (each.test, each.check, each.serials)] += 1
        rows.append(((each.cause, each.test, each.check, seen[again]), each))
    return grouped((same[0].cause, same) for same in grouped(rows).values())


def failures_by_check(record: RunRecord) -> list[list[Failure]]:
    return [same for own in failures_by_cause(record).values() for same in own]


def _gaps(test: TestResult, name: str) -> Iterator[Remark]:
    if test.outcome in ("inconclusive", "not-run"):
        state = "Inconclusive" if test.outcome == "inconclusive" else "Not run"
        state += ", waived" if test.waived else ""
        yield test.drive, ": ".join(filter(None, (state, name, test.reason)))
    else:
        unknown = (check for check in test.checks if check.passed is None)
        yield from ((test.drive, f"Not measured: {test.id}: {describe(check)}") for check in unknown)


def caveats(record: RunRecord) -> list[str]:
    """What was not measured, left out or waived."""
    tests, not_run = record.tests, []
    if is_lot(record):
        tests, not_run = [test for test in tests if test.outcome != "not-run"], lot.not_run(record)
    gaps = (gap for test, name in wording.not_run_together(tests) for gap in _gaps(test, name))
    return [*not_run, *merged(record, gaps), *wording.remarks(record)]


def marks(record: RunRecord) -> dict[str, str]:
    """What limits the worth of the verdict, each with its meaning."""
    found = {}
    if simulated := [drive.serial for drive in record.drives if drive.simulated]:
        subject = "Every drive" if is_lot(record) else "The drive"
        if len(simulated) < len(record.drives):
            subject = f"A part of the lot ({name_drives(record, simulated)})"
        found["simulated"] = f"{subject} is simulated: this says nothing about real hardware."
    if record.imported:
        found["imported"] = (
            "This comes from fio results that were recorded elsewhere. They name no drive, "
            "and ssdgate did not watch the run."
        )
    if record.partial:
        found["partial"] = "Only a part of the plan was run."
    if not record.finished:
        found["unfinished"] = "The run did not finish."
    return found
