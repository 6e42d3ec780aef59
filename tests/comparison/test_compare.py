"""Each outcome of a comparison, on made-up records."""

import shutil

import numpy as np
import pytest

from ssdgate.comparison.comparable import bench_warnings, require_comparable
from ssdgate.comparison.compare import compare
from ssdgate.comparison.noise import block_error
from ssdgate.errors import Refused
from ssdgate.record.model import Figure, Metrics
from tests.comparison.made_up_runs import POLICY, TEST, Runs, at_most, flat, trace


@pytest.fixture
def run(tmp_path):
    return Runs(tmp_path)


def against(*runs):
    return compare(runs[:-1], runs[-1], POLICY.compare)


def outcomes(*runs):
    return {change.metric: change.outcome for change in against(*runs).changes}


@pytest.mark.parametrize(
    ("level", "outcome", "verdict"),
    [(19_400, "unchanged", "pass"), (18_000, "regressed", "fail"), (22_000, "improved", "pass")],
)
def test_mean_rate(run, level, outcome, verdict):
    found = against(run(trace()), run(trace(flat(level, seed=1))))
    (mean,) = (change for change in found.changes if change.metric == "mean_iops")
    assert (mean.outcome, found.verdict) == (outcome, verdict)
    assert mean.change == pytest.approx(level / 20_000 - 1, abs=0.005)


def test_a_loss_within_the_swings_of_a_run_is_noise(run):
    swings = [level for level in (14_000, 26_000) * 5 for _ in range(20)]
    runs = run(trace(swings)), run(trace([rate * 0.9 for rate in swings]))
    assert outcomes(*runs)["mean_iops"] == "unchanged"
    assert "within the noise" in against(*runs).changes[1].detail
    assert against(*runs) == against(*runs)


def test_the_bootstrap_allows_for_seconds_that_come_together():
    series = np.repeat(np.random.default_rng(0).normal(size=40), 40)
    assert block_error(series, "mean") == pytest.approx(series.std() / 40**0.5, rel=0.15)


@pytest.mark.parametrize(("spread", "outcome"), [(100, "regressed"), (2000, "unchanged")])
def test_the_spread_between_baselines_is_noise(run, spread, outcome):
    baselines = [run(trace(flat(20_000 + step * spread))) for step in (-1, 0, 1)]
    assert outcomes(*baselines, run(trace(flat(18_000))))["mean_iops"] == outcome


def test_one_slow_second_is_noise_but_ruined_consistency_is_not(run):
    assert against(run(trace()), run(trace([14_000, *flat()[1:]]))).verdict == "pass"
    found = outcomes(run(trace()), run(trace([2000, 38_000] * 100)))
    assert found["consistency"] == found["min_iops"] == "regressed"
    assert found["mean_iops"] == "unchanged"


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [(0, 0.06, "unchanged"), (0, 0.4, "regressed"), (0.2, 0.3, "unchanged"), (2, 0.2, "improved")],
)
def test_a_lone_stall(run, before, after, outcome):
    runs = (run(trace(stalls=[(50, length)] if length else [])) for length in (before, after))
    assert outcomes(*runs)["max_stall_s"] == outcome


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [(0, 0.06, "regressed"), (0.5, 0.55, "unchanged"), (0.5, 0.7, "regressed"), (0.06, 0, "improved")],
)
def test_a_recurring_stall(run, before, after, outcome):
    runs = (run(trace(stalls=[(at, it) for at in range(10, 200, 20) if it])) for it in (before, after))
    assert outcomes(*runs)["max_recurring_stall_s"] == outcome


@pytest.mark.parametrize(("latency_s", "outcome"), [(0.04, "unchanged"), (0.2, "regressed")])
def test_the_longest_latency_must_move_by_the_least_time(run, latency_s, outcome):
    assert outcomes(run(trace()), run(trace(latency_s=latency_s)))["max_latency_s"] == outcome


def test_a_short_workload_has_no_rates(run):
    found = outcomes(run(trace(flat(seconds=3))), run(trace(flat(9000, seconds=3))))
    assert set(found) == {"outcome", "max_stall_s", "max_recurring_stall_s", "max_latency_s"}


