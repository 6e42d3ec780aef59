"""A run of a user's job file, held against what the file planned."""

from collections.abc import Sequence
from dataclasses import replace

from ssdgate.analysis.trace import Trace
from ssdgate.workload.load import JobPlan


def ran_to_plan(groups: Sequence[tuple[float, int]], plan: JobPlan) -> bool:
    """From the seconds and the bytes of each job."""
    return len(groups) == len(plan.ends) and all(
        (end.runtime_s is not None and seconds >= end.runtime_s * 0.99 - plan.idle_s)
        or (end.moved_bytes is not None and moved >= end.moved_bytes)
        for (seconds, moved), end in zip(groups, plan.ends, strict=True)
    )


def without_planned_idle(trace: Trace, plan: JobPlan) -> Trace:
    """Each pause between jobs excuses one host gap. No second of rest counts towards the rates."""
    stalls, idle = list(trace.stalls), set[int]()
    for pause_s in sorted(plan.pauses_s, reverse=True):
        longest_s = pause_s + plan.idle_s
        if fitting := [gap for gap in stalls if gap.cause == "host" and gap.length_s <= longest_s]:
            pause = max(fitting, key=lambda gap: gap.length_s)
            stalls.remove(pause)
            idle.update(pause.seconds)
    if plan.idle_s:
        idle.update(second for second, rate in enumerate(trace.iops) if not rate)
    idle.difference_update(second for stall in stalls for second in stall.seconds)
    return replace(trace, stalls=stalls, idle_seconds=frozenset(idle))
