"""Where each drive is plugged in: its QEMU devices, and its place in the guest's sysfs.

Names such as nvme0 change with the order of probing; a PCI address and a SATA port do not.
"""

from collections.abc import Sequence

from ci.guest.drives import Drive, Nvme, Sata
from ci.guest.errors import GuestError
from ci.guest.qemu import escape

_FIRST_NVME_DEVICE = 0x10
_NVME_SLOTS = 15
_SATA_PORTS = 6
_LAYOUTS = {
    "plain": "",
    "zoned": ",zoned=on,zoned.zone_size=8M",
    "protected": ",ms=8,pi=1",
    "extended": ",ms=16,mset=1",
}


class NvmeSlot:
    def __init__(self, drive: Nvme, index: int, *, twin: bool) -> None:
        self.drive = drive
        self.backends = [f"nvme{index}-{number + 1}" for number in range(drive.namespaces)]
        self.name = f"nvme{index}"
        self._address = f"{_FIRST_NVME_DEVICE + index:02x}.0"
        self._sysfs = f"/sys/bus/pci/devices/0000:00:{self._address}"
        # QEMU derives a lone controller's subsystem name from the serial, and Linux refuses a second one.
        self._subsystem = drive.multipath or twin

    def devices(self) -> list[str]:
        controller = f"nvme,id={self.name},addr={self._address},serial={escape(self.drive.serial)}"
        if self.drive.ocp:
            controller += ",ocp=on"
        devices = [controller]
        if self._subsystem:
            subsystem = f"{self.name}-subsystem"
            devices = [f"nvme-subsys,id={subsystem},nqn={subsystem}", f"{controller},subsys={subsystem}"]
        blocks = f"logical_block_size={self.drive.block_size},physical_block_size={self.drive.block_size}"
        layout = _LAYOUTS[self.drive.layout]
        for number, backend in enumerate(self.backends, 1):
            devices.append(f"nvme-ns,bus={self.name},drive={backend},nsid={number},{blocks}{layout}")
        return devices

    def name_command(self, namespace: int) -> str:
        # Under multipath the controller holds a hidden path, nvme0c0n1, whose node is nvme0n1.
        return (
            f"for disk in {self._sysfs}/nvme/nvme*/nvme*; do read -r id < $disk/nsid && "
            f"[ $id = {namespace} ] && name=${{disk##*/}} && name=${{name/c*n/n}}; done"
        )

    def remove_command(self) -> str:
        return f"echo 1 > {self._sysfs}/remove"

    def rescan_command(self) -> str:
        return "echo 1 > /sys/bus/pci/rescan"

    def silence_command(self) -> str:
        # Clearing the base address unmaps the doorbells. A rescan may put it above 4 GiB.
        return f"dd if=/dev/zero of={self._sysfs}/config bs=4 seek=4 count=2 conv=notrunc"


class SataSlot:
    def __init__(self, drive: Sata, port: int) -> None:
        self.drive = drive
        self.backends = [f"sata{port}"]
        self.name = f"disk{port}"
        self._port = port
        self._sysfs = f"/sys/bus/pci/devices/0000:00:1f.2/ata{port + 1}/host*"

    def devices(self) -> list[str]:
        serial = escape(self.drive.serial)
        place = f"id={self.name},bus=ide.{self._port},drive={self.backends[0]}"
        return [f"ide-hd,{place},rotation_rate=1,serial={serial}"]

    def name_command(self, namespace: int) -> str:
        return f"for disk in {self._sysfs}/target*/*/block/*; do name=${{disk##*/}}; done"

    def remove_command(self) -> str:
        return f"echo 1 > {self._sysfs}/target*/*/delete"

    def rescan_command(self) -> str:
        return f"echo '- - -' > {self._sysfs}/scsi_host/host*/scan"

    def silence_command(self) -> str:
        raise GuestError("only an NVMe drive can be silenced")


Slot = NvmeSlot | SataSlot


def plug(drives: Sequence[Drive]) -> list[Slot]:
    nvme = [drive for drive in drives if isinstance(drive, Nvme)]
    sata = [drive for drive in drives if isinstance(drive, Sata)]
    if len(nvme) > _NVME_SLOTS or len(sata) > _SATA_PORTS:
        raise GuestError(f"the guest takes up to {_NVME_SLOTS} NVMe and {_SATA_PORTS} SATA drives")
    slots: list[Slot] = [
        NvmeSlot(drive, index, twin=any(other.serial == drive.serial for other in nvme[:index]))
        for index, drive in enumerate(nvme)
    ]
    return slots + [SataSlot(drive, port) for port, drive in enumerate(sata)]
