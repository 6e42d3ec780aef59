"""The cache that a sequential write shows, from its rate in each second."""

import statistics
from typing import NamedTuple

from ssdgate import Reading, Trace

_LEAST_SECONDS = 8
_LEAST_GAIN = 1.6


class Cache(NamedTuple):
    size: float
    rate: float


def sustained_rate(trace: Trace) -> Reading:
    """That of the last third. A short write has only its mean."""
    rates = [trace.bytes_per_s[second] for second in trace.judged_seconds]
    last = (
        rates[-(len(rates) // 3) :]
        if len(rates) >= _LEAST_SECONDS
        else [trace.written_bytes / trace.duration_s]
    )
    return Reading(statistics.fmean(last), "B/s", failure_doubt=trace.pace_doubt)


def is_too_short(trace: Trace) -> bool:
    return len(trace.judged_seconds) < _LEAST_SECONDS


def find_cache(trace: Trace, sustained: float) -> Cache | None:
    """The bytes before the first fall that lasts for three seconds."""
    rates = trace.bytes_per_s
    fast = [rate > _LEAST_GAIN * sustained for rate in rates]
    end = next((at for at in range(len(rates)) if not any(fast[at : at + 3])), len(rates))
    if not end:
        return None
    peak = max(rates[:end])
    # The cache ends within a second, whose rate is then a mix of the two.
    shares = [
        min(1.0, max(0.0, (rate - sustained) / (peak - sustained))) for rate in rates[end - 1 : end + 1]
    ]
    size = sum(rates[: end - 1]) + peak * sum(shares)
    return Cache(size, statistics.median(rates[: max(1, end - 1)]))
