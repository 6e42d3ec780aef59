"""Steady state, by the two conditions of the SNIA method."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

WINDOW = 5
MAX_EXCURSION = 0.2
MAX_DRIFT = 0.1
_ROUNDING = 1e-12  # a series exactly on a bound is within it, whatever its scale


@dataclass(frozen=True)
class Window:
    """The last five rounds."""

    mean: float
    excursion: float
    """The highest less the lowest, over the mean."""
    drift: float
    """What the best-fit line gains from the first round to the last, over the mean."""

    @property
    def steady(self) -> bool:
        return self.excursion <= MAX_EXCURSION + _ROUNDING and abs(self.drift) <= MAX_DRIFT + _ROUNDING


def last_window(rounds: Sequence[float | None]) -> Window | None:
    """None unless the last five were all measured, and their mean is above 0."""
    values = [value for value in rounds[-WINDOW:] if value is not None]
    if len(values) < WINDOW or not (mean := statistics.fmean(values)) > 0:
        return None
    slope = statistics.linear_regression(range(WINDOW), values).slope
    return Window(mean, (max(values) - min(values)) / mean, slope * (WINDOW - 1) / mean)


def is_steady(rounds: Sequence[float | None]) -> bool:
    """Whether the last five rounds stay near their mean, and their best-fit line stays nearer."""
    window = last_window(rounds)
    return window is not None and window.steady
