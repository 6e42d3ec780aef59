"""Whether one value, or the outcome of a test, has changed."""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ssdgate.analysis.trace import MIN_STALL_S
from ssdgate.comparison.measures import MEAN_IOPS, MIN_IOPS, RECURRING_STALL, STALL, Kind, Metric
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


def _beyond_tolerance(metric: Metric, before: float, now: float, tolerances: Tolerances) -> bool:
    kind, timed_bytes = metric.candidate.kind, metric.candidate.timed_bytes
    if timed_bytes and before > 0 and now > 0:
        kind, before, now = replace(kind, worst_case=True), timed_bytes / before, timed_bytes / now
        # The baseline's TRIM may only have been lucky to miss a stall.
        if 0 < now - before <= max(old.wait_s for old in metric.baselines):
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
    if not _beyond_tolerance(metric, before, now, tolerances):
        return "unchanged", ""
    # Imported on need: scipy is slow to load, and most values stay within their tolerance.
    from ssdgate.comparison.noise import noise_of

    kind, noise = metric.candidate.kind, noise_of(metric, among)
    if abs(now - before) <= noise:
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
    return [check for check in test.checks if check.passed is False and not check.is_warning]


def _new_warnings(olds: Sequence[TestResult], new: TestResult) -> list[str]:
    """A rule that the baseline kept, or that did not apply to it."""
    known = {check.name for old in olds for check in old.checks if check.advisory and check.passed is False}
    if not any(answered(old) or old.outcome == "unsupported" for old in olds):
        return []
    return [label(check) for check in new.checks if check.is_warning and check.name not in known]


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
    if not any(answered(old) or old.outcome == "unsupported" for old in olds):
        return "inconclusive", "it fails, and the baseline has no answer to compare with"
    broken = [check for check in _broken(new) if not check.waiver]
    if fresh := [check.name for check in broken if not any(_was_broken(check, old) for old in olds)]:
        return "regressed", f"{NEW_FAILURE}{', '.join(dict.fromkeys(fresh))}"
    # A hang or a plain assert breaks no check.
    if not broken and not any(old.outcome == "fail" and all(c.waiver for c in _broken(old)) for old in olds):
        return "regressed", f"{NEW_FAILURE}{new.reason}"
    return "unchanged", "it fails, as the baseline does by the same limits"


def _outcome(olds: Sequence[TestResult], new: TestResult | None) -> tuple[Result, str] | None:
    answers = [old for old in olds if answered(old)]
    if new is None:
        return ("inconclusive", "the candidate did not run this test") if answers else None
    if not answered(new):
        return ("inconclusive", f"{new.outcome}: {new.reason}".rstrip(": ")) if answers else None
    if fresh := _new_warnings(olds, new):
        return "regressed", f"{NEW_WARNING}{', '.join(fresh)}"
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
