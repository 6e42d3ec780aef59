"""Keeps the many workloads of a PTS test in its evidence, and out of result.json."""

import csv

from ssdgate import Drive, Reading, Record, Trace
from ssdgate.extend import StallReading

from .readings import measure, worst_of

_MEASURES = {
    "iops": "min_iops",
    "bytes_per_s": "min_rate",
    "mean_latency_s": "max_mean_latency",
    "p99.999_latency_s": "max_p99_999_latency",
    "max_latency_s": "max_latency",
}


class WorkloadLog:
    def __init__(self, drive: Drive, record: Record, rated_bytes: float) -> None:
        self._drive, self._record, self._path = drive, record, record.file("pts.csv")
        self._rated_bytes, self._written_bytes = rated_bytes, 0
        self._stalls: list[Reading] = []
        self._worst: Trace | None = None
        self._append("round", "cell", *_MEASURES, "max_stall_s", "host_paced", "folder", mode="w")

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
        values = [measure(name, trace) for name in _MEASURES.values()]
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
