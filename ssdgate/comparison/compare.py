"""Is this build worse than the baseline, and where?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ssdgate.comparison.baselines import agreeing, baseline_warnings, by_firmware, odd_ones, samples_for
from ssdgate.comparison.causes import NOT_COMPARED, Group, groups_of
from ssdgate.comparison.change import answered, change_of, outcome_change
from ssdgate.comparison.comparable import bench_warnings, require_comparable
from ssdgate.comparison.measures import Metric, Sample, metrics_of
from ssdgate.policy.tables import Tolerances
from ssdgate.record.model import FLASH_ID, FLASH_SUITE, Change, RunComparison, RunRecord, TestResult, Verdict
from ssdgate.record.stored import StoredRun
from ssdgate.text import and_more

_WORST_FIRST = ("regressed", "inconclusive", "unchanged", "improved")


@dataclass(frozen=True)
class _Pairing:
    test_id: str
    name: str
    drive: str
    outcome: Change | None
    metrics: list[tuple[str, Metric]]
    """Each once for every firmware among the baselines."""
    measured: bool


def _needs_a_flash(name: str, candidate: RunRecord) -> bool:
    flashed = any(test.id == FLASH_ID for test in candidate.tests)
    return name.startswith(f"{FLASH_SUITE}::") and (not flashed or name in candidate.left_out)


def _has_values(test: TestResult) -> bool:
    """A test that the host's pace left inconclusive still gives a lower bound."""
    return answered(test) or any(each.judged and each.host_paced for each in test.workloads)


def _pairings(baselines: Sequence[StoredRun], candidate: StoredRun) -> Iterator[_Pairing]:
    record = candidate.record
    for drive in record.drives:
        earlier = samples_for(drive.serial, record, baselines)
        own = {test.id: test for test in record.tests if test.drive == drive.serial}
        for test_id in dict.fromkeys([*own, *(sample.test.id for sample in earlier)]):
            if (new := own.get(test_id)) is None and _needs_a_flash(test_id, record):
                continue
            name = f"{test_id} on {drive.serial}" if len(record.drives) > 1 else test_id
            olds = [sample for sample in earlier if sample.test.id == test_id]
            metrics = [
                (firmware, metric)
                for firmware, usable in by_firmware([old for old in olds if _has_values(old.test)]).items()
                if new and _has_values(new)
                for metric in metrics_of(usable, Sample(candidate, new))
            ]
            measured = bool(new and new.measured and answered(new))
            outcome = outcome_change(name, [old.test for old in olds], new)
            yield _Pairing(test_id, name, drive.serial, outcome, metrics, measured)


def _worst_change(by_revision: dict[str, Change]) -> Change:
    """The candidate must hold against each firmware."""

    def rank(revision: str) -> tuple[int, float]:
        change = by_revision[revision]
        size = abs((change.candidate or 0) - (change.baseline or 0))
        return _WORST_FIRST.index(change.outcome), size if change.outcome == "improved" else -size

    change = by_revision[revision := min(by_revision, key=rank)]
    if len(by_revision) > 1 and change.outcome == "regressed":
        change.detail = "; ".join(filter(None, (change.detail, f"against firmware {revision}")))
    return change


def _worst_cause(groups: Sequence[Group]) -> str:
    first, *others = (group for group in groups if group.outcome == groups[0].outcome)
    test, *more = dict.fromkeys(change.test for change in first.changes)
    title = first.title.removeprefix(NOT_COMPARED)
    if first.outcome == "inconclusive" and (metric := first.changes[0].metric) != "outcome":
        test += f" ({metric})"
    text = f"{title[:1].lower()}{title[1:]}, in {test}" + (f" and {len(more)} more" if more else "")
    return text + (f"; and {len(others)} other cause{'s' * (len(others) > 1)}" if others else "")


def _verdict(changes: Sequence[Change], compared: bool, firmware: Sequence[str]) -> tuple[Verdict, str]:
    groups = groups_of(changes)
    baseline = "the baseline" + (f" (firmware {', '.join(firmware)})" if firmware else "")
    if groups and groups[0].outcome == "regressed":
        return "fail", f"regressed against {baseline}: {_worst_cause(groups)}"
    if groups and groups[0].outcome == "inconclusive":
        return "inconclusive", f"not comparable with {baseline}: {_worst_cause(groups)}"
    if not compared:
        return "inconclusive", "nothing could be compared: the runs share no measured test"
    improved = sum(change.outcome == "improved" for change in changes)
    return "pass", f"no regression: {len(changes) - improved} unchanged, {improved} improved"


def _warnings(pairings: Sequence[_Pairing]) -> Iterator[str]:
    if new := [each.name for each in pairings if each.measured and not (each.outcome or each.metrics)]:
        yield f"the baseline did not measure {and_more(new)}"
    for metric in (metric for pairing in pairings for _, metric in pairing.metrics):
        for source in filter(None, (measure.source for measure in (*metric.baselines, metric.candidate))):
            run, test = source.sample.run, source.sample.test
            if metric.name.endswith("mean_iops") and not run.evidence(test, source.workload.trace):
                yield f"traces are missing from {run.folder}, so the noise within that run is left out"


def compare(baselines: Sequence[StoredRun], candidate: StoredRun, tolerances: Tolerances) -> RunComparison:
    """It reads neither the candidate's verdict nor whether it finished: a run settles those afterwards."""
    require_comparable(baselines, candidate.record)
    pairings = list(_pairings(baselines, candidate))
    among = sum(len(pairing.metrics) for pairing in pairings)
    changes: list[Change] = []
    odd: list[tuple[str, str]] = []
    for pairing in pairings:
        found: dict[str, dict[str, Change]] = defaultdict(dict)
        for revision, metric in pairing.metrics:
            kept = agreeing(metric, tolerances)
            odd += odd_ones(pairing.test_id, metric, kept, tolerances, among)
            found[metric.name][revision] = change_of(pairing.name, kept, tolerances, among)
        own = [*filter(None, [pairing.outcome]), *map(_worst_change, found.values())]
        changes += [change.model_copy(update={"drive": pairing.drive}) for change in own]
    firmware = {str(baseline.folder): baseline.record.firmware for baseline in baselines}
    revisions = list(dict.fromkeys(each for own in firmware.values() for each in own))
    verdict, reason = _verdict(changes, any(each.measured and each.outcome for each in pairings), revisions)
    warnings = [*baseline_warnings(baselines, odd), *bench_warnings(baselines, candidate)]
    return RunComparison(
        verdict=verdict,
        reason=reason,
        baselines=[str(baseline.folder) for baseline in baselines],
        baseline_firmware=firmware,
        changes=changes,
        warnings=list(dict.fromkeys([*warnings, *_warnings(pairings)])),
    )
