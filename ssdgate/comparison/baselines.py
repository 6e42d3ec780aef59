"""Which of several baselines a value is held to. An odd one must not hide a regression."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ssdgate.comparison.change import change_of, has_moved
from ssdgate.comparison.measures import RECURRING_STALL, Measure, Metric, Sample
from ssdgate.policy.tables import Tolerances
from ssdgate.record.model import RunRecord
from ssdgate.record.stored import StoredRun
from ssdgate.text import and_more
from ssdgate.units import show

_APART = 1.5
"""An odd value is further from the others than this many times their range."""


def samples_for(serial: str, candidate: RunRecord, baselines: Sequence[StoredRun]) -> list[Sample]:
    """Where a lot is run again, each drive is held to itself: a slow sample is no regression."""
    samples = []
    for run in baselines:
        own = [test for test in run.record.tests if test.drive == serial and len(candidate.drives) > 1]
        samples += [Sample(run, test) for test in own or run.record.tests]
    return samples


def by_firmware(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    """Runs of one firmware add up. What differs between two is no noise."""
    groups = defaultdict(list)
    for sample in samples:
        drives = sample.run.record.drives
        firmware = next((each.firmware for each in drives if each.serial == sample.test.drive), None)
        groups[firmware or "unknown"].append(sample)
    return groups


def _best_first(metric: Metric) -> list[Measure]:
    is_reversed = metric.candidate.kind.higher_is_better
    return sorted(metric.baselines, key=lambda old: old.value or 0, reverse=is_reversed)


def agreeing(metric: Metric, tolerances: Tolerances) -> Metric:
    """Without the baselines that stand apart from the majority. Of two equal halves, the better holds."""
    kind, olds = metric.candidate.kind, _best_first(metric)
    if kind.paced:
        olds = [old for old in olds if not old.host_paced] or olds
    if kind == RECURRING_STALL:  # like a failure, it is known only if every baseline has it
        olds = [old for old in olds if not old.value] or olds
    if len(olds) > 1:
        values, half = [old.value or 0 for old in olds], len(olds) // 2
        # Less than a tolerance would already widen the noise far beyond it.
        strict = tolerances.model_copy(update={name: value / 2 for name, value in tolerances})

        def width(part: Sequence[float]) -> float:
            return abs(part[0] - part[-1])

        def is_apart(value: float, part: Sequence[float], usual: float) -> bool:
            nearest = min(max(value, min(part)), max(part))
            return abs(value - nearest) > _APART * usual and has_moved(metric, nearest, value, strict)

        better, worse = values[:half], values[half:]
        if len(better) == len(worse) and is_apart(worse[0], better, max(width(better), width(worse))):
            olds = olds[:half]
        else:
            most = min((values[at : at + half + 1] for at in range(len(values) - half)), key=width)
            olds = [old for old in olds if not is_apart(old.value or 0, most, width(most))]
    return replace(metric, baselines=olds)


def _name(run: StoredRun, serial: str) -> str:
    return f"{run.folder} ({serial})" if len(run.record.drives) > 1 else str(run.folder)


def odd_ones(
    test: str, whole: Metric, kept: Metric, tolerances: Tolerances, among: int
) -> Iterator[tuple[str, str]]:
    """Each baseline that would not pass for a run of the others' firmware, and in which value."""
    best, *others = _best_first(kept)
    pairs = [(kept.baselines, old) for old in whole.baselines if all(old is not it for it in kept.baselines)]
    for olds, old in [*pairs, *(([best], worst) for worst in others[-1:])]:
        change = change_of(test, Metric(whole.name, olds, old), tolerances, among)
        if old.sample and change.outcome in ("regressed", "improved"):
            amounts = f"{show(change.candidate, change.unit)} against {show(change.baseline, change.unit)}"
            yield _name(old.sample.run, old.sample.test.drive), f"{whole.name} of {test} ({amounts})"


def _failed(record: RunRecord) -> dict[str, list[str]]:
    failed = defaultdict(list)
    for test in record.tests:
        if test.outcome == "fail" and not test.waived:
            failed[test.drive].append(test.id)
    return failed


def baseline_warnings(baselines: Sequence[StoredRun], odd: Sequence[tuple[str, str]]) -> Iterator[str]:
    folders = defaultdict(list)
    for run in baselines:
        for firmware in run.record.firmware:
            folders[firmware].append(str(run.folder))
    if len(folders) > 1:
        named = "; ".join(f"{firmware} in {', '.join(own)}" for firmware, own in folders.items())
        yield f"the baselines run different firmware: {named}"
    for run in baselines:
        for serial, tests in _failed(run.record).items():
            yield f"the baseline {_name(run, serial)} failed {and_more(tests)}"
    for name in dict(odd):
        values = [value for each, value in odd if each == name]
        yield f"the baseline {name} disagrees with the other runs of its firmware in {and_more(values)}"
