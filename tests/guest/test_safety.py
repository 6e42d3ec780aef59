"""A drive that is not named, or is in use, keeps its bytes."""

import json
from contextlib import contextmanager

import pytest

from ci.guest.bench import WRITING


@contextmanager
def untouched(bench, *drive):
    bench.guest.run("sync")
    before = bench.guest.storage(*drive).digest()
    yield
    assert bench.guest.storage(*drive).digest() == before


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
        ("--drive {node} --allow-erase GUESTNVM --allow-erase GUESTSATA", "serial number GUESTNVME"),
        ("--drive GUESTNVM --allow-erase GUESTNVM", "no drive has the serial number"),
    ],
)
def test_only_the_whole_serial_number_authorises(bench, words, cause):
    node = bench.guest.node("GUESTNVME")
    shell(bench, f"dd if=/dev/urandom of={node} bs=64k count=1 oflag=direct")
    with untouched(bench, "GUESTNVME"):
        assert_refused(bench.start(f"consistency {words.format(node=node)}"), cause)


@pytest.mark.sweep
def test_a_node_that_has_gone_to_another_drive_gets_no_permission_to_paste(bench):
    guest, pair = bench.guest, ("GUESTSATA", "SLOWSATA")
    names = {serial: guest.node(serial) for serial in pair}
    meant, other = sorted(pair, key=names.get, reverse=True)
    try:
        for serial in pair:
            guest.remove(serial)
        for serial in (meant, other):  # the first to return takes the lower name
            shell(bench, f"{guest._slot(serial).rescan_command()} && sleep 1")
    finally:
        guest.rescan()
    assert guest.node(other) == names[meant]
    shell(bench, f"dd if=/dev/urandom of={names[meant]} bs=64k count=1 oflag=direct")
    with untouched(bench, other):
        run = bench.start(f"consistency --drive {names[meant]} --allow-erase {meant}")
        assert_refused(run, f"{names[meant]}, serial number {other}")
    assert f"--allow-erase {other}" not in run.output


@contextmanager
def mounted_partition(bench):
    node = bench.guest.node("GUESTSATA")
    shell(bench, f"echo ,,L | sfdisk -q {node} && mkfs.ext4 -qF {node}1 && mkdir -p /run/m")
    shell(bench, f"mount -o ro {node}1 /run/m")
    try:
        with untouched(bench, "GUESTSATA"):
            yield
    finally:
        shell(bench, f"umount /run/m && wipefs -qa {node}")


def test_a_drive_with_a_mounted_partition_is_refused(bench):
    with mounted_partition(bench):
        assert_refused(bench.gate("GUESTSATA", "consistency"), "mounted at /run/m")


@pytest.mark.sweep  # it opens every drive of the guest
def test_a_drive_with_a_mounted_partition_is_listed_as_unsafe(bench):
    with mounted_partition(bench):
        listed = json.loads(bench.guest.run(f"{bench.ssdgate} drives --json", 400).output)["drives"]
    drives = {drive["serial"]: drive for drive in listed}
    assert "mounted" in drives["GUESTSATA"]["unsafe"] and drives["GUESTNVME"]["unsafe"] is None
    assert "trim" in drives["GUESTSATA"]["capabilities"]
    released = "drive serial namespace node interface model firmware capacity_bytes capabilities unsafe"
    assert drives["GUESTNVME"].keys() >= set(released.split())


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


@pytest.mark.sweep
def test_a_bench_without_counters_is_refused(bench):
    iostats = f"/sys/class/block/{bench.guest.node('GUESTSATA').removeprefix('/dev/')}/queue/iostats"
    shell(bench, f"echo 0 > {iostats}")
    try:
        assert_refused(bench.gate("GUESTSATA", "consistency"), "queue/iostats")
    finally:
        shell(bench, f"echo 1 > {iostats}")
