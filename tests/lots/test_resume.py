import json
import shutil
import subprocess
import sys

import pytest

from ci.bench import kills
from ssdgate.errors import Refused
from ssdgate.record.checks import judge
from ssdgate.record.model import DriveResult, RunRecord, TestResult
from ssdgate.run import resume
from ssdgate.run.run_options import DrivePlan
from tests.lots.plan import drive, ran, release, waiting, write_plan
from tests.support import Run

START = ("run", "test_plan.py", f"--drive={drive(1)}", "--out=out", "--policy=own.toml")
POLICY = '[stalls]\nmax_stall = "400 ms"\n'


@pytest.fixture(scope="module")
def killed(new_project):
    project = new_project()
    write_plan(project, waiting=True)
    project.write("fail", "")
    project.write("own.toml", POLICY)
    process = project.start("ssdgate", *START)
    waiting(project, process)
    project.ssdgate("run", "--resume=out").assert_refused("is still going")
    process.kill()
    project.finish(process)
    release(project)
    (project.folder / "fail").unlink()
    return project


def test_a_resume_keeps_a_failure_and_begins_the_interrupted_test_again(killed, project):
    shutil.copytree(killed.folder / "out", project.folder / "out")
    run = project.ssdgate("run", "--resume", "out")  # from another folder
    run.assert_verdict("fail")
    assert run.outcomes == ["fail", "pass", "pass"]
    assert ran(killed) == ["first", "second", "second", "third"]
    (interruption,) = run.record["interruptions"]
    assert list(interruption["during"].values()) == ["test_plan.py::test_second"]
    assert len(list(run.folder.glob("*/*test_second*.interrupted-1/commands.jsonl"))) == 1


@pytest.mark.parametrize(
    ("option", "words"),
    [
        (f"--drive={drive(2)}", "Name its own drives"),
        ("--set=stalls.max_stall=1s", "stalls.max_stall was 0.4, and is now 1.0"),
        ("--set=pts.client.iops.4k_r0.min_iops=9", "pts.client.iops.4k_r0.min_iops was None"),
        ("--seed=1234567", "Leave --seed out"),
        ("--baseline=out", "baselines are not those"),
        ("--firmware=own.toml", "images are not those"),
    ],
)
def test_a_resume_refuses_what_would_make_it_another_run(killed, option, words):
    before = (killed.folder / "out/result.json").read_bytes()
    killed.ssdgate("run", "--resume=out", option).assert_refused(words)
    assert (killed.folder / "out/result.json").read_bytes() == before


def known(**changes):
    facts = {"serial": "S1", "namespace": 1, "interface": "nvme", "simulated": False, "firmware": "1.0"}
    return DriveResult(**facts | changes)


def made_up(name, outcome="not-run", **more):
    return TestResult(id=name, suite=name.partition("::")[0], drive="S1", outcome=outcome, **more)


def pending(tests, now, before=None, offered=None, left_out=()):
    drives = [before or known()]
    record = RunRecord(seed=0, started="", version="", policy={}, bench={}, drives=drives, tests=tests)
    offered = tests if offered is None else offered
    return resume.admit(
        record, DrivePlan(drive=now, tests=offered, left_out=dict(left_out), partial=False)
    ).pending


def test_what_was_measured_does_not_run_again():
    checks = [judge("consistency.min_iops", 1, ">=", 1, "IOPS")]
    kept = [made_up(outcome, outcome, checks=checks) for outcome in ("pass", "fail", "inconclusive")]
    again = [
        made_up("not reached"),
        made_up("frozen", "inconclusive"),
        made_up("cut", "inconclusive", checks=checks, interrupted=True),
    ]
    assert pending([*kept, made_up("lacking", "unsupported"), *again], known()) == [test.id for test in again]


