"""The values of a test that are worth comparing, and what kind of value each is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ssdgate import suite
from ssdgate.analysis.trace import Trace
from ssdgate.comparison.values import by_name, finite, numbered
from ssdgate.record.model import Check, Figure, TestResult, WorkloadResult
from ssdgate.record.stored import StoredRun

SHORTEST_WINDOW_S = 5
_TRIM_RATE = "stalls.min_trim_rate"

Statistic = Literal["mean", "minimum", "consistency", "stall", "latency"]


@dataclass(frozen=True)
class Kind:
    unit: str
    higher_is_better: bool
    tolerance: Literal["rate", "worst_rate", "latency", "stall"]
    statistic: Statistic | None = None
    """That of the trace whose relative noise stands for this value's."""
    worst_case: bool = False
    """A time that must also move by `least_time`."""
    paced: bool = True
    """A slow host changes it."""
    needs_window: bool = True
    least_noise: float = 0.0
    """As a share of the better value, for a tail of which the trace holds no series."""


MEAN_IOPS = Kind("IOPS", True, "rate", "mean")
MIN_IOPS = Kind("IOPS", True, "worst_rate", "minimum")
STALL = Kind("s", False, "stall", "stall", worst_case=True, paced=False, needs_window=False)
RECURRING_STALL = replace(STALL, statistic=None)
_LATENCY = Kind("s", False, "latency", "mean")
_KINDS = {
    "mean_iops": MEAN_IOPS,
    "min_iops": MIN_IOPS,
    "consistency": Kind("fraction", True, "worst_rate", "consistency"),
    "max_stall_s": STALL,
    "max_recurring_stall_s": RECURRING_STALL,
    "mean_latency_s": _LATENCY,
    "p99_latency_s": _LATENCY,
    "p99.9_latency_s": replace(_LATENCY, least_noise=0.5),
    "max_latency_s": Kind("s", False, "latency", "latency", worst_case=True, needs_window=False),
}


@dataclass(frozen=True)
class Sample:
    """One test in one run."""

    run: StoredRun
    test: TestResult


@dataclass(frozen=True)
class Source:
    """One workload of a sample. Its trace is read only if a change is large enough to need the noise."""

    sample: Sample
    workload: WorkloadResult

    @cached_property
    def trace(self) -> Trace | None:
        return self.sample.run.trace(self.sample.test, self.workload)

    @property
    def stalled_share(self) -> float:
        """Of the time in which its rates are judged."""
        start_s, end_s = self.workload.steady_from_s, self.workload.duration_s
        own = (each for each in self.workload.stalls if each.cause == "drive" and each.start_s >= start_s)
        return sum(stall.length_s for stall in own) / (end_s - start_s) if end_s > start_s else 0.0


@dataclass(frozen=True)
class Measure:
    kind: Kind
    value: float | None
    host_paced: bool = False
    source: Source | None = None
    timed_bytes: float | None = None
    """For a rate that comes from timing one command."""
    wait_s: float = 0.0
    """The test's longest stall, behind which that command may have waited."""
    sample: Sample | None = None

    @property
    def too_short(self) -> bool:
        if not (self.source and self.kind.needs_window):
            return False
        return self.source.workload.duration_s - self.source.workload.steady_from_s < SHORTEST_WINDOW_S


@dataclass(frozen=True)
class Metric:
    name: str
    baselines: list[Measure]
    candidate: Measure


def of_workloads(sample: Sample) -> dict[tuple[int, str], Measure]:
    measures = {}
    for index, workload in enumerate(each for each in sample.test.workloads if each.judged):
        source, values = Source(sample, workload), by_name(workload.metrics)
        for name, kind in _KINDS.items():
            value = finite(values.get(name))
            measures[index, name] = Measure(kind, value, workload.host_paced, source, sample=sample)
    return measures


def _is_amount(held: Check | Figure) -> bool:
    """A yes or no, a count of errors and a health counter show in the test's outcome."""
    is_count = isinstance(held, Check) and not held.unit and held.limit == 0
    return held.op != "==" and not is_count and not held.name.startswith("health.")


def _trimmed_bytes(sample: Sample) -> float | None:
    record = sample.run.record
    size = record.policy.get("stalls", {}).get("trim_size")
    quarters = [drive.capacity_bytes / 4 for drive in record.drives if drive.capacity_bytes]
    return float(min([size, *quarters])) if size else None


def of_checks(sample: Sample) -> dict[str, Measure]:
    test, measures = sample.test, {}
    everything: list[Check | Figure] = [*test.checks, *test.figures]
    amounts = list(filter(_is_amount, everything))
    host_paced = any(workload.host_paced for workload in test.workloads if workload.judged)
    for name, held in zip(numbered([each.name for each in amounts]), amounts, strict=True):
        is_trim = held.name == _TRIM_RATE
        is_rate = held.unit in ("IOPS", "B/s", "fraction") and not is_trim
        tolerance: Literal["worst_rate", "latency"] = "worst_rate" if is_rate else "latency"
        kind = Kind(held.unit, held.op == ">=", tolerance, worst_case=held.unit == "s", paced=is_rate)
        doubted = isinstance(held, Check) and held.passed is None
        value = None if doubted else finite(held.value)
        if like := suite.ask(test.id, "compared_as", test, held.name):
            kind = _KINDS[like.metric]
            kind = replace(kind, unit=held.unit, least_noise=like.noise or kind.least_noise)
            paced = host_paced if like.host_paced is None else like.host_paced
            measures[name] = Measure(kind, value, paced, sample=sample)
            continue
        timed_bytes = _trimmed_bytes(sample) if is_trim else None
        wait_s = test.metrics.max_stall_s or 0
        measures[name] = Measure(kind, value, host_paced, None, timed_bytes, wait_s, sample)
    return measures


def _repeats(checks: Sequence[Measure | None], workloads: Sequence[dict[tuple[int, str], Measure]]) -> bool:
    """Whether a check holds the same metric of a workload in every run."""
    known = [(it, own) for it, own in zip(checks, workloads, strict=True) if it and it.value is not None]
    return any(
        all(
            key in own and own[key].value == check.value and check.kind.unit in ("", own[key].kind.unit)
            for check, own in known
        )
        for key in workloads[-1]
    )


def metrics_of(baselines: Sequence[Sample], candidate: Sample) -> Iterator[Metric]:
    """Those that a baseline measured. The candidate's value may be None."""
    workloads = [of_workloads(sample) for sample in (*baselines, candidate)]
    names = list(numbered([each.name for each in candidate.test.workloads if each.judged]))
    for (index, name), now in workloads[-1].items():
        olds = [own[index, name] for own in workloads[:-1] if (index, name) in own]
        olds = [old for old in olds if old.value is not None]
        # One long side is enough: a pass of a fixed size that has become slow is the very thing to find.
        if olds and not (now.too_short and (now.value is None or all(old.too_short for old in olds))):
            yield Metric(f"{names[index]}: {name}" if len(names) > 1 else name, olds, now)
    checks = [of_checks(sample) for sample in (*baselines, candidate)]
    for name in dict.fromkeys(name for own in checks[:-1] for name in own):
        found = [own.get(name) for own in checks]
        olds = [old for old in found[:-1] if old and old.value is not None]
        if olds and not _repeats(found, workloads):
            yield Metric(name, olds, found[-1] or Measure(olds[0].kind, None))
