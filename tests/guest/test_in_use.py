"""A drive in use without an exclusive claim keeps its bytes, and a SCSI disk is no SATA drive."""

import json
from contextlib import ExitStack, contextmanager

import pytest

from tests.guest.test_safety import assert_refused, shell, untouched


@contextmanager
def running(bench, command, wrapper="bash -c"):
    process = bench.guest.start(f"exec {wrapper} '{command} && echo up $$ && exec sleep 300'")
    try:
        process.wait_for(r"up \d+", 60)
        yield
    finally:
        process.signal(9)
        process.wait(60)


@pytest.fixture
def loops(bench):
    bench.guest.modprobe("loop")
    yield
    shell(bench, "losetup -D")


def test_a_drive_behind_a_mounted_loop_device_is_refused(bench, loops):
    node = bench.guest.node("GUESTNVME")
    shell(bench, f"mkfs.ext4 -qF {node} && mkdir -p /run/m && mount -o ro $(losetup -f --show {node}) /run/m")
    try:
        with untouched(bench, "GUESTNVME"):
            assert_refused(bench.gate("GUESTNVME", "consistency"), "the loop device /dev/loop")
    finally:
        shell(bench, "umount /run/m")


def test_a_drive_that_another_process_has_open_for_writing_is_refused(bench):
    node = bench.guest.node("GUESTSATA")
    shell(bench, f"dd if=/dev/urandom of={node} bs=64k count=1 oflag=direct")
    with running(bench, f"exec 3>{node}"), untouched(bench, "GUESTSATA"):
        assert_refused(bench.gate("GUESTSATA", "consistency"), "(sleep) has it open for writing")


@pytest.mark.sweep
def test_every_way_to_a_drive_is_seen(bench, loops):
    def folder(*drive):
        return f"/sys/class/block/{bench.guest.node(*drive).removeprefix('/dev/')}"

    node, writer = bench.guest.node, "open for writing"
    alias = f"mount -t tmpfs none /tmp && cp -a {node('SLOWNVME')} /tmp/n && losetup -f /tmp/n && rm /tmp/n"
    uses = {
        "GUESTSATA": (f"exec 3>{node('GUESTSATA')}1", writer),
        "SLOWSATA": (f"exec 3>/dev/$(ls {folder('SLOWSATA')}/device/scsi_generic)", writer),
        "GUESTNVME": (f"exec 3>/dev/$(basename $(realpath {folder('GUESTNVME')}/device))", writer),
        "ODDNVME": (f"exec 3>{node('ODDNVME').replace('nvme', 'ng')}", writer),
        "TWONVME:2": (f"exec 3>{node('TWONVME', 2).replace('nvme', 'ng')}", writer),
        "SLOWNVME": (alias, "the loop device"),
        "TWONVME:1": (f"exec 3<{node('TWONVME', 1)}", None),
    }
    with ExitStack() as stack:
        shell(bench, f"echo ,,L | sfdisk -q {node('GUESTSATA')}")
        stack.callback(shell, bench, f"wipefs -qa {node('GUESTSATA')}")
        for command, _ in uses.values():
            stack.enter_context(running(bench, command, "unshare -m bash -c"))
        listed = json.loads(bench.guest.run(f"{bench.ssdgate} drives --json", 400).output)["drives"]
    unsafe = {drive["drive"]: drive["unsafe"] for drive in listed}
    for name, (_, words) in uses.items():
        assert words in (unsafe[name] or "") if words else unsafe[name] is None, (name, unsafe[name])


def test_a_scsi_disk_is_refused_by_its_path_and_by_its_serial_number(bench):
    bench.guest.modprobe("scsi_debug")
    device = "/sys/bus/pseudo/drivers/scsi_debug/adapter*/host*/target*/*:*"
    try:
        found = f"until ls {device}/block/*/dev; do sleep 0.1; done >/dev/null 2>&1; ls {device}/block"
        name, serial = bench.guest.run(f"{found}; tail -c +5 {device}/vpd_pg80").output.split()
        for drive in (f"/dev/{name}", serial):
            done = bench.guest.run(f"{bench.ssdgate} health --drive {drive}")
            assert (done.returncode, "SCSI disks are not supported" in done.output) == (2, True), done.output
    finally:
        bench.guest.run("rmmod scsi_debug")
