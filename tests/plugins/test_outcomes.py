"""What becomes of each kind of user's test. They share one run on each interface."""

import pytest

from tests.support import SMALL, broken_checks

TESTS = """
import json
from dataclasses import replace

import pytest
from ssdgate import NotRun, RandomWrite
from ssdgate.errors import DriveLost

def test_passes(drive):
    drive.write(0, b"x" * 512)
    assert drive.read(0) == b"x" * 512

def test_assert(drive):
    drive.write(0, bytes(2**20))
    assert len(drive.read(0)) == 7

def test_several_checks(drive, gate):
    gate.at_most("stalls.max_stall", 3.5)
    gate.at_least("consistency.min_iops", 1000)
    gate.at_most("custom.boot.max_time", 4)
    gate.that("data is intact", False, "LBA 7 differs")
    gate.at_most("stalls.max_trim_stall", None)

def test_custom(drive, gate, policy):
    gate.at_most("custom.boot.max_time", policy["custom.boot.max_time"])

def test_missing_limit(drive, gate):
    gate.at_most("custom.boot.other", 1)

def test_none(drive, gate):
    gate.at_most("stalls.max_stall", None)

def test_nan(drive, gate):
    gate.at_least("consistency.min_iops", float("nan"))

@pytest.mark.requires("nvme", "sata")
def test_requires(drive):
    raise RuntimeError("the body ran")

def test_not_run(drive):
    raise NotRun("there is no power switch")

def test_failure_before_skip(drive, gate):
    gate.at_most("stalls.max_stall", 3.5)
    pytest.skip("never mind")

def test_skip(drive):
    pytest.skip("not today")

@pytest.mark.skip(reason="not today")
def test_skip_mark(drive):
    drive.flush()

@pytest.mark.xfail
def test_xfail_fails(drive):
    assert not drive.read(0)

@pytest.mark.xfail
def test_xfail_passes(drive):
    drive.flush()

def test_crash(drive):
    {}["key"]

def test_assert_without_drive():
    assert 1 == 2

def test_refused_command(drive):
    drive.read(drive.identity.blocks)

@pytest.mark.drive_state("steady")
def test_steady(drive):
    assert drive.run(RandomWrite(duration="3 s")).min_iops > 1000

def test_media_error(drive):
    drive._channel.backend._device.counters.media_errors += 2

def test_old_media_errors(drive):
    assert drive.health().media_errors == 2

def test_critical_warning(monkeypatch, drive):
    backend = drive._channel.backend
    send, smartctl = backend.send, backend.smartctl

    def warning(command, timeout_s):
        reply = send(command, timeout_s)
        return replace(reply, data=b"\\x08" + reply.data[1:])

    def failing(timeout_s):
        return json.dumps(json.loads(smartctl(timeout_s)) | {"smart_status": {"passed": False}})

    monkeypatch.setattr(backend, "send", warning)
    monkeypatch.setattr(backend, "smartctl", failing)

def test_unreadable_smart(monkeypatch, drive):
    backend = drive._channel.backend
    reply = backend.send(drive._interface.flush(), 1)
    monkeypatch.setattr(backend, "send", lambda *_: replace(reply, ok=False, words="invalid log page"))
    monkeypatch.setattr(backend, "smartctl", lambda *_: "{}")

@pytest.mark.drive_state("steady")
def test_caught_hang(drive):
    drive._channel.deadlines = drive._channel.deadlines.model_copy(update={"command": 1e-9})
    with pytest.raises(DriveLost):
        drive.flush()

@pytest.mark.drive_state("steady")
def test_after_hang(drive):
    drive.flush()
"""


@pytest.fixture(scope="module", params=[("nvme", "pytest"), ("sata", "ssdgate")], ids="-".join)
def run(request, new_project):
    interface, through = request.param
    project = new_project()
    project.write("test_ours.py", TESTS)
    project.write("ours.toml", '[custom.boot]\nmax_time = "3 s"')
    drive = f"{SMALL},interface={interface}"
    return project.gate("test_ours.py", "--policy=ours.toml", drive=drive, through=through)


