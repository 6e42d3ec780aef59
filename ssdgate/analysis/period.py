"""Stalls that come back at a fixed period.

Among stalls of like length, two neighbours propose a period, and a chain is followed from them. It counts
only if chance cannot explain its hits, however many chains were tried.
"""

import itertools
import math
import statistics
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

_MIN_COUNT = 5
FULL_RUN_S = 200
"""Of the built-in search for recurring stalls."""
_LONGEST_PERIOD_S = FULL_RUN_S / _MIN_COUNT
_FALSE_ALARMS = 0.002
_ANCHORS, _PARTNERS = 8, 8
_TOLERANCES = (0.003, 0.015, 0.05, 0.14)  # shares of the period
_SCOUTED_SLOTS = 40
_MAX_CROWDING = 0.6
# Any closer, and the grid of a coarse log would pass for a period.
_MIN_STEPS = 3.5
_FACTORS = (2, 3, 5, 7)

_Stalls = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Recurrence:
    period_s: float
    length_s: float
    """The longest that recurs: one stall of the series that is longer than all others does not count."""
    count: int


@dataclass(frozen=True)
class _Chain:
    hits: dict[int, tuple[float, float]]
    """The stalls, by the number of periods since the one that it was followed from."""
    tolerance_s: float

    @cached_property
    def slots(self) -> range:
        return range(min(self.hits), max(self.hits) + 1)

    @cached_property
    def period_s(self) -> float:
        return statistics.linear_regression(list(self.hits), [hit[0] for hit in self.hits.values()]).slope

    @cached_property
    def lengths(self) -> list[float]:
        return sorted(length for _, length in self.hits.values())


