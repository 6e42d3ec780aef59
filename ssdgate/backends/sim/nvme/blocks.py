"""Logical blocks with their metadata, on top of the drive's sectors."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import protection
from ssdgate.backends.sim.nvme.handlers import Fields, Rejected, adds_to, require, require_namespace
from ssdgate.backends.sim.nvme.protection import Tags
from ssdgate.protocol.commands import NvmeCommand, Range
from ssdgate.protocol.nvme.status import Status

_ERROR_RECOVERY, _DULBE = 0x05, 1 << 16


def sectors(device: Device, lba: int, blocks: int) -> Range:
    return lba * device.lba_format.sectors, blocks * device.lba_format.sectors


def require_within(device: Device, lba: int, blocks: int, *, reading: bool) -> None:
    past_the_end = Status.ACCESS_DENIED if "other-range-status" in device.quirks else Status.LBA_OUT_OF_RANGE
    require(device.holds(*sectors(device, lba, blocks), reading=reading), past_the_end)
    require(reading or not device.read_only, Status.NAMESPACE_IS_WRITE_PROTECTED)


def addressed(device: Device, command: NvmeCommand, *, reading: bool) -> Range:
    """The LBA and the count in dwords 10 to 12, which must be within the namespace."""
    require_namespace(command)
    lba, blocks = command.cdw10 | command.cdw11 << 32, (command.cdw12 & 0xFFFF) + 1
    require_within(device, lba, blocks, reading=reading)
    return lba, blocks


def tags_of(command: NvmeCommand) -> Tags:
    return Tags(command.cdw12 >> 26 & 0xF, command.cdw14, command.cdw15 & 0xFFFF, command.cdw15 >> 16)


def fetch(device: Device, lba: int, blocks: int, tags: Tags, *, counts: bool = True) -> bytes:
    """Reads and checks the blocks. `counts` is for the SMART count of read commands."""
    it, media, span = device.lba_format, device.media, sectors(device, lba, blocks)
    tags.require_valid(it, lba)
    data, status = device.read(*span, counts=counts), Status.SUCCESS
    if media.first_unreadable(*span) is not None:
        status = Status.UNRECOVERED_READ_ERROR
    elif device.features.get(_ERROR_RECOVERY, 0) & _DULBE and not media.contents.is_in_use(*span):
        raise Rejected(Status.DEALLOCATED_OR_UNWRITTEN_BLOCK)
    elif protection.are_checked(it, tags):
        status = protection.first_error(it, data, protection.stored(device, lba, data), tags)
    device.counters.media_errors += bool(status)
    require(not status, status)
    return data


def store(device: Device, lba: int, data: bytes, metadata: list[bytes], tags: Tags, *, fua: bool) -> None:
    """Checks and writes the blocks. `metadata` has an entry for each, unless the format has none."""
    it = device.lba_format
    tags.require_valid(it, lba)
    if protection.are_checked(it, tags) and not tags.bits & protection.PRACT:
        require(not (status := protection.first_error(it, data, metadata, tags)), status)
    device.write(lba * it.sectors, data, fua)
    if metadata:
        protection.keep(device, lba, data, metadata, tags)


@adds_to("namespace")
def _deallocated_error(device: Device) -> Fields:
    return {24: 1 << 2}  # NSFEAT: DULBE
