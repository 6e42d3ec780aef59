"""Several traces as one."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ssdgate.analysis.trace import CommandSpan, LatencyPeak, Stall, Trace


def joined(phases: Sequence[tuple[float, Trace]]) -> Trace:
    """From each phase's start and trace. The time between them is planned idle, and no gap."""
    iops: list[float] = []
    rates: list[float] = []
    stalls: list[Stall] = []
    peaks: list[LatencyPeak] = []
    commands: list[CommandSpan] = []
    idle: set[int] = set()
    end = 0.0
    for started_s, trace in phases:
        at = max(round(started_s - phases[0][0]), math.ceil(end - 1e-6), len(iops))
        idle.update(range(len(iops), at))
        padding = [0.0] * (at - len(iops))
        iops += [*padding, *trace.iops]
        rates += [*padding, *trace.bytes_per_s]
        stalls += [replace(stall, start_s=stall.start_s + at) for stall in trace.stalls]
        peaks += [LatencyPeak(p.start_s + at, p.end_s + at, p.latency_s) for p in trace.latency_peaks]
        commands += [CommandSpan(c.name, c.start_s + at, c.end_s + at) for c in trace.commands]
        end = at + trace.duration_s
    traces = [trace for _, trace in phases]
    paced = next((trace for trace in traces if trace.host_paced), traces[0])
    return Trace(
        duration_s=end,
        iops=iops,
        bytes_per_s=rates,
        stalls=stalls,
        latency_peaks=peaks,
        read_bytes=sum(trace.read_bytes for trace in traces),
        written_bytes=sum(trace.written_bytes for trace in traces),
        cpu_share=paced.cpu_share,
        cpu_wait_share=paced.cpu_wait_share,
        mean_depth=paced.mean_depth,
        host_paced=paced.host_paced,
        idle_seconds=frozenset(idle),
        commands=commands,
    )
