"""The levels and slopes in a series of builds, and how sure a difference between two levels is."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

Series = NDArray[np.float64]

_MAD_TO_DEVIATION = 1.4826
_OUTLIER_DEVIATIONS = 4
_ASSUMED_BUILDS = 4
"""The assumed noise weighs as much as this many builds, since a few builds can agree by chance."""


@dataclass(frozen=True)
class Level:
    """The value at one build, as a weighted sum of `weights`' builds, which begin at `start`."""

    value: float
    start: int
    weights: Series


@dataclass(frozen=True)
class Segment:
    """Builds with no step between them."""

    start: int
    stop: int
    first: Level
    last: Level


class Chance(NamedTuple):
    """That noise alone makes a difference as large."""

    least: float
    """If the noise is what these builds show."""
    most: float
    """Allowing for how few they are, and for outliers."""


def _blend(variance: float, builds: float, assumed: float) -> float:
    return math.sqrt((builds * variance + _ASSUMED_BUILDS * assumed**2) / (builds + _ASSUMED_BUILDS))


def _noise_and_slope(values: Series) -> tuple[float, float]:
    """From the differences between neighbours, of which a step spoils one and an outlier two."""
    differences = np.diff(values)
    middle = (len(differences) - 1) // 2
    spread, slope = min(
        (float(np.partition(abs(differences - slope), middle)[middle]), slope)
        for slope in (0.0, float(np.median(differences)))
    )
    return spread * _MAD_TO_DEVIATION / math.sqrt(2), slope


def _as_neighbours_say(values: Series, slope: float) -> Series:
    """Each value, brought between those beside it. That removes an outlier, and keeps a step and a slope."""
    if len(values) < 3:
        return np.full(len(values), values.mean())
    inner = np.clip(values[1:-1], np.minimum(values[:-2], values[2:]), np.maximum(values[:-2], values[2:]))
    first = np.clip(values[0], *sorted((inner[0], inner[0] - slope)))
    last = np.clip(values[-1], *sorted((inner[-1], inner[-1] + slope)))
    return np.concatenate(([first], inner, [last]))


def _costs(values: Series, penalty: float) -> tuple[Series, Series]:
    """For the first 1, 2, 3... values: the squared error of a level, and that of a line with its penalty."""
    values = values - values[0]
    count = np.arange(1.0, len(values) + 1)
    total = np.cumsum(values)
    flat = np.cumsum(values**2) - total**2 / count
    tilt = np.cumsum(values * count) - total * (count + 1) / 2
    sloped = flat - tilt**2 / np.maximum(count * (count**2 - 1) / 12, 1) + penalty
    sloped[:2] = np.inf
    return flat, sloped


def _best_cut(values: Series, start: int, stop: int, penalty: float) -> int | None:
    """With two builds or more on each side."""
    if stop - start < 4:
        return None
    own = values[start:stop]
    left, right = (np.minimum(*_costs(each, penalty)) for each in (own, own[::-1]))
    split = left[1:-2] + right[-3:0:-1]
    return start + 2 + int(split.argmin()) if split.min() + penalty < left[-1] else None


def _bounds(values: Series, penalty: float) -> list[int]:
    """Binary segmentation. An early cut is made among many steps, so each is then placed again."""
    cuts, spans = [len(values)], [(0, len(values))]
    for start, stop in spans:
        if cut := _best_cut(values, start, stop, penalty):
            cuts.append(cut)
            spans += [(start, cut), (cut, stop)]
    bounds = [0]
    for stop in sorted(cuts)[1:]:
        bounds += filter(None, [_best_cut(values, bounds[-1], stop, penalty)])
    return [*bounds, len(values)]


def _segment(values: Series, start: int, stop: int, penalty: float) -> Segment:
    own = values[start:stop]
    flat, sloped = _costs(own, penalty)
    offsets = np.arange(len(own)) - (len(own) - 1) / 2
    tilt = offsets * offsets[-1] / (offsets @ offsets) if sloped[-1] < flat[-1] else 0 * offsets
    first, last = (Level(float(it @ own), start, it) for it in (1 / len(own) - tilt, 1 / len(own) + tilt))
    return Segment(start, stop, first, last)


class Fit:
    """Of two values or more. `assumed` is the noise that is expected before any is seen."""

    def __init__(self, values: Series, assumed: float) -> None:
        count = len(values)
        rough, slope = _noise_and_slope(values)
        rough = _blend(rough**2, count / 2, assumed)
        expected = _as_neighbours_say(values, slope)
        # Of two builds, each lies half their difference from their mean.
        lone = abs(values - expected) > (_OUTLIER_DEVIATIONS * rough if count > 2 else 0)
        kept = np.where(lone, expected, values)
        penalty = (2 * math.log(count) + 2) * rough**2
        self.segments = [_segment(kept, *span, penalty) for span in pairwise(_bounds(kept, penalty))]
        lines = (np.linspace(it.first.value, it.last.value, it.stop - it.start) for it in self.segments)
        self.levels = np.concatenate(list(lines))
        self.outliers: list[int] = np.flatnonzero(lone).tolist()
        self._values, self._departures = values, (values - self.levels)[lone]
        fitted = sum(2 + (it.first.value != it.last.value) for it in self.segments) - 1
        self._freedom = max(1, count - len(self.outliers) - fitted)
        errors = (values - self.levels)[~lone]
        self._noise = _blend(float(errors @ errors) / self._freedom, self._freedom, assumed)

    def alone(self, build: int) -> Level:
        """What that build measured, with no other to confirm it."""
        return Level(float(self._values[build]), build, np.ones(1))

    def chance(self, before: Level, after: Level) -> Chance:
        """A t-test, corrected for the number of places at which a step could be."""
        if before.start == after.start and len(before.weights) == len(after.weights):
            share = float(np.sum((after.weights - before.weights) ** 2))
        else:
            share = float(before.weights @ before.weights + after.weights @ after.weights)
        size, count = abs(after.value - before.value), len(self._values)
        score = size / (self._noise * math.sqrt(share)) if share else 0.0
        # Where outliers are common, a few of them in a row look like a level.
        short, long = sorted((after, before), key=lambda level: len(level.weights))
        alike = self._departures * np.sign(short.value - long.value) > size / 2
        rate = max(0, int(np.sum(alike)) - 1) / count
        builds, places = len(short.weights), max(1, count - 2)
        most = special.stdtr(self._freedom + _ASSUMED_BUILDS, -score) * places + rate**builds
        return Chance(float(special.ndtr(-score)) * places, float(most) if builds > 1 else 1.0)
