"""The logs and the report of one fio run on one host, joined into a Trace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ssdgate.analysis.trace import Direction, LatencyPeak, Stall, Trace
from ssdgate.errors import Refused
from ssdgate.fio.logs import limits, spans
from ssdgate.fio.logs.hosts import HostFiles, divide
from ssdgate.fio.logs.latency_unit import UNITS_S, possible_units_s
from ssdgate.fio.logs.log import MIN_STALL_MS, Floats, Log
from ssdgate.fio.logs.source import refusal
from ssdgate.fio.logs.summary import Summary
from ssdgate.units import show

_TIMESTAMP_S = 0.001
_SHEET_ROWS = (2**16, 2**20)
_KINDS = ("iops", "bw", "clat", "lat")


@dataclass(frozen=True)
class ImportedRun:
    files: HostFiles
    trace: Trace
    """Its stalls are marked as the drive's, so that they are judged."""
    notes: Sequence[str]
    block_sizes: set[int]
    """Those that the files show."""
    averaged: bool = False
    rate_interval_s: float = 0
    latency_floor_s: float | None = None
    """The highest value in the latency logs; in an averaged one, the slowest I/O took at least this."""
    slowest_each_second_s: Floats | None = None
    in_microseconds: "ImportedRun | None" = None
    """The same run, where its latencies may have that unit instead."""

    @property
    def logs(self) -> list[Path]:
        return [log.path for log in self.files.logs]

    @property
    def summary(self) -> Summary | None:
        return self.files.summary


def _total(series: Sequence[Floats], length: int) -> list[float]:
    total = np.zeros(length)
    for values in series:
        total[: len(values)] += values[:length]
    return list(total.round(6).tolist())


def _refuse_mismatch(logs: Sequence[Log], rates: Sequence[Log], summary: Summary, whole: bool) -> None:
    """A log that ends early shows a stall, unless the report counts I/O that the log lacks."""
    runtimes_ms, longest_s, ios, mean_iops = (
        summary.runtimes_ms,
        summary.longest.most_s,
        summary.ios,
        summary.mean_iops,
    )
    for log in logs:
        if summary.counts_jobs and log.restarts >= summary.jobs:
            raise Refused(
                f"{log.file.path}: its time starts {log.restarts + 1} times, but {summary.path.name} has "
                f"{summary.jobs} jobs. The log was sorted, or fio added this run to an earlier one's log."
            )
        is_last = whole and log.end_ms == max(other.end_ms for other in logs)
        missing_ms = (max if is_last else min)(runtimes_ms) - log.end_ms
        early = missing_ms >= max(MIN_STALL_MS, 1.5 * log.interval_ms)
        peers = [other for other in logs if other.file.kind == log.file.kind]
        countable = whole and len(peers) == len(rates) and all(peer.has_iops for peer in peers)
        if not countable:
            lacks = (missing_ms - 2 * log.interval_ms) / 1000 > (longest_s or np.inf)
        else:
            held = sum(peer.iops.sum() for peer in peers) + mean_iops * log.interval_ms / 1000
            lacks = held < ios * (0.98 if log.interval_ms else 1)
            # Where jobs share a file, the first reaches the run's end even if the last is cut off.
            shares = not log.file.numbered and (summary.jobs > 1 or log.restarts > 0)
            early |= (lacks and log.rows.cut_line > 0) or (shares and held < 0.9 * ios)
        if early and (lacks or log.rows.cut_line):
            cause = (
                f"the log is cut off: it ends at t={log.end_ms / 1000:.1f} s, but {summary.path.name} has "
                f"I/O that it lacks, in a run of {max(summary.runtimes_ms) / 1000:.1f} s. Copy it again."
            )
            raise refusal(log.file.path, log.rows.cut_line or log.rows.line, cause)


def _read_logs(logs: Sequence[Log], share: float) -> None:
    earliest, latest = (pick(logs, key=lambda log: log.origin_ms) for pick in (min, max))
    if latest.origin_ms and not earliest.origin_ms:
        cause = f"its times are a clock's, but those of {earliest.file.path} count from the job's start."
        raise refusal(latest.file.path, 1, f"{cause} Analyze one run at a time.")
    for log in logs:
        log.read(earliest.origin_ms, share)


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


