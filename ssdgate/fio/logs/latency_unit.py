"""The unit of a latency log: microseconds before fio 2.99, and nanoseconds since. The log does not say."""

from collections.abc import Sequence

import numpy as np

from ssdgate.fio.logs.log import Log
from ssdgate.fio.logs.summary import Summary

UNITS_S = {"ns": 1e-9, "us": 1e-6}
_MOST_BEFORE_START_S = 10  # an I/O may begin during ramp_time
_DEEPEST_QUEUE = 2048


def _too_long_in_us(log: Log, rate: Log) -> bool:
    """An I/O cannot begin before its run. And the rate times the latency is the depth of the queue."""
    seconds = log.latencies * UNITS_S["us"]
    if (seconds > np.arange(len(seconds)) + 1 + _MOST_BEFORE_START_S).any():
        return True
    busy = rate.iops[rate.iops > 0]
    iops = float(np.median(busy)) / (rate.restarts + 1) if rate.has_iops and len(busy) else 0
    return iops * log.usual_value * UNITS_S["us"] > _DEEPEST_QUEUE


def possible_units_s(logs: Sequence[Log], rates: Sequence[Log], summary: Summary | None) -> list[float]:
    """The likelier first. `rates` has the log that gives each job's rate."""
    ns, us = UNITS_S.values()
    if not (logs := [log for log in logs if log.is_latency]) or not all(log.may_be_old for log in logs):
        return [ns]
    if summary and summary.times_every_io and (longest_s := summary.longest_io.most_s):
        return [ns if max(log.latencies.max() for log in logs) * us > 1.1 * longest_s else us]
    rate_of = {rate.file.job: rate for rate in rates}
    if any(_too_long_in_us(log, rate_of[log.file.job]) for log in logs):
        return [ns]
    return [us] if any(log.likely_unit_s == us and log.usual_value for log in logs) else [ns, us]
