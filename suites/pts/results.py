"""The results of a PTS test: what goes into the record and the evidence, and what is held to the policy."""

import csv
import math
from collections.abc import Callable, Mapping

from ssdgate import Drive, Gate, Reading, Record, Trace
from ssdgate.extend import StallReading, show_clock, steady

from .keys import Pts
from .method import MATRICES, RESULTS, UNITS
from .readings import Readings, mean_of, measure, recovery_time, samples, worst_of
from .stored import PtsCell, PtsPhase, PtsResult, PtsTrack

_MOST_POINTS = 400
"""Shared out among the cells of a test that runs over time."""
_WORST_CASES = ("max_p99_999_latency", "max_latency")
_COLUMNS = {
    "iops": "min_iops",
    "bytes_per_s": "min_rate",
    "mean_latency_s": "max_mean_latency",
    "p99.999_latency_s": "max_p99_999_latency",
    "max_latency_s": "max_latency",
}


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.5g}")


def _why_unsettled(track: PtsTrack) -> str:
    if track.excursion is None or track.drift is None:
        return f"{track.cell} completed nothing"
    return (
        f"{track.cell} ranges over {track.excursion:.1%} of its mean (at most {steady.MAX_EXCURSION:.0%}) "
        f"and drifts by {track.drift:+.1%} (at most {steady.MAX_DRIFT:.0%})"
    )


class ResultSheet:
    """The record has rounded numbers. The readings, with their doubts, stay here for the gate."""

    def __init__(self, result: PtsResult, rules: Pts, note: Callable[[str], None]) -> None:
        self._result, self._rules, self._note = result, rules, note
        self._sample_s = int(rules.cell_duration)
        self._readings: dict[str, Mapping[str, Reading | None]] = {}
        self._unsettled: Reading | None = None
        self._zero_s: float | None = None

    def add_phase(self, name: str, unit: str, start_s: float, step_s: float, rates: Readings) -> None:
        self._zero_s = start_s if self._zero_s is None else self._zero_s
        merged = max(1, math.ceil(len(rates) * len(RESULTS[self._result.test]) / _MOST_POINTS))
        points = [_rounded(mean_of(rates[at : at + merged])) for at in range(0, len(rates), merged)]
        start_s -= self._zero_s
        phase = PtsPhase(name=name, unit=unit, start_s=start_s, step_s=step_s * merged, points=points)
        self._result.phases.append(phase)

    def record(self, cell: str, window: Mapping[str, Readings], host_paced: bool) -> None:
        readings = self._readings[cell] = {
            name: (worst_of if name in _WORST_CASES else mean_of)(each) for name, each in window.items()
        }
        first = next(iter(window))
        known, mean = [each for each in window[first] if each is not None], readings[first]
        hidden = "Host gaps hid it. Run again on an idle host."
        doubts = (hidden if each is None else each.doubt or each.failure_doubt for each in readings.values())
        spread = (max(known) - min(known)) / mean if mean and len(known) <= steady.WINDOW else None
        self._result.cells[cell] = PtsCell(
            values={name: _rounded(value) for name, value in readings.items()},
            spread=None if spread is None else round(spread, 4),
            host_paced=host_paced,
            doubt=next(filter(None, doubts), ""),
        )

    def track(self, tracked: Mapping[str, Readings], unit: str) -> bool:
        """Whether all are steady in the same window."""
        self._result.tracked = []
        for cell, rounds in tracked.items():
            track = PtsTrack(cell=cell, unit=unit, rounds=list(map(_rounded, rounds)))
            if window := steady.last_window(rounds):
                track.mean, track.steady = _rounded(window.mean), window.steady
                track.excursion, track.drift = round(window.excursion, 5), round(window.drift, 5)
            self._result.tracked.append(track)
        return all(track.steady for track in self._result.tracked)

    def conclude(self, tracked: Mapping[str, Readings], host_paced: bool) -> None:
        result = self._result
        count = len(result.tracked[0].rounds)
        unsettled = [track for track in result.tracked if not track.steady]
        last = [each for rounds in tracked.values() for each in rounds[-steady.WINDOW :]]
        doubt = ""
        if None in last:
            doubt = "Host gaps hid a round of the last window. Run again on an idle host."
        elif host_paced:
            doubt = "The host set the pace, so the line is the host's. Raise pts.jobs_per_thread."
        elif unsettled:
            doubt = next((each.failure_doubt for each in last if each and each.failure_doubt), "")
        if doubt:
            result.ending = f"Steady state could not be judged after {count} rounds. {doubt}"
        elif unsettled:
            result.ending = f"Not steady after {count} rounds: {'; '.join(map(_why_unsettled, unsettled))}."
        else:
            result.ending = f"Steady in rounds {count - steady.WINDOW + 1} to {count}."
        result.steady = None if doubt else not unsettled
        self._unsettled = Reading(len(unsettled), "", result.ending, doubt=doubt)
        if not result.steady:
            self._note("The results are not those of a steady state.")
            self._note(result.ending)

    def record_saturation(self, trace: Trace, capacity: int) -> None:
        result = self._result
        each = samples("min_iops", trace, self._sample_s)
        self.record("fresh", {"min_iops": each[:1]}, trace.host_paced)
        self.record("saturated", {"min_iops": each[-steady.WINDOW :]}, trace.host_paced)
        fills, settled = trace.written_bytes / capacity, any(track.steady for track in result.tracked)
        result.steady = True if settled and not trace.host_paced else None
        result.ending = f"It wrote {fills:.1f} times the capacity in {show_clock(trace.duration_s)}"
        result.ending += ", and was steady by then." if result.steady else "."
        if fills < 1:
            why = "Less than the capacity was written, so the drive may not have reached its cliff."
            result.cells["saturated"].doubt = why
            self._note(why)
            if saturated := self._readings["saturated"]["min_iops"]:
                saturated.doubt = why

    def record_recovery(self, cell: str, rates: Readings, *, to: str) -> None:
        """How soon the rates of `cell` were back at that of the cell `to`."""
        before = self._readings[to]["min_rate"]
        took = recovery_time(before, self._rules.recovered_share, rates, self._sample_s)
        self._readings["recovery"] = {"max_time": took}
        never = "The rate had not recovered when the test ended." if took and took.ceiling else ""
        doubt = never or (took.doubt or took.failure_doubt if took else "")
        paced = self._result.cells[cell].host_paced
        self._result.cells["recovery"] = PtsCell(values={"max_time": took}, doubt=doubt, host_paced=paced)
        if never:
            self._note(never)

    def check(self, gate: Gate, max_stall: Reading | None) -> None:
        result = self._result
        if self._unsettled is not None:
            gate.at_most("pts.max_unsettled_cells", self._unsettled)
        gate.at_most("pts.max_stall", max_stall)
        matrix, limits = MATRICES.get(result.test), self._rules.limits
        headline = {cell.name for cell in matrix.headline} if matrix else result.cells
        for cell, measures in RESULTS[result.test].items():
            for name in measures:
                key = f"{result.profile}.{result.test}.{cell}.{name}"
                value, floor = self._readings.get(cell, {}).get(name), name.startswith("min_")
                if key in limits:
                    detail = result.cells[cell].doubt if value is None and cell in result.cells else ""
                    check = gate.at_least if floor else gate.at_most
                    check(f"pts.{key}", value, limit=f"{limits[key]:.15g} {UNITS[name]}", detail=detail)
                elif cell in headline and cell in self._readings:
                    gate.record(f"pts.{key}", value, UNITS[name], higher_is_better=floor)
        result.finished = True


