"""A made-up sysfs tree."""

import pytest

from ssdgate.backends.linux import sysfs


def _link(which, speed, width):
    return {f"{which}_link_speed": f"{speed:.1f} GT/s PCIe", f"{which}_link_width": width}


class Tree:
    def __init__(self, root):
        self.root, self._minors = root, iter(range(1000))
        (root / "block").mkdir()

    def write(self, folder, **files):
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())
        return folder

    def folder(self, path, **files):
        return self.write(self.root / "devices" / path, **files)

    def block(self, device, name, **files):
        minor = next(self._minors)
        event = f"MAJOR=259\nMINOR={minor}\nDEVNAME={name}"
        folder = self.folder(device / name, uevent=event, dev=f"259:{minor}", **files)
        (folder / "device").symlink_to(device)
        (self.root / "block" / name).symlink_to(folder)
        return folder

    def controller(self, name, serial, under="pci"):
        return self.folder(f"{under}/{name}", serial=serial.ljust(20), model="M  ", cntlid=1, state="live")

    def nvme(self, name, serial, *namespaces, under="pci"):
        controller = self.controller(name, serial, under)
        for index, nsid in enumerate(namespaces or (1,), start=1):
            self.block(controller, f"{name}n{index}", nsid=nsid, size=2000, hidden=0)
        return controller

    def pcie(self, serial, now=(16, 4), slot=(16, 4), aspm=None):
        """A drive that can do 16 GT/s on four lanes."""
        port = self.folder("pci0000:00/0000:00:1c.0", **(_link("max", *slot) if slot else {}))
        function = self.write(port / "0000:01:00.0", **_link("current", *now), **_link("max", 16, 4))
        self.write(function / "link", **{f"{state}_aspm": on for state, on in (aspm or {}).items()})
        controller = self.nvme("nvme0", serial, under=function / "nvme")
        (controller / "device").symlink_to(function)
        return controller

    def scsi(self, name, port, address="0:0:0:0", size=2000, **files):
        device = self.folder(f"pci/{port}/{address}", **files)
        (device / "scsi_disk").mkdir(exist_ok=True)
        return self.block(device, name, size=size)

    def sata(self, serial, name="sda", port="ata1", unit=0, policy="max_performance", size=2000):
        """Returns its SCSI device."""
        self.write(self.root / "class/scsi_host/host0", state="running", link_power_management_policy=policy)
        files = {"vendor": "ATA", "state": "running", "vpd_pg80": bytes(4) + serial.encode()}
        return self.scsi(name, f"{port}/host0/target0:0:{unit}", f"0:0:{unit}:0", size, **files).parent


@pytest.fixture
def tree(monkeypatch, tmp_path):
    monkeypatch.setattr(sysfs, "SYS", tmp_path.resolve())
    return Tree(tmp_path.resolve())