def test_checks_are_listed_once_and_health_is_not(run):
    def one(erase_s, warmth):
        checks = [
            at_most("consistency.max_latency", 0.005, 2),
            at_most("erase.max_time", erase_s, 600),
            at_most("health.temperature", warmth, 70, "C"),
            at_most("erase.stamps_gone", 0, 0, ""),
        ]
        return run(trace(), checks=checks)

    assert {name: it for name, it in outcomes(one(2, 30), one(9, 60)).items() if "." in name} == {
        "erase.max_time": "regressed"
    }


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [(4e9, 4e10, "improved"), (4e10, 4e9, "regressed"), (4e12, 1e12, "unchanged")],
)
def test_trim_rate_is_judged_by_its_time(run, before, after, outcome):
    figures = (Figure(name="stalls.min_trim_rate", value=it, op=">=", unit="B/s") for it in (before, after))
    assert outcomes(*(run(figures=[each]) for each in figures))["stalls.min_trim_rate"] == outcome


@pytest.mark.parametrize(("seconds", "verdict"), [(1.5, "pass"), (5, "fail")])
def test_a_trim_may_land_behind_a_stall(run, seconds, verdict):
    figures = (
        Figure(name="stalls.min_trim_rate", value=2e10 / it, op=">=", unit="B/s") for it in (0.1, seconds)
    )
    assert (
        against(*(run(figures=[each], metrics=Metrics(max_stall_s=2)) for each in figures)).verdict == verdict
    )


def test_a_value_that_the_candidate_lacks_is_inconclusive(run):
    found = against(run(checks=[at_most("erase.max_time", 2, 600)]), run())
    assert found.verdict == "inconclusive"
    assert "erase.max_time" in found.reason


@pytest.mark.parametrize(
    ("old_paced", "new_paced", "level", "verdict"),
    [
        (True, False, 5000, "fail"),
        (True, False, 14_000, "inconclusive"),
        (True, False, 20_000, "inconclusive"),
        (False, True, 5000, "inconclusive"),
        (True, True, 5000, "inconclusive"),
    ],
)
@pytest.mark.parametrize("old_outcome", ["pass", "inconclusive"])
def test_a_host_paced_rate_is_a_lower_bound(run, old_paced, new_paced, level, verdict, old_outcome):
    baseline = run(trace(host_paced=old_paced), outcome=old_outcome)
    assert against(baseline, run(trace(flat(level), host_paced=new_paced))).verdict == verdict


BROKEN = {"outcome": "fail", "checks": [at_most("a.max_time", 1.02, 1)]}
ENDINGS = {
    "pass": {"checks": [at_most("a.max_time", 0.98, 1)]},
    "lax": {"checks": [at_most("a.max_time", 1.02, 2)]},
    "fail": BROKEN,
    "fail twice": BROKEN | {"checks": [*BROKEN["checks"], at_most("a.errors", 1, 0, "")]},
    "waived": BROKEN | {"waived": True},
    "hang": {"outcome": "fail", "reason": "it hung"},
    **{outcome: {"outcome": outcome} for outcome in ("inconclusive", "unsupported", "not-run")},
}


@pytest.mark.parametrize(
    ("before", "after", "outcome", "verdict"),
    [
        ("pass", "fail", "regressed", "fail"),
        ("pass", "hang", "regressed", "fail"),
        ("fail", "hang", "regressed", "fail"),
        ("fail", "fail twice", "regressed", "fail"),
        ("unsupported", "fail", "regressed", "fail"),
        ("pass", "waived", "unchanged", "pass"),
        ("fail", "fail", "unchanged", "pass"),
        ("hang", "hang", "unchanged", "pass"),
        ("lax", "fail", "unchanged", "pass"),
        ("fail", "pass", "improved", "pass"),
        ("pass", "inconclusive", "inconclusive", "inconclusive"),
        ("pass", "unsupported", "inconclusive", "inconclusive"),
        ("pass", "not-run", "inconclusive", "inconclusive"),
        ("not-run", "fail", "inconclusive", "inconclusive"),
        ("unsupported", "unsupported", None, "inconclusive"),
    ],
)
def test_outcomes(run, before, after, outcome, verdict):
    runs = run(**ENDINGS[before]), run(**ENDINGS[after])
    assert (outcomes(*runs).get("outcome"), against(*runs).verdict) == (outcome, verdict)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (["trim::test_a"], [], "inconclusive"),
        ([], ["trim::test_a"], "pass"),
        (["firmware::flash", "firmware::test_a"], [], "pass"),
        (["firmware::flash", "firmware::test_a"], ["firmware::flash"], "inconclusive"),
    ],
    ids=["missing", "new", "not flashed", "flashed"],
)
def test_a_test_on_one_side(run, before, after, verdict):
    assert against(run(also=before), run(also=after)).verdict == verdict


