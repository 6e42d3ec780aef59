"""The drives that the kernel lists. No node name is derived from another."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ssdgate.backends.base import InterfaceName
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.commands import ascii_field

SYS = Path("/sys")
_ATA_INFORMATION_IDENTIFY = slice(60, 572)
_SATA_GBPS = {1: 1.5, 2: 3.0, 3: 6.0}
_CONTROLLER_STATE = "state firmware_rev queue_count queue_depth device_busy io*_cnt"
_PCI_STATE = "config power_state *_link_speed *_link_width aer_*"
_GONE = {"dead", "deleting", "deleting (no IO)", "offline", "cancel", "deleted"}
_PCI_ADDRESS = re.compile(r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")


def _raw(path: Path | str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def attribute(path: Path | str) -> str:
    """Empty where the kernel has no such file."""
    return ascii_field(_raw(path).rstrip(b"\n"))


def _identify_page(device: Path) -> bytes:
    """The kernel's copy, from its last scan of a SATA drive."""
    return _raw(device / "vpd_pg89")[_ATA_INFORMATION_IDENTIFY]


@dataclass(frozen=True)
class Disk:
    folder: Path
    node: str
    device_number: int
    interface: InterfaceName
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
    def _states(self) -> set[str]:
        return {attribute(f"{controller}/state") for controller in self.controllers}

    @property
    def present(self) -> bool:
        return os.access(self.folder, os.F_OK) and not self._states <= _GONE

    @property
    def live(self) -> bool:
        """Whether the kernel passes commands on. Under multipath, a second path may be down for good."""
        states = self._states
        return bool(states & {"live", "running"}) and "resetting" not in states and not self.host_recovers

    @property
    def scsi_host(self) -> Path | None:
        if self.interface == "nvme":
            return None
        return SYS / f"class/scsi_host/host{self.owner.name.partition(':')[0]}"

    @property
    def host_recovers(self) -> bool:
        return bool((host := self.scsi_host) and "recovery" in attribute(host / "state"))

    @property
    def ata_port(self) -> Path | None:
        """None behind an HBA."""
        return next((part for part in self.folder.parents if re.fullmatch(r"ata\d+", part.name)), None)

    @property
    def port_is_empty(self) -> bool:
        """Whether its libata port is still there, with no device on it, and none being probed."""
        port, host = self.ata_port, self.scsi_host
        if not port or not host or not (port / host.name).exists() or self.host_recovers:
            return False
        return all(attribute(state) in _GONE for state in port.glob("host*/target*/*:*/state"))

    @cached_property
    def pci_function(self) -> Path | None:
        """Of an NVMe drive. A SATA drive shares its adapter's."""
        function = (self.controllers[0] / "device").resolve()
        return function if self.interface == "nvme" and _PCI_ADDRESS.fullmatch(function.name) else None

    @property
    def lpm_policy(self) -> str:
        return attribute(host / "link_power_management_policy") if (host := self.scsi_host) else ""

    @property
    def aspm(self) -> dict[str, bool]:
        """Empty where the link has no such state, or the BIOS keeps control of them."""
        files = self.pci_function.glob("link/*_aspm") if self.pci_function else ()
        return {file.name.removesuffix("_aspm"): attribute(file) == "1" for file in files}

    def queue(self, name: str) -> str:
        return attribute(self.paths[0] / "queue" / name)

    @property
    def log_names(self) -> set[str]:
        """What the kernel calls it in its log."""
        names = {self.folder.name, *(path.name for path in self.paths + self.controllers)}
        if function := self.pci_function:
            # The port above it reports link losses and errors. A bridge with more slots speaks of others too.
            port = function.parent
            slots = {each.stem for each in port.glob("*:*") if _PCI_ADDRESS.fullmatch(each.name)}
            own_port = _PCI_ADDRESS.fullmatch(port.name) and len(slots) == 1
            names |= {function.name, port.name} if own_port else {function.name}
        return names | {self.ata_port.name} if self.ata_port else names

    def reset_trigger(self) -> tuple[str, str] | None:
        """A sysfs file and what to write. libata has no device reset, but resets a link that it scans."""
        if self.interface == "nvme":
            return str(self.controllers[0] / "reset_controller"), "1"
        if not self.ata_port:
            return None
        return f"{self.scsi_host}/scan", " ".join(self.owner.name.split(":")[1:])

    def _identify_word(self, index: int) -> int:
        """0 where the drive does not say."""
        return int.from_bytes(_identify_page(self.owner)[2 * index : 2 * index + 2], "little") % 0xFFFF

    @property
    def rpm(self) -> int | None:
        return rate if (rate := self._identify_word(217)) > 0x400 else None

    @property
    def best_sata_gbps(self) -> float | None:
        offered = self._identify_word(76)
        return max((gbps for bit, gbps in _SATA_GBPS.items() if offered >> bit & 1), default=None)

    def link(self) -> str | None:
        if self.interface == "nvme":
            return self._pci_link("current") or None
        if port := self.ata_port:
            return attribute(SYS / f"class/ata_link/link{port.name.removeprefix('ata')}/sata_spd") or None
        gbps = _SATA_GBPS.get(self._identify_word(77) >> 1 & 7)
        return f"{gbps} Gbps" if gbps else None

    def _pci_link(self, which: str) -> str:
        bus = self.controllers[0] / "device"
        speed, width = attribute(bus / f"{which}_link_speed"), attribute(bus / f"{which}_link_width")
        return speed and f"{speed} x{width}"

    def settings(self) -> dict[str, str]:
        """What changes a drive's speed, or hides one of its bugs."""
        found = {name: self.queue(name) for name in ("scheduler", "write_cache", "nr_requests", "nomerges")}
        found |= {name: attribute(self.controllers[0] / name) for name in ("queue_depth", "quirks")}
        found["apst_max_latency_us"] = attribute(self.controllers[0] / "power/pm_qos_latency_tolerance_us")
        found |= {"link_power_management_policy": self.lpm_policy, "max_link": self._pci_link("max")}
        if aspm := self.aspm:
            found["aspm"] = " ".join(state for state in sorted(aspm) if aspm[state]) or "off"
        if self.interface == "nvme":
            found["max_retries"] = attribute(SYS / "module/nvme_core/parameters/max_retries")
        return {name: value for name, value in found.items() if value}

    def state(self) -> dict[str, str]:
        """Of the controller and the link, by file. None of these files sends a command."""
        homes = [(folder, _CONTROLLER_STATE) for folder in self.controllers]
        homes += [(folder, "inflight stat") for folder in self.paths]
        homes += [(host, "state link_power_management_policy") for host in filter(None, [self.scsi_host])]
        if port := self.ata_port:
            homes.append((port, "link*/ata_link/*/*sata_spd* link*/dev*/ata_device/*/ering"))
        if function := self.pci_function:
            homes += [(function, _PCI_STATE), (function.parent, _PCI_STATE)]
        files = (file for folder, names in homes for name in names.split() for file in folder.glob(name))
        return {str(file): _raw(file).hex() if file.name == "config" else attribute(file) for file in files}


