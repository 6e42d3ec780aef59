"""The rate of a sequential pass, by its place on the drive."""

import itertools

from ssdgate.analysis.trace import Trace


def _times_at(trace: Trace, marks: list[float]) -> list[float]:
    """When the pass had moved each number of bytes. The marks rise."""
    total = trace.read_bytes + trace.written_bytes
    points, done = [(0.0, 0.0)], 0.0
    for second, moved in enumerate(trace.bytes_per_s[: int(trace.duration_s)], start=1):
        done += moved
        points.append((second, min(done, total)))
    points.append((trace.duration_s, total))
    times, at = [], 1
    for mark in marks:
        while points[at][1] < mark and at < len(points) - 1:
            at += 1
        (start, before), (end, after) = points[at - 1], points[at]
        times.append(start + (end - start) * (mark - before) / (after - before) if after > before else end)
    return times


def rates_by_lba(trace: Trace, parts: int) -> list[float | None]:
    """Bytes per second in each equal part of the pass, without the gaps that are not the drive's."""
    part_bytes = (trace.read_bytes + trace.written_bytes) / parts
    times = [0.0, *_times_at(trace, [part_bytes * (part + 1) for part in range(parts)])]
    found = []
    for start, end in itertools.pairwise(times):
        gaps = (gap for gap in trace.stalls if gap.cause != "drive")
        spent = end - start - sum(max(0, min(gap.end_s, end) - max(gap.start_s, start)) for gap in gaps)
        found.append(part_bytes / spent if part_bytes and spent > 0 else None)
    return found
