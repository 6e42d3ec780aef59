"""What imported fio results can say of each limit, and what they may hide."""

import math
from dataclasses import dataclass

from ssdgate.analysis.reading import Reading
from ssdgate.analysis.trace import MIN_STALL_S, Trace
from ssdgate.fio.logs.run import ImportedRun
from ssdgate.policy.model import Policy
from ssdgate.record.model import Comparison
from ssdgate.units import show

RATES = ("consistency.min_iops", "consistency.min_consistency")
_FLOOR_BLOCK_BYTES = 4096
_COLLAPSE = 0.1
_ROUNDED = "The report rounds it, and it is too near the limit. Give fio's JSON."
_FLUSH = (
    "It was a flush, and fio may have counted the host's time too. "
    "Run with direct=1, and with ioengine=psync or io_uring."
)


@dataclass(frozen=True)
class Measure:
    key: str
    op: Comparison
    value: float | None
    missing: str
    """Why there may be no value."""
    pass_doubt: str = ""
    """Why the value can only fail."""


def has_large_blocks(run: ImportedRun) -> bool:
    return max(run.block_sizes, default=0) > _FLOOR_BLOCK_BYTES * 1.2  # a size may come from rounded figures


def _floor_for_small_blocks(run: ImportedRun, trace: Trace, slowest: float, floor: float) -> Reading:
    """A sound drive does fewer I/Os if they are large. It fails only where it moves too few bytes as well."""
    summary, sizes = run.summary, run.block_sizes
    if not run.logs and summary:
        seconds, mean_rate = [(summary.mean_iops, summary.mean_bytes_per_s)], 0.0
    elif trace.bytes_per_s:
        seconds = [(trace.iops[at], trace.bytes_per_s[at]) for at in trace.judged_seconds]
        mean_rate = trace.mean_rate or 0
    else:
        seconds, mean_rate = [(slowest, slowest * max(sizes))], 0.0
    least_rate = floor * _FLOOR_BLOCK_BYTES
    if (
        min(sizes) <= _FLOOR_BLOCK_BYTES
    ):  # large blocks excuse the small ones only while they flow beside them
        least_rate = math.inf if summary and summary.in_turn else max(least_rate, _COLLAPSE * mean_rate)
    meant = f"The floor is meant for 4 KiB, and this load has blocks of {max(sizes) / 1024:,.0f} KiB."
    is_slow = any(iops < floor and rate < least_rate for iops, rate in seconds)
    detail = f"{getattr(slowest, 'detail', '')} {meant}" + (
        " It moved too few bytes as well." if is_slow else ""
    )
    doubt = "" if is_slow else f"{meant} To give it a floor, use --set {RATES[0]}=N."
    return Reading(slowest, "IOPS", detail.strip(), failure_doubt=doubt)


def rate_measures(run: ImportedRun, trace: Trace, window: str, floor_4k: float | None) -> list[Measure]:
    missing = window or (
        "There is no whole second of IOPS. They need an IOPS log, a row for each I/O, "
        "or a bandwidth log with fio's report for the block size."
    )
    apart_s = run.rate_interval_s
    doubt = f"Rows {show(apart_s, 's')} apart can hide a slow second." if apart_s > 1 else ""
    slowest: float | None = trace.min_iops
    if not run.logs and run.summary and run.summary.mean_iops and not run.summary.cut:
        slowest = Reading(run.summary.mean_iops, "IOPS", "That is the mean; the slowest second had no more.")
        doubt = "The report has only the mean. Give the logs too."
    if slowest is not None and floor_4k and has_large_blocks(run):
        slowest = _floor_for_small_blocks(run, trace, slowest, floor_4k)
    elif slowest is not None and floor_4k and not run.block_sizes and 0 < slowest < floor_4k:
        unknown = "The floor is meant for 4 KiB. If the blocks were larger, give fio's report too."
        slowest = Reading(slowest, "IOPS", f"{getattr(slowest, 'detail', '')} {unknown}")
    return [
        Measure(RATES[0], ">=", slowest, missing, doubt),
        Measure(RATES[1], ">=", trace.consistency, missing if trace.mean_iops is None else "", doubt),
    ]


def _longest_unseen_stall(run: ImportedRun, seen: float) -> float:
    """A stall can reach into the window on either side, but cannot outlast the slowest I/O or flush."""
    trace, summary = run.trace, run.summary
    hidden = seen + (2 * trace.resolution_s if run.averaged else 0)
    if summary and summary.times_every_io and summary.has_flushes and summary.longest.seconds:
        return max(min(hidden, summary.longest.most_s), MIN_STALL_S)
    slowest = trace.max_latency if not summary or summary.times_every_io else None
    return max(min(hidden, slowest or hidden), trace.resolution_s, MIN_STALL_S)


def stall_measure(key: str, seen: Reading | None, run: ImportedRun, policy: Policy) -> Measure:
    doubt = ""
    if seen is not None and (ceiling := _longest_unseen_stall(run, seen)) > (policy[key] or 0):
        doubt = (
            f"At a resolution of {show(run.trace.resolution_s, 's')}, one of {show(ceiling, 's')} could hide."
        )
        doubt = doubt if run.averaged else f"Stalls are seen from {show(MIN_STALL_S, 's')} up."
    return Measure(key, "<=", seen, "The report alone shows no stalls. Give the logs too.", doubt)


def latency_measure(run: ImportedRun) -> Measure:
    key, missing = "consistency.max_latency", "There is no latency log, and no report with latencies."
    slowest, summary, doubt = run.trace.max_latency, run.summary, ""
    if slowest is None and run.latency_floor_s is not None:
        floor = Reading(run.latency_floor_s, "s", "The slowest I/O took at least this long.")
        return Measure(key, "<=", floor, missing, "The logs may hide a slower I/O. Give fio's report too.")
    if slowest is not None and summary and (longest := summary.longest).seconds:
        is_flush = summary.longest_flush.seconds >= slowest
        slowest = Reading(
            slowest,
            "s",
            "It was a flush." if is_flush else slowest.detail,
            failure_doubt=_FLUSH if is_flush else _ROUNDED,
            floor=max(longest.least_s, run.latency_floor_s or 0),
            ceiling=longest.most_s,
            ceiling_doubt=_ROUNDED,
        )
        doubt = "" if summary.times_every_io else "The report lacks the latencies of some of the I/O."
    return Measure(key, "<=", slowest, missing, doubt)
