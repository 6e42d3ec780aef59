"""A terminal of the test's own stands in for the drive's node."""

import os
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from ssdgate.backends.linux import claims, sysfs, users
from ssdgate.backends.linux.users import Ways

BLOCK = os.makedev(259, 0)
GROUP = "abcdef-1234-5678-9012-3456-7890-ghijkl"


@pytest.fixture
def node(tree, monkeypatch):
    monkeypatch.setattr(users, "SYS", str(tree.root))
    monkeypatch.setattr(users, "DEV", str(tree.root / "dev"))
    monkeypatch.setattr(users, "PROC", str(tree.write(tree.root / "proc")))
    monkeypatch.setattr(users, "_PATIENCE_S", 0)
    near, far = os.openpty()
    yield os.ttyname(far)
    os.close(near)
    os.close(far)


def user(node, own_parent=None, descriptor=-1, starts=()):
    ways = Ways(frozenset([BLOCK]), frozenset([os.stat(node).st_rdev]), starts)
    return users.other_user(ways, descriptor, own_parent)


@contextmanager
def opened_by_a_process(node, flags):
    descriptor = os.open(node, flags | os.O_NOCTTY)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[descriptor]) as process:
        os.close(descriptor)
        os.symlink(f"/proc/{process.pid}", f"{users.PROC}/{process.pid}")
        yield process


def test_a_writer_is_named_unless_it_is_our_own(node):
    with opened_by_a_process(node, os.O_RDONLY):
        assert user(node) is None
    with opened_by_a_process(node, os.O_WRONLY) as process:
        assert user(node).startswith(f"process {process.pid} (cat) has it open for writing")
        assert user(node, own_parent=os.getpid()) is None


def test_a_short_open_is_waited_out(node, monkeypatch):
    with opened_by_a_process(node, os.O_RDWR) as process:
        clock = SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: process.communicate())
        monkeypatch.setattr(users, "time", clock)
        monkeypatch.setattr(users, "_PATIENCE_S", 1)
        assert user(node) is None and process.returncode == 0


@pytest.mark.parametrize(
    ("number", "path", "in_use"),
    [
        (BLOCK, "/gone (deleted)", True),
        (BLOCK + 1, "{node}", False),
        (None, "{node}", True),
        (None, "/", False),
    ],
)
def test_a_loop_device_counts_by_its_number_or_else_by_its_path(
    tree, node, monkeypatch, number, path, in_use
):
    tree.write(tree.root / "block/loop3/loop", backing_file=path.format(node=node))
    if number:
        monkeypatch.setattr(users, "_backing_number", lambda loop: number)
    assert ("loop device /dev/loop3" in (user(node) or "")) == in_use


@pytest.mark.parametrize("enable", [0, 1])
def test_the_kernels_target_counts_while_it_exports_the_drive(tree, node, enable):
    tree.write(tree.root / "kernel/config/nvmet/subsystems/s/namespaces/1", enable=enable, device_path=node)
    assert ("NVMe target exports it" in (user(node) or "")) == enable


@pytest.mark.parametrize(
    ("label", "group", "in_use"),
    [(b"LABELONE", GROUP, True), (b"", GROUP, False), (b"LABELONE", GROUP.upper(), False)],
)
def test_a_member_of_an_active_volume_group_counts(tree, node, label, group, in_use):
    tree.write(tree.root / "block/dm-0/dm", uuid=f"LVM-{GROUP.replace('-', '')}{'x' * 32}", name="vg-home")
    member = (bytes(512) + label).ljust(4608, b"\0") + f'vg {{\nid = "{group}"\n'.encode()
    (tree.root / "image").write_bytes(bytes(2**20) + member.ljust(2**20, b"\0"))
    with (tree.root / "image").open("rb") as image:
        said = user(node, descriptor=image.fileno(), starts=(0, 2**20))
    assert ("LVM group of vg-home" in (said or "")) == in_use


def test_the_ways_to_a_disk_leave_other_namespaces_out(tree):
    controller, device = tree.nvme("nvme0", "N1", 1, 2), tree.sata("A1")
    tree.write(controller, dev="240:0")
    tree.write(controller / "ng0n1", dev="241:0")
    tree.write(controller / "ng0n2", dev="241:1")
    tree.write(controller / "nvme0n2/nvme0n2p1", dev="259:9", partition=1, start=2048)
    tree.write(device / "scsi_generic/sg0", dev="21:0")
    tree.write(device / "bsg/0:0:0:0", dev="250:0")
    _, second, sata = map(claims.ways, sysfs.disks())
    number = os.makedev
    assert second == Ways({number(259, 1), number(259, 9)}, {number(240, 0), number(241, 1)}, (0, 2**20))
    assert sata == Ways({number(259, 2)}, {number(21, 0), number(250, 0)}, (0,))
