"""Every check, figure and metric of a test, as one list."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ssdgate.record.lot import Kind
from ssdgate.record.model import Check, TestResult


@dataclass(frozen=True)
class Value:
    kind: Kind
    name: str
    """Unique in its test and kind."""
    amount: float | None
    unit: str
    check: Check | None = None


def _unit(metric: str) -> str:
    endings = {"_iops": "IOPS", "_bytes_per_s": "B/s", "_s": "s", "consistency": "fraction"}
    return next((unit for ending, unit in endings.items() if metric.endswith(ending)), "")


def _unnumbered(test: TestResult) -> Iterator[Value]:
    for check in test.checks:
        yield Value("check", check.name, check.value, check.unit, check)
    for figure in test.figures:
        yield Value("figure", figure.name, figure.value, figure.unit)
    metrics = test.metrics.model_dump(exclude_none=True)
    metrics |= {f"p{rank}_latency_s": it for rank, it in metrics.pop("latency_percentiles_s", {}).items()}
    for name, amount in metrics.items():
        yield Value("metric", name, amount, _unit(name))


def values_of(test: TestResult) -> Iterator[Value]:
    seen: Counter[tuple[Kind, str]] = Counter()
    for value in _unnumbered(test):
        seen[value.kind, value.name] += 1
        number = seen[value.kind, value.name]
        name = value.name if number == 1 else f"{value.name} #{number}"
        amount = value.amount if value.amount is not None and math.isfinite(value.amount) else None
        yield Value(value.kind, name, amount, value.unit, value.check)
