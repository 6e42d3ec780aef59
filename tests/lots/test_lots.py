import os
import signal

import pytest

from ssdgate.backends.sim.parse import parse_spec
from tests.lots.plan import drive, outcomes_by_drive, ran, release, verdicts, waiting, write_plan

TWO = (f"--drive={drive(1)}", f"--drive={drive(2)}", "--out=out")
PASSED = ["pass"] * 3


def test_one_lazy_drive_of_six_fails_alone(project):
    drives = [f"--drive=sim:{'lazy-gc' if n == 3 else 'steady'},capacity=32GB,seed={n}" for n in range(6)]
    short = ("--set=consistency.duration=300s", "--set=consistency.spare=0%")
    run = project.ssdgate("run", "consistency", *drives, *short, "--out=out")
    assert run.code == 1, run.stdout + run.stderr
    assert verdicts(run) == ["pass", "pass", "pass", "fail", "pass", "pass"]
    assert [bool(suite.findall("*/failure")) for suite in run.junit] == [n == 3 for n in range(6)]
    assert drives[3] in run.record["tests"][3]["repeat"] and drives[2] not in run.record["tests"][3]["repeat"]
    assert run.record["lot"]
    assert {"results.csv", "manifest.sha256", "report.html"} <= set(os.listdir(run.folder))


def test_a_worker_that_dies_stops_no_other_and_a_resume_completes_it(project):
    write_plan(project, waiting=True)
    process = project.start("pytest", "-p", "no:cacheprovider", "test_plan.py", *TWO)
    os.kill(waiting(project, process, 2)[parse_spec(drive(1)).serial], signal.SIGKILL)
    release(project)
    run = project.finish(process)
    assert run.code == 3 and "Traceback" not in run.stdout + run.stderr
    assert outcomes_by_drive(run) == [["pass", "inconclusive", "not-run"], PASSED]
    assert verdicts(run) == ["inconclusive", "pass"]
    assert "its worker died" in run.record["tests"][2]["reason"]

    run = project.ssdgate("run", "--resume", "out")
    run.assert_verdict("pass")
    assert ran(project).count("first") == 2


def test_a_drive_that_hangs_stops_no_other(project):
    run = project.ssdgate("run", "trim", f"--drive={drive(1)},fault=hang", *TWO[1:])
    assert run.code == 1 and verdicts(run) == ["fail", "pass"], run.stdout + run.stderr
    assert outcomes_by_drive(run)[0][-1] == "not-run"


def test_stopping_a_lot_lets_each_drive_report_its_test(project):
    write_plan(project, waiting=True)
    process = project.start("ssdgate", "run", "test_plan.py", *TWO)
    waiting(project, process, 2)
    process.terminate()
    run = project.finish(process)
    run.assert_verdict("inconclusive")
    assert outcomes_by_drive(run) == [["pass", "inconclusive", "not-run"]] * 2
    assert all(test["interrupted"] and test["checks"] for test in run.record["tests"][1::3])
    assert "ssdgate run --resume out" in run.stdout


@pytest.mark.parametrize(
    ("other", "words"),
    [("sim:stedy", "Did you mean 'steady'"), (f"{drive(1)},interface=nvme", "share the serial number")],
)
def test_one_refused_drive_keeps_all_from_being_written(project, other, words):
    write_plan(project)
    project.ssdgate("run", "test_plan.py", TWO[0], f"--drive={other}", "--out=out").assert_refused(words)
    assert not (project.folder / "ran.txt").exists() and not (project.folder / "out").exists()


@pytest.mark.sweep
def test_a_dry_run_shows_the_plan_of_each_drive(project):
    run = project.ssdgate("run", "health", *TWO, "--dry-run")
    assert run.code == 3 and run.stdout.count("in all") == 2 and not run.folder.exists()


@pytest.mark.sweep
def test_a_lot_that_names_no_test_is_refused(project):
    project.ssdgate("run", "health::test_nothing", *TWO).assert_refused("test_nothing")
