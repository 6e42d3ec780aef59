"""Whether a test's outcome has changed."""

from collections.abc import Sequence

from ssdgate.comparison.change import Result
from ssdgate.record.checks import judge
from ssdgate.record.model import Change, Check, Figure, TestResult


def answered(test: TestResult) -> bool:
    return test.outcome in ("pass", "fail")


def _broken(test: TestResult) -> list[Check]:
    return [check for check in test.checks if check.passed is False]


def _was_broken(check: Check, old: TestResult) -> bool:
    """Also where the baseline passed only because its limit was laxer."""
    held: list[Check | Figure] = [*old.checks, *old.figures]
    return any(each.name == check.name for each in _broken(old)) or any(
        judge("", each.value, check.op, check.limit, check.unit).passed is False
        for each in held
        if each.name == check.name and getattr(each, "limit", None) != check.limit
    )


def _failure(olds: Sequence[TestResult], new: TestResult) -> tuple[Result, str]:
    if not any(answered(old) or old.outcome == "unsupported" for old in olds):
        return "inconclusive", "it fails, and the baseline has no answer to compare with"
    broken = [check for check in _broken(new) if not check.waiver]
    if fresh := [check.name for check in broken if not any(_was_broken(check, old) for old in olds)]:
        return "regressed", f"a new failure: {', '.join(dict.fromkeys(fresh))}"
    # A hang or a plain assert breaks no check.
    if not broken and not any(old.outcome == "fail" and all(c.waiver for c in _broken(old)) for old in olds):
        return "regressed", f"a new failure: {new.reason}"
    return "unchanged", "it fails, as the baseline does by the same limits"


def _result(olds: Sequence[TestResult], new: TestResult | None) -> tuple[Result, str] | None:
    answers = [old for old in olds if answered(old)]
    if new is None:
        return ("inconclusive", "the candidate did not run this test") if answers else None
    if not answered(new):
        return ("inconclusive", f"{new.outcome}: {new.reason}".rstrip(": ")) if answers else None
    if new.outcome == "fail" and not new.waived:
        return _failure(olds, new)
    if not answers:
        return None
    if new.outcome == "fail":
        return "unchanged", "it fails, and the policy waives that"
    if all(old.outcome == "fail" for old in answers):
        return "improved", "it no longer fails"
    return "unchanged", ""


def outcome_change(name: str, olds: Sequence[TestResult], new: TestResult | None) -> Change | None:
    """None where there is nothing to compare."""
    if not (found := _result(olds, new)):
        return None
    return Change(
        test=name,
        metric="outcome",
        unit="",
        baseline=None,
        candidate=None,
        change=None,
        outcome=found[0],
        detail=found[1] or "it passes, as the baseline does",
    )
