"""Is the latest build worse than the first, and since which build?"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np

from ssdgate.comparison.change import outcome_change
from ssdgate.policy.tables import Tolerances
from ssdgate.record.model import RunRecord, Verdict
from ssdgate.record.stored import open_run
from ssdgate.report.wording import describe_model
from ssdgate.text import and_more
from ssdgate.trend import wear, wording
from ssdgate.trend.model import Build, Outcome, TestTrend, Trend, ValueTrend
from ssdgate.trend.runs import AlikeRuns, History, Run
from ssdgate.trend.values import ValueHistory, trends_of

_ANSWERS = ("pass", "fail", "waived")
_WORST_FIRST = get_args(Outcome)
_NOT_RUN_SINCE = "it was worse when it last ran, and the latest build did not run it"


def _named(builds: Sequence[Build]) -> list[Build]:
    """By the labels that differ, or else the firmware, and by the folder where those are not enough."""
    keys = dict.fromkeys(key for build in builds for key in build.labels)
    telling = [key for key in keys if len({build.labels.get(key) for build in builds}) > 1]
    names = [
        ", ".join(f"{key}={build.labels[key]}" for key in telling if key in build.labels) or build.firmware
        for build in builds
    ]
    for part in (lambda folder: Path(folder).absolute().name, str):
        counts = Counter(names)
        names = [
            f"{name.rpartition(' (')[0] or name} ({part(build.folder)})" if counts[name] > 1 else name
            for name, build in zip(names, builds, strict=True)
        ]
    return [build.model_copy(update={"name": name}) for name, build in zip(names, builds, strict=True)]


def _tests(runs: Sequence[Run]) -> Iterator[TestTrend]:
    @cache
    def record_of(build: int) -> RunRecord:
        return open_run(runs[build].build.folder).record

    for test_id in dict.fromkeys(test_id for run in reversed(runs) for test_id in run.outcomes):
        outcomes = [run.outcomes.get(test_id) for run in runs]
        *earlier, last = (build for build, outcome in enumerate(outcomes) if outcome)
        failed = [build for build, outcome in enumerate(outcomes) if outcome == "fail"]
        passed = max((at for at, outcome in enumerate(outcomes) if outcome in ("pass", "waived")), default=-1)
        first = [build for build in earlier if outcomes[build] in _ANSWERS][:1] or earlier[:1]
        olds = [test for build in first for test in record_of(build).tests if test.id == test_id]
        changes = [outcome_change(test_id, olds, it) for it in record_of(last).tests if it.id == test_id]
        found = [(it.outcome, it.detail.replace("the baseline", "the first build")) for it in changes if it]
        outcome, detail = min(found, key=lambda it: _WORST_FIRST.index(it[0]), default=("unchanged", ""))
        if last < len(runs) - 1:
            outcome, detail = (
                ("inconclusive", _NOT_RUN_SINCE) if outcome == "regressed" else ("unchanged", "")
            )
        yield TestTrend(
            test=test_id,
            outcome=outcome,
            detail=detail,
            first_failing=next(iter(failed), None),
            failing_since=next((build for build in failed if build > passed), None),
            outcomes=outcomes,
        )


def _histories(kept: AlikeRuns, tolerances: Tolerances) -> Iterator[ValueHistory]:
    of_workloads = set()
    for column in sorted(kept.kinds, key=lambda column: column.is_check):
        values = np.array([run.values.get(column, math.nan) for run in kept.runs])
        # Many checks hold a metric of a workload, which is followed already.
        content = column.test, values.tobytes()
        if not column.is_check:
            of_workloads.add(content)
        if not (column.is_check and content in of_workloads) and np.sum(~np.isnan(values)) > 1:
            yield ValueHistory(column.test, column.metric, kept.kinds[column], values, tolerances)


def _values(kept: AlikeRuns, tolerances: Tolerances) -> list[ValueTrend]:
    values, runs = trends_of(list(_histories(kept, tolerances))), kept.runs
    for value in values:
        if value.values[-1] is not None:
            continue
        answers = [build for build, run in enumerate(runs) if run.outcomes.get(value.test) in _ANSWERS]
        was_measured = any(value.values[build] is not None for build in (answers[0], answers[-2]))
        if answers[-1] == len(runs) - 1 and was_measured:
            value.outcome = "inconclusive"
            value.detail = "the latest build did not measure it, or the host set the pace"
        elif value.outcome == "regressed":
            value.outcome, value.detail = "inconclusive", _NOT_RUN_SINCE
        else:
            value.outcome, value.detail = "unchanged", "the latest build did not measure it"

    weights: dict[tuple[str, int], float] = defaultdict(float)
    for move in (move for value in values for move in value.moves):
        weights[move.kind, move.build] += move.tolerances

    def rank(value: ValueTrend) -> tuple[float, ...]:
        """Values that move together outweigh a noisy one. A stall comes before the latencies it causes."""
        weight = max((weights[move.kind, move.build] for move in value.moves), default=0)
        size = max((move.tolerances for move in value.moves), default=-1 if value.outliers else -math.inf)
        return _WORST_FIRST.index(value.outcome), -weight, not (weight and "stall" in value.metric), -size

    return sorted(values, key=rank)


def _always_paced_before(runs: Sequence[Run]) -> list[str]:
    """The tests of the latest build that have no earlier rate to be held to."""
    *earlier, latest = runs
    paced = dict.fromkeys(test for run in earlier for test in run.host_paced if test in latest.outcomes)
    return [
        test
        for test in paced
        if all(test in run.host_paced for run in earlier if run.outcomes.get(test) in _ANSWERS)
    ]


def _measured_only_at_first(kept: AlikeRuns) -> list[str]:
    """One point has no trend, so these are not among the values."""
    first, *later = kept.runs
    return [
        f"{column.metric} in {column.test}"
        for column in first.values
        if column in kept.kinds
        and later[-1].outcomes.get(column.test) in _ANSWERS
        and not any(column in run.values for run in later)
    ]


def _verdict(trend: Trend, history: History, latest: RunRecord) -> tuple[Verdict, str]:
    if len(trend.builds) < 2:
        return "inconclusive", "there is only one run. Give two or more of one drive model and workload"
    everything: list[TestTrend | ValueTrend] = [*trend.tests, *trend.values]
    first, last = trend.builds[0].name, trend.builds[-1].name
    if regressed := [each for each in everything if each.outcome == "regressed"]:
        return "fail", f"{last} is worse than {first}: {wording.worst(trend, regressed)}"
    if newer := history.newer:
        return "inconclusive", f"the latest run, {newer.folder}, is left out: {newer.reason}"
    if not latest.finished:
        return "inconclusive", f"the run of {last} did not finish"
    if unknown := [each for each in everything if each.outcome == "inconclusive"]:
        return "inconclusive", f"cannot tell whether {last} is worse: {wording.worst(trend, unknown)}"
    if paced := history.kept.runs[-1].host_paced:
        return "inconclusive", f"the host set the pace of {last} in {and_more(paced)}"
    if paced := _always_paced_before(history.kept.runs):
        return "inconclusive", f"the host set the pace of every earlier build in {and_more(paced)}"
    if lost := _measured_only_at_first(history.kept):
        return "inconclusive", f"only {first} measured {and_more(lost)}"
    measured = {test.id for test in latest.tests if test.measured}
    compared = (it for it in trend.tests if it.test in measured and it.outcomes[-1] in _ANSWERS)
    if not any(outcome in _ANSWERS for test in compared for outcome in test.outcomes[:-1]):
        return "inconclusive", f"{last} shares no measured test with the earlier builds"
    return "pass", f"{last} is no worse than {first}"


def _warnings(trend: Trend, runs: Sequence[Run]) -> Iterator[str]:
    latest = trend.builds[-1]
    if latest.verdict == "fail":
        yield f"{latest.name} fails its own limits; this verdict is about the change alone"
    if paced := [build.name for build, run in zip(trend.builds, runs, strict=True) if run.host_paced]:
        yield f"the host set the pace in {and_more(paced)}, so those rates and latencies are left out"
    if missing := [test.test for test in trend.tests if not test.outcomes[-1]]:
        yield f"{latest.name} did not run {and_more(missing)}"
    for build in sorted({move.build for it in trend.values for move in it.moves if move.kind == "step"}):
        before, after = (run.bench | {"drive": list(run.build.drives)} for run in runs[build - 1 : build + 1])
        changed = [name for name in after if before.get(name, after[name]) != after[name]]
        if changed := [name for name in changed if not (name == "drive" and trend.simulated)]:
            was, now = (", ".join(map(str, facts[changed[0]])) for facts in (before, after))
            yield (
                f"the step at {trend.builds[build].name} may not be the firmware's: "
                f"{and_more(changed)} changed there too, from {was} to {now}"
            )
    yield from wear.warnings(trend.wear)


def judge(history: History, latest: RunRecord, tolerances: Tolerances) -> Trend:
    runs = history.kept.runs
    trend = Trend(
        verdict="inconclusive",
        reason="",
        drive="".join(describe_model(drive, firmware=False) for drive in latest.drives[:1]),
        simulated=any(drive.simulated for drive in latest.drives),
        builds=_named([run.build for run in runs]),
        tests=sorted(_tests(runs), key=lambda it: (_WORST_FIRST.index(it.outcome), it.first_failing is None)),
        values=_values(history.kept, tolerances),
        wear=wear.wear_of([run.readings for run in runs]),
        left_out=history.left_out,
        warnings=[],
    )
    trend.verdict, trend.reason = _verdict(trend, history, latest)
    trend.warnings = list(_warnings(trend, runs))
    return trend
