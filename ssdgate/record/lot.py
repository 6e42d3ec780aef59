"""How the drives of a lot differ."""

from typing import Literal

from ssdgate.record.base import Model

Kind = Literal["check", "figure", "metric"]


class Outlier(Model):
    drive: str
    value: float


class Spread(Model):
    """One value of one test, over the drives that measured it."""

    test: str
    name: str
    """With " #2" and so on where the test has the name more than once."""
    kind: Kind
    unit: str
    requirement: str | None = None
    count: int
    min: float
    median: float
    max: float
    outliers: list[Outlier] = []


class Lot(Model):
    spreads: list[Spread] = []
    warnings: list[str] = []
    """What makes its drives unlike, such as their firmware."""
