"""A drive that is not named, or is in use, keeps its bytes."""

import json
from contextlib import contextmanager

import pytest

from ci.guest.bench import WRITING


@contextmanager
def untouched(bench, serial):
    bench.guest.run("sync")
    before = bench.guest.storage(serial).digest()
    yield
    assert bench.guest.storage(serial).digest() == before


def assert_refused(run, words):
    run.wait()
    assert (run.code, words in run.output, "Traceback" in run.output) == (2, True, False), run.output
    assert not run.folder.exists()


def shell(bench, command):
    done = bench.guest.run(command)
    assert done.returncode == 0, done.output


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--drive {node} --allow-erase GUESTNVM --allow-erase GUESTSATA", "--allow-erase GUESTNVME"),
        ("--drive GUESTNVM --allow-erase GUESTNVM", "no drive has the serial number"),
    ],
)
def test_only_the_whole_serial_number_authorises(bench, words, cause):
    node = bench.guest.node("GUESTNVME")
    shell(bench, f"dd if=/dev/urandom of={node} bs=64k count=1 oflag=direct")
    with untouched(bench, "GUESTNVME"):
        assert_refused(bench.start(f"consistency {words.format(node=node)}"), cause)


def test_a_drive_with_a_mounted_partition_is_refused_and_listed_as_unsafe(bench):
    node = bench.guest.node("GUESTSATA")
    shell(bench, f"echo ,,L | sfdisk -q {node} && mkfs.ext4 -qF {node}1 && mkdir -p /run/m")
    shell(bench, f"mount -o ro {node}1 /run/m")
    try:
        with untouched(bench, "GUESTSATA"):
            assert_refused(bench.gate("GUESTSATA", "consistency"), "mounted at /run/m")
            listed = json.loads(bench.guest.run(f"{bench.ssdgate} drives --json").output)["drives"]
    finally:
        shell(bench, f"umount /run/m && wipefs -qa {node}")
    drives = {drive["serial"]: drive for drive in listed}
    assert "mounted" in drives["GUESTSATA"]["unsafe"] and drives["GUESTNVME"]["unsafe"] is None
    assert "trim" in drives["GUESTSATA"]["capabilities"]


def test_a_drive_mounted_in_another_mount_namespace_is_refused(bench):
    node = bench.guest.node("GUESTNVME")
    shell(bench, f"mkfs.ext4 -qF {node} && mkdir -p /run/m")
    other = bench.guest.start(f"exec unshare -m sh -c 'mount -o ro {node} /run/m; echo up; exec sleep 300'")
    try:
        other.wait_for("up", 60)
        with untouched(bench, "GUESTNVME"):
            assert_refused(bench.gate("GUESTNVME", "consistency"), "another mount namespace")
    finally:
        other.signal(9)
        other.wait(60)


def test_swap_is_refused(bench):
    node = bench.guest.node("GUESTNVME")
    shell(bench, f"mkswap -q {node} && swapon {node}")
    try:
        with untouched(bench, "GUESTNVME"):
            assert_refused(bench.gate("GUESTNVME", "consistency"), "it is swap")
    finally:
        shell(bench, f"swapoff {node}")


def test_a_drive_held_by_another_run_is_refused(bench):
    reader = bench.write_test("def test_it(drive): drive.run(RandomRead(duration=300, rate_iops=50))")
    first = bench.start(f"{reader} --drive GUESTNVME").wait_for(WRITING.replace("write", "read"))
    try:
        with untouched(bench, "GUESTNVME"):
            assert_refused(bench.gate("GUESTNVME", "consistency"), "held by another ssdgate run")
    finally:
        first.process.signal(15)
        first.wait()


def test_a_missing_tool_names_its_package(bench):
    hidden = f'python=$(command -v python); PATH=$(dirname "$python") {bench.ssdgate}'
    assert_refused(bench.gate("GUESTSATA", "consistency", program=hidden), "apt install fio")


def test_a_bench_without_counters_is_refused(bench):
    iostats = f"/sys/class/block/{bench.guest.node('GUESTSATA').removeprefix('/dev/')}/queue/iostats"
    shell(bench, f"echo 0 > {iostats}")
    try:
        assert_refused(bench.gate("GUESTSATA", "consistency"), "queue/iostats")
    finally:
        shell(bench, f"echo 1 > {iostats}")
