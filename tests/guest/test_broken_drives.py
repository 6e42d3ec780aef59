"""Drives that fail, vanish or hang, and runs that are stopped."""

import signal

import pytest

from ci.guest.bench import WRITING

TWO_TESTS = """
def test_first(drive): drive.run(RandomWrite(duration=300))
def test_second(drive): drive.flush()
"""


@pytest.fixture
def writing(bench):
    def start(serial, *settings):
        return bench.gate(serial, bench.write_test(TWO_TESTS), *settings).wait_for(WRITING)

    return start


def assert_failed_with_evidence(run, *causes):
    assert run.code == 1, run.output
    assert any(cause in run.test("first")["reason"] for cause in causes), run.output
    assert run.test("first")["health"]["before"] and run.test("first")["workloads"]
    assert (run.evidence("first") / "01-random-write/witness.jsonl").stat().st_size


def test_io_errors_fail_the_drive(bench, writing):
    run = writing("GUESTNVME")
    with bench.guest.storage("GUESTNVME").failing():
        run.wait(120)
    assert_failed_with_evidence(run, "I/O failed at")
    assert run.test("first")["health"]["after"]


@pytest.mark.parametrize("serial", ["GUESTSATA", pytest.param("GUESTNVME", marks=pytest.mark.sweep)])
def test_a_vanished_drive_fails_and_its_other_tests_are_not_run(bench, writing, serial):
    run = writing(serial)
    bench.guest.remove(serial)
    try:
        assert_failed_with_evidence(run.wait(120), "vanished")
    finally:
        bench.guest.rescan()
    assert run.test("second")["outcome"] == "not-run"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGUSR1], ids=["term", "kill"])
def test_a_stopped_run_leaves_no_fio_and_no_pass(bench, writing, stop):
    run = writing("GUESTSATA")
    run.process.signal(stop)
    run.wait(60)
    assert run.code == 3 or stop == signal.SIGUSR1, run.output
    assert "Traceback" not in run.output
    assert bench.guest.run("sleep 0.5; pgrep -r R,S,D -x fio").returncode == 1
    assert run.record["verdict"] == "inconclusive"
    assert [test["outcome"] for test in run.record["tests"]] == ["inconclusive", "not-run"]


@pytest.mark.timing
def test_a_drive_that_never_answers_fails_before_the_kernel_gives_up(bench, writing):
    run = writing("GUESTNVME", "deadlines.no_progress=3s")
    queue = f"/sys/class/block/{bench.guest.node('GUESTNVME').removeprefix('/dev/')}/queue"
    bench.guest.run(f"echo 8000 > {queue}/io_timeout")
    bench.guest.silence("GUESTNVME")
    try:
        assert_failed_with_evidence(run.wait(120), "hung")
    finally:
        run.process.signal(signal.SIGUSR1)
        bench.guest.remove("GUESTNVME")
        bench.guest.rescan()
    assert run.test("first")["metrics"]["max_stall_s"] >= 3
    assert run.test("second")["outcome"] == "not-run"
