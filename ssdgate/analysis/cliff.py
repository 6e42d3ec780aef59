"""When a drive ran out of clean flash."""

from collections.abc import Sequence


def find_cliff(iops: Sequence[float]) -> float | None:
    """The second at which the rate fell for good, if it did."""
    return None
