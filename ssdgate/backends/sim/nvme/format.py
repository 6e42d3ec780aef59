"""Format NVM, and the LBA formats."""

from ssdgate.backends.sim.device import ZEROES, Device
from ssdgate.backends.sim.nvme.handlers import Fields, adds_to, handles, require, require_namespace
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import Admin
from ssdgate.protocol.nvme.status import Status

_CAPABILITIES_LINE = "nvme nvme0: controller capabilities changed, reset may be required to take effect."


@handles(Admin.FORMAT, admin=True, advertised_by=(256, 1))
def _format(device: Device, command: NvmeCommand) -> None:
    require_namespace(command, or_all=True)
    erase = command.cdw10 >> 9 & 0b111
    require(erase <= 2)
    # Another LBA format, or protection.
    require(command.cdw10 & 0x30EF == device.format_index, Status.INVALID_FORMAT)
    require(not device.security.frozen, Status.ACCESS_DENIED)
    require(device.fault != "erase-fails", Status.INTERNAL_ERROR)
    device.erase(None if erase == 2 else ZEROES)
    if "capabilities-line" in device.quirks:
        device.kernel_log.append((device.now_s, _CAPABILITIES_LINE))


@adds_to("controller")
def _attributes(device: Device) -> Fields:
    return {524: 1 << 2}  # crypto erase


@adds_to("namespace")
def _sizes(device: Device) -> Fields:
    return {
        **dict.fromkeys((0, 8), device.spec.blocks),
        16: device.media.contents.blocks_in_use,
        24: (device.media.trim_unit > 1) << 4,  # NSFEAT: NPWG is valid
        25: 1,  # two LBA formats
        26: device.format_index,
        33: int(device.fault != "trim-unstable"),  # DLFEAT 1: deallocated blocks read as zeroes
        64: device.media.trim_unit - 1,
        128: 8 if "metadata" in device.quirks else 0,
        **dict.fromkeys((130, 134), 9),  # both formats have 2^9 bytes
    }
