"""The steps of a test that follows the SNIA PTS method. Each leaves what it measured in the record."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ssdgate import units
from ssdgate.analysis.pts_method import MATRICES, PROFILES, RESULTS, UNITS, Cell
from ssdgate.analysis.pts_readings import (
    Readings,
    between,
    mean_of,
    measure,
    recovery_time,
    samples,
    worst_of,
)
from ssdgate.analysis.reading import Reading
from ssdgate.analysis.steady import MAX_DRIFT, MAX_EXCURSION, WINDOW, last_window
from ssdgate.analysis.trace import Trace
from ssdgate.drive.drive import Drive
from ssdgate.drive.job import Job
from ssdgate.record.model import Figure
from ssdgate.record.pts import PtsCell, PtsPhase, PtsResult, PtsTrack
from ssdgate.station.pts_ledger import Ledger
from ssdgate.station.trial import Trial
from ssdgate.units import Quantity, show_clock
from ssdgate.workload.kinds import RandomMix, SequentialMix, Workload

_MOST_POINTS = 400
"""Shared out among the cells of a test that runs over time."""
_WORST_CASES = ("max_p99_999_latency", "max_latency")
_WRITES = Cell(4096, 0)


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.5g}")


def _why_unsettled(track: PtsTrack) -> str:
    if track.excursion is None or track.drift is None:
        return f"{track.cell} completed nothing"
    return (
        f"{track.cell} ranges over {track.excursion:.1%} of its mean (at most {MAX_EXCURSION:.0%}) "
        f"and drifts by {track.drift:+.1%} (at most {MAX_DRIFT:.0%})"
    )


class PtsTest:
    def __init__(self, trial: Trial, drive: Drive, test: str, profile: str) -> None:
        self._drive, self._gate, self._rules = drive, trial.gate, trial.policy.pts
        self._evidence, self._profile = trial._evidence, PROFILES[profile]
        self._ledger = Ledger(self._evidence, trial.policy.endurance.rated_bytes(drive.capacity))
        self._sample_s = int(self._rules.cell_duration)
        self._span = drive.region(size=drive.capacity * self._profile.active_range)
        self._readings: dict[str, Mapping[str, Reading | None]] = {}
        self._unsettled: Reading | None = None
        self._zero_s: float | None = None
        depth = MATRICES[test].queue_depth if test in MATRICES else 32 if "cross" in test else None
        split = self._rules.jobs_per_thread
        self._result = trial.result.pts = PtsResult(
            test=test,
            profile=profile,
            active_bytes=self._span.size,
            jobs=1 if depth else self._profile.threads * split,
            queue_depth=depth or self._profile.queue_depth // split,
            shortened=self._rules.shortened(test),
        )
        if self._result.shortened:
            drive.note(f"The PTS method was shortened: {'; '.join(self._result.shortened)}.")

    def purge(self) -> None:
        """Then sets the profile's write cache, which an erase may have reset."""
        self._drive.erase()
        self._result.purge = self._evidence.erase_method
        if self._drive.supports("write-cache"):
            self._drive.set_write_cache(self._profile.write_cache)
            self._result.write_cache = self._profile.write_cache

    def precondition(self, writes: Workload) -> None:
        """Over the active range, for `pts.precondition` times the whole capacity."""
        amount = math.ceil(self._rules.precondition * self._drive.capacity)
        self._drive.run(replace(writes, span=self._span, amount=amount, name="precondition"), judged=False)
        self._ledger.enter("precondition")

    def run_rounds_until_steady(self) -> None:
        matrix, result = MATRICES[self._result.test], self._result
        rounds: dict[Cell, list[tuple[dict[str, Reading | None], bool]]] = {}
        for cell in self._rules.cells(result.test):
            if cell.block_size % self._drive.block_size and cell not in matrix.tracked:
                why = f"The drive's {self._drive.block_size}-byte blocks allow no I/O of this size."
                result.cells[cell.name] = PtsCell(values=dict.fromkeys(matrix.measures), doubt=why)
                self._drive.note(f"Cells of {cell.block_size} bytes were left out: the blocks are larger.")
            else:
                rounds[cell] = []
        for number in range(1, self._rules.max_rounds + 1):
            for cell, seen in rounds.items():
                kind = RandomMix if matrix.random else SequentialMix
                load = kind(cell.block_size, writes=1 - cell.read_percent / 100, duration=self._sample_s)
                trace = self._run_one_of_many(load, cell.name, number)
                seen.append(({name: measure(name, trace) for name in matrix.measures}, trace.host_paced))
            for cell, seen in rounds.items():
                window = {name: [each[name] for each, _ in seen[-WINDOW:]] for name in matrix.measures}
                self._record(cell.name, window, any(paced for _, paced in seen[-WINDOW:]))
            first = matrix.measures[0]
            tracked = {cell.name: [each[first] for each, _ in rounds[cell]] for cell in matrix.tracked}
            if self._track(tracked, UNITS[first]):
                break
        self._conclude(tracked, any(result.cells[name].host_paced for name in tracked))

    def write_until_saturated(self, writes: Workload) -> None:
        """To `pts.saturation_writes`, `pts.saturation_time` or steady state, whichever comes first."""
        rules, capacity = self._rules, self._drive.capacity
        with self._continuous(writes, "saturation", "min_iops") as job:
            for _ in self._spaced_rounds(job):
                if (
                    job.done_bytes >= rules.saturation_writes * capacity
                    or job.elapsed >= rules.saturation_time
                ):
                    break
        trace, result = job.trace, self._result
        each = samples("min_iops", trace, self._sample_s)
        self._record("fresh", {"min_iops": each[:1]}, trace.host_paced)
        self._record("saturated", {"min_iops": each[-WINDOW:]}, trace.host_paced)
        fills, steady = trace.written_bytes / capacity, any(track.steady for track in result.tracked)
        result.steady = True if steady and not trace.host_paced else None
        result.ending = f"It wrote {fills:.1f} times the capacity in {show_clock(trace.duration_s)}"
        result.ending += ", and was steady by then." if result.steady else "."
        if fills < 1:
            why = "Less than the capacity was written, so the drive may not have reached its cliff."
            result.cells["saturated"].doubt = why
            self._drive.note(why)
            if saturated := self._readings["saturated"]["min_iops"]:
                saturated.doubt = why

    def write_until_steady(self, writes: Workload) -> None:
        rounds: Readings = []
        with self._continuous(writes, "precondition", "min_iops") as job:
            for rounds in self._spaced_rounds(job):
                if len(rounds) >= self._rules.max_rounds:
                    break
        self._track({_WRITES.name: rounds}, "IOPS")
        self._conclude({_WRITES.name: rounds}, job.trace.host_paced)

    def write_in_bursts(self, cell: str, burst: Workload, idle: Quantity) -> None:
        """`pts.idle_cycles` times. The rate is that of the bursts alone."""
        start_s, rates, paced = self._drive.now(), [], False
        try:
            for number in range(1, self._rules.idle_cycles + 1):
                trace = self._run_one_of_many(burst, cell, number)
                rates.append(trace.mean_iops)
                paced |= trace.host_paced
                self._drive.sleep(idle)
        finally:
            self._add_phase(cell, "IOPS", start_s, (self._drive.now() - start_s) / max(1, len(rates)), rates)
        self._record(cell, {"min_iops": rates}, paced)

    def write_without_idle(self, cell: str, burst: Workload) -> None:
        """As long as `pts.idle_cycles` bursts."""
        burst_s = int(units.seconds(burst.duration or 0))
        self._write(cell, burst.lasting(burst_s * self._rules.idle_cycles), burst_s)

    def write(self, cell: str, writes: Workload, *, recovers_to: str | None = None) -> None:
        """With `recovers_to`, it also times the return to the rate of that earlier phase."""
        rates = self._write(cell, writes, self._sample_s)
        if recovers_to:
            before = self._readings[recovers_to]["min_rate"]
            took = recovery_time(before, self._rules.recovered_share, rates, self._sample_s)
            self._readings["recovery"] = {"max_time": took}
            never = "The rate had not recovered when the test ended." * bool(took and took.ceiling)
            doubt = never or (took.doubt or took.failure_doubt if took else "")
            paced = self._result.cells[cell].host_paced
            self._result.cells["recovery"] = PtsCell(values={"max_time": took}, doubt=doubt, host_paced=paced)
            if never:
                self._drive.note(never)

    def hold_to_the_policy(self) -> None:
        result, gate = self._result, self._gate
        if self._unsettled is not None:
            gate.at_most("pts.max_unsettled_cells", self._unsettled)
        gate.at_most("pts.max_stall", self._ledger.max_stall)
        matrix, limits = MATRICES.get(result.test), self._rules.limits
        headline = {cell.name for cell in matrix.headline} if matrix else result.cells
        for cell, measures in RESULTS[result.test].items():
            for name in measures:
                key = f"{result.profile}.{result.test}.{cell}.{name}"
                value, floor = self._readings.get(cell, {}).get(name), name.startswith("min_")
                if key in limits:
                    detail = result.cells[cell].doubt if value is None and cell in result.cells else ""
                    hold = gate.at_least if floor else gate.at_most
                    hold(f"pts.{key}", value, limit=f"{limits[key]:.15g} {UNITS[name]}", detail=detail)
                elif cell in headline and cell in self._readings:
                    known = None if value is None or value.doubt else float(value)
                    gate._figures.append(
                        Figure(name=f"pts.{key}", value=known, op=">=" if floor else "<=", unit=UNITS[name])
                    )
        result.finished = True

    def _shaped(self, workload: Workload, name: str) -> Workload:
        jobs, depth = self._result.jobs, self._result.queue_depth
        return replace(workload, span=self._span, jobs=jobs, queue_depth=depth, name=name)

    def _run_one_of_many(self, workload: Workload, cell: str, number: int) -> Trace:
        trace = self._drive.run(self._shaped(workload, f"round {number} {cell}"), judged=False)
        self._ledger.enter(cell, number)
        return trace

    @contextmanager
    def _continuous(self, writes: Workload, name: str, rate: str, sample_s: int = 0) -> Iterator[Job]:
        start_s, sample_s, job = self._drive.now(), sample_s or self._sample_s, None
        try:
            with self._drive.running(self._shaped(writes, name), judged=False) as job:
                yield job
        finally:
            if job:
                self._add_phase(name, UNITS[rate], start_s, sample_s, samples(rate, job.trace, sample_s))
        self._ledger.enter(name)

    def _write(self, cell: str, writes: Workload, sample_s: int) -> Readings:
        (rate,) = RESULTS[self._result.test][cell]
        with self._continuous(writes, cell, rate, sample_s) as job:
            job.wait()
        rates = samples(rate, job.trace, sample_s)
        self._record(cell, {rate: rates}, job.trace.host_paced)
        return rates

    def _spaced_rounds(self, job: Job) -> Iterator[Readings]:
        """Yields after each sample, until steady. Rounds wait for one drive write, to be past the cliff."""
        rounds: list[Reading | None] = []
        due_s = end_s = 0
        while True:
            counts = job.done_bytes >= self._drive.capacity
            end_s += self._sample_s
            while job.elapsed < end_s:
                job.wait(max(0.1, end_s - job.elapsed - 1))
            if counts and end_s >= due_s:
                due_s = end_s + int(self._rules.round_interval)
                rounds.append(between("min_iops", job.trace, end_s - self._sample_s, end_s))
            settled = bool(rounds) and self._track({_WRITES.name: rounds}, "IOPS")
            yield rounds
            if settled:
                return

    def _add_phase(self, name: str, unit: str, start_s: float, step_s: float, rates: Readings) -> None:
        self._zero_s = start_s if self._zero_s is None else self._zero_s
        merged = max(1, math.ceil(len(rates) * len(RESULTS[self._result.test]) / _MOST_POINTS))
        points = [_rounded(mean_of(rates[at : at + merged])) for at in range(0, len(rates), merged)]
        self._result.phases.append(
            PtsPhase(
                name=name, unit=unit, start_s=start_s - self._zero_s, step_s=step_s * merged, points=points
            )
        )

    def _record(self, cell: str, window: Mapping[str, Readings], host_paced: bool) -> None:
        readings = self._readings[cell] = {
            name: (worst_of if name in _WORST_CASES else mean_of)(each) for name, each in window.items()
        }
        first = next(iter(window))
        known, mean = [each for each in window[first] if each is not None], readings[first]
        doubts = (
            "Host gaps hid it. Run again on an idle host."
            if each is None
            else each.doubt or each.failure_doubt
            for each in readings.values()
        )
        self._result.cells[cell] = PtsCell(
            values={name: _rounded(value) for name, value in readings.items()},
            spread=round((max(known) - min(known)) / mean, 4) if mean and len(known) <= WINDOW else None,
            host_paced=host_paced,
            doubt=next(filter(None, doubts), ""),
        )

    def _track(self, tracked: Mapping[str, Readings], unit: str) -> bool:
        """Whether all are steady in the same window."""
        self._result.tracked = []
        for cell, rounds in tracked.items():
            track = PtsTrack(cell=cell, unit=unit, rounds=list(map(_rounded, rounds)))
            if window := last_window(rounds):
                track.mean, track.steady = _rounded(window.mean), window.steady
                track.excursion, track.drift = round(window.excursion, 5), round(window.drift, 5)
            self._result.tracked.append(track)
        return all(track.steady for track in self._result.tracked)

    def _conclude(self, tracked: Mapping[str, Readings], host_paced: bool) -> None:
        result = self._result
        count = len(result.tracked[0].rounds)
        unsettled: Sequence[PtsTrack] = [track for track in result.tracked if not track.steady]
        last = [each for rounds in tracked.values() for each in rounds[-WINDOW:]]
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
            result.ending = f"Steady in rounds {count - WINDOW + 1} to {count}."
        result.steady = None if doubt else not unsettled
        self._unsettled = Reading(len(unsettled), "", result.ending, doubt=doubt)
        if not result.steady:
            self._drive.note("The results are not those of a steady state.")
            self._drive.note(result.ending)
