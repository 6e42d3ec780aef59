"""The logs and the JSON of one fio run, joined into a Trace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ssdgate.analysis.trace import Direction, LatencyPeak, Stall, Trace
from ssdgate.errors import Refused
from ssdgate.fio.logs import limits, spans
from ssdgate.fio.logs.file_kinds import sort_out
from ssdgate.fio.logs.log import MIN_STALL_MS, Floats, Log
from ssdgate.fio.logs.source import refusal
from ssdgate.fio.logs.summary import Summary, read_summary
from ssdgate.units import show

_TIMESTAMP_S = 0.001
_SHEET_ROWS = (2**16, 2**20)
_KINDS = ("iops", "bw", "clat", "lat")


@dataclass(frozen=True)
class ImportedRun:
    trace: Trace
    """Its stalls are marked as the drive's, so that they are judged."""
    logs: Sequence[Path]
    summary: Summary | None
    averaged: bool
    rate_interval_s: float
    latency_floor_s: float | None
    """The highest value in the latency logs; in an averaged one, the slowest I/O took at least this."""
    notes: Sequence[str]


def _total(series: Sequence[Floats], length: int) -> list[float]:
    total = np.zeros(length)
    for values in series:
        total[: len(values)] += values[:length]
    return list(total.round(6).tolist())


def _refuse_mismatch(logs: Sequence[Log], rates: Sequence[Log], summary: Summary, whole: bool) -> None:
    """A log that ends early shows a stall, unless the JSON counts I/O that the log lacks."""
    for log in logs:
        if log.restarts >= summary.jobs:
            raise Refused(
                f"{log.file.path}: its time starts {log.restarts + 1} times, but {summary.path.name} has "
                f"{summary.jobs} jobs. The log was sorted, or fio added this run to an earlier one's log."
            )
        is_last = whole and log.end_ms == max(other.end_ms for other in logs)
        missing_ms = (max if is_last else min)(summary.runtimes_ms) - log.end_ms
        early = missing_ms >= max(MIN_STALL_MS, 1.5 * log.interval_ms)
        peers = [other for other in logs if other.file.kind == log.file.kind]
        countable = whole and len(peers) == len(rates) and all(peer.has_iops for peer in peers)
        if not countable:
            lacks = (missing_ms - 2 * log.interval_ms) / 1000 > (summary.max_latency_s or np.inf)
        else:
            held = sum(peer.iops.sum() for peer in peers) + summary.mean_iops * log.interval_ms / 1000
            lacks = held < summary.ios * (0.98 if log.interval_ms else 1)
            # Where jobs share a file, the first reaches the run's end even if the last is cut off.
            shares = not log.file.numbered and summary.jobs > 1
            early |= (lacks and log.rows.cut_line > 0) or (shares and held < 0.9 * summary.ios)
        if early and (lacks or log.rows.cut_line):
            cause = (
                f"the log is cut off: it ends at t={log.end_ms / 1000:.1f} s, but {summary.path.name} has "
                f"I/O that it lacks, in a run of {max(summary.runtimes_ms) / 1000:.1f} s. Copy it again."
            )
            raise refusal(log.file.path, log.rows.cut_line or log.rows.line, cause)


def _read_logs(logs: Sequence[Log]) -> None:
    earliest, latest = (pick(logs, key=lambda log: log.origin_ms) for pick in (min, max))
    if latest.origin_ms and not earliest.origin_ms:
        cause = f"its times are a clock's, but those of {earliest.file.path} count from the job's start."
        raise refusal(latest.file.path, 1, f"{cause} Analyze one run at a time.")
    for log in logs:
        log.read(earliest.origin_ms, 1 / len(logs))


def _finest(job: Sequence[Log]) -> list[Log]:
    finest = min(log.interval_ms for log in job)
    return [log for log in job if log.interval_ms <= 1.1 * finest]


def _rate_log(job: Sequence[Log]) -> Log:
    """A job's logs all tell of the same I/O, so only one may count."""
    return min(job, key=lambda log: (not log.has_iops, log.interval_ms, _KINDS.index(log.file.kind)))


def _stalls(jobs: Sequence[Sequence[Log]], end_ms: float) -> list[Stall]:
    each = [
        spans.longest_of_overlapping(gap for log in _finest(job) for gap in log.gaps(end_ms)) for job in jobs
    ]
    ways = {way for job in jobs for log in job for way in log.directions}
    direction: Direction = "read" if ways == {0} else "write" if ways == {1} else "both"
    gaps = spans.shared(each, end_ms, MIN_STALL_MS)
    if len(gaps) > limits.STALLS:
        raise Refused(
            f"{jobs[0][0].file.path}: the run has over {limits.STALLS:,} stalls. Analyze a part of it."
        )
    return [Stall(start / 1000, (end - start) / 1000, direction, "drive") for start, end in gaps]


