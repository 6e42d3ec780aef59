"""One log, reduced as it is read to a value for each second and the stretches that had I/O."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ssdgate.analysis.trace import MIN_STALL_S
from ssdgate.errors import Refused
from ssdgate.fio.logs import limits, spans
from ssdgate.fio.logs.file_kinds import LogFile
from ssdgate.fio.logs.limits import DAY_MS
from ssdgate.fio.logs.rows import Batch, Integers, Rows
from ssdgate.fio.logs.source import refusal
from ssdgate.fio.logs.summary import Summary
from ssdgate.units import show

Floats = NDArray[np.float64]

MIN_STALL_MS = MIN_STALL_S * 1000
_FASTEST_DRIVE_NS = 5000
_SECONDS_AT_ONCE = 2**20


def _steps(batch: Batch) -> Integers:
    steps = np.concatenate([np.diff(batch.time_ms[batch.direction == way]) for way in range(3)])
    return steps[steps > 0]


def _stands_for_many(kind: str, batch: Batch, interval: int, summary: Summary | None) -> bool:
    """Whether rows that are far apart, and have a block size, are averages and not single I/Os."""
    if summary and summary.mean_iops and not summary.in_turn:
        return summary.mean_iops * interval / 1000 > 3 * summary.jobs
    value = max(1, float(np.median(batch.value)))
    # A drive that is really this slow shows it in the value too: as ns, as us, or as the rate of one I/O.
    if kind == "bw":
        return bool(np.median(batch.size) / 1.024 / value < interval / 2)
    return value / 1e6 < interval / 2 and not 0.8 < value / 1e3 / interval < 1.25


def _interval_ms(kind: str, batch: Batch, columns: int, summary: Summary | None) -> int:
    """0 for a log with a row for each I/O."""
    stated = summary.intervals_ms if summary else set()
    steps = _steps(batch)
    # Rows left out lengthen steps, and rows from a job's end shorten a few.
    usual = np.percentile(steps, 25, method="higher") if len(steps) else min(batch.time_ms[0], 1000) or 1000
    near = steps[steps < 1.5 * usual]
    interval = max(1, round(float(np.median(near)) if len(near) else float(usual)))
    if kind == "iops":
        averaged = batch.value.max() > 1 or (not batch.size.any() and interval >= 100)
    else:
        regular = len(steps) > 2 and interval >= 100 and np.mean(abs(steps - interval) < interval / 20) > 0.7
        # fio 2 gives averages a block size too, and logs them at the first completion after each window.
        sparse = columns <= 4 and interval >= MIN_STALL_MS and len(steps) >= 0.8 * (len(batch.value) - 3)
        averaged = (
            not batch.size.any()
            or bool(regular and (stated or (kind == "bw" and not sparse)))
            or (sparse and _stands_for_many(kind, batch, interval, summary))
        )
    if not averaged:
        return 0
    if len(stated) == 1 and min(stated) < 1.5 * interval:
        return min(stated)
    return round(interval, -1) if interval >= 100 else interval


class Log:
    """Made from the first batch, because all logs must agree on time 0 before any is `read`."""

    def __init__(self, file: LogFile, summary: Summary | None, unit_s: float | None) -> None:
        self.file, self.rows = file, Rows(file.path)
        self.is_latency = file.kind in ("lat", "clat")
        first = next(iter(self.rows))
        self.interval_ms = _interval_ms(file.kind, first, self.rows.columns, summary)
        self.has_maxima = self.is_latency and (not self.interval_ms or first.peak is not None)
        self.usual_value = float(np.median(first.value))
        self.usual_size = float(np.median(first.size))
        self.may_be_old = self.rows.columns <= 4 or self.rows.has_offsets
        self.origin_ms = 0
        if (start := int(first.time_ms[0])) > DAY_MS:  # log_unix_epoch, or another clock
            issued = int(first.value[0] * (unit_s or self.likely_unit_s) * 1000) if self.is_latency else 0
            self.origin_ms = start - (self.interval_ms or min(issued, DAY_MS))
        known = summary.block_sizes if summary else {}
        self._sizes = [min(known[way]) if len(known.get(way, ())) == 1 else 0 for way in range(3)]
        self.has_iops = self.has_bytes = not (self.is_latency and self.interval_ms)
        self.end_ms = self.restarts = self._windows_ms = 0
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
    def latencies(self) -> Floats:
        """The highest value logged in each second, in the log's own unit."""
        return np.asarray(self._seconds[2])

    @property
    def likely_unit_s(self) -> float:
        return 1e-6 if self.may_be_old and self.usual_value < _FASTEST_DRIVE_NS else 1e-9

    def read(self, origin_ms: int, share: float) -> None:
        """`share` is this log's part of the limits that all have in common."""
        self.rows = Rows(self.file.path)
        longest_ms = min(limits.RUN_DAYS * DAY_MS, limits.SECONDS * share * 1000)
        for batch in self.rows.ahead():
            self.end_ms = max(self.end_ms, int(batch.time_ms.max()) - origin_ms)
            if self.end_ms > longest_ms:
                late = show(longest_ms / 1000, "s")
                cause = f"this is over {late} into the run. The log is too long, or is from another run."
                raise self._refusal(batch, np.argmax(batch.time_ms > origin_ms + longest_ms), cause)
            self._count_restarts(batch)
            if (missing := self.end_ms // 1000 + 2 - self._seconds.shape[1]) > 0:
                self._seconds = np.pad(self._seconds, ((0, 0), (0, missing)))
            self.directions |= {way for way in {0, 1, 2} - self.directions if way in batch.direction}
            if self.interval_ms:
                self._add_windows(np.maximum(batch.time_ms - origin_ms, 0), batch, share)
            else:
                self._add_ios(origin_ms, batch)
            if len(self._busy) > limits.GAPS * share:
                cause = f"the log has over {limits.GAPS * share:,.0f} gaps by here. Analyze a part of it."
                raise self._refusal(batch, -1, cause)

    def _refusal(self, batch: Batch, row: int | np.intp, cause: str) -> Refused:
        return refusal(self.file.path, int(batch.line[row]), cause)

    def _count_restarts(self, batch: Batch) -> None:
        """Jobs that share a log follow each other in it. In one job's log, the rates would add up."""
        back = np.flatnonzero(batch.step_ms <= -max(self.interval_ms, MIN_STALL_MS))
        self.restarts += len(back)
        if len(back) and self.file.numbered:
            cause = "the time goes back. The log was sorted, or joins two runs. Give it as fio wrote it."
            raise self._refusal(batch, back[0], cause)

    def _add(self, row: int, seconds: Integers, amounts: Floats | Integers) -> None:
        if len(seconds):
            sums = np.bincount(seconds - (first := seconds.min()), amounts)
            self._seconds[row, first : first + len(sums)] += sums

    def _add_latencies(self, time: Integers, values: Integers) -> None:
        np.maximum.at(self._seconds[2], time // 1000, values.astype(float))

    def _add_ios(self, origin_ms: int, batch: Batch) -> None:
        # Many rows share a millisecond, so the rest of the work is done once for each.
        firsts = np.r_[0, np.flatnonzero(batch.step_ms[1:] != 0) + 1]
        time = np.maximum(batch.time_ms[firsts] - origin_ms, 0)
        self._busy += spans.runs(time, MIN_STALL_MS)
        self._add(0, time // 1000, np.diff(firsts, append=len(batch.time_ms)))
        self._add(1, time // 1000, np.add.reduceat(batch.size, firsts))
        if self.is_latency:
            self._add_latencies(time, np.maximum.reduceat(batch.value, firsts))

    def _add_windows(self, time: Integers, batch: Batch, share: float) -> None:
        interval = self.interval_ms
        for start, end in spans.runs(time[batch.value > 0], 1.5 * interval):
            # A rate is logged when its window ends; a latency, at the first completion after that.
            self._busy.append((start, end + interval) if self.is_latency else (start - interval, end))
        if self.is_latency:
            self._add_latencies(time, batch.value if batch.peak is None else batch.peak)
            return
        for way in self.directions:
            if not (own := batch.direction == way).any():
                continue
            ends, rates = time[own], batch.value[own].astype(float)
            steps = np.diff(ends, prepend=self._last_ms[way])
            self._last_ms[way] = int(ends[-1])
            # Jitter stretches a window. A longer step has rows left out; one back is the next job's.
            starts = np.maximum(ends - np.where((steps >= 0) & (steps < 1.5 * interval), steps, interval), 0)
            if batch.size.any():  # fio 2 spreads the I/O before a gap over all of the gap
                rates = np.minimum(rates * np.maximum(steps / np.maximum(ends - starts, 1), 1), rates.max())
            self._windows_ms += int((ends - starts).sum())
            if self._windows_ms > 3 * limits.SECONDS * share * 1000:  # each direction has its own
                raise self._refusal(batch, -1, "the rows cover too much time by here. Analyze fewer jobs.")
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
        step = max(1, _SECONDS_AT_ONCE * 1000 // interval)
        for at in range(0, len(ends), step):
            some = counts[at : at + step]
            rows = np.repeat(np.arange(len(some)), some)
            within = np.arange(len(rows)) - (np.cumsum(some) - some)[rows]
            yield at + rows, first[at + rows] + within, np.ones(len(rows))
        return
    for offset in range(3):
        seconds = starts // 1000 + offset
        overlap = np.minimum(ends, (seconds + 1) * 1000) - np.maximum(starts, seconds * 1000)
        rows = np.flatnonzero(overlap > 0)
        yield rows, seconds[rows], overlap[rows] / 1000
