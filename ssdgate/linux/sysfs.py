"""The drives that the kernel lists. No node name is derived from another."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ssdgate.backend import Interface
from ssdgate.protocol import ata_identify
from ssdgate.protocol.commands import ascii_field

SYS = Path("/sys")
_ATA_INFORMATION_IDENTIFY = slice(60, 572)


def _raw(path: Path | str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def attribute(path: Path | str) -> str:
    """Empty where the kernel has no such file."""
    return ascii_field(_raw(path).rstrip(b"\n"))


@dataclass(frozen=True)
class Disk:
    folder: Path
    node: str
    device_number: int
    interface: Interface
    serial: str
    model: str
    namespace: int | None
    owner: Path
    """The same for all namespaces of one drive."""

    @property
    def size(self) -> int:
        return int(attribute(self.folder / "size") or 0) * 512

    @cached_property
    def paths(self) -> list[Path]:
        """The block folders that carry its requests: under NVMe multipath, the hidden ones."""
        hidden = [
            nsid.parent.resolve()
            for nsid in self.owner.glob("*/*/nsid")
            if attribute(nsid.parent / "hidden") == "1" and attribute(nsid) == str(self.namespace)
            if nsid.parent.parent.name.startswith("nvme") and (nsid.parent.parent / "cntlid").exists()
        ]
        return sorted(set(hidden)) or [self.folder]

    @cached_property
    def controllers(self) -> list[Path]:
        """The NVMe controllers, or the SCSI device."""
        return [(path / "device").resolve() for path in self.paths]

    @property
    def present(self) -> bool:
        if not os.access(self.folder, os.F_OK):
            return False
        states = {attribute(f"{controller}/state") for controller in self.controllers}
        return not states <= {"dead", "deleting", "deleting (no IO)", "offline", "cancel", "deleted"}

    def queue(self, name: str) -> str:
        return attribute(self.paths[0] / "queue" / name)

    @property
    def log_names(self) -> set[str]:
        """What the kernel calls it in its log."""
        names = {self.folder.name, *(path.name for path in self.paths + self.controllers)}
        return names | {part for part in self.folder.parts if re.fullmatch(r"ata\d+", part)}

    def reset_trigger(self) -> tuple[str, str] | None:
        """A sysfs file and what to write. libata has no device reset, but resets a link that it scans."""
        if self.interface == "nvme":
            return str(self.controllers[0] / "reset_controller"), "1"
        if not any(re.fullmatch(r"ata\d+", part) for part in self.folder.parts):
            return None
        host, *address = self.owner.name.split(":")
        return str(SYS / f"class/scsi_host/host{host}/scan"), " ".join(address)

    def link(self) -> str | None:
        for part in self.folder.parts:
            if port := re.fullmatch(r"ata(\d+)", part):
                return attribute(SYS / f"class/ata_link/link{port[1]}/sata_spd") or None
        bus = self.controllers[0] / "device"
        speed, width = attribute(bus / "current_link_speed"), attribute(bus / "current_link_width")
        return f"{speed} x{width}" if speed else None

    def settings(self) -> dict[str, str]:
        """What changes a drive's speed, or hides one of its bugs."""
        found = {name: self.queue(name) for name in ("scheduler", "write_cache", "nr_requests", "nomerges")}
        found |= {name: attribute(self.controllers[0] / name) for name in ("queue_depth", "quirks")}
        found["apst_max_latency_us"] = attribute(self.controllers[0] / "power/pm_qos_latency_tolerance_us")
        return {name: value for name, value in found.items() if value}


def _disk(folder: Path) -> Disk | None:
    device = folder / "device"
    event = dict(line.partition("=")[::2] for line in attribute(folder / "uevent").splitlines())
    if attribute(folder / "hidden") == "1" or not {"DEVNAME", "MAJOR", "MINOR"} <= event.keys():
        return None
    interface: Interface
    if nsid := attribute(folder / "nsid"):
        interface, serial = "nvme", attribute(device / "serial")
    elif len(page := _raw(device / "vpd_pg89")[_ATA_INFORMATION_IDENTIFY]) == 512:
        interface, serial = "sata", ata_identify.serial(page)
    elif attribute(device / "vendor") == "ATA":
        interface, serial = "sata", ascii_field(_raw(device / "vpd_pg80")[4:])
    else:
        return None
    return Disk(
        folder=folder.resolve(),
        node=f"/dev/{event['DEVNAME']}",
        device_number=os.makedev(int(event["MAJOR"]), int(event["MINOR"])),
        interface=interface,
        serial=serial,
        model=attribute(device / "model"),
        namespace=int(nsid) if nsid else None,
        owner=device.resolve(),
    )


def disks() -> list[Disk]:
    return [disk for folder in sorted(SYS.glob("block/*")) if (disk := _disk(folder))]
