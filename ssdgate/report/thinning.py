"""Fewer points for a plot, with every dip and every peak."""

from collections.abc import Sequence
from operator import itemgetter

Point = tuple[float, float]

MOST_POINTS = 3000


def thin(points: Sequence[Point], most: int = MOST_POINTS) -> list[Point]:
    """The lowest and the highest of each stretch, in order. A mean would hide a second without I/O."""
    if len(points) <= most:
        return list(points)
    stretches = most // 2
    kept: list[Point] = []
    for index in range(stretches):
        stretch = points[index * len(points) // stretches : (index + 1) * len(points) // stretches]
        kept += sorted({min(stretch, key=itemgetter(1)), max(stretch, key=itemgetter(1))})
    return kept
