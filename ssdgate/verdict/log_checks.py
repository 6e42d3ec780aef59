"""Judges fio logs that already exist, as a live run would be judged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ssdgate.analysis.trace import Stall, Trace
from ssdgate.errors import Refused
from ssdgate.fio.logs.run import ImportedRun
from ssdgate.policy.model import Policy, limit_of
from ssdgate.record.checks import judge
from ssdgate.record.model import Check, Metrics, Verdict
from ssdgate.verdict.log_measures import (
    RATES,
    Measure,
    has_large_blocks,
    latency_measure,
    rate_measures,
    stall_measure,
)

_STEADY_FROM = "consistency.steady_from"
_MIN_WINDOW_S = 60
_CAUSE = "A log does not say who caused a gap: its cause is unknown, and it is judged as the drive's."


@dataclass(frozen=True)
class Chosen:
    """What the user asked for. If the files cannot measure it, they cannot pass."""

    policy: bool
    keys: set[str]
    for_this_load: set[str]
    """From `--set`. A policy's floor is that of a run, which writes 4 KiB."""


@dataclass(frozen=True)
class JudgedLogs:
    run: ImportedRun
    trace: Trace
    """With its steady window."""
    checks: list[Check]
    verdict: Verdict
    reason: str
    notes: list[str]
    keys: set[str]
    """The policy's keys that had a say."""

    @property
    def stalls(self) -> list[Stall]:
        return [replace(stall, cause="unknown") for stall in self.trace.stalls]

    @property
    def metrics(self) -> Metrics:
        """Without a block size, a log has only one of the two rates."""
        trace, zeros = self.trace, [0.0] * len(self.trace.iops)
        metrics = Metrics.of(replace(trace, bytes_per_s=trace.bytes_per_s or zeros))
        if not trace.bytes_per_s:
            metrics.mean_bytes_per_s = None
        return metrics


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


def _checks(run: ImportedRun, measures: Sequence[Measure], policy: Policy) -> list[Check]:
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
    if run.summary and run.summary.cut:
        return "inconclusive", f"{run.summary.path.name} is cut off: {run.summary.cut}"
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
        return "pass", f"all {len(checks)} limits hold" if checks[1:] else f"{checks[0].name} holds"
    held = ", ".join(check.name for check in checks if check.passed)
    return "pass", f"only on {held}. Not judged: {', '.join(unmeasured)}"


def _judge(run: ImportedRun, policy: Policy, chosen: Chosen) -> JudgedLogs:
    trace, window = _steady_window(run.trace, policy, chosen.keys)
    floor_4k = None if RATES[0] in chosen.for_this_load else policy.consistency.min_iops
    measures = [
        *rate_measures(run, trace, window, floor_4k),
        stall_measure("consistency.max_stall", trace.max_stall, run, policy),
        latency_measure(run),
        stall_measure("stalls.max_recurring_stall", trace.max_recurring_stall, run, policy),
    ]
    checks, limits = _checks(run, measures, policy), {measure.key for measure in measures}
    required = limits if chosen.policy else chosen.keys | set(RATES if _STEADY_FROM in chosen.keys else ())
    verdict, why = _verdict(checks, required, run)
    notes = [*filter(None, [window]), *([_CAUSE] if run.logs else []), *run.notes]
    if floor_4k and has_large_blocks(run) and any(it.passed for it in checks if it.name == RATES[0]):
        notes.append(f"{RATES[0]} is meant for 4 KiB. This load reaches it with larger blocks.")
    return JudgedLogs(
        run, trace, checks, verdict, why, notes, {_STEADY_FROM, "consistency.duration", *limits}
    )


def judge_logs(run: ImportedRun, policy: Policy, chosen: Chosen) -> JudgedLogs:
    judged = _judge(run, policy, chosen)
    if not run.in_microseconds:
        return judged
    other = _judge(run.in_microseconds, policy, chosen)
    if other.verdict != judged.verdict:
        log = next(each.path for each in run.files.logs if each.kind.endswith("lat"))
        raise Refused(
            f"{log}: the unit of its latencies decides the verdict: {judged.verdict} in nanoseconds, and "
            f"{other.verdict} in microseconds. Give --latency-unit ns for fio 2.99 and later, "
            "or us for an older one."
        )
    for check, in_other in zip(judged.checks, other.checks, strict=True):
        if check.passed and not in_other.passed:
            check.value, check.passed, check.detail = (
                None,
                None,
                "It depends on the unit. Give --latency-unit.",
            )
    judged.notes.append(
        "Latencies were read as nanoseconds, as since fio 2.99. Microseconds give the same verdict."
    )
    return replace(judged, reason=other.reason) if judged.verdict != "fail" else judged


def overall(hosts: Sequence[JudgedLogs]) -> tuple[Verdict, str]:
    if len(hosts) == 1:
        return hosts[0].verdict, hosts[0].reason
    worst = min(hosts, key=lambda host: ("fail", "inconclusive", "pass").index(host.verdict))
    if worst.verdict == "pass":
        unjudged = dict.fromkeys(it.name for host in hosts for it in host.checks if it.passed is None)
        return "pass", f"all {len(hosts)} pass" + (f". Not judged: {', '.join(unjudged)}" if unjudged else "")
    alike = sum(host.verdict == worst.verdict for host in hosts)
    return worst.verdict, f"{alike} of {len(hosts)}; {worst.run.files.name}: {worst.reason}"
