"""A measured number that knows how far it can be trusted."""

import math


class Reading(float):
    """A float, with the words that a failed or doubtful check needs."""

    unit: str
    detail: str
    doubt: str
    """Why the value can neither pass nor fail."""
    failure_doubt: str
    """Why a missed limit would not be the drive's fault."""
    floor: float
    """The least that is the drive's own in spite of that; a limit below it is broken."""
    ceiling: float
    """The most that the time left out could hide; a limit below it cannot be passed."""
    ceiling_doubt: str

    def __new__(
        cls,
        value: float,
        unit: str = "",
        detail: str = "",
        *,
        doubt: str = "",
        failure_doubt: str = "",
        floor: float = -math.inf,
        ceiling: float = 0.0,
        ceiling_doubt: str = "",
    ) -> "Reading":
        reading = super().__new__(cls, value)
        reading.detail, reading.doubt, reading.failure_doubt = detail, doubt, failure_doubt
        reading.unit, reading.ceiling, reading.ceiling_doubt = unit, ceiling, ceiling_doubt
        reading.floor = floor
        return reading


class StallReading(Reading):
    """The longest stall: a test that holds one to a limit has chosen its own stall limit."""
