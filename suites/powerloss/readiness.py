"""The time until a drive is ready, over several power cuts."""

from collections.abc import Sequence

from ssdgate import Reading


def slowest(times: Sequence[float]) -> Reading:
    """Of several times to ready, with the doubt of the one that may have been the longest."""
    readings = [each if isinstance(each, Reading) else Reading(each) for each in times]
    worst = max(readings, key=lambda reading: reading.ceiling)
    doubts = {"failure_doubt": worst.failure_doubt, "ceiling_doubt": worst.ceiling_doubt}
    return Reading(max(readings), "s", "", ceiling=worst.ceiling, floor=0, **doubts)
