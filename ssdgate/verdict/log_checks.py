"""Judges fio logs that already exist, as a live run would be judged."""

from collections.abc import Sequence
from dataclasses import dataclass

from ssdgate.analysis.reading import Reading
from ssdgate.analysis.trace import MIN_STALL_S, Trace
from ssdgate.fio.logs.run import ImportedRun
from ssdgate.policy.model import Policy, limit_of
from ssdgate.record.checks import judge
from ssdgate.record.model import Check, Comparison, Verdict
from ssdgate.units import show

_STEADY_FROM = "consistency.steady_from"
_RATES = ("consistency.min_iops", "consistency.min_consistency")
_MIN_WINDOW_S = 60
_CAUSE = "A log does not say who caused a gap: its cause is unknown, and it is judged as the drive's."


@dataclass(frozen=True)
class _Measure:
    key: str
    op: Comparison
    value: float | None
    missing: str
    """Why there may be no value."""
    pass_doubt: str = ""
    """Why the value can only fail."""


@dataclass(frozen=True)
class JudgedLogs:
    trace: Trace
    """With its steady window."""
    checks: list[Check]
    verdict: Verdict
    reason: str
    notes: list[str]
    keys: set[str]
    """The policy's keys that had a say."""


def _steady_window(trace: Trace, policy: Policy, own: set[str]) -> tuple[Trace, str]:
    start, seconds = policy.consistency.steady_from, len(trace.iops)
    if not seconds:
        return trace, ""
    needed = 1 if _STEADY_FROM in own else min(_MIN_WINDOW_S, policy.consistency.duration - start)
    if not start or seconds - start >= needed:
        return trace.steady_from(start), f"Rates are judged from t={start:g} s to t={seconds} s."
    short = f"The log's {seconds} s are too short for a steady window from t={start:g} s"
    if _STEADY_FROM in own:
        return trace.steady_from(start), f"{short}."
    return trace, f"{short}, so rates are judged over all of it. The drive may not have been steady."


def _rate_measures(run: ImportedRun, trace: Trace, window: str) -> list[_Measure]:
    missing = window or (
        "There is no whole second of IOPS. They need an IOPS log, a row for each I/O, "
        "or a bandwidth log with fio's JSON for the block size."
    )
    apart_s = run.rate_interval_s
    doubt = f"Rows {show(apart_s, 's')} apart can hide a slow second." if apart_s > 1 else ""
    slowest: float | None = trace.min_iops
    if not run.logs and run.summary and run.summary.mean_iops:
        slowest = Reading(run.summary.mean_iops, "IOPS", "That is the mean; the slowest second had no more.")
        doubt = "The JSON has only the mean. Give the logs too."
    return [
        _Measure(_RATES[0], ">=", slowest, missing, doubt),
        _Measure(_RATES[1], ">=", trace.consistency, missing if trace.mean_iops is None else "", doubt),
    ]


def _stall_measure(key: str, seen: Reading | None, run: ImportedRun, policy: Policy) -> _Measure:
    trace, doubt = run.trace, ""
    if seen is not None:
        # A stall can reach into the window on either side, but cannot outlast the slowest I/O.
        hidden = seen + (2 * trace.resolution_s if run.averaged else 0)
        ceiling = max(min(hidden, trace.max_latency or hidden), trace.resolution_s, MIN_STALL_S)
        if ceiling > (policy[key] or 0):
            resolution = show(trace.resolution_s, "s")
            doubt = f"At a resolution of {resolution}, one of {show(ceiling, 's')} could hide."
            doubt = doubt if run.averaged else f"Stalls are seen from {show(MIN_STALL_S, 's')} up."
    return _Measure(key, "<=", seen, "The JSON alone shows no stalls. Give the logs too.", doubt)


def _latency_measure(run: ImportedRun) -> _Measure:
    key, missing = "consistency.max_latency", "There is no latency log and no JSON."
    if run.trace.max_latency is not None or run.latency_floor_s is None:
        return _Measure(key, "<=", run.trace.max_latency, missing)
    floor = Reading(run.latency_floor_s, "s", "The slowest I/O took at least this long.")
    return _Measure(key, "<=", floor, missing, "The logs may hide a slower I/O. Give fio's JSON too.")


def _checks(run: ImportedRun, measures: Sequence[_Measure], policy: Policy) -> list[Check]:
    checks = []
    for measure in measures:
        if (limit := limit_of(policy, measure.key)).value is None:
            continue
        detail = measure.missing if measure.value is None else ""
        check = judge(measure.key, measure.value, measure.op, limit.value, limit.unit, detail)
        if check.passed and measure.pass_doubt:
            check.value, check.passed, check.detail = None, None, measure.pass_doubt
        checks.append(check)
    if run.summary and (errors := run.summary.errors):
        checks.append(judge("fio.io_errors", len(errors), "<=", 0, "", " ".join(errors)))
    return checks


def _verdict(checks: Sequence[Check], required: set[str], run: ImportedRun) -> tuple[Verdict, str]:
    if broken := [check.name for check in checks if check.passed is False]:
        return "fail", f"broke {', '.join(broken)}"
    if run.logs and run.trace.duration_s < 1:
        return "inconclusive", "the log covers less than a second, so it may be a fragment"
    if not run.logs and run.summary and max(run.summary.runtimes_ms) < 1000:
        return "inconclusive", "the run took less than a second"
    unmeasured = [check.name for check in checks if check.passed is None]
    if wanted := [name for name in unmeasured if name in required]:
        return "inconclusive", f"these files cannot measure {', '.join(wanted)}"
    if len(unmeasured) == len(checks):
        return "inconclusive", "these files can measure none of the limits"
    if not unmeasured:
        return "pass", f"all {len(checks)} limits hold"
    held = ", ".join(check.name for check in checks if check.passed)
    return "pass", f"only on {held}. Not judged: {', '.join(unmeasured)}"


def judge_logs(run: ImportedRun, policy: Policy, own: set[str]) -> JudgedLogs:
    """`own` are the keys that the user set. If the logs cannot measure one of them, they cannot pass."""
    trace, window = _steady_window(run.trace, policy, own)
    measures = [
        *_rate_measures(run, trace, window),
        _stall_measure("consistency.max_stall", trace.max_stall, run, policy),
        _latency_measure(run),
        _stall_measure("stalls.max_recurring_stall", trace.max_recurring_stall, run, policy),
    ]
    checks = _checks(run, measures, policy)
    verdict, why = _verdict(checks, own | set(_RATES if _STEADY_FROM in own else ()), run)
    notes = [*filter(None, [window]), *([_CAUSE] if run.logs else []), *run.notes]
    keys = {_STEADY_FROM, "consistency.duration", *(measure.key for measure in measures)}
    return JudgedLogs(trace, checks, verdict, why, notes, keys)
