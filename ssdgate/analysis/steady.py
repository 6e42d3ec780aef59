"""Steady state, by the two conditions of the SNIA method."""

import statistics
from collections.abc import Sequence

WINDOW = 5
_MAX_EXCURSION = 0.2
_MAX_DRIFT = 0.1


def is_steady(rounds: Sequence[float]) -> bool:
    """Whether the last five rounds stay near their mean, and their best-fit line stays nearer."""
    window = rounds[-WINDOW:]
    if len(window) < WINDOW or (mean := statistics.fmean(window)) <= 0:
        return False
    drift = abs(statistics.linear_regression(range(WINDOW), window).slope) * (WINDOW - 1)
    return max(window) - min(window) <= _MAX_EXCURSION * mean and drift <= _MAX_DRIFT * mean
