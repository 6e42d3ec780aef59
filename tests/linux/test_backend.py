"""The backend on a made-up sysfs tree and a made-up clock, with a stand-in for the I/O process."""

import errno
import os
import shutil
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from ssdgate.backends.linux import backend, claims, port_scanner, sysfs
from ssdgate.errors import BenchError, DriveLost, DriveVanished, Forbidden, Refused
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.commands import Reply, host_error

SUCCESS = Reply(True, "success")


class Host:
    """The clock, and every child process."""

    def __init__(self, tree):
        self.tree, self.time, self.events = tree, 0.0, []
        self.reply, self.user, self.triggers, self.own_parents = SUCCESS, None, [], []

    def monotonic(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds
        while self.events and self.events[0][0] <= self.time:
            self.events.pop(0)[1]()

    def state_at(self, time, folder, state):
        self.events.append((time, lambda: self.tree.write(folder, state=state)))
        self.sleep(0)

    def call(self, deadline_s, method, *arguments):
        if method == "trigger":
            self.triggers.append((int(self.time), os.path.basename(arguments[0][0]), arguments[0][1]))
            if not deadline_s:
                raise TimeoutError
        if method == "other_user":
            self.own_parents.append(arguments[1])
        reply = replace(self.reply, start_s=self.time)
        return {"load_transport": {}, "namespace": 1, "other_user": self.user}.get(method, reply)

    def close(self):
        pass

    def open(self, exclusive=True):
        self.opened = backend.LinuxBackend(sysfs.disks()[0], exclusive=exclusive)
        return self.opened

    def remove(self, device):
        (self.tree.root / "block/sda").unlink()
        shutil.rmtree(device.parent)


@pytest.fixture
def host(tree, monkeypatch):
    host = Host(tree)
    for module in (backend, port_scanner):
        monkeypatch.setattr(module, "time", host)
        monkeypatch.setattr(module, "Child", lambda name: host)
    monkeypatch.setattr(backend, "_REATTACH_POLL_S", 1)
    monkeypatch.setattr(backend, "KernelLog", Mock())
    monkeypatch.setattr(backend, "_require_privileges", Mock())
    nodes = SimpleNamespace(path=SimpleNamespace(exists=bool), close=os.close, getpid=os.getpid)
    monkeypatch.setattr(backend, "os", nodes)
    monkeypatch.setattr(claims, "LOCKS", tree.root / "locks")
    yield host
    if hasattr(host, "opened"):
        host.opened.close()


def near(value):
    return pytest.approx(value, abs=0.01)


def test_an_activation_that_begins_late_is_waited_for_and_counts_as_a_command(tree, host):
    controller = tree.nvme("nvme0", "N1")
    for time, state in ((0.05, "resetting"), (0.8, "connecting"), (1, "live")):
        host.state_at(time, controller, state)
    drive = host.open()
    drive.wait_until_live(0.5, 10)
    assert (drive.command_spans, host.time) == ([near((0.05, 1))], near(1.5))
    drive.wait_until_live(0, 10)
    assert (len(drive.command_spans), host.time) == (1, near(1.5))


def test_the_wait_is_joined_to_the_command_before_it(tree, host):
    controller, drive = tree.nvme("nvme0", "N1"), host.open()
    drive.send(ata.identify(), 1)
    host.state_at(0.1, controller, "resetting")
    host.state_at(1, controller, "live")
    host.sleep(0.1)
    drive.wait_until_live(0, 10)
    assert drive.command_spans == [(0, 0), near((0, 1))]


@pytest.mark.parametrize(("state", "error"), [("resetting", "hung"), ("deleting", "vanished")])
def test_a_drive_that_does_not_come_live_is_lost(tree, host, state, error):
    host.state_at(0.1, tree.nvme("nvme0", "N1"), state)
    with pytest.raises(DriveLost, match=error):
        host.open().wait_until_live(0.5, 1)


def test_a_blocked_sata_drive_and_its_hosts_recovery_are_waited_for(tree, host):
    device, scsi_host = tree.sata("A1", port="hba"), tree.root / "class/scsi_host/host0"
    host.state_at(0, device, "blocked")
    host.state_at(0.2, scsi_host, "recovery")
    host.state_at(0.3, device, "running")
    host.state_at(0.5, scsi_host, "running")
    drive = host.open()
    drive.wait_until_live(0, 1)
    assert drive.command_spans == [near((0, 0.5))]
    host.state_at(0, scsi_host, "recovery")
    with pytest.raises(BenchError, match="the adapter was still recovering"):
        drive.wait_until_live(0, 1)


@pytest.mark.parametrize("answer", [SUCCESS, host_error(errno.ENETRESET)])
def test_a_reset_lasts_until_the_controller_has_connected(tree, host, answer):
    controller, host.reply = tree.nvme("nvme0", "N1"), answer
    host.state_at(0, controller, "connecting")
    host.state_at(1, controller, "live")
    reply = host.open().reset(10)
    assert (reply.ok, reply.duration_s) == (True, near(1))


def test_a_namespace_that_the_scan_after_a_reset_removes_has_vanished(tree, host):
    controller = tree.nvme("nvme0", "N1")
    host.events.append((0.05, lambda: shutil.rmtree(controller / "nvme0n1")))
    with pytest.raises(DriveVanished):
        host.open().reset(10)


@pytest.mark.parametrize("number", [errno.EINTR, errno.ETIMEDOUT, errno.ENODEV])
def test_what_the_host_did_to_a_command_is_no_hang_and_no_loss(tree, host, number):
    tree.sata("A1")
    drive, host.reply = host.open(), replace(host_error(number), duration_s=1)
    reply = drive.send(ata.identify(), 30)
    assert (reply.errno, reply.duration_s) == (errno.EIO, 1)


def test_a_command_that_was_sent_and_met_its_deadline_has_hung(tree, host):
    tree.sata("A1")
    drive, host.reply = host.open(), replace(host_error(errno.EAGAIN), duration_s=30)
    assert drive.send(ata.identify(), 30).errno == errno.EAGAIN
    host.reply = replace(host_error(errno.EINTR), duration_s=29.99)
    with pytest.raises(DriveLost, match="hung"):
        drive.send(ata.identify(), 30)


def test_a_drive_that_the_kernel_drops_after_its_adapter_has_vanished(tree, host):
    host.state_at(1, tree.sata("A1"), "offline")
    drive, host.reply = host.open(), host_error(errno.ENODEV)
    with pytest.raises(DriveVanished):
        drive.send(ata.identify(), 30)


@pytest.mark.parametrize(("size", "files"), [(2000, ["rescan"]), (0, ["scan", "rescan"])])
def test_a_rescan_resets_only_a_drive_without_a_size(tree, host, size, files):
    tree.sata("A1", size=size)
    drive = host.open(exclusive=False)
    drive.rescan()
    assert [file for _, file, _ in host.triggers] == files
    host.reply = host_error(errno.EROFS)
    with pytest.raises(BenchError, match="Mount sysfs"):
        drive.rescan()


@pytest.mark.parametrize(
    ("setting", "neighbour", "error", "scans"),
    [
        ({"policy": "min_power"}, False, BenchError, [2, 10, 71]),
        ({}, False, DriveLost, [40]),
        ({}, True, DriveLost, []),
        ({"port": "hba"}, False, DriveLost, []),
    ],
)
def test_only_an_empty_port_of_our_own_is_scanned(tree, host, setting, neighbour, error, scans):
    device, drive = tree.sata("A1", **setting), host.open()
    if neighbour:
        tree.sata("A2", "sdb", unit=1)
    host.remove(device)
    with pytest.raises(error, match="max_performance" if error is BenchError else "vanished"):
        drive.reattach(80)
    assert host.triggers == [(time, "scan", "0 0 0") for time in scans]


def test_our_own_children_are_no_users_of_a_drive_that_comes_back(tree, host):
    device, drive = tree.sata("A1"), host.open()
    host.remove(device)
    host.events.append((1, lambda: tree.sata("A1", "sdb")))
    drive.reattach(10)
    assert (drive.address.node, host.own_parents) == ("/dev/sdb", [None, os.getpid()])
    host.user = "process 7 (vm) has it"
    with pytest.raises(BenchError, match=r"cannot be used.*process 7"):
        drive.reattach(10)


def test_another_user_forbids_the_drive_and_each_claim(tree, host):
    tree.nvme("nvme0", "N1", 1, 2)
    host.user = "process 7 (\x1b) has it"
    with pytest.raises(Forbidden, match=r"nvme0n1 \(N1\) is in use: process 7 \(\\x1b\)"):
        host.open()
    host.open(exclusive=False).close()
    host.user = None
    drive, host.user = host.open(), "a loop device has it"
    for _ in range(2):
        with pytest.raises(Forbidden, match=r"nvme0n2 \(N1\) is in use"):
            drive.claim_namespace(2)


def test_the_record_of_the_bench_needs_no_tool(tree, host, monkeypatch):
    tree.sata("A1")
    monkeypatch.setenv("PATH", str(tree.root))
    assert host.open().bench()["tools"] == {}


def test_sata_needs_one_more_capability_than_nvme(tmp_path, monkeypatch):
    (tmp_path / "status").write_text(f"CapEff:\t{1 << 21:016x}\n")
    monkeypatch.setattr(backend, "Path", lambda _: tmp_path / "status")
    backend._require_privileges("nvme")
    with pytest.raises(Refused, match="CAP_SYS_RAWIO"):
        backend._require_privileges("sata")
