"""Every check, figure and metric of a test, as one list."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ssdgate.record.lot import Kind
from ssdgate.record.model import Check, Metrics, TestResult


@dataclass(frozen=True)
class Value:
    kind: Kind
    name: str
    """Unique in its test and kind."""
    amount: float | None
    unit: str
    check: Check | None = None


def finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def by_name(metrics: Metrics) -> dict[str, float]:
    """Those that were measured, with each percentile as one."""
    values = metrics.model_dump(exclude_none=True, exclude={"stall_count"})
    percentiles = values.pop("latency_percentiles_s", {})
    return values | {f"p{rank}_latency_s": latency for rank, latency in percentiles.items()}


def _unit(metric: str) -> str:
    endings = {"_iops": "IOPS", "_bytes_per_s": "B/s", "_s": "s", "consistency": "fraction"}
    return next((unit for ending, unit in endings.items() if metric.endswith(ending)), "")


def numbered(names: Iterable[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"


def values_of(test: TestResult) -> Iterator[Value]:
    for name, check in zip(numbered(each.name for each in test.checks), test.checks, strict=True):
        yield Value("check", name, finite(check.value), check.unit, check)
    for name, figure in zip(numbered(each.name for each in test.figures), test.figures, strict=True):
        yield Value("figure", name, finite(figure.value), figure.unit)
    for name, amount in by_name(test.metrics).items():
        yield Value("metric", name, finite(amount), _unit(name))