class _Pool:
    """The stalls among which a series is sought."""

    def __init__(self, stalls: _Stalls, resolution_s: float) -> None:
        self.stalls, self.resolution_s = stalls, resolution_s
        self.starts = [start for start, _ in stalls]
        # Stalls cannot overlap, which makes even random ones somewhat regular.
        shortest_gap = min(b - a for a, b in itertools.pairwise(self.starts))
        self.dead_s = min(shortest_gap, statistics.fmean(length for _, length in stalls))

    def chance(self, first_s: float, last_s: float, tolerance_s: float) -> float:
        """Of a hit by accident, at the density between two times: stalls may come in bursts."""
        gaps = bisect_right(self.starts, last_s) - bisect_left(self.starts, first_s) - 1
        free_s = last_s - first_s - gaps * self.dead_s
        return -math.expm1(-(2 * tolerance_s + self.resolution_s) * gaps / free_s) if free_s > 0 else 1.0

    def follow(self, anchor: int, period_s: float, tolerance_s: float, *, whole: bool) -> _Chain:
        starts, hits = self.starts, {0: self.stalls[anchor]}
        reach, patience = (math.inf, 12) if whole else (_SCOUTED_SLOTS, 4)
        for step in (1, -1):
            at, slot, missed, known = starts[anchor], 0, 0, max(hits)
            while missed < patience and abs(slot) < reach:
                at, slot, missed = at + step * period_s, slot + step, missed + 1
                index = bisect_left(starts, at)
                if index == len(starts) or (index and at - starts[index - 1] < starts[index] - at):
                    index -= 1
                if abs(error := starts[index] - at) <= tolerance_s:
                    hits[slot], missed = self.stalls[index], 0
                    # Between trusting the grid and trusting the last stall, since either may jitter.
                    at += 0.7 * error
                    period_s += step * error / (abs(slot) + known + (10 if whole else 0))
                    if period_s <= 2 * tolerance_s:
                        break
        return _Chain(hits, tolerance_s)

    def chance_in(self, chain: _Chain) -> float:
        return self.chance(chain.hits[min(chain.hits)][0], chain.hits[max(chain.hits)][0], chain.tolerance_s)

    def even_chain(self, allowed: float) -> _Chain | None:
        """All of the pool, if evenly spaced. This exact test needs the fewest stalls."""
        gaps = [b - a for a, b in itertools.pairwise(self.starts)]
        mean = statistics.fmean(gaps)
        if mean < _MIN_STEPS * self.resolution_s or mean <= self.dead_s or max(gaps) > 1.4 * mean:
            return None
        slack = (mean - min(gaps) + self.resolution_s / 2) / (mean - self.dead_s)
        if slack >= 1 or slack ** (len(gaps) - 1) > allowed:
            return None
        return _Chain(dict(enumerate(self.stalls)), max(self.resolution_s, mean - min(gaps)))

    def _candidates(self) -> Iterator[tuple[int, float, float]]:
        starts = self.starts
        for anchor in range(0, len(starts) - 1, math.ceil(len(starts) / _ANCHORS)):
            for count, partner in enumerate(starts[anchor + 1 : anchor + 1 + _PARTNERS], 1):
                period = partner - starts[anchor]
                if _MIN_STEPS * self.resolution_s <= period <= (starts[-1] - starts[0]) / (_MIN_COUNT - 1.5):
                    for tolerance in {max(share * period, self.resolution_s) for share in _TOLERANCES}:
                        # Chains through a crowd are slow to follow, and prove little.
                        if 2 * tolerance * count / period < _MAX_CROWDING:
                            yield anchor, period, tolerance

    def best_chain(self, allowed: float) -> _Chain | None:
        candidates = list(self._candidates())
        best, most = None, math.log(max(1, len(candidates)) / allowed)
        for anchor, period, tolerance in candidates:
            chain = self.follow(anchor, period, tolerance, whole=False)
            if len(chain.hits) >= _MIN_COUNT:
                # The two that proposed the period are no evidence for it.
                surprise = _surprise(len(chain.hits) - 2, len(chain.slots) - 2, self.chance_in(chain))
                if surprise > most:
                    best, most = chain, surprise
        return best

    def retrace(self, chain: _Chain, factor: float = 1) -> _Chain:
        period = chain.period_s * factor
        anchor = bisect_left(self.starts, chain.hits[0][0])
        return self.follow(anchor, period, min(chain.tolerance_s, period / 5), whole=True)

    def fundamental(self, chain: _Chain) -> _Chain:
        """Divides the period for as long as the slots between are hit too."""
        most = len(self.stalls) / len(chain.hits)
        for factor in _FACTORS:
            if most >= 1 + 0.3 * (factor - 1) and chain.period_s / factor >= _MIN_STEPS * self.resolution_s:
                finer = self.retrace(chain, 1 / factor)
                if len(finer.hits) > len(chain.hits) and self._hit_between(finer, factor):
                    return self.fundamental(finer)
        return chain

    def _hit_between(self, chain: _Chain, factor: int) -> bool:
        between = sum(bool(slot % factor) for slot in chain.hits)
        slots = sum(bool(slot % factor) for slot in chain.slots)
        # The chain's own stalls cannot hit between themselves, so only the others set the chance.
        first, last = chain.hits[min(chain.hits)][0], chain.hits[max(chain.hits)][0]
        among = bisect_right(self.starts, last) - bisect_left(self.starts, first)
        chance = 1 - (1 - self.chance_in(chain)) ** (1 - (len(chain.hits) - between) / among)
        return between >= 0.3 * slots and _surprise(between, slots, chance) > 6


def _surprise(hits: int, slots: int, chance: float) -> float:
    """Minus the logarithm of Chernoff's bound on so many hits by accident."""
    if hits <= chance * slots or chance <= 0:
        return 0.0
    misses = slots - hits
    surprise = hits * math.log(hits / slots / chance)
    return surprise + (misses * math.log(misses / slots / (1 - chance)) if misses else 0)


