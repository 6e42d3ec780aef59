"""What our own fio run left behind: its JSON and its latency logs."""

import heapq
import json
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

from ssdgate.analysis.directions import Commands, highest, measured
from ssdgate.analysis.series import LatencyPeak, peaks_of
from ssdgate.fio.flushes import hosts_share_s
from ssdgate.fio.job import LATENCY_LOG


@dataclass(frozen=True)
class FioSummary:
    error: int
    ios: int
    moved_bytes: int
    runtime_s: float
    cpu_share: float
    mean_latency_s: float | None
    max_latency_s: float
    percentiles: dict[float, float]
    """Of the slower direction, in a mixed load."""
    groups: tuple[tuple[float, int], ...] = ()
    """The seconds and the bytes of each reporting group."""
    directions: dict[str, Commands] = field(default_factory=dict)
    group_reads: tuple[tuple[float, int], ...] = ()
    """As `groups`, of the reads alone."""
    group_writes: tuple[tuple[float, int], ...] = ()
    trimmed_bytes: int = 0
    """Those that are part of `moved_bytes`."""
    max_flush_s: float = 0.0
    """As much of the longest flush as is surely the drive's."""


def _sides(job: dict[str, Any], ways: Sequence[str]) -> list[dict[str, Any]]:
    return [job[way] for way in ways if job[way]["total_ios"]]


def _seconds_and_bytes(sides: list[dict[str, Any]]) -> tuple[float, int]:
    return max((side["runtime"] for side in sides), default=0) / 1000, sum(side["io_bytes"] for side in sides)


def _count(part: dict[str, Any]) -> int:
    """fio leaves each fdatasync out of `total_ios`."""
    return int(part.get("total_ios") or part.get("lat_ns", {}).get("N", 0))


def _longest_flush_s(job: dict[str, Any], shared: dict[str, Any]) -> float:
    if not _count(job.get("sync", {})):
        return 0.0
    options, writes = shared | job.get("job options", {}), job["write"]
    waited_s = job.get("elapsed", 0) - _seconds_and_bytes(_sides(job, ("read", "write")))[0]
    # `job_runtime` is the sum over the jobs of a group.
    iops_of_one = 1000 * writes["total_ios"] / (job.get("job_runtime") or writes["runtime"] or 1)
    return max(
        0.0, float(job["sync"]["lat_ns"]["max"]) / 1e9 - hosts_share_s(options, waited_s, iops_of_one, 0)
    )


def _percentiles(parts: list[dict[str, Any]]) -> dict[float, float]:
    reported = (part["lat_ns"].get("percentile", {}) for part in parts)
    return highest({float(rank): value / 1e9 for rank, value in each.items()} for each in reported)


def _commands(parts: list[dict[str, Any]], seconds: float) -> Commands:
    latencies = [part["lat_ns"] for part in parts]
    counts = [_count(part) for part in parts]
    mean_s = (
        sum(each["mean"] * count for each, count in zip(latencies, counts, strict=True)) / sum(counts) / 1e9
    )
    moved, longest_s = (
        sum(part.get("io_bytes", 0) for part in parts),
        max(it["max"] for it in latencies) / 1e9,
    )
    return measured(sum(counts), moved, seconds, mean_s, longest_s, _percentiles(parts))


def _directions(jobs: list[dict[str, Any]], seconds: float) -> dict[str, Commands]:
    ways = {"read": "read", "write": "write", "flush": "sync"}
    parts = {name: [job[way] for job in jobs if _count(job.get(way, {}))] for name, way in ways.items()}
    return {name: _commands(own, seconds) for name, own in parts.items() if own}


def read_summary(path: Path, *, trims: bool = False) -> FioSummary | None:
    """None where fio left no whole report. With `trims`, they count as I/O too."""
    ways = ("read", "write", "trim") if trims else ("read", "write")
    try:
        text = path.read_text(errors="replace")
        report = json.JSONDecoder().raw_decode(text[text.index("{\n") :])[0]
        jobs = report["jobs"]
        sides = [side for job in jobs for side in _sides(job, ways)]
        runtime_s, moved_bytes = _seconds_and_bytes(sides)
        ios = sum(side["total_ios"] for side in sides)
        total_latency_ns = sum(side["lat_ns"]["mean"] * side["total_ios"] for side in sides)
        return FioSummary(
            error=next((job["error"] for job in jobs if job["error"]), 0),
            ios=ios,
            moved_bytes=moved_bytes,
            runtime_s=runtime_s,
            cpu_share=max(job["usr_cpu"] + job["sys_cpu"] for job in jobs) / 100,
            mean_latency_s=total_latency_ns / ios / 1e9 if ios else None,
            max_latency_s=max((side["lat_ns"]["max"] for side in sides), default=0) / 1e9,
            percentiles=_percentiles(sides),
            groups=tuple(_seconds_and_bytes(_sides(job, ways)) for job in jobs),
            directions=_directions(jobs, runtime_s),
            group_reads=tuple(_seconds_and_bytes(_sides(job, ["read"])) for job in jobs),
            group_writes=tuple(_seconds_and_bytes(_sides(job, ["write"])) for job in jobs),
            trimmed_bytes=sum(job["trim"]["io_bytes"] for job in jobs) if trims else 0,
            max_flush_s=max(_longest_flush_s(job, report.get("global options", {})) for job in jobs),
        )
    except (OSError, ValueError, KeyError):
        return None


def _logged_peaks(log: Path, origin_unix_s: float) -> Iterator[tuple[float, float, float]]:
    """Each row holds the maximum since the row before it."""
    previous: dict[str, float] = {}
    with log.open() as rows:
        for row in rows:
            time_ms, latency_ns, direction = row.split(",")[:3]
            end = max(0.0, int(time_ms) / 1000 - origin_unix_s)
            yield previous.get(direction, 0.0), end, int(latency_ns) / 1e9
            previous[direction] = end


def read_latency_peaks(folder: Path, origin_unix_s: float, overall: LatencyPeak) -> Sequence[LatencyPeak]:
    """`overall` is the slowest I/O by fio's summary, which the logs may have missed."""
    logs = (_logged_peaks(log, origin_unix_s) for log in folder.glob(f"{LATENCY_LOG}_lat.*log"))
    in_order = heapq.merge(*logs, key=itemgetter(1))
    packed = array("d", chain.from_iterable(in_order))
    if overall.latency_s > max(packed[2::3], default=0) * 1.01:
        packed.extend(astuple(overall))
    for unused in (*folder.glob(f"{LATENCY_LOG}_clat.*log"), *folder.glob(f"{LATENCY_LOG}_slat.*log")):
        unused.unlink()
    return peaks_of(packed)