def device_number(folder: Path) -> int | None:
    major, _, minor = attribute(folder / "dev").partition(":")
    return os.makedev(int(major), int(minor)) if minor else None


def _unit_serial(device: Path) -> str:
    return ascii_field(_raw(device / "vpd_pg80")[4:])


def scsi_disks() -> list[tuple[int | None, str]]:
    """The device number and serial number of each SCSI disk that is no SATA drive."""
    devices = [found.parent for found in SYS.glob("block/*/device/scsi_disk")]
    others = [device for device in devices if attribute(device / "vendor") != "ATA"]
    return [(device_number(device.parent), _unit_serial(device)) for device in others]


def _disk(folder: Path) -> Disk | None:
    device = folder / "device"
    event = dict(line.partition("=")[::2] for line in attribute(folder / "uevent").splitlines())
    if attribute(folder / "hidden") == "1" or not {"DEVNAME", "MAJOR", "MINOR"} <= event.keys():
        return None
    interface: InterfaceName
    if nsid := attribute(folder / "nsid"):
        interface, serial = "nvme", attribute(device / "serial")
    elif attribute(device / "vendor") != "ATA":  # what a translator must call a SATA drive
        return None
    elif len(page := _identify_page(device)) == 512:
        interface, serial = "sata", ata_identify.serial(page)
    else:
        interface, serial = "sata", _unit_serial(device)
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
