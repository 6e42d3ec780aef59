"""The numbers behind the plots of one test. The scripts draw them."""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise, takewhile
from typing import Any, get_args

from ssdgate import suite
from ssdgate.analysis.rate_by_lba import rates_by_lba
from ssdgate.analysis.trace import Cause, Trace
from ssdgate.errors import Refused
from ssdgate.record.model import TestResult, WorkloadResult
from ssdgate.record.stored import StoredRun
from ssdgate.report import timeline
from ssdgate.report.timeline import Event
from ssdgate.units import show

MOST_POINTS = 3000
_MOST_STALLS = 1000
_MOST_LBA_PARTS = 200

Point = tuple[float, float]
Series = dict[str, Any]


@dataclass
class Section:
    name: str
    kind: str
    title: str
    switch: str
    positions: dict[str, list[Series]] = field(default_factory=dict)
    """Each position of its switch, with the series that it shows: one for each run and drive."""
    opens_at: str = ""


@dataclass(frozen=True)
class Plotted:
    section: Section
    position: str
    series: Series | None
    """None if its trace is missing or damaged."""
    workload: WorkloadResult | None = None
    check: str = ""
    """The one that it is drawn for, if it shows no single workload."""


def thin(points: Iterable[Point], most: int = MOST_POINTS) -> list[Point]:
    """The lowest and the highest of each stretch, in order. A mean would hide a second without I/O."""
    flat = array("d", chain.from_iterable(points))
    count, stretches = len(flat) // 2, most // 2
    kept: Sequence[int] = range(count)
    if count > most:
        parts = (kept[n * count // stretches : (n + 1) * count // stretches] for n in range(stretches))
        kept = sorted({pick(part, key=lambda at: flat[2 * at + 1]) for part in parts for pick in (min, max)})
    return [(flat[2 * at], flat[2 * at + 1]) for at in kept]


def _line(points: Iterable[Point], most: int = MOST_POINTS, decimals: int = 3) -> dict[str, Any]:
    finite = array("d", chain.from_iterable(each for each in points if math.isfinite(each[0] + each[1])))
    kept = thin(zip(finite[::2], finite[1::2], strict=True), most)
    line = {"x": [round(x, decimals) for x, _ in kept], "y": [float(f"{y:.6g}") for _, y in kept]}
    return {**line, "thinned": True} if 2 * len(kept) < len(finite) else line


def _limits(
    test: TestResult, bytes_per_io: float | None, imported: bool
) -> dict[str, list[tuple[float, str]]]:
    """With `bytes_per_io`, the rate is drawn in bytes."""
    limits: dict[str, list[tuple[float, str]]] = {"rate": [], "stall": [], "latency": []}
    for check in test.checks:
        name, height = check.name.rpartition(".")[2], check.limit
        if check.unit == "IOPS":
            if imported and check.passed is None:  # it may be meant for other blocks
                continue
            plot, height = "rate", check.limit * (bytes_per_io or 1)
        elif check.unit == "B/s" and name == "min_rate" and bytes_per_io:
            plot = "rate"
        elif check.unit == "s" and (name.endswith("stall") or name == "polling_margin"):
            plot = "stall"
        elif check.unit == "s" and name == "max_latency":
            plot = "latency"
        else:
            continue
        kind = "recurring, limit" if "recurring" in name else "limit"
        limit = (height, f"{kind} {show(check.limit, check.unit)}")
        if math.isfinite(height) and limit not in limits[plot]:
            limits[plot].append(limit)
    return limits


def _series(test: TestResult, workload: WorkloadResult, trace: Trace, imported: bool) -> Series:
    # Data sheets and reviews give sequential loads in MB/s.
    in_bytes = workload.load.get("random") is False and len(trace.bytes_per_s) == len(trace.iops)
    in_bytes |= imported and not any(trace.iops) and any(trace.bytes_per_s)  # a log with no block size
    rates = trace.bytes_per_s if in_bytes else trace.iops

    def seconds(first: float) -> Iterable[Point]:
        return ((at, it) for at, it in enumerate(rates) if at >= first and at not in trace.idle_seconds)

    # The drive's count runs on from one workload of a test to the next.
    earlier = takewhile(lambda each: each is not workload, test.workloads)
    counted = max((each.throttle_events or 0 for each in earlier), default=0)
    counts = [(counted, 0.0), *((each.throttle_events or 0, each.time_s) for each in trace.temperatures)]
    steady_from = workload.steady_from_s
    longest = max(
        trace.stalls if imported else trace.drive_stalls, key=lambda stall: stall.length_s, default=None
    )
    bytes_per_io = (sum(rates) or 1) / (sum(trace.iops) or 1) if in_bytes else None
    return {
        "duration": float(trace.duration_s),
        "steadyFrom": steady_from,
        "unit": "MB/s" if in_bytes else "IOPS",
        "whole": _line(seconds(0)),
        "steady": _line(seconds(steady_from)) if steady_from else None,
        "stalls": {
            cause: _line(((s.start_s, s.length_s) for s in trace.stalls if s.cause == cause), _MOST_STALLS)
            for cause in get_args(Cause)
        },
        "longestStall": longest and [round(longest.start_s, 3), round(longest.end_s, 3)],
        "latency": _line((peak.end_s, peak.latency_s) for peak in trace.latency_peaks),
        "percentiles": _line(sorted(trace.latency_percentiles.items()), decimals=6),
        "heat": _line((each.time_s, each.celsius) for each in trace.temperatures if each.celsius is not None),
        "throttled": [now[1] for before, now in pairwise(counts) if now[0] > before[0]][:_MOST_STALLS],
        "limits": _limits(test, bytes_per_io, imported) if workload.judged else {},
    }


def _by_lba(test: TestResult, limit: str, fresh: Trace, later: Trace) -> Series:
    parts = max(1, min(_MOST_LBA_PARTS, int(fresh.duration_s)))
    lines = {
        name: _line(
            (100 * (part + 0.5) / parts, rate)
            for part, rate in enumerate(rates_by_lba(trace, parts))
            if rate is not None
        )
        for name, trace in (("fresh", fresh), ("later", later))
    }
    shares = (check.limit for check in test.checks if check.name == limit)
    return {**lines, "share": next(shares, None)}


class _Events:
    """Our commands and the kernel's lines under each workload of a test."""

    def __init__(self, run: StoredRun, test: TestResult, most: int) -> None:
        self._most, self._spans = most, timeline.spans(test) if most else {}
        self._commands = timeline.commands(run, test) if self._spans else []
        self._kernel = timeline.kernel_lines(run, test) if self._spans else []

    def under(self, name: str, trace: Trace) -> Series:
        if span := self._spans.get(name):
            found = {"commands": span.during(self._commands), "kernel": span.during(self._kernel)}
        else:  # the trace itself has the long commands
            long = (Event(each.start_s, each.end_s - each.start_s, each.name) for each in trace.commands)
            found = {"commands": list(long), "kernel": []}
        kept: Series = {kind: timeline.most_telling(own, self._most) for kind, own in found.items()}
        return kept | {
            "allEvents": bool(span),
            "thinned": any(len(it) > self._most > 0 for it in found.values()),
        }


def of_test(run: StoredRun, test: TestResult, most_events: int) -> Iterator[Plotted]:
    own = suite.of_test(test.id)
    name, plot = (f"plots-{own.name}", own.plot) if own else ("", None)
    has_section = test.suite_data and own and own.report_section
    events, passes = None, {}
    for at, (label, workload) in enumerate(zip(timeline.workload_names(test), test.workloads, strict=True)):
        # Such a suite's own section has its plots. These are for a stall that needs explaining.
        if has_section and not (test.outcome == "fail" and workload.metrics.max_stall_s):
            continue
        section, position = Section("workloads", "workloads", "Workloads", "Workload"), f"{test.id}: {label}"
        try:
            trace = run.trace(test, workload)
            series = (
                _series(test, workload, trace, bool(run.record.imported)) if trace and trace.iops else None
            )
        except (Refused, TypeError, ValueError):
            trace = series = None
        if trace is None:
            yield Plotted(section, position, None)
        if trace is None or series is None:
            continue
        if isinstance(plot, suite.SustainedPlot) and workload.judged and label == workload.name:
            section = Section(name, "sustained", plot.title, plot.switch)
            position = test.id.rpartition("::")[2].rpartition("=")[2].removesuffix("]")
        elif not workload.judged:
            position += " (not judged)"
        events = events or _Events(run, test, most_events)
        yield Plotted(section, position, series | events.under(label, trace) | {"workload": at}, workload)
        if isinstance(plot, suite.RateByLbaPlot) and workload.name in (plot.before, plot.after):
            passes[workload.name] = trace
    if isinstance(plot, suite.RateByLbaPlot) and len(passes) == 2:
        by_lba = _by_lba(test, plot.limit, passes[plot.before], passes[plot.after])
        yield Plotted(Section(name, "lba", plot.title, "Test"), test.id, by_lba, check=plot.limit)