@pytest.mark.parametrize(
    ("now", "more", "words"),
    [
        (known(firmware="2.0"), {}, "ran firmware 1.0, and now runs 2.0"),
        (known(namespace=2), {}, "namespace"),
        (known(), {"offered": []}, "was not found"),
        (known(), {"offered": [made_up("a"), made_up("b")]}, "b was not part of the run"),
        (
            known(),
            {"offered": [], "left_out": {"a": "--allow-sanitize SERIAL"}},
            "--allow-sanitize SERIAL again",
        ),
    ],
)
def test_another_firmware_or_plan_is_refused(now, more, words):
    with pytest.raises(Refused, match=words):
        pending([made_up("a")], now, **more)


def test_a_test_that_a_suite_has_gained_since_is_left_out(project):
    project.gate("trim").assert_verdict("pass")
    path = project.folder / "out/result.json"
    record = json.loads(path.read_text())
    *record["tests"], _gained = record["tests"]
    record["tests"][-1]["interrupted"] = True
    path.write_text(json.dumps(record))
    (project.folder / "out/manifest.sha256").unlink()
    project.ssdgate("run", "--resume=out", "trim", "erase").assert_refused("was not part of the run")
    run = project.ssdgate("run", "--resume=out")
    run.assert_verdict("pass")
    assert [test["id"] for test in run.record["tests"]] == [test["id"] for test in record["tests"]]


def test_a_drive_is_flashed_again_only_where_the_run_itself_changed_its_firmware():
    flashed, flash = known(firmware_sha256="ab"), made_up("firmware::flash", "pass")
    downgrade = made_up("firmware::down", "inconclusive", interrupted=True)
    assert pending([flash, made_up("a")], known(), flashed) == ["a"]
    assert pending([flash, downgrade], known(firmware="0.9"), flashed) == [flash.id, downgrade.id]
    assert pending([made_up(flash.id, "inconclusive"), made_up("a")], known()) == [flash.id, "a"]
    assert pending([made_up(flash.id, "fail"), made_up("a")], known()) == []
    with pytest.raises(Refused, match="now runs"):
        pending([flash, made_up("a")], known(firmware="0.9"), flashed)


def test_runs_killed_at_seeded_moments_end_as_an_unbroken_one():
    assert kills.survey(kills.SMALL, moments=2) == []


_FILLER = """
    import pytest

    def test_before(drive, gate):
        gate.that("reads", bool(drive.read(0)))

    def test_filling(drive, gate, request):
        if not (marker := request.path.with_name("filled")).exists():
            marker.touch()
            with pytest.raises(OSError), open("disk/filler", "wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))
        gate.that("reads", all(drive.read(lba) for lba in range(200)))

    def test_after(drive, gate):
        gate.that("reads", bool(drive.read(0)))
"""


@pytest.mark.parametrize("drives", [1, pytest.param(2, marks=pytest.mark.sweep)])
def test_a_full_disk_ends_the_run_with_its_earlier_results_whole(project, drives):
    project.write("test_full.py", _FILLER)
    gate, named = f"{sys.executable} -m ssdgate run", " ".join(f"--drive={drive(n)}" for n in range(drives))
    script = f"""mkdir disk && mount -t tmpfs -o size=80m none disk || exit
        {gate} test_full.py {named} --out=disk/out; echo $? >code; cp -r disk/out full
        rm disk/filler; {gate} --resume=disk/out; code=$?; cp -r disk/out out; exit $code"""
    done = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script], cwd=project.folder, capture_output=True, text=True
    )
    assert (project.folder / "code").read_text() == "3\n", done
    assert "Make room" in done.stderr and "INTERNALERROR" not in done.stdout
    record = json.loads((project.folder / "full/result.json").read_text())
    assert record["verdict"] == "inconclusive"
    assert "pass" in [test["outcome"] for test in record["tests"][::3]]
    Run(done.returncode, done.stdout, done.stderr, project.folder / "out").assert_verdict("pass")


def test_a_folder_that_was_altered_is_not_resumed(project):
    run = project.gate("health::test_wear_never_falls")
    next(run.folder.glob("*/*/commands.jsonl")).write_text("")
    project.ssdgate("run", "--resume=out").assert_refused("commands.jsonl has changed")
