"""A run of a user's job file, held against what the file planned."""

from collections.abc import Sequence
from dataclasses import replace

from ssdgate.analysis.trace import Trace
from ssdgate.fio.output import FioSummary
from ssdgate.fio.wrong_data import not_verified
from ssdgate.workload.load import JobPlan, ResolvedWorkload


def ran_to_plan(groups: Sequence[tuple[float, int]], plan: JobPlan) -> bool:
    """From the seconds and the bytes of each job."""
    if len(groups) != len(plan.ends):
        return False
    reached = [
        (end.runtime_s is not None and seconds >= end.runtime_s * 0.99 - plan.idle_s)
        or (end.moved_bytes is not None and moved >= end.moved_bytes)
        for (seconds, moved), end in zip(groups, plan.ends, strict=True)
    ]
    ended = {end.stage for end, has in zip(plan.ends, reached, strict=True) if has} - {None}
    return all(has or end.stage in ended for end, has in zip(plan.ends, reached, strict=True))


def seconds_and_bytes(summary: FioSummary, plan: JobPlan) -> Sequence[tuple[float, int]]:
    """Of each job. fio times the reads of a verification apart from the writes before them."""
    if not any(end.read_back for end in plan.ends) or len(plan.ends) != len(summary.groups):
        return summary.groups
    each = zip(plan.ends, summary.groups, summary.group_reads, summary.group_writes, strict=True)
    return [
        (read[0] + wrote[0], both[1]) if end.read_back and not end.read_back.mixed else both
        for end, both, read, wrote in each
    ]


def require_verified(load: ResolvedWorkload, summary: FioSummary, *, stopped: bool) -> None:
    if not load.plan:
        return
    groups = seconds_and_bytes(summary, load.plan)
    each = zip(load.plan.ends, groups, summary.group_reads, summary.group_writes, strict=False)
    for end, (seconds, moved), (read_s, read), (write_s, written) in each:
        if back := end.read_back:
            ended_by_itself = not stopped and (back.runtime_s is None or seconds < back.runtime_s * 0.9)
            # A mixed job reads anyway. Only a verification makes it read for longer than it writes.
            has_read = read_s > write_s * 1.01 if back.mixed and back.after_each_pass else read
            if not (written and has_read and (ended_by_itself or moved >= back.least_bytes)):
                raise not_verified(load.name, back.job)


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
