"""The rate of a sequential pass, by its place on the drive."""

import itertools

from ssdgate.analysis.reading import Reading
from ssdgate.analysis.trace import Trace
from ssdgate.units import show

_MOST_PARTS = 20
_LEAST_SECONDS_A_PART = 3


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


def rates(trace: Trace, parts: int) -> list[float | None]:
    """Bytes per second in each equal part of the pass, without the gaps that are not the drive's."""
    part_bytes = (trace.read_bytes + trace.written_bytes) / parts
    times = [0.0, *_times_at(trace, [part_bytes * (part + 1) for part in range(parts)])]
    found = []
    for start, end in itertools.pairwise(times):
        gaps = (gap for gap in trace.stalls if gap.cause != "drive")
        spent = end - start - sum(max(0, min(gap.end_s, end) - max(gap.start_s, start)) for gap in gaps)
        found.append(part_bytes / spent if part_bytes and spent > 0 else None)
    return found


def restored_share(fresh: Trace, later: Trace, floor: float | None = None) -> Reading | None:
    """The later pass's rate over the fresh one's, where that is lowest.

    A host that set the fresh pace has lowered the mark, so a share that reaches `floor` proves nothing.
    """
    parts = max(1, min(_MOST_PARTS, int(fresh.duration_s / _LEAST_SECONDS_A_PART)))
    pairs = [
        (old, new) for old, new in zip(rates(fresh, parts), rates(later, parts), strict=True) if old and new
    ]
    if len(pairs) < parts:
        return None
    worst = min(range(parts), key=lambda part: pairs[part][1] / pairs[part][0])
    old, new = pairs[worst]
    detail = f"From {worst / parts:.0%} of the drive it wrote {show(new, 'B/s')}; fresh, {show(old, 'B/s')}."
    doubt = "" if floor is not None and new / old < floor else fresh.pace_doubt
    return Reading(new / old, "fraction", detail, doubt=doubt, failure_doubt=later.pace_doubt)
