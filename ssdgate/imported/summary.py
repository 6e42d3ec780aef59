"""What fio's JSON says of a run. Its `iops_min` is not read: it leaves out the seconds without I/O."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ssdgate.imported.source import blocks, refusal

_DIRECTIONS = ("read", "write", "trim")
_MAX_BYTES = 256 * 2**20
_MAX_RUNTIME_MS = 60 * 86_400_000


@dataclass
class Summary:
    path: Path
    latency_unit_s: float
    """Of the logs."""
    jobs: int = 0
    runtimes_ms: list[float] = field(default_factory=list)
    ios: float = 0
    mean_iops: float = 0
    max_latency_s: float | None = None
    block_sizes: dict[int, set[int]] = field(default_factory=dict)
    """By direction."""
    intervals_ms: set[int] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)
    in_turn: bool = False
    """Some jobs waited for others."""


def _number(value: Any) -> float:
    if not 0 <= (number := float(value)) < math.inf:
        raise ValueError(value)
    return number


def _add_direction(summary: Summary, direction: int, side: dict[str, Any]) -> None:
    summary.mean_iops += _number(side["iops"])
    summary.ios += (ios := _number(side.get("total_ios", 0)))
    if ios:
        kibibytes = _number(side.get("io_kbytes", side.get("io_bytes", 0)))  # fio 2 counts io_bytes in KiB
        if "io_kbytes" not in side and summary.latency_unit_s < 1e-6:
            kibibytes /= 1024
        summary.block_sizes.setdefault(direction, set()).add(round(kibibytes * 2 / ios) * 512)
    for key, unit in (("lat_ns", 1e-9), ("lat", 1e-6), ("clat_ns", 1e-9), ("clat", 1e-6)):
        if longest := _number(side.get(key, {}).get("max", 0)) * unit:
            summary.max_latency_s = max(summary.max_latency_s or 0, longest)
            break  # the total latency includes the other


def _summarise(path: Path, document: dict[str, Any]) -> Summary:
    version = tuple(map(int, re.findall(r"\d+", document.get("fio version", ""))[:2]))
    summary = Summary(path, 1e-6 if version and version < (2, 99) else 1e-9)
    jobs = document["jobs"] if "jobs" in document else document["client_stats"]
    jobs = [job for job in jobs if job.get("jobname") != "All clients"]
    for at, job in enumerate(jobs):
        options = document.get("global options", {}) | job.get("job options", {})
        summary.jobs += int(options.get("numjobs", 1)) if "group_reporting" in options else 1
        summary.in_turn |= at > 0 and bool({"stonewall", "wait_for_previous", "wait_for"} & set(options))
        if str(interval := options.get("log_avg_msec", "")).isdigit():
            summary.intervals_ms.add(int(interval))
        if error := job.get("error") or job.get("first_error") or job.get("total_err"):
            summary.errors.append(f"Job {job.get('jobname')!r} met error {error}.")
        sides = {index: job[name] for index, name in enumerate(_DIRECTIONS) if name in job} or {
            0: job["mixed"]
        }
        summary.runtimes_ms.append(max(_number(side["runtime"]) for side in sides.values()))
        for direction, side in sides.items():
            _add_direction(summary, direction, side)
    if max(summary.runtimes_ms) > _MAX_RUNTIME_MS:
        raise ValueError("runtime")
    return summary


def read_summary(path: Path) -> Summary:
    data = bytearray()
    for line, block in blocks(path):
        data += block
        if len(data) > _MAX_BYTES:
            raise refusal(path, line, "this is too large for fio's JSON. Check that it is the right file.")
    text = data.decode(errors="replace")
    opening = re.compile(r'^[ \t]*(\{)\s*(?:"|\Z)', re.MULTILINE)
    if not (found := opening.search(text)):
        cause = "there is no JSON object in it" if text.strip() else "the file is empty"
        raise refusal(path, 1, f"{cause}. Run fio with --output-format=json.")
    while found:  # --status-interval writes many; the last covers the whole run
        start = found.start(1)
        try:
            document, end = json.JSONDecoder().raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = f"the JSON is cut off or damaged ({getattr(error, 'msg', error)}). Copy the file again."
            raise refusal(path, getattr(error, "lineno", 1), cause) from None
        found = opening.search(text, end)
    try:
        return _summarise(path, document)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        cause = "this JSON has no results of fio jobs. Name only fio's logs and its JSON."
        raise refusal(path, text.count("\n", 0, start) + 1, cause) from None
