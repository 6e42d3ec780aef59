"""Read, Write, Write Zeroes, Flush and Dataset Management."""

import struct

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import limits, pages
from ssdgate.backends.sim.nvme.handlers import handles, require, require_namespace
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import PAGE, Io
from ssdgate.protocol.nvme.status import Status

_FUA, _DEALLOCATE, _WHOLE_NAMESPACE = 1 << 30, 1 << 25, 1 << 23


def _addressed_blocks(device: Device, command: NvmeCommand, buffer_length: int | None) -> tuple[int, int]:
    require_namespace(command)
    lba, blocks = command.cdw10 | command.cdw11 << 32, (command.cdw12 & 0xFFFF) + 1
    reading = command.opcode == Io.READ
    require(buffer_length is None or blocks * BLOCK_SIZE <= PAGE << pages.MAX_TRANSFER_EXPONENT)
    past_the_end = Status.ACCESS_DENIED if "other-range-status" in device.quirks else Status.LBA_OUT_OF_RANGE
    require(device.holds(lba, blocks, reading=reading), past_the_end)
    require(buffer_length is None or buffer_length >= blocks * BLOCK_SIZE, Status.DATA_TRANSFER_ERROR)
    require(reading or not device.read_only, Status.NAMESPACE_IS_WRITE_PROTECTED)
    return lba, blocks


@handles(Io.READ, admin=False, has_lba=True)
def _read(device: Device, command: NvmeCommand) -> bytes:
    return device.read(*_addressed_blocks(device, command, command.read_length))


@handles(Io.WRITE, admin=False, has_lba=True)
def _write(device: Device, command: NvmeCommand) -> None:
    lba, blocks = _addressed_blocks(device, command, len(command.payload))
    device.write(lba, command.payload[: blocks * BLOCK_SIZE], fua=bool(command.cdw12 & _FUA))


@handles(Io.WRITE_ZEROES, admin=False, has_lba=True)
def _write_zeroes(device: Device, command: NvmeCommand) -> int:
    """Bit 0 of its result says that the whole namespace was cleared."""
    lba, blocks = _addressed_blocks(device, command, None)
    require(blocks <= (limits.command_limits(device)[0] or blocks))
    if whole := bool(command.cdw12 & _WHOLE_NAMESPACE):
        require(command.cdw12 & _DEALLOCATE)
        lba, blocks = 0, device.spec.blocks
    device.write_zeroes(lba, blocks)
    if command.cdw12 & _DEALLOCATE:
        device.flash.trim(lba * BLOCK_SIZE, blocks * BLOCK_SIZE)
    return int(whole)


@handles(Io.FLUSH, admin=False)
def _flush(device: Device, command: NvmeCommand) -> None:
    require_namespace(command, or_all=True)
    device.flush()


@handles(Io.DATASET_MANAGEMENT, admin=False)
def _dataset_management(device: Device, command: NvmeCommand) -> None:
    require_namespace(command)
    length = 16 * ((command.cdw10 & 0xFF) + 1)
    require(len(command.payload) >= length, Status.DATA_TRANSFER_ERROR)
    if device.fault == "trim-past-count":
        length = len(command.payload) // 16 * 16
    ranges = [(lba, blocks) for _, blocks, lba in struct.iter_unpack("<IIQ", command.payload[:length])]
    require(all(device.holds(*each) for each in ranges), Status.LBA_OUT_OF_RANGE)
    most = limits.command_limits(device)[1]
    require(not most or all(blocks <= most for _, blocks in ranges), Status.SIZE_LIMIT_EXCEEDED)
    if command.cdw11 & 1 << 2:
        device.trim(ranges)
