"""What is known of a drive before the first write, and what must not reach another namespace."""

import functools
import json
import signal
from contextlib import contextmanager

import pytest

from ci.guest.bench import WRITING
from tests.guest.test_safety import assert_refused, shell, untouched

sweep = functools.partial(pytest.param, marks=pytest.mark.sweep)
AWKWARD = [("ZONEDNVME", "zoned"), ("EXTENDEDNVME", "metadata")]
OF_THE_CONTROLLER = [
    pytest.param("drive.reset()", id="reset"),
    sweep("drive.set_write_cache(not drive.write_cache())", id="write-cache"),
    sweep("drive.raw.nvme_admin(0x09, cdw10=0x06, cdw11=int(not drive.write_cache()))", id="raw-feature"),
]


def examined(bench, drive):
    done = bench.guest.run(f"{bench.ssdgate} doctor --drive {drive} --json")
    answer = json.loads(done.output)
    assert (answer["format"], answer["verdict"]) == (1, None)
    assert all(each["text"] and each["remedy"] for each in answer["conditions"])
    blocking = [each["name"] for each in answer["conditions"] if each["blocks"]]
    assert (done.returncode, answer["ready"]) == ((2, False) if blocking else (0, True)), done.output
    return blocking


def mark(bench, serial):
    """An erase would leave a drive of zeroes as it was."""
    before = bench.guest.storage(serial).digest()
    write = "--opcode=1 --namespace-id=1 --write --data-len=4096 --input-file=/dev/urandom"
    # The flag has the drive add the protection information.
    shell(bench, f"nvme io-passthru {bench.guest.node(serial)} {write} --cdw12=0x20000000")
    assert bench.guest.storage(serial).digest() != before


def test_the_doctor_finds_a_sound_drive_ready_and_writes_nothing(bench, serial):
    shell(bench, f"dd if=/dev/urandom of={bench.guest.node(serial)} bs=64k count=1 oflag=direct")
    with untouched(bench, serial):
        assert examined(bench, serial) == []


@pytest.mark.parametrize(("drive", "condition"), AWKWARD)
def test_an_awkward_namespace_is_refused_before_any_write(bench, drive, condition):
    mark(bench, drive)
    with untouched(bench, drive):
        assert examined(bench, drive) == [condition]
        assert_refused(bench.gate(drive, "smoke"), condition)


@contextmanager
def traced(bench):
    """Gives the admin commands that the kernel has sent to any NVMe drive."""
    events, sent = "/sys/kernel/tracing", []
    shell(bench, f"mountpoint -q {events} || mount -t tracefs none {events}")
    shell(bench, f"cd {events} && echo > trace && echo 1 > events/nvme/nvme_setup_cmd/enable")
    try:
        yield sent
    finally:
        ended = (
            f"cd {events} && echo 0 > events/nvme/nvme_setup_cmd/enable; grep -o 'nvme_admin_[a-z_]*' trace"
        )
        sent += bench.guest.run(ended).output.split()


@pytest.mark.parametrize("act", OF_THE_CONTROLLER)
def test_a_controller_is_left_alone_unless_all_its_namespaces_are_authorised(bench, act):
    test = bench.write_test(f"def test_it(drive): {act}")
    with traced(bench) as sent:
        run = bench.gate("TWONVME:1", test).wait()
    assert (run.code, "--allow-erase TWONVME:2" in run.output) == (2, True), run.output
    # After a reset the kernel sets features too.
    assert "nvme_admin_identify" in sent and "nvme_admin_set_features" not in sent
    with traced(bench) as sent:
        run = bench.gate("TWONVME:1", f"{test} --allow-erase TWONVME:2").wait()
    assert (run.code, "nvme_admin_set_features" in sent) == (0, True), run.output


@pytest.mark.sweep
def test_a_plan_on_one_namespace_leaves_the_controller_and_the_other_alone(bench):
    shell(bench, f"dd if=/dev/urandom of={bench.guest.node('TWONVME', 2)} bs=64k count=1 oflag=direct")
    with untouched(bench, "TWONVME", 2), traced(bench) as sent:
        run = bench.gate("TWONVME:1", "integrity erase -- -k 'reset or cache or secure-erase'").wait()
    assert (run.code, "--allow-erase TWONVME:2" in run.output) == (2, True), run.output
    assert "nvme_admin_identify" in sent and "nvme_admin_set_features" not in sent


ONCE_LONG = """
import os

def test_it(drive):
    drive.run(RandomWrite(duration=1 if os.path.exists(__file__ + ".again") else 300))
"""


@pytest.mark.sweep
def test_a_critical_warning_from_before_an_interruption_fails_the_resumed_run(bench):
    name = bench.write_test(ONCE_LONG)
    run = bench.gate("GUESTNVME", name).wait_for(WRITING)
    bench.guest.set_property("GUESTNVME", "smart_critical_warning", 0x04)
    try:
        run.process.signal(signal.SIGINT)
        assert run.wait().record["verdict"] != "pass", run.output
        (bench.guest.shared / f"{name}.again").touch()
        resumed = bench.guest.run(f"{bench.ssdgate} run --resume {run.folder.name} --allow-erase GUESTNVME")
    finally:
        bench.guest.set_property("GUESTNVME", "smart_critical_warning", 0)
    assert (resumed.returncode, "reliability" in resumed.output) == (1, True), resumed.output
    failed = {check["name"] for check in run.test()["checks"] if check["passed"] is False}
    assert "health.max_new_critical_warnings" in failed
