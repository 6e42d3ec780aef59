"""What other commands cost a workload, against the same workload left alone."""

from collections.abc import Sequence
from dataclasses import replace

from ssdgate import CommandSpan, Reading, Trace, show


def slowdown(alone: Sequence[Trace], disturbed: Trace, limit: float | None) -> Reading | None:
    """By what share the mean latency rose. Several runs alone show how far it moves by itself."""
    usual = [trace.mean_latency_s for trace in alone if trace.mean_latency_s]
    if len(usual) < len(alone) or not disturbed.mean_latency_s:
        return None
    baseline = sum(usual) / len(usual)
    rise, noise = disturbed.mean_latency_s / baseline - 1, (max(usual) - min(usual)) / baseline
    detail = f"The mean latency went from {show(baseline, 's')} to {show(disturbed.mean_latency_s, 's')}."
    doubt = ""
    if limit is not None and abs(rise - limit) < noise:
        doubt = f"{detail} Left alone it varies by {show(noise, 'fraction')}. Run longer, on an idle host."
    held_up = any(stall.cause != "drive" for stall in disturbed.stalls)
    excuse = "The host held the workload up. Run again on an idle host." if held_up else ""
    return Reading(max(0.0, rise), "fraction", detail, doubt=doubt, failure_doubt=excuse)


def added_delay(alone: Trace, disturbed: Trace) -> Reading | None:
    """By how much the slowest I/O was slower."""
    usual, worst = alone.max_latency, disturbed.max_latency
    if usual is None or worst is None:
        return None
    return Reading(
        max(0.0, worst - usual),
        "s",
        f"The slowest I/O took {show(worst, 's')}, against {show(usual, 's')} when left alone.",
        ceiling=worst.ceiling - usual,
        ceiling_doubt=worst.ceiling_doubt,
    )


def stall_during(trace: Trace, commands: Sequence[CommandSpan]) -> Reading | None:
    """The longest stall that began while one of the commands ran. An earlier one only made them wait."""
    slack_s = 5 * trace.resolution_s
    begun = [
        stall
        for stall in trace.stalls
        if any(sent.start_s - slack_s <= stall.start_s <= sent.end_s + slack_s for sent in commands)
    ]
    return replace(trace, stalls=begun).max_stall
