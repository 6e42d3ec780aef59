"""What fio's JSON says of a run. Its `iops_min` is not read: it leaves out the seconds without I/O."""

import contextlib
import json
import re
import reprlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ssdgate.fio.logs import limits
from ssdgate.fio.logs.source import blocks, count, refusal

_DIRECTIONS = ("read", "write", "trim")
_OPENING = re.compile(r'^[ \t]*(\{)\s*(?:"|\Z)', re.MULTILINE)


@dataclass
class Summary:
    path: Path
    latency_unit_s: float
    """Of the logs."""
    reports: int
    """--status-interval writes many; the last covers the whole run."""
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


def _number(fields: dict[str, Any], key: str, default: float | None = None) -> float:
    value = fields[key] if default is None else fields.get(key, default)
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and 0 <= (number := float(value)) < 2**64:
            return number
    raise ValueError(f'"{key}" is {reprlib.repr(value)}, which fio does not write. The JSON is damaged.')


def _add_direction(summary: Summary, direction: int, side: dict[str, Any]) -> None:
    summary.mean_iops += _number(side, "iops")
    summary.ios += (ios := _number(side, "total_ios", 0))
    if ios >= 1:
        kibibytes = _number(side, "io_kbytes", _number(side, "io_bytes", 0))  # fio 2 counts io_bytes in KiB
        if "io_kbytes" not in side and summary.latency_unit_s < 1e-6:
            kibibytes /= 1024
        summary.block_sizes.setdefault(direction, set()).add(round(kibibytes * 2 / ios) * 512)
    for key, unit in (("lat_ns", 1e-9), ("lat", 1e-6), ("clat_ns", 1e-9), ("clat", 1e-6)):
        if longest := _number(side.get(key, {}), "max", 0) * unit:
            summary.max_latency_s = max(summary.max_latency_s or 0, longest)
            break  # the total latency includes the other


def _summarise(path: Path, document: dict[str, Any], reports: int) -> Summary:
    version = tuple(map(int, re.findall(r"\d{1,9}", document.get("fio version", ""))[:2]))
    summary = Summary(path, 1e-6 if version and version < (2, 99) else 1e-9, reports)
    jobs = document["jobs"] if "jobs" in document else document["client_stats"]
    jobs = [job for job in jobs if job.get("jobname") != "All clients"]
    for at, job in enumerate(jobs):
        options = document.get("global options", {}) | job.get("job options", {})
        summary.jobs += max(1, int(_number(options, "numjobs", 1))) if "group_reporting" in options else 1
        summary.in_turn |= at > 0 and bool({"stonewall", "wait_for_previous", "wait_for"} & set(options))
        if re.fullmatch(r"\d{1,9}", interval := str(options.get("log_avg_msec", ""))):
            summary.intervals_ms.add(int(interval))
        errors = (_number(job, key, 0) for key in ("error", "first_error", "total_err"))
        if error := next(filter(None, errors), 0):
            summary.errors.append(f"Job {reprlib.repr(job.get('jobname'))} met error {error:.0f}.")
        sides = {index: job[name] for index, name in enumerate(_DIRECTIONS) if name in job}
        sides = sides or {0: job["mixed"]}
        summary.runtimes_ms.append(max(_number(side, "runtime") for side in sides.values()))
        for direction, side in sides.items():
            _add_direction(summary, direction, side)
    if not jobs:
        raise KeyError("jobs")
    if max(summary.runtimes_ms) > limits.RUN_DAYS * limits.DAY_MS:
        raise ValueError(f"the run time is over {limits.RUN_DAYS} days. Analyze the logs of a shorter run.")
    return summary


def _text(path: Path) -> str:
    data, values = bytearray(), 0
    for block in blocks(path, limits.JSON_BYTES, limits.JSON_LINE_BYTES):
        data += block.text
        values += sum(count(mark, block.text) for mark in (b",", b"[", b"{"))
        if values > limits.JSON_VALUES:
            cause = f"the JSON has over {limits.JSON_VALUES:,} values. Check that it is the right file."
            raise refusal(path, block.line, cause)
    return data.decode(errors="replace")


def read_summary(path: Path) -> Summary:
    text, decoder, reports = _text(path), json.JSONDecoder(), 0
    if not (found := _OPENING.search(text)):
        cause = "there is no JSON object in it" if text and not text.isspace() else "the file is empty"
        raise refusal(path, 1, f"{cause}. Run fio with --output-format=json.")
    while found:
        start, reports = found.start(1), reports + 1
        try:
            document, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise refusal(path, 1, "the JSON is nested too deeply. Check that it is fio's.") from None
        except ValueError as error:
            cause = f"the JSON is cut off or damaged ({getattr(error, 'msg', error)}). Copy the file again."
            raise refusal(path, getattr(error, "lineno", 1), cause) from None
        found = _OPENING.search(text, end)
    try:
        return _summarise(path, document, reports)
    except ValueError as error:
        cause = str(error)
    except (KeyError, TypeError, AttributeError):
        cause = "this JSON has no results of fio jobs. Name only fio's logs and its JSON."
    raise refusal(path, text.count("\n", 0, start) + 1, cause)
