"""Read, Write, Compare, Write Zeroes, Write Uncorrectable, Flush and Dataset Management."""

import struct
from dataclasses import replace

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import blocks, limits, pages, protection
from ssdgate.backends.sim.nvme.handlers import handles, require, require_namespace
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme.commands import PAGE, Io
from ssdgate.protocol.nvme.status import Status, reply

_FUA, _DEALLOCATE, _WHOLE_NAMESPACE = 1 << 30, 1 << 25, 1 << 23


def _transfer(device: Device, command: NvmeCommand) -> tuple[int, int, int]:
    """The LBA, the count, and the bytes of metadata that move with each block."""
    require_namespace(command)
    it, count = device.lba_format, (command.cdw12 & 0xFFFF) + 1
    extra = 0 if blocks.tags_of(command).strips(it) else it.metadata_bytes
    length, apart = count * (it.block_size + extra * it.extended), count * extra * (not it.extended)
    require(length <= PAGE << pages.MAX_TRANSFER_EXPONENT)
    lba, _ = blocks.addressed(device, command, reading=command.opcode != Io.WRITE)
    has_room = command.read_length + len(command.payload) >= length and len(command.metadata) >= apart
    require(has_room, Status.DATA_TRANSFER_ERROR)
    return lba, count, extra


def _received(device: Device, command: NvmeCommand) -> tuple[int, bytes, list[bytes]]:
    """The LBA, the data, and the metadata of each block."""
    it, payload, (lba, count, extra) = device.lba_format, command.payload, _transfer(device, command)
    if it.extended and extra:
        starts = range(0, count * (it.block_size + extra), it.block_size + extra)
        data = b"".join(payload[at : at + it.block_size] for at in starts)
        return lba, data, [payload[at + it.block_size : at + it.block_size + extra] for at in starts]
    each = (command.metadata[n * extra : (n + 1) * extra] or bytes(8) for n in range(count))
    return lba, payload[: count * it.block_size], list(each) if it.metadata_bytes else []


@handles(Io.READ, admin=False, has_lba=True)
def _read(device: Device, command: NvmeCommand) -> bytes | Reply:
    it, (lba, count, extra) = device.lba_format, _transfer(device, command)
    data = blocks.fetch(device, lba, count, blocks.tags_of(command))
    if not extra:
        return data
    metadata, size = protection.stored(device, lba, data), it.block_size
    if it.extended:
        return b"".join(data[n * size : (n + 1) * size] + own for n, own in enumerate(metadata))
    whole = reply(Status.SUCCESS, data.ljust(command.read_length, b"\0"))
    return replace(whole, metadata=b"".join(metadata).ljust(len(command.metadata), b"\0"))


@handles(Io.WRITE, admin=False, has_lba=True)
def _write(device: Device, command: NvmeCommand) -> None:
    blocks.store(device, *_received(device, command), blocks.tags_of(command), fua=bool(command.cdw12 & _FUA))


@handles(Io.COMPARE, admin=False, advertised_by=(520, 0), has_lba=True)
def _compare(device: Device, command: NvmeCommand) -> None:
    it, tags = device.lba_format, blocks.tags_of(command)
    require(not (it.protection and tags.bits & protection.PRACT), Status.INVALID_PROTECTION_INFORMATION)
    lba, data, metadata = _received(device, command)
    require(blocks.fetch(device, lba, len(data) // it.block_size, tags) == data, Status.COMPARE_FAILURE)
    for pair in zip(metadata, protection.stored(device, lba, data), strict=True) if metadata else ():
        require(len({protection.without_protection(it, own) for own in pair}) == 1, Status.COMPARE_FAILURE)


@handles(Io.WRITE_UNCORRECTABLE, admin=False, advertised_by=(520, 1), has_lba=True)
def _write_uncorrectable(device: Device, command: NvmeCommand) -> None:
    first, count = blocks.sectors(device, *blocks.addressed(device, command, reading=False))
    device.cache.drain()
    device.media.unreadable.update(range(first, first + count))


@handles(Io.WRITE_ZEROES, admin=False, has_lba=True)
def _write_zeroes(device: Device, command: NvmeCommand) -> int:
    """Bit 0 of its result says that the whole namespace was cleared."""
    first, count = blocks.sectors(device, *blocks.addressed(device, command, reading=False))
    require(count <= (limits.command_limits(device)[0] or count))
    if whole := bool(command.cdw12 & _WHOLE_NAMESPACE):
        require(command.cdw12 & _DEALLOCATE)
        first, count = 0, device.spec.blocks
    device.write_zeroes(first, count)
    if command.cdw12 & _DEALLOCATE:
        device.flash.trim(first * BLOCK_SIZE, count * BLOCK_SIZE)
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
    if "trim-past-count" in device.faults:
        length = len(command.payload) // 16 * 16
    ranges = [(lba, count) for _, count, lba in struct.iter_unpack("<IIQ", command.payload[:length])]
    spans = [blocks.sectors(device, *each) for each in ranges]
    require(all(device.holds(*each) for each in spans), Status.LBA_OUT_OF_RANGE)
    most = limits.command_limits(device)[1]
    require(not most or all(count <= most for _, count in ranges), Status.SIZE_LIMIT_EXCEEDED)
    if command.cdw11 & 1 << 2:
        device.trim(spans)
