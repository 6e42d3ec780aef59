"""The PTS method's values, from traces. What makes a part doubtful makes the whole so."""

import statistics
from collections.abc import Sequence
from typing import cast

from ssdgate import Reading, Trace

Readings = Sequence[Reading | None]


def measure(name: str, trace: Trace) -> Reading | None:
    match name:
        case "min_iops":
            return trace.mean_iops
        case "min_rate":
            return trace.mean_rate
        case "max_mean_latency":
            return cast(Reading | None, trace.mean_latency_s)
        case "max_p99_999_latency":
            return cast(Reading | None, trace.latency_percentiles.get(99.999))
    return trace.max_latency


def samples(name: str, trace: Trace, length_s: int) -> list[Reading | None]:
    """A trace shorter than one sample is one."""
    starts = range(0, max(1, len(trace.iops) - length_s + 1), length_s)
    return [measure(name, trace.between(start, start + length_s)) for start in starts]


def mean_of(readings: Readings) -> Reading | None:
    known = [each for each in readings if each is not None]
    if not known:
        return None
    lost = len(readings) - len(known)
    too_few = f"Host gaps hid {lost} of {len(readings)} samples. Run again on an idle host."
    return Reading(
        statistics.fmean(known),
        known[0].unit,
        doubt=too_few if lost > len(known) else next(filter(None, (each.doubt for each in known)), ""),
        failure_doubt=next(filter(None, (each.failure_doubt for each in known)), ""),
    )


def worst_of(readings: Readings) -> Reading | None:
    """The highest. A sample that was not measured could have been any higher."""
    known = [each for each in readings if each is not None]
    if not known:
        return None
    worst, most_hidden = max(known), max(known, key=lambda each: each.ceiling)
    ceiling, why = most_hidden.ceiling, most_hidden.ceiling_doubt
    if len(known) < len(readings):
        ceiling, why = float("inf"), "Host gaps hid a whole workload. Run again on an idle host."
    return type(worst)(
        worst, worst.unit, worst.detail, failure_doubt=worst.failure_doubt, ceiling=ceiling, ceiling_doubt=why
    )


def recovery_time(before: Reading | None, share: float, after: Readings, length_s: int) -> Reading | None:
    """To the end of the first sample that is back at that share of the earlier rate."""
    overall = mean_of(after)
    if before is None or overall is None:
        return None
    # A host that sets the pace lowers the mark, as well as the samples.
    doubt = before.doubt or before.failure_doubt or overall.doubt
    for count, sample in enumerate(after, start=1):
        if sample is not None and sample >= share * before:
            hidden = (
                "Host gaps hid earlier samples. Run again on an idle host." if None in after[:count] else ""
            )
            return Reading(count * length_s, "s", doubt=doubt, failure_doubt=overall.failure_doubt or hidden)
    return Reading(
        len(after) * length_s,
        "s",
        "The rate had not recovered by then.",
        doubt=doubt,
        failure_doubt=overall.failure_doubt,
        ceiling=float("inf"),
        ceiling_doubt="The rate had not recovered when the test ended. Raise pts.cross_sequential.",
    )
