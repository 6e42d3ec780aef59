"""Whether one value, or the outcome of a test, has changed."""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ssdgate.analysis.trace import MIN_STALL_S
from ssdgate.comparison.failures import errors_of, kind_of, messages_in_reason
from ssdgate.comparison.measures import MEAN_IOPS, MIN_IOPS, RECURRING_STALL, STALL, Kind, Measure, Metric
from ssdgate.policy.tables import Tolerances
from ssdgate.record.checks import judge, label
from ssdgate.record.model import Change, Check, Figure, TestResult
from ssdgate.units import show

Result = Literal["regressed", "improved", "unchanged", "inconclusive"]

_WELL_BELOW = 0.35
"""Host-paced rates vary by 30 % from run to run."""
NEW_FAILURE = "a new failure: "
NEW_WARNING = "a newly broken rule: "
STALLS_TOOK = "stalls took"


def beyond_tolerance(kind: Kind, before: float, now: float, tolerances: Tolerances) -> bool:
    if kind in (STALL, RECURRING_STALL):
        # A 0 says only that no stall reached the shortest that is listed.
        before, now = max(before, MIN_STALL_S), max(now, MIN_STALL_S)
    share: float = getattr(tolerances, kind.tolerance)
    return abs(now - before) > max(share * abs(before), (tolerances.least_time if kind.worst_case else 0))


def has_moved(metric: Metric, before: float, now: float, tolerances: Tolerances) -> bool:
    kind, timed_bytes = metric.candidate.kind, metric.candidate.timed_bytes
    if timed_bytes and before > 0 and now > 0:
        kind, before, now = replace(kind, worst_case=True), timed_bytes / before, timed_bytes / now
        # The baseline's TRIM may only have been lucky to miss a stall.
        if 0 < now - before <= statistics.median_low(old.wait_s for old in metric.baselines):
            return False
    return beyond_tolerance(kind, before, now, tolerances)


def _lost_to_stalls(metric: Metric, before: float, now: float) -> str:
    """Says so where stalls explain at least half of the change in a mean rate."""
    olds, new = [old.source.stalled_share for old in metric.baselines if old.source], metric.candidate.source
    if not (metric.candidate.kind == MEAN_IOPS and olds and new):
        return ""
    was, share = statistics.fmean(olds), new.stalled_share
    if (share - was) * max(before, now) / (before - now) < 0.5:
        return ""
    return f"{STALLS_TOOK} {show(share, 'fraction')} of the time, against {show(was, 'fraction')}"


def _by_size(
    metric: Metric, before: float, now: float, tolerances: Tolerances, among: int
) -> tuple[Result, str]:
    if not has_moved(metric, before, now, tolerances):
        return "unchanged", ""
    # Imported on need: scipy is slow to load, and most values stay within their tolerance.
    from ssdgate.comparison.noise import noise_of

    kind, noise = metric.candidate.kind, noise_of(metric, among)

    def is_worse_than(old: Measure) -> bool:
        return (
            _by_size(replace(metric, baselines=[old]), old.value or 0, now, tolerances, among)[0]
            == "regressed"
        )

    # Baselines that scatter do not excuse what each of them alone would call a regression.
    if abs(now - before) <= noise and not (
        metric.baselines[1:] and all(map(is_worse_than, metric.baselines))
    ):
        return "unchanged", f"within the noise of {show(noise, kind.unit)}"
    is_better = (now > before) == kind.higher_is_better
    return "improved" if is_better else "regressed", _lost_to_stalls(metric, before, now)


def _result(metric: Metric, before: float, tolerances: Tolerances, among: int) -> tuple[Result, str]:
    candidate = metric.candidate
    kind, now = candidate.kind, candidate.value
    if now is None:
        return "inconclusive", "the candidate did not measure it"
    if kind == RECURRING_STALL and now and not before:
        period = candidate.source.workload.metrics.stall_period_s if candidate.source else None
        return "regressed", "a new recurring stall" + (f", every {show(period, 's')}" if period else "")
    if kind == RECURRING_STALL and not now and all(old.value for old in metric.baselines):
        return "improved", "the stall no longer recurs"
    if kind.paced and candidate.host_paced:
        return "inconclusive", "the host set the candidate's pace"
    if kind.paced and any(old.host_paced for old in metric.baselines):
        well_below = kind in (MEAN_IOPS, MIN_IOPS) and now < before * (1 - _WELL_BELOW)
        if well_below and _by_size(metric, before, now, tolerances, among)[0] == "regressed":
            return "regressed", "the host set the baseline's pace, so the loss is at least this"
        return "inconclusive", "the host set the baseline's pace"
    return _by_size(metric, before, now, tolerances, among)


