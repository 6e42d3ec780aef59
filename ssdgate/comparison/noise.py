"""How far a value moves between runs of one firmware. Slow to import."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from ssdgate.analysis.trace import Trace
from ssdgate.comparison.measures import Measure, Metric, Statistic

FALSE_ALARMS = 0.01
"""For a whole comparison, shared out among its metrics."""
_RESAMPLES = 400
_BATCH = 50

Series = NDArray[np.float64]


def _consistency(rows: Series) -> Series:
    rank = math.ceil(rows.shape[-1] / 1000) - 1
    return np.asarray(np.partition(rows, rank)[..., rank] / np.maximum(rows.mean(axis=-1), 1e-9))


_REDUCERS: dict[Statistic, Callable[[Series], Series]] = {
    "mean": lambda rows: rows.mean(axis=-1),
    "minimum": lambda rows: rows.min(axis=-1),
    "consistency": _consistency,
    "stall": lambda rows: rows.max(axis=-1),
    "latency": lambda rows: rows.max(axis=-1),
}


def _series(trace: Trace, statistic: Statistic) -> Series:
    if statistic == "stall":
        events = [(stall.start_s, stall.length_s) for stall in trace.drive_stalls]
    elif statistic == "latency":
        peaks = trace.latency_peaks
        longest = trace.max_latency or 0  # those beyond it are the host's
        events = [(peak.start_s, peak.latency_s) for peak in peaks if peak.latency_s <= longest]
    else:
        return np.asarray(trace.iops, dtype=float)[list(trace.judged_seconds)]
    series = np.zeros(max(1, len(trace.iops)))
    for time_s, length_s in events:
        second = min(max(0, int(time_s)), len(series) - 1)
        series[second] = max(series[second], length_s)
    return series


def block_error(series: Series, statistic: Statistic) -> float:
    """The standard error, from resampling blocks of seconds: a drive's slow seconds come together."""
    if len(series) < 2 or series.min() == series.max():
        return 0.0
    length = math.isqrt(len(series))
    count = math.ceil(len(series) / length)
    # Filled up with the mean: wrapping round would count an early dip twice.
    blocks = np.append(series, np.full(count * length - len(series), series.mean())).reshape(count, length)

    def reduce(chosen: NDArray[np.int64], axis: int) -> Series:
        return _REDUCERS[statistic](blocks[chosen].reshape(*chosen.shape[:-1], -1))

    result = stats.bootstrap(
        (np.arange(count),),
        reduce,
        n_resamples=_RESAMPLES,
        batch=_BATCH,
        vectorized=True,
        method="percentile",
        random_state=np.random.default_rng(0),
    )
    return float(result.standard_error)


def _within_run(measure: Measure) -> float:
    statistic, source = measure.kind.statistic, measure.source
    if not (statistic and source and source.trace):
        return 0.0
    series = _series(source.trace, statistic)
    error = block_error(series, statistic)
    # At a fixed depth, latencies move with the mean rate.
    return error * (measure.value or 0) / float(series.mean()) if error and statistic == "mean" else error


def noise_of(metric: Metric, among: int) -> float:
    """The largest difference that chance explains, in the metric's unit."""
    kind, now = metric.candidate.kind, metric.candidate.value or 0
    values = [old.value or 0 for old in metric.baselines]
    before, count = float(np.mean(values)), len(values)
    reach = float(stats.norm.isf(FALSE_ALARMS / among))
    between = reach * float(np.std(values, ddof=1)) * math.sqrt(1 + 1 / count) if count > 1 else 0.0
    old_error = math.sqrt(sum(_within_run(old) ** 2 for old in metric.baselines) / count)
    new_error = _within_run(metric.candidate)
    better = max(before, now) if kind.higher_is_better else min(before, now)
    if kind.worst_case:
        # A lone long stall would excuse itself by its own error. So ask the better side how
        # far its worst case wanders, and let a doubling count whatever it says.
        within = min(reach * math.sqrt(2) * (old_error if before <= now else new_error), better)
    else:
        within = reach * math.sqrt(old_error**2 / count + new_error**2)
    return max(between, within, kind.least_noise * better)
