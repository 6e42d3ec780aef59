"""How a repeated measurement is reported."""

import statistics
from collections.abc import Sequence


def spread(values: Sequence[float], form: str) -> str:
    """The median, then the least and the most."""
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
