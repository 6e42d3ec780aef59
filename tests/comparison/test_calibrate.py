import json
import shutil

import pytest

from ssdgate.comparison.calibrate import calibrate
from ssdgate.policy.load import load
from ssdgate.policy.model import for_capacity, resolved
from ssdgate.record.checks import judge
from tests.comparison.made_up_runs import Runs, at_most
from tests.support import SMALL, broken_checks

OWN = """
    def test_own(drive, gate):
        gate.at_most("custom.boot-up.max_read", drive.block_layer.time_read(0))
"""


def test_the_runs_pass_their_policy_and_a_worse_firmware_does_not(project):
    project.write("test_own.py", OWN)
    method = (
        "--set=consistency.spare=0%",
        "--set=consistency.duration=60s",
        "--set=custom.boot-up.max_read=1s",
    )
    targets = ("consistency", "test_own.py")
    # A limit that was set too high does not spoil a run.
    good = project.gate(*targets, *method, "--set=consistency.min_iops=90000", out="a")
    project.gate(*targets, *method, drive=f"{SMALL},seed=1", out="b").assert_verdict("pass")

    assert project.ssdgate("calibrate", "a", "b", "--out", "ours.toml").code == 0
    policy = load(str(project.folder / "ours.toml"))
    assert (policy.consistency.duration, policy.consistency.spare) == (60, [0])
    assert 0.75 < policy.consistency.min_iops / good.record["tests"][1]["metrics"]["min_iops"] <= 0.8
    assert policy.consistency.max_stall == 0.05 and policy.consistency.min_consistency > 0.8
    assert "the worst of 2 was" in (project.folder / "ours.toml").read_text()

    project.gate(*targets, "--policy=ours.toml", out="again").assert_verdict("pass")
    worse = project.gate("consistency", "--policy=ours.toml", drive="sim:active-gc,capacity=1GB", out="worse")
    assert "consistency.min_iops" in broken_checks(worse.record["tests"][0])
    project.ssdgate("calibrate", "a", "--out", "ours.toml").assert_refused("File exists")


def test_runs_that_are_not_known_good_or_not_alike_are_refused(project):
    project.gate("trim::test_one_block", drive=f"{SMALL},fault=trim-takes-neighbour", out="bad")
    project.gate("trim::test_one_block", drive="sim:steady,capacity=2GB", out="other")
    shutil.copytree(project.folder / "other", project.folder / "cut")
    (project.folder / "cut/result.json").write_text('{"format": 1, "verd')
    shutil.copytree(project.folder / "other", project.folder / "worse")
    record = json.loads((project.folder / "worse/result.json").read_text())
    record["comparison"] = {"verdict": "fail", "reason": "slower", "baselines": [], "changes": []}
    (project.folder / "worse/result.json").write_text(json.dumps(record))
    for folders, cause in (
        (["worse"], "regressed"),
        (["bad"], "not known-good"),
        (["other", "bad"], "different models or capacities"),
        (["other"], "measured no limit"),
        (["cut"], "not a whole record"),
        (["nowhere"], "holds no result.json"),
    ):
        project.ssdgate("calibrate", *folders).assert_refused(cause)


def test_lists_sizes_and_the_limits_of_pts_cells_are_kept(project):
    short = ["pts.block_sizes=8KiB", "pts.read_percents=0", "pts.profiles=client", "pts.cell_duration=2s"]
    short += ["pts.max_unsettled_cells=none", "pts.max_rounds=5", "endurance.amount=3GB"]
    limit = "pts.client.latency.8k_r0.max_latency=1s"
    project.gate("pts::test_latency", *(f"--set={each}" for each in (*short, limit))).assert_verdict("pass")
    assert project.ssdgate("calibrate", "out", "--out=own.toml").code == 0
    policy = load(str(project.folder / "own.toml"))
    assert (policy.pts.block_sizes, policy.endurance.amount) == ([8192], 3e9)
    assert 0 < policy.pts.limits["client.latency.8k_r0.max_latency"] < 1


def calibrated(folder, *runs):
    (path := folder / "ours.toml").write_text(calibrate(runs))
    return load(str(path)), path.read_text()


def test_a_failed_run_is_named_and_no_limit_is_one_that_cannot_fail(tmp_path, capsys):
    checks = [judge("consistency.min_iops", 0, ">=", 2000, "IOPS")]
    checks += [judge("stalls.min_recovered_iops", 0, ">=", 0, "IOPS")]
    checks += [at_most("custom.own.max_share", 0.8, 0.9, "fraction")]
    policy, text = calibrated(tmp_path, Runs(tmp_path)(outcome="fail", checks=checks))
    assert [policy[check.name] for check in checks] == [2000, 1000, 0.9]
    for said in (text, capsys.readouterr().err):
        assert "run1 failed consistency.min_iops" in said and said.count("not calibrated") == 3


def test_a_calibrated_time_does_not_grow_and_an_older_run_lacks_keys(tmp_path):
    make = Runs(tmp_path)
    old, new = (make(checks=[at_most("erase.max_time", 2, 600)]) for _ in range(2))
    del old.record.policy["erase"]["preparation"], old.record.policy["erase"]["max_time_per_tb"]
    new.record.policy["erase"]["max_time_per_tb"] = 20
    old.record.policy["custom"] = {"own": {"sizes": [512, "all"]}}
    policy, _ = calibrated(tmp_path, old, new)
    assert (for_capacity(policy, 10**13).erase.max_time, policy["custom.own.sizes"]) == (3, [512, "all"])


@pytest.mark.parametrize(("growth", "deadline"), [([], 90), (["deadlines.trim_per_tb=1min"], 600)])
def test_a_time_that_is_carried_over_grows_as_in_the_runs(tmp_path, growth, deadline):
    run = Runs(tmp_path)(checks=[at_most("erase.max_time", 2, 600)])
    run.record.policy = resolved(load(None, ["deadlines.trim=90s", *growth]))
    assert for_capacity(calibrated(tmp_path, run)[0], 10**13).deadlines.trim == deadline
