"""Running the consistency test for as long as its steady window needs."""

import math
from collections.abc import Sequence

from ssdgate.analysis.trace import Trace
from ssdgate.drive.drive import Drive
from ssdgate.drive.job import Job
from ssdgate.policy.model import Consistency
from ssdgate.policy.waivers import Waiver, matches
from ssdgate.record.checks import judge
from ssdgate.workload.kinds import Region, Workload

_REVIEW_EVERY_S = 60


def _has_failed(trace: Trace, rules: Consistency, waived: Sequence[str]) -> bool:
    checks = []
    if rules.max_stall is not None:
        checks.append(judge("consistency.max_stall", trace.max_stall, "<=", rules.max_stall, "s"))
    if rules.min_iops is not None:
        checks.append(judge("consistency.min_iops", trace.min_iops, ">=", rules.min_iops, "IOPS"))
    broken = (check.name for check in checks if check.passed is False)
    return any(not any(matches(pattern, name) for pattern in waived) for name in broken)


def _window_start(trace: Trace, needed_bytes: float, rules: Consistency) -> float:
    written, second = 0.0, 0
    while written < needed_bytes and second < len(trace.bytes_per_s):
        written += trace.bytes_per_s[second]
        second += 1
    return max(rules.steady_from, second)


def _run_until(job: Job, time_s: float) -> None:
    job._ends_at_s = time_s
    job._wait_until(time_s)


def sustain(
    drive: Drive, workload: Workload, span: Region, rules: Consistency, waivers: Sequence[Waiver] = ()
) -> Trace:
    """A large drive reaches its cliff late, so the window waits for enough writes and keeps its length.

    A drive that has failed already needs no extension, unless a waiver may yet let it pass.
    """
    model, firmware = drive.identity.model, drive.identity.firmware
    waived = [each.check for each in waivers if each.check and each.is_for(model, firmware)]
    needed_bytes = rules.min_drive_writes * span.size
    with drive.running(workload) as job:
        job.steady_from(rules.steady_from)
        _run_until(job, math.ceil(rules.duration))
        review_at = job.elapsed
        while job.done_bytes < needed_bytes:
            if job.elapsed >= review_at:
                if _has_failed(job.trace, rules, waived):
                    break
                review_at = job.elapsed + max(_REVIEW_EVERY_S, job.elapsed / 20)
            opens_s = job.elapsed * needed_bytes / max(1, job.done_bytes)
            job._ends_at_s = opens_s + rules.duration - rules.steady_from
            job.wait(1)
        trace = job.trace
        start = _window_start(trace, needed_bytes, rules)
        if start > rules.steady_from and not _has_failed(trace, rules, waived):
            drive.note(f"The steady window opened at {start:.0f} s, when min_drive_writes was reached.")
            job.steady_from(start)
            _run_until(job, math.ceil(start + rules.duration - rules.steady_from))
    return job.trace
