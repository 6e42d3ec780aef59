"""Stretches of time, as (start, end) in milliseconds."""

from collections.abc import Iterable, Sequence

import numpy as np

from ssdgate.fio.logs.rows import Integers

Span = tuple[float, float]


def runs(times: Integers, step: float) -> list[Span]:
    """The stretches in which no time is `step` or more after the one before."""
    if not len(times):
        return []
    steps = np.diff(times)
    if (steps < 0).any():
        times = np.sort(times)
        steps = np.diff(times)
    breaks = np.flatnonzero(steps >= step)
    return list(zip(times[np.r_[0, breaks + 1]].tolist(), times[np.r_[breaks, -1]].tolist(), strict=True))


def gaps(busy: Iterable[Span], end: float, shortest: float) -> list[Span]:
    """What `busy` leaves free between 0 and `end`."""
    found, reached = [], 0.0
    for start, stop in [*sorted(busy), (end, end)]:
        if min(start, end) - reached >= shortest:
            found.append((reached, min(start, end)))
        reached = max(reached, stop)
    return found


def longest_of_overlapping(spans: Iterable[Span]) -> list[Span]:
    """Two logs of one job show the same gap, each in its own way."""
    kept: list[Span] = []
    for start, end in sorted(spans):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end))
        elif end - start >= kept[-1][1] - kept[-1][0]:
            kept[-1] = (start, end)
    return kept


def shared(jobs: Sequence[Sequence[Span]], end: float, shortest: float) -> list[Span]:
    """The time that lies in a gap of every job. Even one completion parts two gaps."""
    return gaps((busy for job in jobs for busy in gaps(job, end, 0)), end, shortest)