def _with_latencies(run: ImportedRun, jobs: Sequence[Sequence[Log]], unit_s: float) -> ImportedRun:
    logs, summary = [log for job in jobs for log in job if log.is_latency], run.summary
    seconds = [(log, int(log.latencies.argmax())) for log in logs]
    found = [(log, LatencyPeak(at, at + 1, float(log.latencies[at]) * unit_s)) for log, at in seconds]
    every_job = all(any(log.has_maxima for log in job) for job in jobs)
    peaks = [peak for log, peak in found if log.has_maxima and every_job]
    if summary and (longest := summary.longest.seconds):
        # The report has the length of the slowest I/O; a log may have its time.
        alike = [peak for _, peak in found if peak.latency_s >= 0.99 * longest]
        whole = LatencyPeak(0, run.trace.duration_s or max(summary.runtimes_ms) / 1000, longest)
        worst = max(alike, key=lambda peak: peak.latency_s, default=whole)
        peaks = [replace(worst, latency_s=max(longest, worst.latency_s))]
    each_second = np.zeros(max((len(log.latencies) for log in logs if log.has_maxima), default=0))
    for values in (log.latencies for log in logs if log.has_maxima):
        each_second[: len(values)] = np.maximum(each_second[: len(values)], values * unit_s)
    percentiles = summary.percentiles if summary else {}
    return replace(
        run,
        trace=replace(run.trace, latency_peaks=peaks, latency_percentiles=percentiles),
        latency_floor_s=max((peak.latency_s for _, peak in found), default=None),
        slowest_each_second_s=each_second,
    )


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
        notes.append("Without fio's report, a stall at the very end, flushes and I/O errors cannot be seen.")
    return notes


def _stated_unit_s(summary: Summary | None, given_s: float | None) -> float | None:
    stated_s = summary and summary.latency_unit_s
    if summary and stated_s and given_s not in (None, stated_s):
        raise Refused(f"--latency-unit contradicts the version of fio in {summary.path}. Leave it out.")
    return stated_s or given_s


def _read(files: HostFiles, given_unit_s: float | None, share: float) -> ImportedRun:
    summary = files.summary
    runtime_ms = max(summary.runtimes_ms) if summary else 0
    notes = files.notes + (summary.notes if summary else [])
    sizes = {size for own in summary.block_sizes.values() for size in own} if summary else set()
    if not files.logs:
        return _with_latencies(ImportedRun(files, Trace(0, [], []), notes, sizes), [], 0)
    unit_s = _stated_unit_s(summary, given_unit_s)
    logs = [Log(file, summary, unit_s) for file in files.logs]
    jobs = [[log for log in logs if log.file.job == job] for job in sorted({log.file.job for log in logs})]
    if summary and summary.in_turn and (len(jobs) > 1 or not logs[0].file.numbered) and not logs[0].origin_ms:
        raise Refused(
            f"{summary.path}: its jobs ran in turn or in several groups, and each log counts time from its "
            "own start. Name only the logs of jobs that ran together, without the report."
        )
    _read_logs(logs, share)
    rates = [_rate_log(job) for job in jobs]
    notes += _notes(logs, summary)
    if summary:
        whole = len(jobs) >= summary.jobs or not logs[0].file.numbered
        if not whole:
            notes.append(f"The run had {summary.jobs} jobs; stalls and rates are those of only {len(jobs)}.")
            runtime_ms = min(summary.runtimes_ms)
        if not summary.errors and not summary.cut:
            _refuse_mismatch(logs, rates, summary, whole)
    end_ms = max(runtime_ms, *(log.end_ms for log in logs))
    # Only whole seconds have a rate; jitter may leave the last a little short.
    last = max(rates, key=lambda log: log.end_ms)
    slack_ms = 500 if last.interval_ms >= 1000 else 0
    seconds = int(last.covered_ms(end_ms) + slack_ms - bool(slack_ms)) // 1000
    in_bytes = [next((log for log in (_rate_log(job), *job) if log.has_bytes), None) for job in jobs]
    interval_ms = max(_finest(job)[0].interval_ms for job in jobs)
    trace = Trace(
        duration_s=end_ms / 1000,
        iops=_total([log.iops for log in rates], seconds) if all(log.has_iops for log in rates) else [],
        bytes_per_s=_total([log.bytes_per_s for log in in_bytes if log], seconds) if all(in_bytes) else [],
        stalls=_stalls(jobs, end_ms),
        resolution_s=interval_ms / 1000 or _TIMESTAMP_S,
    )
    if interval_ms:
        notes.append(f"A stall may be up to {show(interval_ms / 500, 's')} longer than shown, or not show.")
    sizes = sizes or {round(log.usual_size) for log in logs} - {0}
    if not sizes and any(trace.iops) and trace.bytes_per_s:
        sizes = {round(sum(trace.bytes_per_s) / sum(trace.iops) / 512) * 512}
    likely_s, *others_s = [unit_s] if unit_s else possible_units_s(logs, rates, summary)
    if not unit_s and not others_s and any(log.is_latency for log in logs):
        name = "microseconds, as before" if likely_s == UNITS_S["us"] else "nanoseconds, as since"
        notes.append(f"Latencies were read as {name} fio 2.99. Only that unit fits these files.")
    run = ImportedRun(
        files, trace, notes, sizes, bool(interval_ms), max(it.interval_ms for it in rates) / 1000
    )
    other = _with_latencies(run, jobs, others_s[0]) if others_s else None
    return replace(_with_latencies(run, jobs, likely_s), in_microseconds=other)


def read_runs(paths: Sequence[Path], latency_unit_s: float | None = None) -> Iterator[ImportedRun]:
    """One for each host."""
    hosts = divide(paths)
    share = 1 / max(1, sum(len(host.logs) for host in hosts))
    return (_read(host, latency_unit_s, share) for host in hosts)
