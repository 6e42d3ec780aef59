"""The commands that address sectors."""

import struct
from dataclasses import replace

from ssdgate.backends.sim.ata import pages
from ssdgate.backends.sim.ata.adapter import ADDRESS_NOT_FOUND, UNCORRECTABLE
from ssdgate.backends.sim.ata.handlers import Rejected, handles, kept, require
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.protocol.ata.commands import SECTOR, Op, TaskFile
from ssdgate.protocol.commands import AtaCommand, Range

_LOGGED, _FLAGGED = 0x55, 0xAA


def _addressed(device: Device, registers: TaskFile, buffer_length: int | None, *, writes: bool) -> Range:
    lba, blocks = registers.lba, registers.count or 0x10000
    if registers.command in (0x60, 0x61):  # queued
        blocks = registers.features or 0x10000
    elif registers.command in (0x20, 0x30, 0xC8, 0xCA):  # of 28 bits
        lba, blocks = lba & 0xFFFFFF | (registers.device & 0xF) << 24, registers.count & 0xFF or 0x100
    require(buffer_length in (None, blocks * BLOCK_SIZE) and not device.refuses(writes=writes))
    require(device.holds(lba, blocks, reading=not writes), ADDRESS_NOT_FOUND)
    return lba, blocks


@handles(Op.READ_SECTORS, Op.READ_SECTORS_EXT, Op.READ_DMA, Op.READ_DMA_EXT, Op.READ_FPDMA_QUEUED)
@handles(Op.READ_VERIFY_EXT)
def _read(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    length = None if registers.command == Op.READ_VERIFY_EXT else command.read_length
    sectors = _addressed(device, registers, length, writes=False)
    if (lba := device.media.first_unreadable(*sectors)) is not None:
        logged = lba not in kept(device).flagged
        device.counters.media_errors += logged
        raise Rejected(UNCORRECTABLE, lba, logged=logged)
    return device.read(*sectors)


@handles(Op.WRITE_SECTORS, Op.WRITE_SECTORS_EXT, Op.WRITE_DMA, Op.WRITE_DMA_EXT, Op.WRITE_FPDMA_QUEUED)
@handles(Op.WRITE_DMA_FUA_EXT)
def _write(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    lba, _ = _addressed(device, registers, len(command.payload), writes=True)
    device.write(lba, command.payload, fua=registers.command == Op.WRITE_DMA_FUA_EXT)


@handles(Op.WRITE_UNCORRECTABLE_EXT)
def _write_uncorrectable(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    require(registers.features in (_LOGGED, _FLAGGED))
    lba, blocks = _addressed(device, registers, None, writes=True)
    sectors, it = set(range(lba, lba + blocks)), kept(device)
    device.media.unreadable |= sectors
    it.flagged = it.flagged | sectors if registers.features == _FLAGGED else it.flagged - sectors


@handles(Op.READ_NATIVE_MAX_ADDRESS_EXT, Op.ACCESSIBLE_MAX_ADDRESS)
def _native_max_address(device: Device, registers: TaskFile, command: AtaCommand) -> TaskFile:
    require(not registers.features)
    return replace(registers, lba=device.spec.blocks - 1)


@handles(Op.FLUSH_CACHE, Op.FLUSH_CACHE_EXT)
def _flush(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    require(not device.refuses(writes=False))
    device.flush()


@handles(Op.DATA_SET_MANAGEMENT)
def _trim(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    require(not device.refuses(writes=True))
    require(registers.features & 1 and 1 <= registers.count <= pages.TRIM_PAYLOAD_SECTORS)
    require(len(command.payload) == registers.count * SECTOR)
    entries = (entry for (entry,) in struct.iter_unpack("<Q", command.payload) if entry >> 48)
    ranges: list[tuple[int, int]] = []
    for entry in entries:
        lba, blocks = entry & 2**48 - 1, entry >> 48
        # An entry holds 32 MiB at most, so a large trim comes as thousands that touch.
        if ranges and sum(ranges[-1]) == lba and lba % device.media.trim_unit == 0:
            lba, blocks = ranges[-1][0], ranges.pop()[1] + blocks
        ranges.append((lba, blocks))
    require(all(device.holds(*each) for each in ranges))
    device.trim(ranges)
