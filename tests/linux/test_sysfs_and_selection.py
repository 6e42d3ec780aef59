"""On a made-up sysfs tree."""

import os
import shutil
import stat
from types import SimpleNamespace

import pytest

from ssdgate.backends.linux import choose_disk, sysfs
from ssdgate.errors import Refused
from tests.support import ata_text, page


def select(name):
    return choose_disk.select(name, sysfs.disks())


def test_only_nvme_and_sata_drives_are_listed(tree):
    tree.nvme("nvme0", "N1", 7)
    tree.scsi("sda", "ata1", vendor="ATA", vpd_pg89=page(572, {80: ata_text("  A1", 20)}), vpd_pg80=b"....no")
    tree.scsi("sdb", "ata2", vendor="ATA     ", vpd_pg80=b"\0\x80\0\x06    A2")
    tree.scsi("sdc", "usb1", vendor="Generic", vpd_pg80=b"\0\x80\0\x02U1")
    tree.scsi("sdd", "sas", vendor="Linux", vpd_pg89=page(572, {80: ata_text("S1", 20)}))
    tree.block(tree.folder("virtual"), "loop0")
    assert [(disk.node, disk.interface, disk.serial, disk.namespace) for disk in sysfs.disks()] == [
        ("/dev/nvme0n1", "nvme", "N1", 7),
        ("/dev/sda", "sata", "A1", None),
        ("/dev/sdb", "sata", "A2", None),
    ]
    disk = select("N1")
    assert (disk.size, disk.model, disk.paths) == (1_024_000, "M", [disk.folder])
    assert select("A2").log_names == {"sdb", "ata2", "0:0:0:0"}


def test_multipath_follows_links_where_the_names_mislead(tree):
    def subsystem(number, serial, controllers):
        owner = tree.folder(f"virtual/nvme-subsys{number}", serial=serial)
        for index, nsid in ((1, 2), (2, 1)):
            tree.block(owner, f"nvme{number}n{index}", nsid=nsid, hidden=0)
        for each in controllers:
            controller = tree.controller(f"nvme{each}", serial)
            (owner / controller.name).symlink_to(controller)
            for index, nsid in ((1, 2), (2, 1)):
                tree.block(controller, f"nvme{number}c{each}n{index}", nsid=nsid, hidden=1)

    subsystem(0, "A", [1, 2])
    subsystem(1, "B", [0])
    assert [disk.node[5:] for disk in sysfs.disks()] == ["nvme0n1", "nvme0n2", "nvme1n1", "nvme1n2"]
    disk = select("A:1")
    assert disk.node == "/dev/nvme0n2"
    assert [path.name for path in disk.paths] == ["nvme0c1n2", "nvme0c2n2"]
    assert disk.log_names == {"nvme0n2", "nvme0c1n2", "nvme0c2n2", "nvme1", "nvme2"}
    for controller, present in zip(disk.controllers, (True, False), strict=True):
        (controller / "state").write_text("dead\n")
        assert disk.present == present


def test_a_resetting_drive_is_present_and_a_removed_one_is_not(tree):
    controller = tree.nvme("nvme0", "N1")
    disk = select("N1")
    (controller / "state").write_text("resetting\n")
    assert disk.present
    (controller / "state").write_text("cancel\n")
    assert not disk.present
    shutil.rmtree(controller)
    assert not disk.present


@pytest.fixture
def bench(tree):
    tree.nvme("nvme0", "ALONE")
    tree.nvme("nvme1", "")
    tree.nvme("nvme2", "TWIN")
    tree.nvme("nvme3", "TWIN", 2)
    tree.nvme("nvme4", "MANY", 3, 5)
    return tree


@pytest.mark.parametrize(
    ("name", "node", "label"),
    [("ALONE", "nvme0n1", "ALONE"), ("ALONE:1", "nvme0n1", "ALONE"), ("MANY:5", "nvme4n2", "MANY:5")],
)
def test_selection_by_serial(bench, name, node, label):
    disk = select(name)
    assert (disk.node, choose_disk.label(disk, sysfs.disks())) == (f"/dev/{node}", label)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        *((name, "no drive has .* whole number") for name in ("ALON", "alone", "ALONE:2", "MANY:2", "")),
        (":1", "/dev/nvme1n1 has a blank serial number"),
        ("TWIN", "/dev/nvme2n1 and /dev/nvme3n1 share .* Disconnect"),
        ("TWIN:2", "share the serial number"),
        ("MANY", "several namespaces. Name one of MANY:3, MANY:5"),
    ],
)
def test_refused_names(bench, name, said):
    with pytest.raises(Refused, match=said):
        select(name)


def test_a_scsi_disk_is_refused_as_such(tree, monkeypatch):
    disk = tree.scsi("sda", "sas", vendor="SEAGATE", vpd_pg80=b"\0\x80\0\x04SAS1")
    found = SimpleNamespace(st_mode=stat.S_IFBLK, st_rdev=sysfs.device_number(disk))
    monkeypatch.setattr(choose_disk, "os", SimpleNamespace(stat=lambda path: found))
    for name in ("SAS1", "made-up/sda"):
        with pytest.raises(Refused, match="SCSI disks are not supported"):
            select(name)


def test_the_log_names_have_the_pci_function_and_a_port_that_is_its_own(tree):
    tree.pcie("N1")
    assert select("N1").log_names == {"nvme0n1", "nvme0", "0000:01:00.0", "0000:00:1c.0"}
    tree.folder("pci0000:00/0000:00:1c.0/0000:01:01.0")
    assert select("N1").log_names == {"nvme0n1", "nvme0", "0000:01:00.0"}


def test_the_settings_have_what_slows_a_link(tree):
    tree.pcie("N1", now=(8, 2), aspm={"l0s": 0, "l1": 1, "l1_2": 1})
    tree.sata("A1", policy="min_power")
    tree.write(tree.root / "module/nvme_core/parameters", max_retries=5)
    assert select("N1").link() == "8.0 GT/s PCIe x2"
    assert select("N1").settings() == {"max_link": "16.0 GT/s PCIe x4", "aspm": "l1 l1_2", "max_retries": "5"}
    assert select("A1").settings() == {"link_power_management_policy": "min_power"}


def test_a_path_must_be_a_device(bench):
    with pytest.raises(Refused, match=r"cannot find .*ssdgate drives"):
        select(str(bench.root / "gone"))
    (bench.root / "nvme0n1").touch()
    with pytest.raises(Refused, match="not a whole NVMe namespace or SATA drive"):
        select(str(bench.root / "nvme0n1"))


def test_a_path_is_matched_by_device_number_and_not_by_name(bench, monkeypatch):
    def select_node(minor, kind=stat.S_IFBLK):
        found = SimpleNamespace(st_mode=kind, st_rdev=os.makedev(259, minor))
        monkeypatch.setattr(choose_disk, "os", SimpleNamespace(stat=lambda path: found))
        return select("made-up/nvme0n1")

    assert select_node(5).node == "/dev/nvme4n2"
    for arguments, said in (
        ((1,), "blank serial"),
        ((2,), "share the serial"),
        ((99,), "not a partition"),
        ((0, stat.S_IFCHR), "not a whole"),
    ):
        with pytest.raises(Refused, match=said):
            select_node(*arguments)
