"""The seconds around a workload's worst stalls, with our commands, the temperature and the kernel's log."""

from collections.abc import Iterator, Sequence

from ssdgate.analysis.trace import CommandSpan, Stall, Trace, seconds_touched
from ssdgate.text import one_line
from ssdgate.units import show

_WORST = 3
_AROUND_S = 5


def _excerpt(
    trace: Trace, stall: Stall, commands: Sequence[CommandSpan], kernel: Sequence[tuple[float, str]]
) -> str:
    start, end = stall.start_s - _AROUND_S, stall.end_s + _AROUND_S
    events = [(stall.start_s, f"STALL of {show(stall.length_s, 's')} begins"), (stall.end_s, "STALL ends")]
    seconds = (second for second in seconds_touched(start, end) if second < len(trace.iops))
    events += [(second, f"{show(round(trace.iops[second]), 'IOPS')} in this second") for second in seconds]
    events += [
        (sent.start_s, f"command: {sent.name}, for {show(sent.end_s - sent.start_s, 's')}")
        for sent in commands
        if sent.end_s > start and sent.start_s < end
    ]
    events += [
        (sample.time_s, f"temperature: {show(sample.celsius, 'C')}")
        for sample in trace.temperatures
        if sample.celsius is not None and start <= sample.time_s <= end
    ]
    events += [(time, f"kernel: {line}") for time, line in kernel if start <= time <= end]
    return "".join(f"{time:10.3f}  {one_line(text)}\n" for time, text in sorted(events))


def around_worst_stalls(
    trace: Trace, commands: Sequence[CommandSpan], kernel: Sequence[tuple[float, str]]
) -> Iterator[tuple[str, str]]:
    """File names and contents, longest stall first. All times count from the trace's start."""
    worst = sorted(trace.drive_stalls, key=lambda stall: -stall.length_s)[:_WORST]
    for rank, stall in enumerate(worst, start=1):
        yield f"stall-{rank}.txt", _excerpt(trace, stall, commands, kernel)
