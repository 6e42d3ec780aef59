"""fio's terse report, versions 2 to 5: a line of fields for each job."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ssdgate.fio.logs.source import refusal, require_few_jobs
from ssdgate.fio.logs.summary import ALL_CLIENTS, Job, Longest, Side, Summary, latency_unit_of

# Version 2 does not name fio. Its lines differ from the rows of a log by their percentages.
SIGN = re.compile(
    r"(?<![\w;.-])(?:[345](?:\.0+)?\"?[;,\t] ?\"?fio-|[345];(?:fio|\d\.\d{1,2}\.)|"
    r"2;[^;\n]{0,128}(?:;[\d.]{1,30}){15,22}%)"
)
_HEAD = re.compile(
    r"(?:2|(?P<version>[345]);(?P<fio>[^;]*));(?P<name>.{0,256}?);(?P<group>\d{1,9});(?P<error>\d{1,9});"
)
_CUT_AT_START = re.compile(r"^[> \t]*2;[^;\n]{0,128};\d[\d.;]{0,400}$", re.MULTILINE)
_SEPARATOR = re.compile(r"[;,\t]")
_WHOLE = re.compile(r"\d{1,20}")  # 2.001 may be thousands
_NO_FRACTION = re.compile(r"(?<=\d)\.00?$")
_PERCENTILE = re.compile(r"(\d{1,3}(?:\.\d{1,20})?)%=(\d{1,20})")
_AFTER_SIDES = 34  # the use of the CPU, and the shares of depths and latencies
_MOST_FIELDS = 400
_LEAST_INTERVAL_MS = 500


class _Layout(NamedTuple):
    """The places of a direction's fields."""

    length: int
    iops: int | None
    runtime: int
    maxima: tuple[int, ...]
    """The total latency, and then that of completion."""
    percentiles: slice


_USUAL = _Layout(41, 2, 3, (33, 9), slice(12, 32))
_OF_FIO_1 = _Layout(20, None, 2, (12, 8), slice(0))


def _side(fields: Sequence[str], layout: _Layout) -> Side:
    def number(at: int) -> float:
        if not _WHOLE.fullmatch(fields[at]):
            raise ValueError
        return float(fields[at])

    side = Side(
        number(layout.runtime), number(layout.iops) if layout.iops else 0, moved_bytes=number(0) * 1024
    )
    side.ios = side.iops * side.runtime_ms // 1000
    if longest := next(filter(None, map(number, layout.maxima)), 0) / 1e6:
        side.longest = Longest(longest, longest, longest)
    for found in map(_PERCENTILE.fullmatch, fields[layout.percentiles]):
        if not found:
            raise ValueError
        side.percentiles[float(found[1])] = float(found[2]) / 1e6
    return side


def _job(head: re.Match[str], fields: list[str]) -> Job:
    """ValueError or IndexError where the fields are not fio's."""
    version = int(head["version"] or 2)
    layout = _USUAL if version > 2 or "%=" in fields[12] else _OF_FIO_1
    length = layout.length + 6 * (version == 5)
    job = Job(head["name"], int(head["group"]), error=int(head["error"]))
    at = 0
    while not fields[at].endswith("%"):
        side = _side(fields[at : at + length], layout)
        if at // length < (2 if version == 3 else 3):  # one more is their sum
            job.sides[at // length] = side
        at += length
    if len(job.sides) < 2 or not fields[at + _AFTER_SIDES - 1].endswith("%"):
        raise ValueError
    return job


def _as_fio_wrote_it(row: str) -> str:
    """A spreadsheet may have saved it."""
    separator = _SEPARATOR.search(row)
    cells = row.split(separator[0] if separator else ";", _MOST_FIELDS)
    return ";".join(_NO_FRACTION.sub("", cell.strip('"> \t\xa0')) for cell in cells)


def _repeats_every(jobs: Sequence[Job], count: int) -> bool:
    """Whether --status-interval wrote them. Nothing else parts its reports."""
    if len(jobs) % count or not all(map(Job.may_follow, jobs[count:], jobs)):
        return False
    reports = [jobs[at : at + count] for at in range(0, len(jobs), count)]
    # Jobs that ran together may be in rising order too, but have the same time or the same bytes.
    first, last = (max(job.runtime_ms for job in reports[at]) for at in (0, -1))
    less, more = (sum(job.moved_bytes for job in reports[at]) for at in (0, -1))
    return last - first >= _LEAST_INTERVAL_MS * max(1, len(reports) / 2) and more > less


def read(path: Path, text: str) -> Iterator[Summary]:
    summary = Summary(path, has_flushes=False)
    jobs, missing = summary.entries, "flushes"
    for line, row in enumerate(text.split("\n"), 1):
        if not (start := SIGN.search(row) or _CUT_AT_START.match(row)):
            continue
        try:
            if not (head := _HEAD.match(plain := _as_fio_wrote_it(row[start.start() :]))):
                raise ValueError
            jobs.append(_job(head, plain[head.end() :].split(";", _MOST_FIELDS)))
        except (ValueError, IndexError):
            cause = "this line of fio's terse report is cut off or damaged. Copy it again, as one line."
            raise refusal(path, line, cause) from None
        require_few_jobs(path, len(jobs))
        jobs[-1].waits = jobs[-1].group != jobs[0].group
        summary.latency_unit_s = latency_unit_of(head["fio"] or "")
        missing = "flushes or trims" if head["version"] == "3" else missing
    summary.notes.append(f"A terse report has no latency of {missing}.")
    if any(job.name == ALL_CLIENTS for job in jobs):
        summary.notes.append("It does not name its hosts, so they are judged together. The JSON names them.")
    elif count := next((it for it in range(1, len(jobs) // 2 + 1) if _repeats_every(jobs, it)), 0):
        for at in range(0, len(jobs), count):
            yield Summary(path, jobs[at : at + count], summary.latency_unit_s, False, notes=summary.notes)
        return
    yield summary
