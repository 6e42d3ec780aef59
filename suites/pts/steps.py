"""The steps of a test that follows the SNIA PTS method. Each leaves what it measured on the sheet."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ssdgate import Drive, Gate, Job, Policy, RandomMix, Reading, Record, SequentialMix, Trace, Workload
from ssdgate.extend import steady

from ..endurance import Endurance
from .keys import Pts
from .method import PROFILES, RESULTS, UNITS, Cell, Matrix
from .readings import Readings, measure, samples
from .results import ResultSheet, WorkloadLog
from .stored import PtsCell, PtsResult

_WRITES = Cell(4096, 0)


class PtsTest:
    def __init__(self, drive: Drive, gate: Gate, policy: Policy, record: Record, profile: str) -> None:
        self._drive, self._gate, self._record, self._rules = drive, gate, record, policy.of(Pts)
        self._profile_name, self._profile = profile, PROFILES[profile]
        self._log = WorkloadLog(drive, record, policy.of(Endurance).rated_bytes(drive.capacity))
        self._sample_s = int(self._rules.cell_duration)
        self._span = drive.region(size=drive.capacity * self._profile.active_range)

    def begin(self, test: str, *, queue_depth: int | None = None) -> None:
        """With `queue_depth`, one thread runs at that depth. Without it, the profile's threads run."""
        drive, depth, split = self._drive, queue_depth, self._rules.jobs_per_thread
        self._result = PtsResult(
            test=test,
            profile=self._profile_name,
            active_bytes=self._span.size,
            jobs=1 if depth else self._profile.threads * split,
            queue_depth=depth or self._profile.queue_depth // split,
            shortened=self._rules.shortened(test),
        )
        self._record.data(self._result)
        self._sheet = ResultSheet(self._result, self._rules, drive.note)
        if self._result.shortened:
            drive.note(f"The PTS method was shortened: {'; '.join(self._result.shortened)}.")

    def purge(self) -> None:
        """Then sets the profile's write cache, which an erase may have reset."""
        self._drive.erase()
        self._result.purge = self._drive.erase_method
        if self._drive.supports("write-cache"):
            self._drive.set_write_cache(self._profile.write_cache)
            self._result.write_cache = self._profile.write_cache

    def precondition(self, writes: Workload) -> None:
        """Over the active range, for `pts.precondition` times the whole capacity."""
        amount = math.ceil(self._rules.precondition * self._drive.capacity)
        workload = replace(writes, span=self._span, amount=amount, name="precondition")
        self._log.add(self._drive.run(workload, judged=False), "precondition")

    def run_rounds_until_steady(self, kind: type[RandomMix | SequentialMix], matrix: Matrix) -> None:
        result = self._result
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
                load = kind(cell.block_size, writes=1 - cell.read_percent / 100, duration=self._sample_s)
                trace = self._run_one_of_many(load, cell.name, number)
                seen.append(({name: measure(name, trace) for name in matrix.measures}, trace.host_paced))
            for cell, seen in rounds.items():
                last = seen[-steady.WINDOW :]
                window = {name: [each[name] for each, _ in last] for name in matrix.measures}
                self._sheet.record(cell.name, window, any(paced for _, paced in last))
            first = matrix.measures[0]
            tracked = {cell.name: [each[first] for each, _ in rounds[cell]] for cell in matrix.tracked}
            if self._sheet.track(tracked, UNITS[first]):
                break
        self._sheet.conclude(tracked, any(result.cells[name].host_paced for name in tracked))

    def write_until_saturated(self, writes: Workload) -> None:
        """To `pts.saturation_writes`, `pts.saturation_time` or steady state, whichever comes first."""
        rules, capacity = self._rules, self._drive.capacity
        with self._continuous(writes, "saturation", "min_iops") as job:
            for _ in self._spaced_rounds(job):
                has_written_all = job.done_bytes >= rules.saturation_writes * capacity
                if has_written_all or job.elapsed >= rules.saturation_time:
                    break
        self._sheet.record_saturation(job.trace, capacity)

    def write_until_steady(self, writes: Workload) -> None:
        rounds: Readings = []
        with self._continuous(writes, "precondition", "min_iops") as job:
            for rounds in self._spaced_rounds(job):
                if len(rounds) >= self._rules.max_rounds:
                    break
        self._sheet.track({_WRITES.name: rounds}, "IOPS")
        self._sheet.conclude({_WRITES.name: rounds}, job.trace.host_paced)

    def write_in_bursts(self, cell: str, burst: Workload, idle: float) -> None:
        """`pts.idle_cycles` times. The rate is that of the bursts alone."""
        start_s, rates, paced = self._drive.now(), [], False
        try:
            for number in range(1, self._rules.idle_cycles + 1):
                trace = self._run_one_of_many(burst, cell, number)
                rates.append(trace.mean_iops)
                paced |= trace.host_paced
                self._drive.sleep(idle)
        finally:
            step_s = (self._drive.now() - start_s) / max(1, len(rates))
            self._sheet.add_phase(cell, "IOPS", start_s, step_s, rates)
        self._sheet.record(cell, {"min_iops": rates}, paced)

    def write_without_idle(self, cell: str, burst: Workload) -> None:
        """As long as `pts.idle_cycles` bursts."""
        burst_s = int(burst.duration or 0)
        self._write(cell, burst.lasting(burst_s * self._rules.idle_cycles), burst_s)

    def write(self, cell: str, writes: Workload, *, recovers_to: str | None = None) -> None:
        """With `recovers_to`, it also times the return to the rate of that earlier phase."""
        rates = self._write(cell, writes, self._sample_s)
        if recovers_to:
            self._sheet.record_recovery(cell, rates, to=recovers_to)

    def check_limits(self) -> None:
        self._sheet.check(self._gate, self._log.max_stall)

    def _shaped(self, workload: Workload, name: str) -> Workload:
        jobs, depth = self._result.jobs, self._result.queue_depth
        return replace(workload, span=self._span, jobs=jobs, queue_depth=depth, name=name)

    def _run_one_of_many(self, workload: Workload, cell: str, number: int) -> Trace:
        trace = self._drive.run(self._shaped(workload, f"round {number} {cell}"), judged=False)
        self._log.add(trace, cell, number)
        return trace

    @contextmanager
    def _continuous(self, writes: Workload, name: str, rate: str, sample_s: int = 0) -> Iterator[Job]:
        start_s, sample_s, job = self._drive.now(), sample_s or self._sample_s, None
        try:
            with self._drive.running(self._shaped(writes, name), judged=False) as job:
                yield job
        finally:
            if job:
                rates = samples(rate, job.trace, sample_s)
                self._sheet.add_phase(name, UNITS[rate], start_s, sample_s, rates)
        self._log.add(job.trace, name)

    def _write(self, cell: str, writes: Workload, sample_s: int) -> Readings:
        (rate,) = RESULTS[self._result.test][cell]
        with self._continuous(writes, cell, rate, sample_s) as job:
            job.wait()
        rates = samples(rate, job.trace, sample_s)
        self._sheet.record(cell, {rate: rates}, job.trace.host_paced)
        return rates

    def _spaced_rounds(self, job: Job) -> Iterator[Readings]:
        """Yields after each sample, until steady. Rounds wait for one drive write, to be past the cliff."""
        rounds: list[Reading | None] = []
        due_s = end_s = 0
        while True:
            counts = job.done_bytes >= self._drive.capacity
            end_s += self._sample_s
            job.wait_until(end_s)
            if counts and end_s >= due_s:
                due_s = end_s + int(self._rules.round_interval)
                rounds.append(job.trace.between(end_s - self._sample_s, end_s).mean_iops)
            settled = bool(rounds) and self._sheet.track({_WRITES.name: rounds}, "IOPS")
            yield rounds
            if settled:
                return
