"""fio's JSON report."""

import contextlib
import json
import re
import reprlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ssdgate.fio.flushes import hosts_share_s
from ssdgate.fio.logs.source import refusal, require_few_jobs
from ssdgate.fio.logs.summary import DIRECTIONS, Job, Longest, Side, Summary, latency_unit_of

SIGN = re.compile(r'"fio version"')
_OPENING = re.compile(r'^[ \t]*(\{)\s*(?:"|\Z)', re.MULTILINE)
_QUOTE = re.compile(r"^>[> ]*", re.MULTILINE)
_LATENCIES = {"lat_ns": 1e-9, "lat": 1e-6, "clat_ns": 1e-9, "clat": 1e-6}
"""The total comes first: it includes the other, which fio 3.32 gets wrong with sqthread_poll."""


def _number(fields: dict[str, Any], key: str, default: float | None = None) -> float:
    value = fields[key] if default is None else fields.get(key, default)
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and 0 <= (number := float(value)) < 2**64:
            return number
    raise ValueError(f'"{key}" is {reprlib.repr(value)}, which fio does not write. The JSON is damaged.')


def _side(fields: dict[str, Any], is_old: bool) -> Side:
    side = Side(_number(fields, "runtime"), _number(fields, "iops"))
    side.ios = _number(fields, "total_ios", side.iops * side.runtime_ms // 1000)
    kibibytes = _number(fields, "io_bytes", 0) / (1 if is_old else 1024)  # fio 2 counts io_bytes in KiB
    side.moved_bytes = 1024 * _number(fields, "io_kbytes", kibibytes)
    for key, unit in _LATENCIES.items():
        latency = fields.get(key, {})
        if not side.longest and (longest := _number(latency, "max", 0) * unit):
            side.longest = Longest(longest, longest, longest)
        ranks = latency.get("percentile", {})
        side.percentiles = side.percentiles or {
            float(rank): _number(ranks, rank) * unit for rank in ranks if re.fullmatch(r"\d+\.?\d*", rank)
        }
    return side


def _flush(fields: dict[str, Any], options: dict[str, Any], job: Job) -> Longest:
    sync = fields.get("sync", {})
    latency, writes = sync.get("lat_ns", {}), job.sides.get(1) or job.sides.get(0) or Side()
    count = _number(latency, "N", 0) or _number(sync, "total_ios", 0)
    waited_s = _number(fields, "elapsed", 0) - job.runtime_ms / 1000
    each = writes.iops / (job.members or 1), writes.moved_bytes / count if count else 0
    seconds = _number(latency, "max", 0) / 1e9
    return Longest(seconds, seconds - hosts_share_s(options, waited_s, *each), seconds)


def _job(fields: dict[str, Any], shared: dict[str, Any], is_old: bool, is_alone: bool) -> Job:
    options = shared | fields.get("job options", {})
    sides = {way: fields[name] for way, name in enumerate(DIRECTIONS) if name in fields}
    errors = (_number(fields, key, 0) for key in ("error", "first_error", "total_err"))
    interval = str(options.get("log_avg_msec", ""))
    job = Job(
        name=str(fields.get("jobname")),
        group=int(_number(fields, "groupid", 0)),
        members=max(1, int(_number(options, "numjobs", 1)))
        if is_alone or "group_reporting" in options
        else 1,
        error=int(next(filter(None, errors), 0)),
        sides={way: _side(side, is_old) for way, side in (sides or {0: fields["mixed"]}).items()},
        host=f"{fields['hostname']}:{fields.get('port', '')}" if "hostname" in fields else "",
        interval_ms=int(interval) if re.fullmatch(r"\d{1,9}", interval) else 0,
        waits=bool({"stonewall", "wait_for_previous", "wait_for"} & set(options)),
        moment=_number(fields, "elapsed", 0) if "ramp_time" in options else 0,
    )
    job.flush = _flush(fields, options, job)
    return job


def _summary(path: Path, document: dict[str, Any]) -> Summary:
    unit = latency_unit_of(document.get("fio version", ""))
    shared = document.get("global options", {})
    if isinstance(shared, list):  # with several job files, a client lists those of each
        shared = {key: value for each in shared for key, value in each.items()}
    if not (jobs := document["jobs"] if "jobs" in document else document["client_stats"]):
        raise KeyError("jobs")
    # The JSON lacks the options that a command line gave with no value: --group_reporting and --stonewall.
    names = [(str(job.get("jobname")), str(job.get("hostname"))) for job in jobs]
    counts = Counter(names)
    entries = [
        _job(job, shared, unit == 1e-6, counts[name] == 1) for job, name in zip(jobs, names, strict=True)
    ]
    for fields, job in zip(jobs, entries, strict=True):
        has_time = 1000 * _number(fields, "elapsed", 0) >= entries[0].runtime_ms + job.runtime_ms
        job.waits |= job.group != entries[0].group and has_time
    return Summary(path, entries, unit)


def _documents(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    decoder, end = json.JSONDecoder(), 0
    while found := _OPENING.search(text, end):
        try:
            document, end = decoder.raw_decode(text, found.start(1))
        except RecursionError:
            raise refusal(path, 1, "the JSON is nested too deeply. Check that it is fio's.") from None
        except ValueError as error:
            cause = f"the JSON is cut off or damaged ({getattr(error, 'msg', error)}). Copy the file again."
            raise refusal(path, getattr(error, "lineno", 1), cause) from None
        yield found.start(1), document


def read(path: Path, text: str) -> Iterator[Summary]:
    text = _QUOTE.sub("", text)
    is_among_others = SIGN.search(text)
    jobs = 0
    for start, document in _documents(path, text):
        if is_among_others and not {"fio version", "jobs", "client_stats"} & set(document):
            continue
        try:
            summary = _summary(path, document)
        except ValueError as error:
            cause = str(error)
        except (KeyError, TypeError, AttributeError):
            cause = "this JSON has no results of fio jobs. Name only fio's logs and its report."
        else:
            require_few_jobs(path, jobs := jobs + len(summary.entries))
            yield summary
            continue
        raise refusal(path, text.count("\n", 0, start) + 1, cause)
