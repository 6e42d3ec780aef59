"""Several baselines, of which one may be odd."""

import pytest

from ssdgate.comparison.compare import compare
from ssdgate.record.model import Figure
from tests.comparison.made_up_runs import POLICY, TEST, Runs, at_most, flat, trace

HITCHES = [(at, 0.316) for at in range(10, 200, 20)]
BROKEN = {"outcome": "fail", "checks": [at_most("a.errors", 1, 0, "")]}
WARNED = at_most("a.rule", 1, 0, "").model_copy(update={"advisory": True})
FAULTS = {
    "slower": lambda run: run(trace(flat(18_000))),
    "hitching": lambda run: run(trace(stalls=HITCHES)),
    "one stall": lambda run: run(trace(stalls=[(50, 0.4)])),
    "latency": lambda run: run(trace(latency_s=0.2)),
    "broken check": lambda run: run(trace(), **BROKEN),
    "hang": lambda run: run(trace(), outcome="fail", reason="the drive hung"),
}


@pytest.fixture
def run(tmp_path):
    return Runs(tmp_path)


def against(*runs):
    return compare(runs[:-1], runs[-1], POLICY.compare)


def rated(run, percent, firmware="1"):
    made = run(figures=[Figure(name="a.iops", value=percent * 200, op=">=", unit="IOPS")])
    made.record.drives[0].firmware = firmware
    return made


@pytest.mark.parametrize("sound", [1, 2, 3])
@pytest.mark.parametrize("fault", FAULTS)
def test_an_odd_baseline_is_named_and_hides_nothing(run, fault, sound):
    odd, others = FAULTS[fault](run), [run(trace(flat(20_000 + 150 * it, seed=it))) for it in range(sound)]
    found = against(odd, *others, FAULTS[fault](run))
    assert found.verdict == "fail"
    (warning,) = found.warnings
    assert warning.startswith(f"the baseline {odd.folder} ")
    assert against(*others, odd, run(trace())).verdict == "pass"


def test_an_advisory_rule_that_one_baseline_broke_is_still_new(run):
    assert against(run(), run(checks=[WARNED]), run(checks=[WARNED])).verdict == "fail"
    assert against(*(run(checks=[WARNED]) for _ in range(3))).verdict == "pass"


@pytest.mark.parametrize(
    ("olds", "new", "reference", "verdict", "named"),
    [
        ([100, 100, 95.5], 94, 100, "fail", False),
        ([100, 95.5], 94, 100, "fail", False),
        ([102, 98, 90], 90, 100, "fail", True),
        ([100, 100, 90, 90], 90, 100, "fail", True),
        ([100, 100, 120], 100, 100, "pass", True),
        ([80, 99, 100, 101, 120], 93, 100, "fail", True),
        ([110, 100, 90], 90, 100, "pass", True),
        ([110, 100, 90], 80, 100, "fail", True),
        ([101, 99], 99, 100, "pass", False),
        ([101, 101, 99], 99, 100.33, "pass", False),
    ],
)
def test_the_reference_is_what_most_baselines_agree_on(run, olds, new, reference, verdict, named):
    found = against(*(run(trace(flat(percent * 200, seconds=50))) for percent in (*olds, new)))
    (mean,) = (change for change in found.changes if change.metric == "mean_iops")
    assert mean.baseline == pytest.approx(reference * 200, rel=0.002)
    assert (found.verdict, "disagrees" in "".join(found.warnings)) == (verdict, named)


def test_the_candidate_is_held_to_each_firmware(run):
    olds = [rated(run, 100, "1.0"), *(rated(run, 86, "1.1") for _ in range(3))]
    found = against(*olds, rated(run, 80))
    assert found.verdict == "fail"
    assert (found.changes[1].baseline, found.changes[1].detail) == (20_000, "against firmware 1.0")
    assert f"different firmware: 1.0 in {olds[0].folder}; 1.1 in {olds[1].folder}, " in found.warnings[0]
    assert against(*olds, rated(run, 100)).reason == "no regression: 2 unchanged, 0 improved"


def test_a_host_paced_baseline_does_not_blind_the_others(run):
    assert against(run(trace(host_paced=True)), run(trace()), run(trace(flat(18_000)))).verdict == "fail"


def test_a_drive_of_a_lot_is_held_to_its_own_earlier_run(run):
    lot, *others = rated(run, 100), rated(run, 100), rated(run, 70), run(**BROKEN)
    for other in others:
        lot.record.drives += other.record.drives
        lot.record.tests += other.record.tests
    found = against(lot, lot)
    assert found.verdict == "pass"
    assert f"the baseline {lot.folder} (S4) failed {TEST}" in found.warnings
    assert against(lot, rated(run, 70)).verdict == "fail"
