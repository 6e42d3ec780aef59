"""Order, the dry run, and the command that repeats a failure."""

import re
import shlex

import pytest

from ssdgate import suite
from ssdgate.errors import Refused
from ssdgate.run import plans
from tests.support import SMALL

OWN = """
    import pytest
    from ssdgate import RandomRead

    @pytest.mark.drive_state("steady")
    def test_steady(drive, gate):
        gate.at_most("custom.it.max_draw", drive.random.randrange(1, 10**9))

    @pytest.mark.drive_state("filled")
    def test_filled(drive): drive.run(RandomRead(duration=2))

    def test_any(drive):
        open("ran", "w").close()
        drive.flush()
"""


def test_tests_run_by_state_and_a_failure_repeats_alone(project):
    project.write("test_own.py", OWN)
    run = project.gate("test_own.py", "--set", "custom.it.max_draw=0")
    assert [test["id"].partition("::test_")[2] for test in run.record["tests"]] == ["any", "filled", "steady"]
    assert [load["name"] for load in run.test("test_steady")["workloads"]] == ["write until steady"]

    (line,) = re.findall(r"Repeat: (.*)", run.stdout)
    again = project.ssdgate(*shlex.split(line)[1:], "--out=out2")
    again.folder = project.folder / "out2"
    assert again.test("test_steady")["checks"][0] == run.test("test_steady")["checks"][0]
    assert [load["name"] for load in again.test("test_steady")["workloads"]] == [
        "fill",
        "end of the fill",
        "write until steady",
    ]


def test_a_dry_run_runs_no_test_and_leaves_no_record(project):
    project.write("test_own.py", OWN)
    run = project.gate("smoke", "test_own.py", "--dry-run", drive=SMALL)
    assert run.code == 3, run.stdout + run.stderr
    assert (
        "test_steady (preconditioning only" in run.stdout
        and "stalls::test_recurring_stalls[seq" in run.stdout
    )
    assert "consistency" not in run.stdout and "there is no verdict" in run.stdout
    assert not run.folder.exists() and not (project.folder / "ran").exists()


def test_the_dry_run_is_near_what_release_does(project):
    estimate = project.gate("--dry-run", drive="sim:steady").stdout
    terabytes, hours, minutes = re.search(r"([\d.]+) TB +(\d+):(\d+):\d+ +in all", estimate).groups()
    run = project.gate(drive="sim:steady")
    run.assert_verdict("pass")
    tests = run.record["tests"]
    assert {test["suite"] for test in tests} == {
        "integrity",
        "erase",
        "trim",
        "health",
        "consistency",
        "stalls",
        "stress",
        "sequences",
        *("datasheet", "slc", "thermal"),
    }
    assert not run.record["partial"]
    assert float(terabytes) * 1e12 == pytest.approx(sum(test["written_bytes"] for test in tests), rel=0.4)
    assert int(hours) * 3600 + int(minutes) * 60 == pytest.approx(
        sum(t["duration_s"] for t in tests), rel=0.4
    )


def test_a_misspelt_test_gets_the_nearest_name(project):
    project.gate("trim::test_one_blok", "--dry-run").assert_refused("Did you mean 'test_one_block'?")


def test_a_misspelt_plan_of_a_suite_is_refused(monkeypatch):
    monkeypatch.setattr(suite, "find", lambda name: suite.Suite(name, plans=["relase"]))
    with pytest.raises(Refused, match="'relase' is too like 'release'"):
        plans.plans_of(["trim"])