def change_of(test: str, metric: Metric, tolerances: Tolerances, among: int) -> Change:
    """`among` is the number of metrics in the comparison: each is a chance of a false alarm."""
    before = statistics.fmean(old.value or 0 for old in metric.baselines)
    now = metric.candidate.value
    outcome, detail = _result(metric, before, tolerances, among)
    return Change(
        test=test,
        metric=metric.name,
        unit=metric.candidate.kind.unit,
        baseline=before,
        candidate=now,
        change=None if now is None else (now - before) / abs(before) if before else None if now else 0.0,
        outcome=outcome,
        detail=detail,
    )


def answered(test: TestResult) -> bool:
    return test.outcome in ("pass", "fail")


def _broken(test: TestResult) -> list[Check]:
    return [each for each in test.checks if each.passed is False and not (each.is_warning or each.waiver)]


def failure_kinds(test: TestResult) -> frozenset[str]:
    """The names of its broken checks, and a name for each other failure. What is waived is left out."""
    if test.outcome != "fail" or test.waived:
        return frozenset()
    return frozenset([*(check.name for check in _broken(test)), *map(kind_of, errors_of(test))])


def _new_warnings(olds: Sequence[TestResult], new: TestResult) -> list[str]:
    """A rule that a baseline kept, or that did not apply to it."""
    known = [{each.name for each in old.checks if each.advisory and each.passed is False} for old in olds]
    return [
        label(each) for each in new.checks if each.is_warning and any(each.name not in it for it in known)
    ]


def _was_broken(check: Check, old: TestResult) -> bool:
    """Also where the baseline passed only because its limit was laxer."""
    held: list[Check | Figure] = [*old.checks, *old.figures]
    broken = (each for each in old.checks if each.passed is False and each.advisory == check.advisory)
    return any(each.name == check.name for each in broken) or any(
        judge("", each.value, check.op, check.limit, check.unit).passed is False
        for each in held
        if each.name == check.name and getattr(each, "limit", None) != check.limit
    )


def _failure(olds: Sequence[TestResult], new: TestResult) -> tuple[Result, str]:
    """A failure is known only if every baseline has it."""
    if not olds:
        return "inconclusive", "it fails, and the baseline has no answer to compare with"
    known = [{*failure_kinds(old), *map(kind_of, messages_in_reason(old))} for old in olds]
    errors = [each for each in errors_of(new) if any(kind_of(each) not in kinds for kinds in known)]
    checks = [each.name for each in _broken(new) if not all(_was_broken(each, old) for old in olds)]
    if fresh := [*errors, *filter(None, [", ".join(dict.fromkeys(checks))])]:
        return "regressed", NEW_FAILURE + "\n".join(fresh)
    return "unchanged", "it fails, as the baseline does by the same limits"


def _outcome(olds: Sequence[TestResult], new: TestResult | None) -> tuple[Result, str] | None:
    answers = [old for old in olds if answered(old)]
    if new is None:
        return ("inconclusive", "the candidate did not run this test") if answers else None
    if not answered(new):
        return ("inconclusive", f"{new.outcome}: {new.reason}".rstrip(": ")) if answers else None
    olds = answers or [old for old in olds if old.outcome == "unsupported"]
    failure = _failure(olds, new) if new.outcome == "fail" and not new.waived else None
    if (fresh := _new_warnings(olds, new)) and not (failure and failure[0] == "regressed"):
        return "regressed", f"{NEW_WARNING}{', '.join(fresh)}"
    if failure:
        return failure
    if not answers:
        return None
    if new.outcome == "fail":
        return "unchanged", "it fails, and the policy waives that"
    if all(old.outcome == "fail" for old in answers):
        return "improved", "it no longer fails"
    return "unchanged", ""


def outcome_change(name: str, olds: Sequence[TestResult], new: TestResult | None) -> Change | None:
    """None where there is nothing to compare."""
    if not (found := _outcome(olds, new)):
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