class WorkloadLog:
    """Keeps the many workloads of a test in its evidence, and out of result.json."""

    def __init__(self, drive: Drive, record: Record, rated_bytes: float) -> None:
        self._drive, self._record, self._path = drive, record, record.file("pts.csv")
        self._rated_bytes, self._written_bytes = rated_bytes, 0
        self._stalls: list[Reading] = []
        self._worst: Trace | None = None
        self._append("round", "cell", *_COLUMNS, "max_stall_s", "host_paced", "folder", mode="w")

    def _append(self, *row: object, mode: str = "a") -> None:
        with self._path.open(mode, newline="") as file:
            csv.writer(file).writerow(f"{each:.6g}" if isinstance(each, float) else each for each in row)

    def add(self, trace: Trace, cell: str, number: int | None = None) -> None:
        """A workload with a number is one of many, and leaves the record."""
        folder = self._record.folder_of(trace)
        self._written_bytes += trace.written_bytes
        # A test of hours writes a real share of a drive's life, which the health check must expect.
        self._drive.expect_wear(100 * self._written_bytes / self._rated_bytes)
        stall = trace.max_stall
        if stall is None:  # host gaps touched each of its few seconds
            ceiling, why = trace.longest_unattributed_gap()
            stall = StallReading(0.0, "s", ceiling=ceiling, ceiling_doubt=why)
        values = [measure(name, trace) for name in _COLUMNS.values()]
        self._append(number, cell, *values, trace.max_stall, int(trace.host_paced), folder)
        if stall:
            stall.detail += f" It was in {folder}."
        is_worst = stall and stall > (self.max_stall or 0)
        self._stalls.append(stall)
        if number is None:
            return
        # The longest stall stays, so that it gets its plot and its excerpt.
        leaving, self._worst = (self._worst, trace) if is_worst else (trace, self._worst)
        if leaving:
            self._record.leave_out(leaving)

    @property
    def max_stall(self) -> Reading | None:
        return worst_of(self._stalls)
