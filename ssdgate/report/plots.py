"""The numbers behind the report's plots. plots.js draws them."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any, get_args

from ssdgate import suite
from ssdgate.analysis.rate_by_lba import rates_by_lba
from ssdgate.analysis.trace import Cause, Trace
from ssdgate.errors import Refused
from ssdgate.record.model import TestResult, WorkloadResult
from ssdgate.record.stored import StoredRun
from ssdgate.units import show

MOST_POINTS = 3000
_MOST_STALLS = 1000
_MOST_LBA_PARTS = 200
_OTHERS = "workloads"

Point = tuple[float, float]
Series = dict[str, Any]


@dataclass
class Section:
    kind: str
    title: str
    switch: str
    positions: dict[str, list[Series]] = field(default_factory=dict)
    """Each position of its switch, with the series that it shows: one for each run."""


@dataclass
class Plots:
    sections: dict[str, Section] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)

    def add(self, name: str, section: Section, position: str, series: Series) -> None:
        own = self.sections.setdefault(name, replace(section, positions={}))
        own.positions.setdefault(position, []).append(series)

    def groups(self) -> dict[str, list[list[Series]]]:
        """Without the labels: plotly interprets markup, so it gets no text from a drive or a user."""
        return {name: list(section.positions.values()) for name, section in self.sections.items()}


def thin(points: Iterable[Point], most: int = MOST_POINTS) -> list[Point]:
    """The lowest and the highest of each stretch, in order. A mean would hide a second without I/O."""
    flat = array("d", chain.from_iterable(points))
    count, stretches = len(flat) // 2, most // 2
    kept: Sequence[int] = range(count)
    if count > most:
        parts = (kept[n * count // stretches : (n + 1) * count // stretches] for n in range(stretches))
        kept = sorted({pick(part, key=lambda at: flat[2 * at + 1]) for part in parts for pick in (min, max)})
    return [(flat[2 * at], flat[2 * at + 1]) for at in kept]


def _line(points: Iterable[Point], most: int = MOST_POINTS) -> dict[str, list[float]]:
    kept = thin((point for point in points if math.isfinite(point[0] + point[1])), most)
    return {"x": [round(x, 3) for x, _ in kept], "y": [float(f"{y:.6g}") for _, y in kept]}


def _limits(test: TestResult) -> dict[str, list[tuple[float, str]]]:
    limits: dict[str, list[tuple[float, str]]] = {"iops": [], "stall": [], "latency": []}
    for check in test.checks:
        name = check.name.rpartition(".")[2]
        if check.unit == "IOPS":
            plot = "iops"
        elif check.unit == "s" and (name.endswith("stall") or name == "polling_margin"):
            plot = "stall"
        elif check.unit == "s" and name == "max_latency":
            plot = "latency"
        else:
            continue
        kind = "recurring, limit" if "recurring" in name else "limit"
        limit = (check.limit, f"{kind} {show(check.limit, check.unit)}")
        if math.isfinite(check.limit) and limit not in limits[plot]:
            limits[plot].append(limit)
    return limits


def _series(test: TestResult, workload: WorkloadResult, trace: Trace) -> Series:
    def seconds(first: float) -> Iterable[Point]:
        return ((at, it) for at, it in enumerate(trace.iops) if at >= first and at not in trace.idle_seconds)

    counts = [(0, 0.0), *((each.throttle_events or 0, each.time_s) for each in trace.temperatures)]
    steady_from = workload.steady_from_s
    return {
        "duration": float(trace.duration_s),
        "steadyFrom": steady_from,
        "thinned": len(trace.iops) - len(trace.idle_seconds) > MOST_POINTS,
        "whole": _line(seconds(0)),
        "steady": _line(seconds(steady_from)) if steady_from else None,
        "stalls": {
            cause: _line(((s.start_s, s.length_s) for s in trace.stalls if s.cause == cause), _MOST_STALLS)
            for cause in get_args(Cause)
        },
        "latency": _line((peak.end_s, peak.latency_s) for peak in trace.latency_peaks),
        "percentiles": _line(sorted(trace.latency_percentiles.items())),
        "heat": _line((each.time_s, each.celsius) for each in trace.temperatures if each.celsius is not None),
        "throttled": [now[1] for before, now in pairwise(counts) if now[0] > before[0]][:_MOST_STALLS],
        "limits": _limits(test) if workload.judged else {},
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


def _add_test(plots: Plots, number: int, run: StoredRun, test: TestResult) -> None:
    title = test.id if len(run.record.drives) < 2 else f"{test.drive} {test.id}"
    own = suite.of_test(test.id)
    name, plot = (f"plots-{own.name}", own.plot) if own else ("", None)
    seen: Counter[str] = Counter()
    passes = {}
    has_section = test.suite_data and own and own.report_section
    for workload in test.workloads:
        # Such a suite's own section has its plots. These are for a stall that needs explaining.
        if has_section and not (test.outcome == "fail" and workload.metrics.max_stall_s):
            continue
        seen[workload.name] += 1
        label = f"{title}: {workload.name}" + (f" ({seen[workload.name]})" if seen[workload.name] > 1 else "")
        try:
            trace = run.trace(test, workload)
            series = _series(test, workload, trace) if trace and trace.iops else None
        except (Refused, TypeError, ValueError):
            trace = series = None
        if trace is None:
            plots.missing.append(f"Run {number + 1}, {label}")
        if trace is None or series is None:
            continue
        if isinstance(plot, suite.SustainedPlot) and workload.judged and seen[workload.name] == 1:
            position = test.id.rpartition("::")[2].rpartition("=")[2].removesuffix("]")
            section = Section("sustained", plot.title, plot.switch)
            plots.add(name, section, position, {"run": number, **series})
        else:
            label += "" if workload.judged else " (not judged)"
            # The switch starts at the workload that says most.
            interest = 2 if test.outcome == "fail" else 1
            series |= {"run": number, "interest": interest if workload.judged else 0}
            plots.add(_OTHERS, Section("workloads", "Workloads", "Workload"), label, series)
        if isinstance(plot, suite.RateByLbaPlot) and workload.name in (plot.before, plot.after):
            passes[workload.name] = trace
    if isinstance(plot, suite.RateByLbaPlot) and len(passes) == 2:
        by_lba = _by_lba(test, plot.limit, passes[plot.before], passes[plot.after])
        plots.add(name, Section("lba", plot.title, "Test"), title, {"run": number, **by_lba})


def gather(runs: Sequence[StoredRun]) -> Plots:
    plots = Plots()
    for number, run in enumerate(runs):
        for test in run.record.tests:
            _add_test(plots, number, run, test)
    return plots