def _without_chance_slots(pool: _Pool, chain: _Chain) -> _Chain:
    """Multiplies a period that is a fraction of the true one."""
    for factor in _FACTORS:
        phase = statistics.mode(slot % factor for slot in chain.hits)
        kept = sorted(slot for slot in chain.hits if slot % factor == phase)
        others, slots = len(chain.hits) - len(kept), len(chain.slots) / factor
        sparse = len(kept) >= _MIN_COUNT and others / (factor - 1) < 0.4 * len(kept)
        if sparse and _surprise(others, math.ceil(slots * (factor - 1)), pool.chance_in(chain)) < 3:
            hits = {(slot - kept[0]) // factor: chain.hits[slot] for slot in kept}
            return _without_chance_slots(pool, _Chain(hits, chain.tolerance_s))
    return chain


def _length_classes(stalls: _Stalls) -> list[_Stalls]:
    """Overlapping octaves, the longest first, and then all together."""
    classes: list[_Stalls] = []
    lengths = [length for _, length in stalls]
    top, shortest = max(lengths), max(min(lengths), 1e-3)
    while top >= shortest:
        members = [stall for stall in stalls if top / 2 <= stall[1] <= top]
        if len(members) >= _MIN_COUNT and members not in classes[-1:]:
            classes.append(members)
        top /= math.sqrt(2)
    return classes if any(len(members) == len(stalls) for members in classes) else [*classes, stalls]


def _completed(chain: _Chain, stalls: _Stalls, resolution_s: float) -> _Chain:
    """The class may have cut the series in two, and the search looked only at a part of it."""
    if len(chain.hits) == len(chain.slots) == len(stalls):
        return chain
    low, high = chain.lengths[0] / 1.3, chain.lengths[-1] * 1.3
    pools = [_Pool([stall for stall in stalls if low <= stall[1] <= high], resolution_s)]
    if len(chain.hits) < 0.7 * len(chain.slots):
        pools.append(_Pool(stalls, resolution_s))
    for pool in pools:
        if pool is pools[0] or pool.chance_in(chain) < 0.15:
            chain = max(chain, pool.retrace(chain), key=lambda found: len(found.hits))
            chain = _without_chance_slots(pool, pool.fundamental(chain))
    return chain


def find_recurrence(stalls: Sequence[tuple[float, float]], resolution_s: float) -> Recurrence | None:
    """From (start, length) pairs in order. Of several series, the one with the longest stalls."""
    if len(stalls) < _MIN_COUNT:
        return None
    classes = _length_classes(stalls)
    allowed = _FALSE_ALARMS / len(classes)
    for members in classes:
        pool = _Pool(members, resolution_s)
        if chain := pool.even_chain(allowed) or pool.best_chain(allowed):
            chain = _completed(chain, stalls, resolution_s)
            return Recurrence(chain.period_s, chain.lengths[-2], len(chain.hits))
    return None


def begun_series(stalls: Sequence[tuple[float, float]], duration_s: float) -> Recurrence | None:
    """Two to four like stalls that are spaced as a series would be, in a run too short to show one."""
    longest = max((length for _, length in stalls), default=0)
    alike = [(start, length) for start, length in stalls if length >= 0.8 * longest]
    if not 2 <= len(alike) <= 4:
        return None
    spacings = [later[0] - earlier[0] for earlier, later in itertools.pairwise(alike)]
    if duration_s >= (len(alike) + 2) * min(spacings):
        return None
    return Recurrence(min(spacings), sorted(length for _, length in alike)[-2], len(alike))


def longest_that_may_recur(stalls: _Stalls, duration_s: float) -> float:
    """In a shortened run, the longest stall that could have a period which a full run would find."""
    # A full run's measured length can fall a little short.
    if duration_s >= 0.99 * FULL_RUN_S:
        return 0.0

    def is_cleared(length_s: float) -> bool:
        starts = (start for start, length in stalls if length >= length_s / 2)
        return max(b - a for a, b in itertools.pairwise([0, *starts, duration_s])) > _LONGEST_PERIOD_S

    lengths = sorted(length for _, length in stalls)
    uncleared = bisect_left(lengths, True, key=is_cleared)
    return lengths[uncleared - 1] if uncleared else 0.0
