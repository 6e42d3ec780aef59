"""What earlier releases left with their users still opens and runs. Never edit a published file.

These tests use only what a user can, so that no change inside ssdgate has a reason to change them.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from ci import surface

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
OUTCOMES = {"test_a_known_bug": "fail", "test_an_unsupported_feature": "unsupported"}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def user(project, release):
    shutil.copytree(release, project.folder, dirs_exist_ok=True)
    return project


def lost(stored, now, path=""):
    """Where `now` does not hold what is stored. It may hold more."""
    if isinstance(stored, dict) and isinstance(now, dict):
        return [at for key in stored for at in lost(stored[key], now.get(key, ...), f"{path}.{key}")]
    if isinstance(stored, list) and isinstance(now, list) and len(stored) == len(now):
        return [at for pair in zip(stored, now, strict=True) for at in lost(*pair, f"{path}[]")]
    return [] if stored == now else [path]


def assert_ran_the_plan(run):
    run.assert_verdict("pass")
    names = [test["id"].partition("::")[2] for test in run.record["tests"]]
    assert len(names) == (run.folder.parent / "user_plan.py").read_text().count("\ndef test_")
    assert run.outcomes == [OUTCOMES.get(name, "pass") for name in names]


def stored(folder):
    return json.loads((folder / "result.json").read_text())


@pytest.mark.parametrize("name", ["passed", "failed"])
def test_a_run_keeps_every_field_when_it_is_written_again(user, release, name):
    run = user.ssdgate("run", f"--resume={name}")
    assert "No test was left to run" in run.stdout, run.stderr
    assert lost(stored(release / name), stored(user.folder / name)) == []


def test_the_report_is_built_again(user):
    run = user.ssdgate("report", "failed")
    assert (run.code, run.stdout.strip()) == (0, "Report: failed/report.html"), run.stderr
    page = (user.folder / "failed/report.html").read_text()
    assert [word for word in ("ACME-4.2", "pts::test_latency", "powerloss::") if word not in page] == []
    assert 'id="missing"' not in page  # every trace was read


def test_runs_are_compared(user):
    run = user.ssdgate("compare", "--baseline=passed", "failed", "--json")
    assert (run.code, json.loads(run.stdout)["verdict"]) == (1, "fail")


@pytest.mark.parametrize(("old", "new"), [("", ""), ("31%", "30%"), ("verify=md5", "verify=sha1")])
def test_a_run_of_job_files_is_a_baseline_until_a_job_changes(user, old, new):
    user.write("clones.fio", (user.folder / "clones.fio").read_text().replace(old, new))
    run = user.gate("job.fio", "clones.fio", "--policy=policy.toml", drive="sim:steady,capacity=1GB")
    run.assert_verdict("pass")
    run = user.ssdgate("compare", "--baseline=jobs", "out")
    if old:
        run.assert_refused("the job file of clones.fio::test_job has changed")
    else:
        assert run.code == 0, run.stdout + run.stderr


def test_a_policy_is_calibrated(user):
    run = user.ssdgate("calibrate", "passed", "--out=calibrated.toml")
    assert run.code == 0, run.stderr
    run = user.gate("integrity::test_overwrite", "--policy=calibrated.toml")
    assert run.record["policy"]["consistency"]["min_iops"] > 1000


def test_an_interrupted_run_is_resumed(user, release):
    run = user.finish(user.start("ssdgate", "run", "--resume=interrupted"), out="interrupted")
    assert_ran_the_plan(run)
    assert len(run.record["interruptions"]) == 1
    assert lost(stored(release / "interrupted")["tests"][:2], run.record["tests"][:2]) == []


def test_the_users_tests_run_with_their_policy_and_bench_file(user, release):
    words = ("user_plan.py", "--policy=policy.toml", "--bench=bench.toml", "--strict-markers")
    run = user.gate(*words, through="pytest")
    assert_ran_the_plan(run)
    assert lost(stored(release / "passed")["policy"], run.record["policy"]) == []
    assert run.record["drives"][0]["labels"] == {"lot": "7A", "slot": "A1"}


def test_the_bench_files_host_is_called(new_project, release, tmp_path, monkeypatch):
    (tmp_path / "ssh").write_text('#!/bin/sh\necho "$@" >&2; exit 255\n')
    (tmp_path / "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    run = new_project().ssdgate("run", f"--bench={release / 'bench.toml'}")
    run.assert_refused("cannot reach rack1", "-p 2222 root@rack1.example /opt/ssdgate/bin/python")


def promises(release):
    return [line for path in sorted(release.glob("*.txt")) for line in path.read_text().splitlines()]


def test_the_public_surface_only_grows(project):
    def ssdgate(*words):
        run = project.ssdgate(*words)
        return run.code, run.stdout or run.stderr

    now = surface.lines(project.folder, ssdgate)
    assert [line for release in RELEASES for line in surface.broken(promises(release), now)] == []


@pytest.mark.parametrize(
    ("now", "holds"),
    [
        ("f(a, b=..., c=..., *, k=..., m=...)", True),
        ("f(a=..., b=..., k=...)", True),
        ("f(a, b, *, k=...)", False),
        ("f(a, c=..., b=..., *, k=...)", False),
        ("f(a, *, b=..., k=...)", False),
        ("f(a, b=...)", False),
        ("f(a, b=..., *, k=..., m)", False),
        ("f", False),
        ("g(a, b=..., *, k=...)", False),
    ],
)
def test_a_function_may_only_gain_optional_parameters(now, holds):
    assert (not surface.broken(["f(a, b=..., *, k=...)"], [now])) == holds