def _latency_peaks(
    logs: Sequence[Log], summary: Summary | None, every_job: bool, duration_s: float
) -> list[LatencyPeak]:
    seconds = [(log, int(log.latencies_s.argmax())) for log in logs if log.is_latency]
    peaks = [(log, LatencyPeak(at, at + 1, float(log.latencies_s[at]))) for log, at in seconds]
    if not (summary and (longest := summary.max_latency_s)):
        return [peak for log, peak in peaks if log.has_maxima and every_job]
    # The JSON has the length of the slowest I/O; a log may have its time.
    alike = [peak for _, peak in peaks if peak.latency_s >= 0.99 * longest]
    worst = max(alike, key=lambda peak: peak.latency_s, default=LatencyPeak(0, duration_s, longest))
    return [replace(worst, latency_s=max(longest, worst.latency_s))]


def _notes(logs: Sequence[Log], summary: Summary | None) -> list[str]:
    notes = []
    for log in logs:
        path = log.file.path
        if log.rows.cut_line:
            notes.append(f"{path}, line {log.rows.cut_line}: the last line is cut short, and was dropped.")
        if log.rows.line in _SHEET_ROWS:
            notes.append(f"{path} ends at line {log.rows.line:,}, where a spreadsheet cuts a longer log off.")
        if log.restarts and not summary:
            notes.append(
                f"{path} was read as {log.restarts + 1} jobs that ran together: its time starts over."
            )
    if not summary:
        notes.append("Without fio's JSON, a stall at the very end and I/O errors cannot be seen.")
        for unit in sorted({log.latency_unit_s for log in logs if log.is_latency}):
            name = "microseconds, as before" if unit > 1e-9 else "nanoseconds, as since"
            notes.append(f"Latencies were read as {name} fio 2.99. fio's JSON would settle that.")
    return notes


def read_run(paths: Sequence[Path]) -> ImportedRun:
    files = sort_out(paths)
    summary = read_summary(files.summary) if files.summary else None
    runtime_ms = max(summary.runtimes_ms) if summary else 0
    if summary and summary.reports > 1:
        files.notes.append(f"{summary.path} holds {summary.reports} reports. Only the last is used.")
    logs = [Log(file, summary) for file in files.logs]
    if not logs:
        trace = Trace(0, [], [], latency_peaks=_latency_peaks([], summary, False, runtime_ms / 1000))
        return ImportedRun(trace, [], summary, False, 0, None, files.notes)
    jobs = [[log for log in logs if log.file.job == job] for job in sorted({log.file.job for log in logs})]
    if summary and summary.in_turn and (len(jobs) > 1 or not logs[0].file.numbered) and not logs[0].origin_ms:
        raise Refused(
            f"{summary.path}: its jobs ran in turn, and each log counts time from its own start. "
            "Name only the logs of jobs that ran together, without the JSON."
        )
    _read_logs(logs)
    rates, notes = [_rate_log(job) for job in jobs], files.notes + _notes(logs, summary)
    if summary:
        whole = len(jobs) >= summary.jobs or not logs[0].file.numbered
        if not whole:
            notes.append(f"The run had {summary.jobs} jobs; stalls and rates are those of only {len(jobs)}.")
            runtime_ms = min(summary.runtimes_ms)
        if not summary.errors:
            _refuse_mismatch(logs, rates, summary, whole)
    end_ms = max(runtime_ms, *(log.end_ms for log in logs))
    # Only whole seconds have a rate; jitter may leave the last a little short.
    last = max(rates, key=lambda log: log.end_ms)
    slack_ms = 500 if last.interval_ms >= 1000 else 0
    seconds = int(last.covered_ms(end_ms) + slack_ms - bool(slack_ms)) // 1000
    has_iops, has_bytes = all(log.has_iops for log in rates), all(log.has_bytes for log in rates)
    interval_ms = max(_finest(job)[0].interval_ms for job in jobs)
    every_job = all(any(log.has_maxima for log in job) for job in jobs)
    trace = Trace(
        duration_s=end_ms / 1000,
        iops=_total([log.iops for log in rates], seconds) if has_iops else [],
        bytes_per_s=_total([log.bytes_per_s for log in rates], seconds) if has_bytes else [],
        stalls=_stalls(jobs, end_ms),
        latency_peaks=_latency_peaks(logs, summary, every_job, end_ms / 1000),
        resolution_s=interval_ms / 1000 or _TIMESTAMP_S,
    )
    if interval_ms:
        notes.append(f"A stall may be up to {show(interval_ms / 500, 's')} longer than shown, or not show.")
    return ImportedRun(
        trace,
        [log.file.path for log in logs],
        summary,
        averaged=bool(interval_ms),
        rate_interval_s=max(log.interval_ms for log in rates) / 1000,
        latency_floor_s=max((float(log.latencies_s.max()) for log in logs if log.is_latency), default=None),
        notes=notes,
    )
