"""Format NVM, and the LBA formats."""

from ssdgate.backends.sim.device import ZEROES, Device
from ssdgate.backends.sim.lba_format import FORMATS, LbaFormat
from ssdgate.backends.sim.nvme.handlers import Fields, adds_to, handles, require, require_namespace
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import Admin
from ssdgate.protocol.nvme.status import Status

_CAPABILITIES_LINE = "nvme nvme0: controller capabilities changed, reset may be required to take effect."


@handles(Admin.FORMAT, admin=True, advertised_by=(256, 1))
def _format(device: Device, command: NvmeCommand) -> None:
    require_namespace(command, or_all=True)
    word = command.cdw10
    require((erase := word >> 9 & 0b111) <= 2)
    it = LbaFormat(word >> 8 & 0x30 | word & 0xF, bool(word & 1 << 4), word >> 5 & 0b111, bool(word & 1 << 8))
    require(it.number < len(FORMATS) and (it.metadata_bytes or not it.protection), Status.INVALID_FORMAT)
    require(it.protection <= 3)
    require(not device.security.frozen, Status.ACCESS_DENIED)
    require("erase-fails" not in device.faults, Status.INTERNAL_ERROR)
    device.lba_format = it
    device.erase(None if erase == 2 else ZEROES)
    if "capabilities-line" in device.quirks:
        device.kernel_log.append((device.now_s, _CAPABILITIES_LINE))


@adds_to("controller")
def _attributes(device: Device) -> Fields:
    return {524: 1 << 2}  # crypto erase


@adds_to("namespace")
def _sizes(device: Device) -> Fields:
    it = device.lba_format
    return {
        **dict.fromkeys((0, 8), device.spec.blocks // it.sectors),
        16: device.media.contents.blocks_in_use // it.sectors,
        24: (device.media.trim_unit > 1) << 4,  # NSFEAT: NPWG is valid
        33: int("trim-unstable" not in device.faults),  # DLFEAT 1: deallocated blocks read as zeroes
        64: max(0, device.media.trim_unit // it.sectors - 1),
    }


@adds_to("namespace")
def _formats(device: Device) -> Fields:
    it = device.lba_format
    return {
        25: len(FORMATS) - 1,
        26: it.extended << 4 | it.number,
        27: 0b11,  # MC: metadata apart from the data, or within it
        28: 0b11111,  # DPC: types 1 to 3, first or last in the metadata
        29: it.protection_first << 3 | it.protection,
        **{128 + 4 * n: (size.bit_length() - 1) << 16 | extra for n, (size, extra) in enumerate(FORMATS)},
    }
