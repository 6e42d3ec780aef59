"""Whether one value has changed."""

import statistics
from typing import Literal

from ssdgate.analysis.trace import MIN_STALL_S
from ssdgate.comparison.measures import MEAN_IOPS, MIN_IOPS, RECURRING_STALL, STALL, Metric
from ssdgate.policy.tables import Tolerances
from ssdgate.record.model import Change
from ssdgate.units import show

Result = Literal["regressed", "improved", "unchanged", "inconclusive"]

_WELL_BELOW = 0.35
"""Host-paced rates vary by 30 % from run to run."""


def _beyond_tolerance(metric: Metric, before: float, now: float, tolerances: Tolerances) -> bool:
    kind, timed_bytes = metric.candidate.kind, metric.candidate.timed_bytes
    if kind in (STALL, RECURRING_STALL):
        # A 0 says only that no stall reached the shortest that is listed.
        before, now = max(before, MIN_STALL_S), max(now, MIN_STALL_S)
    is_time = kind.worst_case
    if timed_bytes and before > 0 and now > 0:
        before, now, is_time = timed_bytes / before, timed_bytes / now, True
        # The baseline's TRIM may only have been lucky to miss a stall.
        if 0 < now - before <= max(old.wait_s for old in metric.baselines):
            return False
    share: float = getattr(tolerances, kind.tolerance)
    return abs(now - before) > max(share * abs(before), (tolerances.least_time if is_time else 0))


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
    return "improved" if (now > before) == kind.higher_is_better else "regressed", ""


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
