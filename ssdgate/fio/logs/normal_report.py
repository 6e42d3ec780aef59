"""fio's normal report, from fio 2 and 3. It is read phrase by phrase, so other text may be around it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ssdgate.fio.flushes import hosts_share_s
from ssdgate.fio.logs.source import require_few_jobs
from ssdgate.fio.logs.summary import (
    ALL_CLIENTS,
    DIRECTIONS,
    Job,
    Longest,
    Side,
    Summary,
    latency_unit_of,
)

_UNITS_S = {"n": 1e-9, "u": 1e-6, "m": 1e-3}
_WAYS_OF_RW = {"read": {0}, "write": {1}, "trim": {2}, "rw": {0, 1}, "readwrite": {0, 1}, "trimwrite": {1, 2}}
_AMOUNT = r"\d{1,20}(?:\.\d{1,9})?[kKMGTP]?"
# Here a space stands for any spaces, line ends and quote marks of a mail, and N for a number with its prefix.
_PHRASES = {
    "plan": r"\(g=\d{1,9}\): rw=(?:rand)?(?P<rw>[a-z]{1,12})",
    "engine": r"ioengine=(?P<ioengine>\w{1,30}), iodepth=(?P<iodepth>\d{1,9})",
    "version": r"fio-(?P<fio>\d\.\d{1,3})(?!\d)",
    "start": r"Starting (?P<count>\d{1,9}) (?:process|thread)(?:s? and (?P<more>\d{1,9}) process)?",
    "layout": r"Laying out IO file",
    "job": r"\(groupid=(?P<group>\d{1,9}), jobs=(?P<members>\d{1,9})\): err= (?P<error>\d{1,9})"
    r"(?:: pid=(?P<pid>\d{1,9}))?",
    "side": r"(?P<way>read|write|trim|mixed) : (?:"
    r"IOPS=(?P<iops>N), BW=[^()]{1,40}\([^()]{1,30}\)\((?P<io>N)i?B/(?P<ms>\d{1,12})msec\)"
    r"|io= (?P<old_io>N) i?B , bw=[^,]{1,30}, iops= (?P<old_iops>N) , runt= (?P<old_ms>\d{1,12})msec"
    r"|IOPS=|io=)",
    "latency": r"(?P<kind>[sc]?lat|sync) \((?P<unit>[num])sec\): min=(?: N , max= (?P<max>N) , avg=)?",
    "ranks": r"(?P<of>[sc]?lat|sync) percentiles \((?P<rank_unit>[num])sec\):",
    "rank": r"(?P<share>\d{1,3}\.\d{1,9})th=\[ (?P<value>\d{1,20})\]",
    "cpu": r"cpu : usr=",
    "issued": r"issued[\x20a-z/]{0,8}: total=(?:r=)?(?P<r>\d{1,19})[,/]"
    r"(?:w=)?(?P<w>\d{1,19})[,/](?:d=)?(?P<t>\d{1,19})[,/\s]",
    "errors": r"errors : total=(?P<total>\d{1,19}), first_error=(?P<first>\d{1,9})",
    "end": r"Run status group",
    "sum": r"(?:READ|WRITE|TRIM): (?:bw=[^=]{1,200}|)io=(?P<all_io>N)",
}


@cache  # not on import, which every analysis of a log would wait for
def _any_phrase() -> re.Pattern[str]:
    def pattern(name: str) -> str:
        phrase = _PHRASES[name].replace(" ", r"[\s>\ufffd]{0,40}")
        return f"(?P<{name}>{re.sub(r'(?<![A-Z])N(?![A-Z])', lambda _: _AMOUNT, phrase)})"

    return re.compile(rf"(?<![\w.])(?:{'|'.join(map(pattern, _PHRASES))})")


SIGN = re.compile(r"\(groupid=\d|: IOPS=\d|iops= ?\d{1,9}\S? ?, runt=|lat \([num]sec\): min=|\(g=\d\): rw=")


def _amount(written: str, base: int = 1000) -> tuple[float, float]:
    """The value, and that of its last digit."""
    digits = written.rstrip("kKMGTP")
    scale = base ** " KMGTP".index(written[len(digits) :].upper() or " ")
    return float(digits) * scale, scale / 10 ** len(digits.partition(".")[2])


def _longest(written: str, unit_s: float) -> Longest:
    """fio drops the fraction of its unit, and rounds what it gives with a prefix."""
    value, digit = _amount(written)
    return Longest(value * unit_s, (value - digit / 2 * (digit > 1)) * unit_s, (value + digit) * unit_s)


@dataclass
class _Start:
    """What fio printed before its jobs began."""

    at: int = 0
    jobs: list[int] = field(default_factory=list)
    """Of each host."""
    ways: set[int] = field(default_factory=set)
    options: dict[str, object] = field(default_factory=dict)
    lays_out: bool = False
    latency_unit_s: float | None = None


class _Report:
    """Each phrase has a method of its name."""

    def __init__(self, start: _Start) -> None:
        self.began, self.jobs = start, list[Job]()
        self.has_end = self.has_cpu = self.is_damaged = self._is_open = False
        self._summed_bytes = self._rank_unit_s = 0.0
        self._side, self._lacks_total = Side(), False

    @property
    def _job(self) -> Job:
        if not self._is_open:  # its first line is missing
            self.jobs.append(Job("unnamed"))
            self._is_open = True
        return self.jobs[-1]

    def plan(self, found: re.Match[str]) -> None:
        self.began.ways |= _WAYS_OF_RW.get(found["rw"], set())

    def engine(self, found: re.Match[str]) -> None:
        if found["ioengine"] == "libaio" and int(found["iodepth"]) > 1:
            self.began.options = found.groupdict()

    def version(self, found: re.Match[str]) -> None:
        self.began.latency_unit_s = latency_unit_of(found["fio"])

    def start(self, found: re.Match[str]) -> None:
        self.began.jobs.append(int(found["count"]) + int(found["more"] or 0))

    def layout(self, _: re.Match[str]) -> None:
        self.began.lays_out = True

    def job(self, found: re.Match[str]) -> None:
        before = found.string[max(0, found.start() - 200) : found.start()].rstrip(": \n>\xa0")
        name = ALL_CLIENTS if before.endswith(ALL_CLIENTS) else "".join(before.split()[-1:])
        group, members, error, pid = (int(found[it] or 0) for it in ("group", "members", "error", "pid"))
        waits = bool(self.jobs) and group != self.jobs[0].group
        process = (self.began.at, pid) if pid else None
        moment = found.start() if process and len(self.began.jobs) == 1 else 0
        self.jobs.append(Job(name, group, members, error, process=process, waits=waits, moment=moment))
        self._side, self._is_open, self.has_cpu = Side(), True, False

    def side(self, found: re.Match[str]) -> None:
        iops, moved, ms = (found[name] or found[f"old_{name}"] for name in ("iops", "io", "ms"))
        way = DIRECTIONS.index(found["way"]) if found["way"] in DIRECTIONS else None
        self._side, self._lacks_total = Side(), True
        if not ms:
            self.is_damaged = True
            return
        if way is None and self._job.sides:  # the sum of those before it
            return
        self._is_open &= way not in self._job.sides
        side = self._side = Side(float(ms), _amount(iops)[0], moved_bytes=_amount(moved, 1024)[0])
        side.ios = side.iops * side.runtime_ms // 1000
        self._job.sides[way or 0] = side

    def latency(self, found: re.Match[str]) -> None:
        if not found["max"]:
            self.is_damaged = True
            return
        longest, job = _longest(found["max"], _UNITS_S[found["unit"]]), self._job
        if found["kind"] == "sync":
            waited_s = (
                math.inf if self.began.lays_out or job.waits or longest.least_s > job.runtime_ms / 1000 else 0
            )
            hosts_s = hosts_share_s(self.began.options, waited_s, 0, 0)
            job.flush = longest._replace(least_s=longest.least_s - hosts_s)
            return
        if not job.sides:  # its direction's line is missing
            job.sides[0], self.is_damaged = self._side, True
        if found["kind"] != "slat":
            self._side.longest = longest  # the total comes last
        self._lacks_total &= found["kind"] != "lat"

    def ranks(self, found: re.Match[str]) -> None:
        self._rank_unit_s = _UNITS_S[found["rank_unit"]] if found["of"] in ("clat", "lat") else 0

    def rank(self, found: re.Match[str]) -> None:
        if self._rank_unit_s:
            self._side.percentiles[float(found["share"])] = float(found["value"]) * self._rank_unit_s

    def cpu(self, _: re.Match[str]) -> None:
        self.has_cpu, self._lacks_total = True, False

    def issued(self, found: re.Match[str]) -> None:
        for way, side in self._job.sides.items():
            side.ios = int(found["rwt"[way]]) or side.ios

    def errors(self, found: re.Match[str]) -> None:
        self._job.error = self._job.error or int(found["first"]) or int(found["total"])

    def end(self, _: re.Match[str]) -> None:
        self.has_end, self._is_open = True, False

    def sum(self, found: re.Match[str]) -> None:
        self._summed_bytes += _amount(found["all_io"], 1024)[0]

    def _cut(self) -> str:
        jobs, began = self.jobs, self.began
        shown = sum(job.members or 0 for job in jobs)
        if self.is_damaged or not all(job.members for job in jobs):
            return "some of its lines are missing or damaged"
        if began.jobs and shown < min(began.jobs):
            return f"it shows {shown} of {min(began.jobs)} jobs"
        if self.has_end:
            lacks = not began.jobs and self._summed_bytes > 1.1 * sum(job.moved_bytes for job in jobs)
            return "its jobs moved less than its sum" if lacks else ""
        has_all_ways = began.ways and began.ways <= set(jobs[-1].sides) and not self._lacks_total
        return "" if began.jobs and (self.has_cpu or has_all_ways) else "it has no `Run status` line"

    def summary(self, path: Path) -> Summary:
        has_flushes = self.has_cpu or self.has_end
        summary = Summary(path, self.jobs, self.began.latency_unit_s, has_flushes, self._cut())
        if not (has_flushes or summary.cut):
            summary.notes.append(
                f"{path} is cut off after the latencies of I/O. It may lack those of flushes."
            )
        return summary


def read(path: Path, text: str) -> Iterator[Summary]:
    reports = [_Report(_Start())]
    jobs = 0
    for found in _any_phrase().finditer(text):
        phrase, last = found.lastgroup or "", reports[-1]
        if last.jobs and phrase in ("plan", "start"):
            reports.append(_Report(_Start(found.start())))
        elif last.has_end and phrase in ("job", "side", "latency"):
            reports.append(_Report(last.began))
        jobs -= len(reports[-1].jobs)
        getattr(reports[-1], phrase)(found)
        require_few_jobs(path, jobs := jobs + len(reports[-1].jobs))
    summaries = [report.summary(path) for report in reports if report.jobs]
    if summaries and not reports[-1].jobs:
        summaries[-1].cut = "another run begins after it, and has no results"
    elif summaries and len(summaries) < len(reports[-1].began.jobs):
        summaries[-1].cut = f"it shows {len(summaries)} of {len(reports[-1].began.jobs)} hosts"
    yield from summaries