@pytest.mark.parametrize(
    ("name", "outcome", "reason"),
    [
        ("passes", "pass", ""),
        ("assert", "fail", "assert 512 == 7"),
        ("several_checks", "fail", "data is intact: LBA 7 differs"),
        ("custom", "pass", ""),
        ("missing_limit", "inconclusive", "--set custom.boot.other=VALUE"),
        ("none", "inconclusive", "stalls.max_stall: not measured"),
        ("nan", "inconclusive", "consistency.min_iops: not measured"),
        ("requires", "unsupported", "drives only"),
        ("not_run", "not-run", "no power switch"),
        ("failure_before_skip", "fail", "stalls.max_stall: 3.50 s, limit 500 ms"),
        ("skip", "inconclusive", "skipped: not today"),
        ("skip_mark", "inconclusive", "skipped: not today"),
        ("xfail_fails", "fail", "assert not"),
        ("xfail_passes", "inconclusive", "marked xfail"),
        ("crash", "inconclusive", "crashed: KeyError: 'key' (test_ours.py:"),
        ("assert_without_drive", "inconclusive", "crashed: AssertionError"),
        ("refused_command", "fail", "the drive failed 'read 1 at"),
        ("steady", "pass", ""),
        ("media_error", "fail", "health.max_new_media_errors: 2, limit 0. The counter went from 0 to 2."),
        ("old_media_errors", "pass", ""),
        ("critical_warning", "fail", "health.max_new_critical_warnings: 1, limit 0. New: "),
        ("unreadable_smart", "inconclusive", "SMART"),
        ("caught_hang", "fail", "no answer within"),
        ("after_hang", "not-run", "the run ended before this test"),
    ],
)
def test_outcome(run, name, outcome, reason):
    test = run.test(f"test_{name}")
    assert test["outcome"] == outcome, test["reason"]
    assert reason in test["reason"]
    case = run.junit.find(f".//testcase[@name='test_ours.py::test_{name}']")
    tags = {"pass": [], "fail": ["failure"], "unsupported": ["skipped"]}.get(outcome, ["error"])
    assert [child.tag for child in case] == ["properties", *tags]


def test_a_failure_outranks_the_rest(run):
    run.assert_verdict("fail")


def test_every_check_runs_before_the_test_fails(run):
    test = run.test("test_several_checks")
    assert broken_checks(test) == ["stalls.max_stall", "custom.boot.max_time", "data is intact"]
    assert [check["passed"] for check in test["checks"][:5]] == [False, True, False, False, None]
    assert "custom.boot.max_time: 4.00 s, limit 3.00 s" in run.stdout
    assert run.test("test_nan")["checks"][0]["value"] is None


@pytest.mark.parametrize("name", ["passes", "assert", "several_checks", "skip", "crash", "refused_command"])
def test_smart_is_read_before_and_after(run, name):
    health = run.test(f"test_{name}")["health"]
    assert (health["before"]["temperature_c"], health["after"]["temperature_c"]) == (35, 35)


def test_smart_after_follows_the_body_and_is_not_asked_of_a_lost_drive(run):
    health = run.test("test_assert")["health"]
    assert health["after"]["host_written_bytes"] > health["before"]["host_written_bytes"]
    assert run.test("test_caught_hang")["health"]["after"] is None


def test_a_steady_drive_was_erased_filled_and_written(run):
    test = run.test("test_steady")
    workloads = [(workload["name"], workload["judged"]) for workload in test["workloads"]]
    assert workloads == [
        *[(name, False) for name in ("fill", "end of the fill", "write until steady")],
        ("random write", True),
    ]
    assert test["erase_method"]
    assert test["workloads"][2]["written_bytes"] >= 10**9
    assert test["metrics"] == test["workloads"][3]["metrics"]
    assert run.test("test_passes")["erase_method"] is None
