"""Builds the trace of a simulated load, as the witness and fio do for a real one."""

import math
from array import array
from collections import defaultdict

import numpy as np

from ssdgate.analysis.directions import PERCENTILES, measured
from ssdgate.analysis.series import each_second, peaks_of
from ssdgate.analysis.trace import MIN_STALL_S, Stall, Trace
from ssdgate.workload.load import ResolvedWorkload

INSTANT_S = 1e-9
# This share of the usual latency is a wait for a busy die, which is exponentially distributed.
_WAIT_SHARE = 0.25
_WAITS = np.arange(0, 16, 0.05)


class TraceBuilder:
    def __init__(self, load: ResolvedWorkload) -> None:
        self._load = load
        self._depth = load.queue_depth * load.jobs
        self.ios = 0.0
        self.iops = array("d")
        """Of whole seconds only."""
        self.into_second_s = 0.0
        self.gap_s = 0.0
        """Since the last completion."""
        self.longest_gap_s = 0.0
        self._counted_ios = 0
        self._peak_s = 0.0
        self._peaks = array("d")
        self._stalls: list[Stall] = []
        self._ios_by_latency: defaultdict[float, float] = defaultdict(float)
        self._held_latencies: list[float] = []
        self._in_flight_s = 0.0

    @property
    def elapsed_s(self) -> float:
        return len(self.iops) + self.into_second_s

    @property
    def written_ios(self) -> int:
        if self._load.passes > 1:
            return min(round(self.ios), self._load.span // self._load.block_size)
        return round(self.ios * (1 - self._load.read_share))

    @property
    def read_ios(self) -> int:
        return round(self.ios) - self.written_ios

    def completed(self, seconds: float, iops: float, latency_s: float) -> None:
        """Like `stopped`, for no longer than the rest of the present second."""
        self.close_gap(latency_s)
        self.ios += seconds * iops
        self._in_flight_s += seconds * iops * latency_s
        self._ios_by_latency[float(f"{latency_s:.2e}")] += seconds * iops
        longest_wait = math.log(max(iops, math.e))
        self._peak_s = max(self._peak_s, latency_s * (1 + _WAIT_SHARE * (longest_wait - 1)))
        self._tick(seconds)

    def stopped(self, seconds: float) -> None:
        self.gap_s += seconds
        self.longest_gap_s = max(self.longest_gap_s, self.gap_s)
        self._in_flight_s += seconds * self._depth
        self._tick(seconds)

    def close_gap(self, latency_s: float = 0.0) -> None:
        if self.gap_s:
            self._stalls += self._open_stall()
            self._held_latencies.append(self.gap_s + latency_s)
            self._peak_s = max(self._peak_s, self.gap_s + latency_s)
            self.gap_s = 0.0

    def _open_stall(self) -> list[Stall]:
        stall = Stall(
            max(0, self.elapsed_s - self.gap_s), self.gap_s, self._load.direction, "drive", self._depth
        )
        return [stall] if self.gap_s >= MIN_STALL_S else []

    def _open_peak(self) -> "array[float]":
        return array("d", (len(self.iops), self.elapsed_s, self._peak_s) if self._peak_s else ())

    def _tick(self, seconds: float) -> None:
        self.into_second_s += seconds
        if self.into_second_s >= 1 - INSTANT_S:
            self.into_second_s = 1.0
            self._peaks += self._open_peak()
            self.iops.append(float(round(self.ios) - self._counted_ios))
            self._counted_ios, self._peak_s, self.into_second_s = round(self.ios), 0.0, 0.0

    def _percentiles(self, longest_s: float) -> dict[float, float]:
        shares = np.exp(-_WAITS) / np.exp(-_WAITS).sum()
        usual = np.outer(list(self._ios_by_latency), 1 + _WAIT_SHARE * (_WAITS - 1))
        usual_counts = np.outer(list(self._ios_by_latency.values()), shares)
        latencies = np.append(usual, self._held_latencies)
        counts = np.append(usual_counts, [self._depth] * len(self._held_latencies))
        order = latencies.argsort()
        below = counts[order].cumsum()
        ranks = below.searchsorted([below[-1] * percentile / 100 for percentile in PERCENTILES])
        return dict(zip(PERCENTILES, latencies[order[ranks]].clip(max=longest_s).tolist(), strict=True))

    def trace(self, until_s: float) -> Trace:
        """Rates end at `until_s`: the wait for the last I/O is no second of the load."""
        iops = self.iops[: int(min(until_s, self.elapsed_s) + INSTANT_S)]
        peaks = self._peaks + self._open_peak()
        longest_s = max(peaks[2::3], default=0)
        percentiles, mean_s = (
            self._percentiles(longest_s) if peaks else {},
            self._in_flight_s / (self.ios or 1),
        )
        directions = {
            name: measured(
                count, count * self._load.block_size, self.elapsed_s, mean_s, longest_s, percentiles
            )
            for name, count in (("read", self.read_ios), ("write", self.written_ios))
            if count
        }
        return Trace(
            duration_s=self.elapsed_s,
            iops=each_second(iops),
            bytes_per_s=each_second(count * self._load.block_size for count in iops),
            stalls=self._stalls + self._open_stall(),
            latency_peaks=peaks_of(peaks),
            mean_latency_s=mean_s if self.ios else None,
            latency_percentiles=percentiles,
            directions=directions,
            read_bytes=self.read_ios * self._load.block_size,
            written_bytes=self.written_ios * self._load.block_size,
            mean_depth=self._in_flight_s / self.elapsed_s if self.elapsed_s else None,
        )