CHANGES = {
    "model is 'M' in the baseline and 'N'": lambda it: setattr(it.drives[0], "model", "N"),
    "capacity_bytes": lambda it: setattr(it.drives[0], "capacity_bytes", 1),
    "simulated and the candidate's is real": lambda it: setattr(it.drives[0], "simulated", False),
    "consistency.duration": lambda it: it.policy["consistency"].update(duration=20),
    "queue_depth": lambda it: it.tests[0].workloads[0].load.update(queue_depth=1),
    "job file": lambda it: it.tests[0].workloads[0].load.update(fio_job="[a]"),
    "number of workloads": lambda it: it.tests[0].workloads.clear(),
}


@pytest.mark.parametrize("words", CHANGES)
def test_refusals(run, words):
    baseline, candidate = run(trace()), run(trace())
    CHANGES[words](candidate.record)
    with pytest.raises(Refused, match=words):
        require_comparable([baseline], candidate.record)


def test_seeds_limits_and_other_suites_keys_may_differ(run):
    runs = run(trace()), run(trace())
    for seed, each in enumerate(runs):
        each.record.tests[0].workloads[0].load["fio_job"] = f"[a]\nrandseed={seed}\nbs=4k\n"
    runs[1].record.policy["consistency"]["min_iops"] = 1
    runs[1].record.policy["stalls"]["duration"] = 9
    found = against(*runs)
    assert (found.verdict, found.warnings) == ("pass", [])


def test_another_bench_and_lost_traces_are_warnings(run):
    baseline, candidate = run(trace()), run(trace(flat(18_000)))
    candidate.record.bench = {"kernel": "6.8", "tools": {"fio": "3.36"}, "link": "16 GT/s"}
    shutil.rmtree(baseline.folder / "evidence")
    found = against(baseline, candidate)
    assert [warning.split()[0] for warning in found.warnings] == ["kernel", "link", "fio", "traces"]
    assert found.verdict == "fail"


@pytest.mark.parametrize(
    ("name", "before", "after", "shown"),
    [
        ("aspm", ["off"], ["l1"], "'l1'"),
        ("aspm", ["off"], ["off", "off"], None),
        ("aspm", ["off"], ["off", "l1"], "['l1', 'off']"),
        ("aspm", ["l1", "off"], ["off", "l1"], None),
        ("aspm", [None], ["off"], None),
        ("link_power_management_policy", ["max_performance"], ["min_power"], "'min_power'"),
        ("quirks", [None], ["no_apst"], "'no_apst'"),
    ],
)
def test_other_link_power_management_on_any_drive_is_a_warning(run, name, before, after, shown):
    runs = run(trace()), run(trace())
    for each, values in zip(runs, (before, after), strict=True):
        benches = [{"settings": {name: value} if value else {}} for value in values]
        drive = each.record.drives[0]
        each.record.drives = [drive.model_copy(update={"simulated": False, "bench": it}) for it in benches]
    warning = f"{name} is {before[0]!r} in the baseline and {shown} in the candidate"
    assert list(bench_warnings(runs[:1], runs[1])) == ([warning] if shown else [])


@pytest.mark.parametrize(("method", "count"), [("secure-erase", 0), (None, 0), ("trim", 1)])
def test_another_erase_in_preparation_is_a_warning(tmp_path, method, count):
    make = Runs(tmp_path)
    old, new = make(trace(), erase_method="secure-erase"), make(trace(), erase_method=method)
    found = compare([old], new, POLICY.compare)
    warning = f"the erase that prepared {TEST} is 'secure-erase' in the baseline and 'trim' in the candidate"
    assert (found.verdict, found.warnings) == ("pass", [warning] * count)
