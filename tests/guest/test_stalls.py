"""The stalls suite against pauses and delays that are known."""

import signal
import time

import pytest

from ci.guest.bench import WRITING

FILE_TEST = "stalls::test_file_copy_after_a_large_delete"


@pytest.mark.timing
def test_pauses_at_a_fixed_period_give_that_period(bench):
    own = bench.write_test("""
def test_it(drive, gate):
    gate.at_most("stalls.max_recurring_stall", drive.run(RandomWrite(duration=13)).max_recurring_stall)
""")
    run = bench.gate("GUESTNVME", own).wait_for(WRITING)
    first = time.monotonic()
    for number in range(7):
        time.sleep(max(0, first + 1.5 * number - time.monotonic()))
        bench.guest.storage("GUESTNVME").pause(0.3)
    assert run.wait().code == 1, run.output
    assert run.test()["metrics"]["stall_period_s"] == pytest.approx(1.5, rel=0.02)
    assert "stops every 1.5 s" in run.test()["reason"]


@pytest.mark.timing
@pytest.mark.parametrize(
    ("drive", "code"), [("SLOWSATA", 1), pytest.param("SLOWNVME", 0, marks=pytest.mark.sweep)]
)
def test_a_delayed_trim_stops_the_writes_on_sata_only(bench, drive, code):
    unprepared = bench.write_test("""
from ssdgate.suites.stalls import test_stalls as suite
def test_it(drive, gate, policy): suite.test_io_during_a_large_trim(drive, gate, policy, "writes")
""")
    run = bench.gate(drive, unprepared, "stalls.after_trim=3s").wait()
    assert run.code == code, run.output
    test = run.test()
    assert test["figures"][0]["value"] == pytest.approx(2**23 / 2, rel=0.2)
    if code:
        worst = max(test["stalls"], key=lambda stall: stall["length_s"])
        assert (worst["cause"], worst["length_s"]) == ("drive", pytest.approx(2, abs=0.2))
        assert "blocked for as long as the TRIM" in test["reason"]
        assert "command: trim" in next(run.evidence().glob("*random-write/stall-1.txt")).read_text()


def assert_nothing_mounted(bench, serial):
    node = bench.guest.node(serial)
    opens = f"python -IS -c 'import os; os.open(\"{node}\", os.O_RDONLY | os.O_EXCL)'"
    done = bench.guest.run(
        f"for try in 1 2 3 4 5; do {opens} && break; sleep 1; done; {opens} && ls /sys/fs/ext4"
    )
    assert (done.returncode, node.removeprefix("/dev/") in done.output) == (0, False), done.output


def test_the_file_test_runs_on_ext4_and_gives_the_drive_back(bench):
    after = bench.write_test("""
import os
@pytest.mark.drive_state("filled")
def test_held_again(drive):
    drive.flush()
    with pytest.raises(OSError, match="busy"):
        os.open(drive._channel.backend.address.node, os.O_RDONLY | os.O_EXCL)
""")
    # Beside other tests the machine is too busy for the stall limit, which is not the point here.
    run = bench.gate(
        "GUESTSATA", f"{FILE_TEST} {after}", "stalls.after_trim=3s", "stalls.max_trim_stall=10s"
    ).wait()
    assert run.code == 0, run.output
    copy = run.test("file_copy")["workloads"][-1]
    assert copy["name"] == "file copy" and copy["read_bytes"] and copy["written_bytes"]
    assert "EXT4-fs" in (run.evidence("file_copy") / "kernel.log").read_text()
    assert_nothing_mounted(bench, "GUESTSATA")


@pytest.mark.sweep
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGUSR1], ids=["int", "kill"])
def test_an_interrupted_file_test_leaves_nothing_mounted(bench, stop):
    run = bench.gate("GUESTNVME", FILE_TEST).wait_for(r"file copy, [\d,]+ IOPS")
    run.process.signal(stop)
    assert "Traceback" not in run.wait(120).output
    assert run.record["verdict"] == "inconclusive"
    assert_nothing_mounted(bench, "GUESTNVME")
