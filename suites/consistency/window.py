"""Running the consistency test for as long as its steady window needs."""

import math

from ssdgate import Cost, Drive, Gate, Job, Policy, Region, Trace, Workload
from ssdgate.extend import AssumedDrive

_REVIEW_EVERY_S = 60


def cost(drive: AssumedDrive, spare: float) -> Cost:
    rules, span = drive.policy.consistency, drive.capacity * (1 - spare)
    opens_s = max(rules.steady_from, rules.min_drive_writes * span / drive.random_rate)
    return drive.sequential_write(span if spare else 0) + drive.random_write(
        opens_s + rules.duration - rules.steady_from
    )


def _has_failed(gate: Gate, trace: Trace) -> bool:
    stalled = gate.breaks("consistency.max_stall", trace.max_stall)
    return stalled or gate.breaks("consistency.min_iops", trace.min_iops)


def _window_start(trace: Trace, needed_bytes: float) -> float:
    written, second = 0.0, 0
    while written < needed_bytes and second < len(trace.bytes_per_s):
        written += trace.bytes_per_s[second]
        second += 1
    return second


def _run_until(job: Job, time_s: float) -> None:
    job.expect_end(time_s)
    job.wait_until(time_s)


def sustain(drive: Drive, gate: Gate, policy: Policy, workload: Workload, span: Region) -> Trace:
    """A large drive reaches its cliff late, so the window waits for enough writes and keeps its length.

    A drive that has failed already needs no extension, unless a waiver may yet let it pass.
    """
    rules = policy.consistency
    needed_bytes = rules.min_drive_writes * span.size
    with drive.running(workload) as job:
        job.steady_from(rules.steady_from)
        _run_until(job, math.ceil(rules.duration))
        review_at = job.elapsed
        while job.done_bytes < needed_bytes:
            if job.elapsed >= review_at:
                if _has_failed(gate, job.trace):
                    break
                review_at = job.elapsed + max(_REVIEW_EVERY_S, job.elapsed / 20)
            opens_s = job.elapsed * needed_bytes / max(1, job.done_bytes)
            job.expect_end(opens_s + rules.duration - rules.steady_from)
            job.wait(1)
        trace = job.trace
        start = _window_start(trace, needed_bytes)
        if start > rules.steady_from and not _has_failed(gate, trace):
            drive.note(f"The steady window opened at {start:.0f} s, when min_drive_writes was reached.")
            job.steady_from(start)
            _run_until(job, math.ceil(start + rules.duration - rules.steady_from))
    return job.trace
