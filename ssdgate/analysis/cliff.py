"""When a drive ran out of clean flash."""

import math
from array import array
from collections.abc import Sequence
from itertools import accumulate, pairwise

_MIN_BEFORE, _MIN_AFTER = 5, 15
_MAX_SHARE_LEFT = 0.75
_MIN_STANDARD_ERRORS = 6
_PARTS = 4


def find_cliff(iops: Sequence[float]) -> float | None:
    """The second at which the rate fell for good, if it did."""
    count = len(iops)
    if count < _MIN_BEFORE + _MIN_AFTER:
        return None
    sums = array("d", accumulate(iops, initial=0.0))

    def mean(start: int, end: int) -> float:
        return (sums[end] - sums[start]) / (end - start)

    def fall(at: int) -> float:
        """Largest where one step down fits best. Means, since zeros may alternate with full speed."""
        return (mean(0, at) - mean(at, count)) * math.sqrt(at * (count - at) / count)

    at = max(range(1, count), key=fall)
    before, after = mean(0, at), mean(at, count)
    if at < _MIN_BEFORE or count - at < _MIN_AFTER or after >= _MAX_SHARE_LEFT * before:
        return None
    squares = math.fsum((rate - (before if second < at else after)) ** 2 for second, rate in enumerate(iops))
    if fall(at) < _MIN_STANDARD_ERRORS * math.sqrt(squares / count):
        return None
    # A dip that the drive comes back from is no cliff.
    edges = [at + (count - at) * part // _PARTS for part in range(_PARTS + 1)]
    stays_down = all(mean(start, end) < before - (before - after) / 4 for start, end in pairwise(edges))
    return float(at) if stays_down else None
