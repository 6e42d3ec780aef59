"""Stalls that come back at a fixed period."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Recurrence:
    period_s: float
    length_s: float
    """The longest that recurs: one stall of the series that is longer than all others does not count."""
    count: int


def find_recurrence(stalls: Sequence[tuple[float, float]], resolution_s: float) -> Recurrence | None:
    """From (start, length) pairs in order. Of several series, the one with the longest stalls."""
    return None
