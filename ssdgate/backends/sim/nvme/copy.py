"""Copy, with source ranges in format 0."""

import struct

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import blocks, protection
from ssdgate.backends.sim.nvme.handlers import Fields, adds_to, handles, require, require_namespace
from ssdgate.backends.sim.nvme.protection import Tags
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.status import Status

_MOST_RANGES, _MOST_IN_A_RANGE, _MOST_BLOCKS = 16, 128, 256


@handles(0x19, admin=False, advertised_by=(520, 8), has_lba=True)
def _copy(device: Device, command: NvmeCommand) -> None:
    require_namespace(command)
    require(not command.cdw12 >> 8 & 0xF)
    require((count := (command.cdw12 & 0xFF) + 1) <= _MOST_RANGES, Status.SIZE_LIMIT_EXCEEDED)
    require(len(command.payload) >= 32 * count, Status.DATA_TRANSFER_ERROR)
    ranges = [
        (lba, last + 1, Tags(command.cdw12 >> 12 & 0xF, *tags))
        for lba, last, *tags in struct.iter_unpack("<8xQH6xIHH", command.payload[: 32 * count])
    ]
    sizes, target = [size for _, size, _ in ranges], command.cdw10 | command.cdw11 << 32
    require(max(sizes) <= _MOST_IN_A_RANGE and sum(sizes) <= _MOST_BLOCKS, Status.SIZE_LIMIT_EXCEEDED)
    blocks.require_within(device, target, sum(sizes), reading=False)
    data, metadata = b"", []
    for lba, size, tags in ranges:
        blocks.require_within(device, lba, size, reading=True)
        data += (part := blocks.fetch(device, lba, size, tags, counts=not data))
        metadata += protection.stored(device, lba, part)
    blocks.store(device, target, data, metadata, blocks.tags_of(command), fua=bool(command.cdw12 & 1 << 30))


@adds_to("controller")
def _formats(device: Device) -> Fields:
    return {534: 1}


@adds_to("namespace")
def _limits(device: Device) -> Fields:
    return {74: _MOST_IN_A_RANGE, 76: _MOST_BLOCKS, 80: _MOST_RANGES - 1}
