"""Keeps the many workloads of a PTS test in its evidence, and out of result.json."""

import csv

from ssdgate.access.evidence import Evidence, WorkloadEvidence
from ssdgate.analysis.pts_readings import measure, worst_of
from ssdgate.analysis.reading import Reading, StallReading
from ssdgate.record.folder import save_trace

_MEASURES = {
    "iops": "min_iops",
    "bytes_per_s": "min_rate",
    "mean_latency_s": "max_mean_latency",
    "p99.999_latency_s": "max_p99_999_latency",
    "max_latency_s": "max_latency",
}


class WorkloadLog:
    def __init__(self, evidence: Evidence, rated_bytes: float) -> None:
        assert evidence.folder, "workloads run inside tests"
        self._evidence, self._path = evidence, evidence.folder / "pts.csv"
        self._rated_bytes, self._written_bytes = rated_bytes, 0
        self._stalls: list[Reading] = []
        self._worst: WorkloadEvidence | None = None
        self._append("round", "cell", *_MEASURES, "max_stall_s", "host_paced", "folder", mode="w")

    def _append(self, *row: object, mode: str = "a") -> None:
        with self._path.open(mode, newline="") as file:
            csv.writer(file).writerow(f"{each:.6g}" if isinstance(each, float) else each for each in row)

    def add(self, cell: str, number: int | None = None) -> None:
        """The workload that has just ended. One with a number is one of many, and leaves the record."""
        ran = self._evidence.loads[-1]
        trace = ran.trace
        assert trace
        self._written_bytes += trace.written_bytes
        # A test of hours writes a real share of a drive's life, which the health check must expect.
        self._evidence.planned_wear_percent = int(100 * self._written_bytes / self._rated_bytes)
        stall = trace.max_stall
        if stall is None:  # host gaps touched each of its few seconds
            ceiling, why = trace._longest_unattributed_gap()
            stall = StallReading(0.0, "s", ceiling=ceiling, ceiling_doubt=why)
        values = [measure(name, trace) for name in _MEASURES.values()]
        self._append(number, cell, *values, trace.max_stall, int(trace.host_paced), ran.folder.name)
        if stall:
            stall.detail += f" It was in {ran.folder.name}."
        is_worst = stall and stall > (self.max_stall or 0)
        self._stalls.append(stall)
        if number is None:
            return
        # The longest stall stays, so that it gets its plot and its excerpt.
        leaving, self._worst = (self._worst, ran) if is_worst else (ran, self._worst)
        if leaving and leaving.trace:
            save_trace(leaving.folder / "trace.json", leaving.trace)
            self._evidence.written_bytes += leaving.trace.written_bytes
            leaving.trace = None

    @property
    def max_stall(self) -> Reading | None:
        return worst_of(self._stalls)
