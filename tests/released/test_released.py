"""What earlier releases left with their users still opens and runs. Never edit a published folder."""

import json
import shutil
from pathlib import Path

import pytest

from ci import release_samples, surface
from ssdgate.drive.promises import read_journal
from ssdgate.policy.load import load
from ssdgate.policy.model import Policy, resolved
from ssdgate.protocol.ata_security import PASSWORD
from ssdgate.record.stored import open_run
from ssdgate.station.bench_file import read_bench
from ssdgate.toml import read_toml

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


@pytest.mark.parametrize("name", ["passed", "failed", "interrupted"])
def test_a_run_is_read_with_every_field_and_trace(release, name):
    run = open_run(release / name)
    stored = json.loads((run.folder / "result.json").read_text())
    assert lost(stored, run.record.model_dump(mode="json")) == []
    assert all(run.trace(test, each) for test in run.record.tests for each in test.workloads)


def test_the_report_is_built_again(user):
    run = user.ssdgate("report", "failed")
    assert (run.code, run.stdout.strip()) == (0, "Report: failed/report.html"), run.stderr
    page = (user.folder / "failed/report.html").read_text()
    assert [word for word in ("ACME-4.2", "pts::test_latency", "powerloss::") if word not in page] == []


def test_runs_are_compared(user):
    run = user.ssdgate("compare", "--baseline=passed", "failed", "--json")
    assert (run.code, json.loads(run.stdout)["verdict"]) == (1, "fail")


def test_a_policy_is_calibrated(user):
    run = user.ssdgate("calibrate", "passed", "--out=calibrated.toml")
    assert run.code == 0, run.stderr
    assert load(str(user.folder / "calibrated.toml")).consistency.min_iops > 1000


def test_an_interrupted_run_is_resumed(user):
    run = user.finish(user.start("ssdgate", "run", "--resume=interrupted"), out="interrupted")
    assert_ran_the_plan(run)
    assert len(run.record["interruptions"]) == 1


def test_the_users_tests_run(user):
    words = ("user_plan.py", "--policy=policy.toml", "--bench=bench.toml", "--strict-markers")
    assert_ran_the_plan(user.gate(*words, through="pytest"))


def test_the_policy_means_what_it_meant(release):
    stored = open_run(release / "passed").record.policy
    now = json.loads(json.dumps(resolved(load(str(release / "policy.toml")))))
    assert lost(stored, now) == [".name"]


def test_the_bench_file_is_read(release):
    here, there = read_bench(release / "bench.toml")
    assert here.labels == {"lot": "7A", "slot": "A1"}
    assert (there.host.ssh, there.host.port) == ("root@rack1.example", 2222)
    assert there.switch


def test_the_power_loss_journal_is_read(release):
    (path,) = release.glob("failed/*/*/journal.jsonl")
    promises = read_journal(path)
    assert promises.serial == path.parts[-3]
    assert promises.flushed and not promises.unflushed


def test_recover_still_knows_the_journalled_password(release):
    (path,) = release.glob("failed/*/ata-password.json")
    assert json.loads(path.read_text())["password"] == PASSWORD


def test_the_public_surface_only_grows(release):
    assert surface.broken((release / "surface.txt").read_text().splitlines(), surface.lines()) == []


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


def test_the_newest_samples_use_every_table_name_fixture_and_marker():
    newest = release_samples.newest()
    assert Policy.model_fields.keys() - read_toml(newest / "policy.toml").keys() == {"name"}
    plan = (newest / "user_plan.py").read_text()
    uses = {"name": "    {},\n", "fixture": "{}: ", "marker": "mark.{}("}
    items = (
        line.partition("(")[0].split(" ", 1) for line in (newest / "surface.txt").read_text().splitlines()
    )
    wanted = [uses[kind].format(name) for kind, name in items if kind in uses and "." not in name]
    assert [each for each in wanted if each not in plan] == []


def test_samples_are_not_overwritten_unasked(monkeypatch):
    monkeypatch.setattr("sys.argv", ["release_samples"])
    monkeypatch.setattr(release_samples.metadata, "version", lambda _: f"{RELEASES[0].name}.0")
    with pytest.raises(SystemExit, match="--overwrite"):
        release_samples.main()
