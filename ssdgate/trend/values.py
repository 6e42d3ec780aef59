"""The steps and the drift of one value, and whether it has ended worse than it began."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Literal

import numpy as np

from ssdgate.analysis.trace import MIN_STALL_S
from ssdgate.comparison.change import beyond_tolerance
from ssdgate.comparison.measures import RECURRING_STALL, STALL, Kind
from ssdgate.comparison.noise import FALSE_ALARMS
from ssdgate.policy.tables import Tolerances
from ssdgate.trend.fit import Chance, Fit, Level, Series
from ssdgate.trend.model import Move, Outcome, ValueTrend

_NOISE_OF_TOLERANCE = 0.2
_LEAST_TOLERANCE = 0.001
_MOSTLY = 2 / 3
_PLAIN_STEP = 1.25
"""In tolerances. Within a drift, noise alone can make a smaller one."""
_FOR_NO_STALL = {STALL: MIN_STALL_S, RECURRING_STALL: MIN_STALL_S / 2}


def _share(before: float, after: float) -> float | None:
    return (after - before) / abs(before) if before else None if after else 0.0


class ValueHistory:
    """One value in each build: NaN where it was not measured. At least two were."""

    def __init__(self, test: str, metric: str, kind: Kind, values: Series, tolerances: Tolerances) -> None:
        self.test, self.metric, self._kind, self._tolerances = test, metric, kind, tolerances
        self.values, self._builds = values, np.flatnonzero(~np.isnan(values))
        self._floor = _FOR_NO_STALL.get(kind, -math.inf)
        measured = np.maximum(values[self._builds], self._floor)
        self.varies = bool(np.ptp(measured))
        # Rates and times move by shares, so they are fitted as logarithms where that is possible.
        self._logarithmic = bool(measured.min() > 0)
        self._tolerance = max(getattr(tolerances, kind.tolerance), kind.least_noise, _LEAST_TOLERANCE)
        if not self._logarithmic:
            self._tolerance *= float(abs(measured).mean()) or 1
        scaled = np.log(measured) if self._logarithmic else measured
        self._fit = Fit(scaled, self._tolerance * _NOISE_OF_TOLERANCE)
        self._first, self._latest = self._fit.segments[0].first, self._fit.segments[-1].last

    def _amounts(self, fitted: Series) -> list[float]:
        amounts = np.exp(fitted) if self._logarithmic else fitted
        return list(np.where(amounts <= self._floor * 1.001, 0, amounts).tolist())

    def _pair(self, before: Level, after: Level) -> list[float]:
        return self._amounts(np.array([before.value, after.value]))

    def _beyond_tolerance(self, was: float, now: float) -> bool:
        if self._kind == RECURRING_STALL and (was < MIN_STALL_S) != (now < MIN_STALL_S):
            return True
        usual = self._kind.least_noise * min(was, now)
        return abs(now - was) > usual and beyond_tolerance(self._kind, was, now, self._tolerances)

    def _chance(self, before: Level, after: Level) -> Chance:
        beyond = self._beyond_tolerance(*self._pair(before, after))
        return self._fit.chance(before, after) if beyond else Chance(1, 1)

    def _is_worse(self, before: Level, after: Level) -> bool:
        return (after.value < before.value) == self._kind.higher_is_better

    @property
    def chance(self) -> float:
        return self._chance(self._first, self._latest).most

    def _move(self, kind: Literal["step", "drift"], start: int, stop: int, old: Level, new: Level) -> Move:
        before, after = self._pair(old, new)
        return Move(
            kind=kind,
            build=int(self._builds[start]),
            last_build=int(self._builds[stop - 1]),
            before=before,
            after=after,
            change=_share(before, after),
            worse=self._is_worse(old, new),
            tolerances=abs(new.value - old.value) / self._tolerance,
        )

    def _moves(self, false_alarms: float) -> Iterator[Move]:
        for earlier, segment in pairwise([None, *self._fit.segments]):
            assert segment
            if earlier and self._chance(earlier.last, segment.first).most <= false_alarms:
                yield self._move("step", segment.start, segment.start + 1, earlier.last, segment.first)
            if self._chance(segment.first, segment.last).most <= false_alarms:
                yield self._move("drift", segment.start + 1, segment.stop, segment.first, segment.last)

    def _outcome(self, false_alarms: float) -> tuple[Outcome, str]:
        fit, last = self._fit, len(self._builds) - 1
        # An outlier at either end may as well be a step.
        firsts = [self._first, *([fit.alone(0)] if 0 in fit.outliers else [])]
        latests = [self._latest, *([fit.alone(last)] if last in fit.outliers else [])]
        worse = [
            self._is_worse(*pair) and self._chance(*pair).least <= false_alarms
            for pair in product(firsts, latests)
        ]
        if self.chance <= false_alarms and all(worse):
            return "regressed", ""
        if not any(worse):
            return "improved" if self.chance <= false_alarms else "unchanged", ""
        if worse[0] and all(worse):
            return "inconclusive", "it looks worse, but too few builds show that"
        which = "latest" if len(latests) > 1 else "first"
        return "inconclusive", f"the {which} build alone differs, which may be an outlier or a step"

    def trend(self, false_alarms: float) -> ValueTrend:
        fit, (outcome, detail) = self._fit, self._outcome(false_alarms)
        moves = list(self._moves(false_alarms))
        named = sum(move.tolerances for move in moves if move.worse == (outcome == "regressed"))
        whole = abs(self._latest.value - self._first.value) / self._tolerance
        if outcome in ("regressed", "improved") and named < _MOSTLY * whole:
            # Changes that are each too small to name have added up.
            head, tail = fit.segments[0], fit.segments[-1]
            start = head.stop if head.first.value == head.last.value else 1
            stop = tail.start + 1 if tail.first.value == tail.last.value else tail.stop
            moves = [move for move in moves if move.kind == "step" and move.tolerances > _PLAIN_STEP]
            moves.append(self._move("drift", start, stop, self._first, self._latest))
        levels = dict(zip(self._builds.tolist(), self._amounts(fit.levels), strict=True))
        outliers = self._builds[fit.outliers].tolist()
        first, latest = self._pair(self._first, self._latest)
        return ValueTrend(
            test=self.test,
            metric=self.metric,
            unit=self._kind.unit,
            outcome=outcome,
            detail=detail,
            first=first,
            latest=latest,
            change=_share(first, latest),
            moves=moves,
            outliers=[it for it in outliers if self._beyond_tolerance(levels[it], float(self.values[it]))],
            values=[None if math.isnan(value) else value for value in self.values.tolist()],
            levels=[levels.get(build) for build in range(len(self.values))],
        )


def trends_of(histories: Sequence[ValueHistory]) -> list[ValueTrend]:
    """Each value is a chance of a false alarm, and those that move together confirm each other.

    This is the rule of Benjamini and Hochberg.
    """
    chances = sorted(history.chance for history in histories if history.varies)
    each = FALSE_ALARMS / max(1, len(chances))
    sure = max((rank for rank, chance in enumerate(chances, start=1) if chance <= rank * each), default=1)
    return [history.trend(sure * each) for history in histories]
