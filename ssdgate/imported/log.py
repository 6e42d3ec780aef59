"""One log, reduced as it is read to a value for each second and the stretches that had I/O."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ssdgate.analysis.trace import MIN_STALL_S
from ssdgate.imported import spans
from ssdgate.imported.files import LogFile
from ssdgate.imported.rows import DAY_MS, Batch, Integers, Rows
from ssdgate.imported.source import refusal
from ssdgate.imported.summary import Summary

Floats = NDArray[np.float64]

MIN_STALL_MS = MIN_STALL_S * 1000
_MAX_LENGTH_MS = 60 * DAY_MS
_FASTEST_DRIVE_NS = 5000


def _steps(batch: Batch) -> Integers:
    steps = np.concatenate([np.diff(batch.time_ms[batch.direction == way]) for way in range(3)])
    return steps[steps > 0]


def _interval_ms(kind: str, batch: Batch, summary: Summary | None) -> int:
    """0 for a log with a row for each I/O."""
    stated = summary.intervals_ms - {0} if summary else set()
    steps = _steps(batch)
    # Rows left out lengthen steps, and rows from a job's end shorten a few.
    usual = np.percentile(steps, 25, method="higher") if len(steps) else min(batch.time_ms[0], 1000) or 1000
    near = steps[steps < 1.5 * usual]
    interval = max(1, round(float(np.median(near)) if len(near) else float(usual)))
    if kind == "iops":
        averaged = batch.value.max() > 1 or (not batch.size.any() and interval >= 100)
    else:  # fio 2 gives averaged bandwidth a block size too
        regular = len(steps) > 2 and interval >= 100 and np.mean(abs(steps - interval) < interval / 20) > 0.7
        averaged = not batch.size.any() or bool(regular and (kind == "bw" or stated))
    if not averaged:
        return 0
    if len(stated) == 1 and min(stated) < 1.5 * interval:
        return min(stated)
    return round(interval, -1) if interval >= 100 else interval


class Log:
    """Made from the first batch, because all logs must agree on time 0 before any is `read`."""

    def __init__(self, file: LogFile, summary: Summary | None) -> None:
        self.file, self.rows = file, Rows(file.path)
        self.is_latency = file.kind in ("lat", "clat")
        first = next(iter(self.rows))
        self.interval_ms = _interval_ms(file.kind, first, summary)
        self.has_maxima = self.is_latency and (not self.interval_ms or first.peak is not None)
        old = self.rows.columns <= 4 and np.median(first.value) < _FASTEST_DRIVE_NS
        self.latency_unit_s = summary.latency_unit_s if summary else 1e-6 if old else 1e-9
        self.origin_ms = 0
        if (start := int(first.time_ms[0])) > DAY_MS:  # log_unix_epoch, or another clock
            issued = int(first.value[0] * self.latency_unit_s * 1000) if self.is_latency else 0
            self.origin_ms = start - (self.interval_ms or min(issued, DAY_MS))
        known = summary.block_sizes if summary else {}
        self._sizes = [min(known[way]) if len(known.get(way, ())) == 1 else 0 for way in range(3)]
        self.has_iops = self.has_bytes = not (self.is_latency and self.interval_ms)
        self.count = self.end_ms = 0
        self.directions: set[int] = set()
        self._seconds = np.zeros((3, 0))
        self._busy: list[spans.Span] = []
        self._last_ms = [0, 0, 0]

    @property
    def iops(self) -> Floats:
        return np.asarray(self._seconds[0])

    @property
    def bytes_per_s(self) -> Floats:
        return np.asarray(self._seconds[1])

    @property
    def latencies_s(self) -> Floats:
        """The highest value logged in each second."""
        return np.asarray(self._seconds[2] * self.latency_unit_s)

    def read(self, origin_ms: int) -> None:
        self.rows = Rows(self.file.path)
        for batch in self.rows:
            time = np.maximum(batch.time_ms - origin_ms, 0)
            self.end_ms = max(self.end_ms, int(time.max()))
            if self.end_ms > _MAX_LENGTH_MS:
                cause = "this is over 60 days into the run. The log is damaged, or is from another run."
                raise refusal(self.file.path, self.rows.line, cause)
            if (missing := self.end_ms // 1000 + 2 - self._seconds.shape[1]) > 0:
                self._seconds = np.pad(self._seconds, ((0, 0), (0, missing)))
            self.count += len(time)
            self.directions |= set(np.flatnonzero(np.bincount(batch.direction)).tolist())
            if self.is_latency:
                values = batch.value if batch.peak is None else batch.peak
                np.maximum.at(self._seconds[2], time // 1000, values.astype(float))
            if self.interval_ms:
                self._add_windows(time, batch)
            else:
                self._add_ios(time, batch)

    def _add(self, row: int, seconds: Integers, amounts: Floats | Integers | None) -> None:
        if len(seconds):
            sums = np.bincount(seconds - (first := seconds.min()), amounts)
            self._seconds[row, first : first + len(sums)] += sums

    def _add_ios(self, time: Integers, batch: Batch) -> None:
        self._busy += spans.runs(time, MIN_STALL_MS)
        seconds = time // 1000
        self._add(0, seconds, None)
        self._add(1, seconds, batch.size)

    def _add_windows(self, time: Integers, batch: Batch) -> None:
        interval = self.interval_ms
        for start, end in spans.runs(time[batch.value > 0], 1.5 * interval):
            # A rate is logged when its window ends; a latency, at the first completion after that.
            self._busy.append((start, end + interval) if self.is_latency else (start - interval, end))
        if self.is_latency:
            return
        for way in self.directions:
            if not (own := batch.direction == way).any():
                continue
            ends, rates = time[own], batch.value[own].astype(float)
            steps = np.diff(ends, prepend=self._last_ms[way])
            self._last_ms[way] = int(ends[-1])
            # Jitter stretches a window. A longer step has rows left out; one back is the next job's.
            starts = np.maximum(ends - np.where((steps >= 0) & (steps < 1.5 * interval), steps, interval), 0)
            size = int(batch.size[own].max()) or self._sizes[way]
            if self.file.kind == "bw":
                self.has_iops &= bool(size)
                series = (rates * 1024 / (size or 1), rates * 1024)
            else:
                self.has_bytes &= bool(size)
                series = (rates, rates * size)
            for rows, seconds, shares in _spread(starts, ends, interval):
                for row, values in enumerate(series):
                    self._add(row, seconds, values[rows] * shares)

    def gaps(self, end_ms: float) -> list[spans.Span]:
        """Time that surely had no completion, in a run that ended at `end_ms`."""
        if not self.interval_ms:
            return spans.gaps(self._busy, end_ms, MIN_STALL_MS)
        shortest = max(MIN_STALL_MS, self.interval_ms / 2)
        if self.is_latency:
            return spans.gaps([(0, self.interval_ms), *self._busy], end_ms, shortest)
        return spans.gaps(self._busy, self.covered_ms(end_ms), shortest)

    def covered_ms(self, end_ms: float) -> float:
        """fio may not log the last window of a run."""
        return end_ms - self.interval_ms if end_ms - self.end_ms >= 1.5 * self.interval_ms else self.end_ms


def _spread(starts: Integers, ends: Integers, interval: int) -> Iterator[tuple[Integers, Integers, Floats]]:
    """Rows, the seconds that they go to, and their share of each."""
    if interval >= 1000:
        # A second takes the row that covers its middle: blending two would halve a dip.
        first = (starts + 500) // 1000
        counts = (ends + 500) // 1000 - first
        rows = np.repeat(np.arange(len(ends)), counts)
        yield (
            rows,
            first[rows] + np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows],
            np.ones(len(rows)),
        )
        return
    for offset in range(3):
        seconds = starts // 1000 + offset
        overlap = np.minimum(ends, (seconds + 1) * 1000) - np.maximum(starts, seconds * 1000)
        rows = np.flatnonzero(overlap > 0)
        yield rows, seconds[rows], overlap[rows] / 1000
