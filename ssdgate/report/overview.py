"""What a release manager reads first, for the page and for summary.md alike."""

from collections.abc import Iterator
from dataclasses import dataclass

from ssdgate.record.checks import describe
from ssdgate.record.model import Check, RunRecord, TestResult
from ssdgate.report.summary import check_cells, remarks


@dataclass(frozen=True)
class Failure:
    test: str
    check: str = ""
    value: str = ""
    limit: str = ""
    margin: str = ""
    detail: str = ""


def _margin(check: Check) -> str:
    if check.op == "==" or check.value is None or check.limit <= 0:
        return ""
    ratio = check.value / check.limit
    if ratio >= 2:
        return f"{ratio:,.1f} times the limit"
    return f"{abs(ratio - 1) * 100:.3g} % {'over' if ratio > 1 else 'under'}"


def _failures(test: TestResult) -> Iterator[Failure]:
    for check in test.checks:
        if check.passed is False and not check.waiver:
            name, value, limit, _ = check_cells(check)
            yield Failure(test.id, name, value, limit, _margin(check), check.detail)
    # A test can also fail by an assertion or a dead drive, which no check tells.
    rest = test.reason
    for check in test.checks:
        if not check.passed:
            rest = rest.replace(describe(check), "")
    if rest.strip() or all(check.passed is not False for check in test.checks):
        yield Failure(test.id, detail=rest.strip())


def failures(record: RunRecord) -> list[Failure]:
    failed = (test for test in record.tests if test.outcome == "fail" and not test.waived)
    return [failure for test in failed for failure in _failures(test)]


def caveats(record: RunRecord) -> list[str]:
    """What was not measured, left out or waived."""
    found = []
    for test in record.tests:
        if test.outcome in ("inconclusive", "not-run"):
            state = "Inconclusive" if test.outcome == "inconclusive" else "Not run"
            found.append(": ".join(filter(None, (state + ", waived" * test.waived, test.id, test.reason))))
        else:
            unknown = (check for check in test.checks if check.passed is None)
            found += [f"Not measured: {test.id}: {describe(check)}" for check in unknown]
    return [*found, *remarks(record)]


def marks(record: RunRecord) -> dict[str, str]:
    """What limits the worth of the verdict, each with its meaning."""
    found = {}
    if any(drive.simulated for drive in record.drives):
        found["simulated"] = "The drive is simulated: this says nothing about real hardware."
    if record.partial:
        found["partial"] = "Only a part of the plan was run."
    if not record.finished:
        found["unfinished"] = "The run did not finish."
    return found
