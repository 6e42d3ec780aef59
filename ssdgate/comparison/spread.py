"""The spread of each metric over the drives of a lot, and its outliers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median

from ssdgate.comparison.change import answered
from ssdgate.comparison.values import Value, values_of
from ssdgate.record.lot import Lot, Outlier, Spread
from ssdgate.record.model import RunRecord, TestResult

FEWEST_DRIVES = 5
_DEVIATIONS = 3.5
_MAD_TO_DEVIATION = 1.4826
_LEAST_SHARE = 0.1
_LEAST_SHARE_OF_TAIL = 0.5
_TAILS = ("max_latency", "p99.9", "mean_over_deviation")
_LEAST_BY_UNIT = {"C": 5.0, "%": 1.0, "fraction": 0.01}
# Under 50 ms a stall reads as 0, so one just above that is no news.
_LEAST_STALL_S = 0.1
_LEAST_SLOWEST_IO_S = 0.01
_MOST_NAMED = 4


@dataclass
class _Column:
    first: Value
    amounts: dict[str, float] = field(default_factory=dict)


def _trivial(value: Value, middle: float) -> float:
    """Near-identical drives have next to no deviation, against which any difference would stand out."""
    name = value.name.rpartition(".")[2]
    least = _LEAST_BY_UNIT.get(value.unit, 0.0)
    if value.unit == "s" and ("stall" in name or name == "polling_margin"):
        least = _LEAST_STALL_S
    elif value.unit == "s" and "max_latency" in name:
        least = _LEAST_SLOWEST_IO_S
    is_tail = any(tail in value.name for tail in _TAILS)
    return max(least, abs(middle) * (_LEAST_SHARE_OF_TAIL if is_tail else _LEAST_SHARE))


def _outliers(column: _Column, middle: float) -> list[Outlier]:
    if len(column.amounts) < FEWEST_DRIVES:
        return []
    deviation = _MAD_TO_DEVIATION * median(abs(amount - middle) for amount in column.amounts.values())
    usual = max(_DEVIATIONS * deviation, _trivial(column.first, middle))
    far = ((drive, amount) for drive, amount in column.amounts.items() if abs(amount - middle) > usual)
    return [Outlier(drive=drive, value=amount) for drive, amount in far]


def _columns(tests: Sequence[TestResult]) -> list[_Column]:
    columns: dict[tuple[str, str, str], _Column] = {}
    for test in tests:
        host_paced = any(workload.host_paced for workload in test.workloads if workload.judged)
        for value in values_of(test):
            # A check says itself whether the bench spoilt it.
            doubted = value.check.passed is None if value.check else host_paced
            if value.amount is not None and not doubted and (value.unit or value.kind == "metric"):
                column = columns.setdefault((value.kind, value.name, value.unit), _Column(value))
                column.amounts[test.drive] = value.amount
    return list(columns.values())


def _repeats(metric: _Column, held: _Column) -> bool:
    """Whether a check or a figure holds this very metric. Zeros alone agree by chance."""
    if held.first.kind == "metric" or (held.first.unit, held.amounts) != (metric.first.unit, metric.amounts):
        return False
    return any(held.amounts.values()) or held.first.name.endswith(metric.first.name.removesuffix("_s"))


def _spreads(test_id: str, tests: Sequence[TestResult]) -> Iterator[Spread]:
    columns = _columns(tests)
    for column in columns:
        value, amounts = column.first, column.amounts.values()
        if value.kind == "metric" and any(_repeats(column, other) for other in columns):
            continue
        middle = median(amounts)
        yield Spread(
            test=test_id,
            name=value.name,
            kind=value.kind,
            unit=value.unit,
            requirement=value.check.requirement if value.check else None,
            count=len(amounts),
            min=min(amounts),
            median=middle,
            max=max(amounts),
            outliers=_outliers(column, middle),
        )


def _some(serials: Sequence[str]) -> str:
    return ", ".join(serials) if len(serials) <= _MOST_NAMED else f"{len(serials)} drives"


def lot_warnings(record: RunRecord) -> list[str]:
    """A spread over unlike drives says little of any of them."""
    warnings = []
    for name, noun in (("firmware", "firmware revisions"), ("model", "models")):
        serials: dict[str, list[str]] = {}
        for drive in record.drives:
            if value := getattr(drive, name):
                serials.setdefault(value, []).append(drive.serial)
        if len(serials) > 1:
            named = "; ".join(f"{value} on {_some(own)}" for value, own in serials.items())
            warnings.append(f"the lot has {len(serials)} {noun}, and its spread mixes them: {named}")
    return warnings


def lot_of(record: RunRecord) -> Lot:
    """Only tests that passed or failed count: the values of the others tell of the bench."""
    by_id: dict[str, list[TestResult]] = {test.id: [] for test in record.tests}
    for test in filter(answered, record.tests):
        by_id[test.id].append(test)
    spreads = [spread for each in by_id.items() for spread in _spreads(*each)]
    return Lot(spreads=spreads, warnings=lot_warnings(record))
