"""From the outcomes of tests to a verdict and an exit code."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ssdgate.text import and_more

if TYPE_CHECKING:  # `ssdgate health` needs the exit codes, and no pydantic
    from ssdgate.record.model import RunComparison, RunRecord, TestResult, Verdict

EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "inconclusive": 3}
EXIT_REFUSED = 2
_WORST_LAST = ("pass", "inconclusive", "fail")


def _count(tests: Sequence[TestResult]) -> str:
    return f"{len(tests)} test{'s' if len(tests) != 1 else ''}"


def decide(tests: Sequence[TestResult], *, finished: bool) -> tuple[Verdict, str]:
    if failed := [test for test in tests if test.outcome == "fail" and not test.waived]:
        return "fail", f"{_count(failed)} failed"
    if not finished:
        return "inconclusive", "the run did not finish"
    if undecided := [t for t in tests if t.outcome not in ("pass", "unsupported") and not t.waived]:
        return "inconclusive", f"{_count(undecided)} gave no answer"
    if not any(test.measured and test.outcome in ("pass", "fail") for test in tests):
        return "inconclusive", "nothing was measured"
    others = Counter("waived" if test.waived else test.outcome for test in tests if test.outcome != "pass")
    passed = f"{_count([test for test in tests if test.outcome == 'pass'])} passed"
    return "pass", ", ".join([passed, *(f"{count} {kind}" for kind, count in others.items())])


def against_baseline(comparison: RunComparison, serial: str) -> Verdict:
    """One drive's regression does not fail the rest of its lot."""
    bad = [change for change in comparison.changes if change.outcome in ("regressed", "inconclusive")]
    if not bad:
        return comparison.verdict
    own = {change.outcome for change in bad if change.drive in (None, serial)}
    return "fail" if "regressed" in own else "inconclusive" if own else "pass"


def _failed_by_comparison_alone(record: RunRecord, comparison: RunComparison) -> list[str]:
    passed = (drive.serial for drive in record.drives if drive.verdict != "fail")
    return [serial for serial in passed if against_baseline(comparison, serial) == "fail"]


def settle(record: RunRecord) -> None:
    record.verdict, record.reason = decide(record.tests, finished=record.finished)
    for drive in record.drives:
        own = [test for test in record.tests if test.drive == drive.serial]
        drive.verdict, reason = decide(own, finished=record.finished)
        if record.verdict == "pass" and drive.verdict != "pass":
            record.verdict, record.reason = drive.verdict, f"{drive.serial}: {reason}"
    alike = [drive.serial for drive in record.drives if drive.verdict == record.verdict]
    if record.verdict != "pass" and 0 < len(alike) < len(record.drives) and alike[0] not in record.reason:
        record.reason += f", on {and_more(alike)}"
    if comparison := record.comparison:
        if _WORST_LAST.index(comparison.verdict) > _WORST_LAST.index(record.verdict):
            record.verdict, record.reason = comparison.verdict, comparison.reason
        elif others := _failed_by_comparison_alone(record, comparison):
            record.reason += f"; {and_more(others)} regressed against the baseline"
        for drive in record.drives:
            compared = against_baseline(comparison, drive.serial)
            drive.verdict = max(drive.verdict, compared, key=_WORST_LAST.index)
