"""ATA commands, wrapped in ATA PASS-THROUGH(16)."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from ssdgate.protocol.commands import AtaCommand, Effect, Range, trim_name

SECTOR = 512
TRIM_RANGES_PER_SECTOR = 64
MAX_TRIM_RANGE_BLOCKS = 0xFFFF
MAX_TRANSFER_BLOCKS = 0xFFFF
_PASS_THROUGH_16, _READ_16, _WRITE_16 = 0x85, 0x88, 0x8A
_LBA_BYTES = (8, 10, 12, 7, 9, 11)


class Op(IntEnum):
    DATA_SET_MANAGEMENT = 0x06
    READ_DMA_EXT = 0x25
    READ_LOG_EXT = 0x2F
    WRITE_DMA_EXT = 0x35
    WRITE_DMA_FUA_EXT = 0x3D
    READ_VERIFY_EXT = 0x42
    READ_LOG_DMA_EXT = 0x47
    DOWNLOAD_MICROCODE = 0x92
    DOWNLOAD_MICROCODE_DMA = 0x93
    SMART = 0xB0
    SANITIZE = 0xB4
    CHECK_POWER_MODE = 0xE5
    FLUSH_CACHE = 0xE7
    FLUSH_CACHE_EXT = 0xEA
    IDENTIFY = 0xEC
    SET_FEATURES = 0xEF
    SECURITY_SET_PASSWORD = 0xF1
    SECURITY_UNLOCK = 0xF2
    SECURITY_ERASE_PREPARE = 0xF3
    SECURITY_ERASE_UNIT = 0xF4
    SECURITY_DISABLE_PASSWORD = 0xF6


class Protocol(IntEnum):
    NON_DATA = 3
    PIO_IN = 4
    PIO_OUT = 5
    DMA = 6


@dataclass(frozen=True)
class TaskFile:
    """The registers that a command sets."""

    command: int
    features: int = 0
    count: int = 0
    lba: int = 0
    device: int = 0x40
    extended: bool = False


def wrap(
    name: str,
    registers: TaskFile,
    *,
    payload: bytes = b"",
    read_length: int = 0,
    dma: bool = False,
    registers_back: bool = False,
    block_size: int = SECTOR,
) -> AtaCommand:
    if payload or read_length:
        protocol = Protocol.DMA if dma else Protocol.PIO_OUT if payload else Protocol.PIO_IN
        flags = (0x06 if payload else 0x0E) | (0x20 if registers_back else 0)
        flags |= 0x10 if block_size != SECTOR else 0  # the count is in logical sectors
        if registers.command == Op.DOWNLOAD_MICROCODE and len(payload) > 0xFF * SECTOR:
            flags |= 0x03  # the count holds only a part of the length
    else:
        protocol, flags = Protocol.NON_DATA, 0x20  # ask for the registers back
    cdb = bytearray(16)
    header = (_PASS_THROUGH_16, protocol << 1 | registers.extended, flags)
    struct.pack_into(">BBBHH", cdb, 0, *header, registers.features, registers.count)
    for position, byte in zip(_LBA_BYTES, registers.lba.to_bytes(6, "little"), strict=True):
        cdb[position] = byte
    cdb[13], cdb[14] = registers.device, registers.command
    return AtaCommand(name, bytes(cdb), payload, read_length)


def task_file(command: AtaCommand) -> TaskFile:
    """A queued read or write is no ATA PASS-THROUGH, and sets none."""
    cdb = command.cdb
    if cdb[0] in (_READ_16, _WRITE_16):
        return TaskFile(0)
    features, count = struct.unpack_from(">HH", cdb, 3)
    lba = int.from_bytes(bytes(cdb[position] for position in _LBA_BYTES), "little")
    return TaskFile(cdb[14], features, count, lba, cdb[13], bool(cdb[1] & 1))


_HARMLESS = (
    *(Op.IDENTIFY, Op.READ_DMA_EXT, Op.READ_VERIFY_EXT, Op.READ_LOG_EXT, Op.READ_LOG_DMA_EXT),
    *(Op.CHECK_POWER_MODE, Op.FLUSH_CACHE, Op.FLUSH_CACHE_EXT),
)
# SMART read data, read thresholds, read log, return status. Its other features can write.
_HARMLESS_SMART = (0xD0, 0xD1, 0xD5, 0xDA)
_SMART_OFF_LINE, _SMART_KEY = 0xD4, 0xC24F00
_SHORT_TEST, _EXTENDED_TEST = 1, 2


def effect(command: AtaCommand) -> Effect:
    """Judged by the bytes alone. A command not known to be harmless is destructive."""
    if len(command.cdb) != 16 or command.cdb[0] != _PASS_THROUGH_16:
        return Effect.HARMLESS if command.cdb[:1] == bytes([_READ_16]) else Effect.DESTRUCTIVE
    registers = task_file(command)
    if registers.command == Op.SANITIZE:
        return Effect.SANITIZE if registers.features else Effect.HARMLESS
    if registers.command in (Op.DOWNLOAD_MICROCODE, Op.DOWNLOAD_MICROCODE_DMA):
        return Effect.FIRMWARE
    if registers.command in _HARMLESS:
        return Effect.HARMLESS
    if registers.command == Op.SMART and registers.features in _HARMLESS_SMART:
        return Effect.HARMLESS
    off_line = (registers.command, registers.features) == (Op.SMART, _SMART_OFF_LINE)
    if off_line and registers.lba & 0xFF in (_SHORT_TEST, _EXTENDED_TEST):
        return Effect.HARMLESS
    return Effect.DESTRUCTIVE


def identify() -> AtaCommand:
    return wrap("identify", TaskFile(Op.IDENTIFY, count=1), read_length=SECTOR)


def read(lba: int, blocks: int, block_size: int) -> AtaCommand:
    registers = TaskFile(Op.READ_DMA_EXT, count=blocks, lba=lba, extended=True)
    name, length = f"read {blocks} at {lba}", blocks * block_size
    return wrap(name, registers, read_length=length, dma=True, block_size=block_size)


def write(lba: int, data: bytes, block_size: int, *, fua: bool = False) -> AtaCommand:
    blocks = len(data) // block_size
    opcode = Op.WRITE_DMA_FUA_EXT if fua else Op.WRITE_DMA_EXT
    registers = TaskFile(opcode, count=blocks, lba=lba, extended=True)
    return wrap(f"write {blocks} at {lba}", registers, payload=data, dma=True, block_size=block_size)


def queued_read(lba: int, blocks: int, block_size: int) -> AtaCommand:
    """A SCSI command, which every translator sends on with NCQ. Some queue no ATA PASS-THROUGH."""
    cdb = struct.pack(">BxQIxx", _READ_16, lba, blocks)
    return AtaCommand(f"read {blocks} at {lba}", cdb, read_length=blocks * block_size)


def queued_write(lba: int, data: bytes, block_size: int, *, fua: bool = False) -> AtaCommand:
    blocks = len(data) // block_size
    cdb = struct.pack(">BBQIxx", _WRITE_16, fua << 3, lba, blocks)
    return AtaCommand(f"write {blocks} at {lba}", cdb, data)


def flush() -> AtaCommand:
    return wrap("flush", TaskFile(Op.FLUSH_CACHE_EXT, extended=True))


def trim(ranges: Sequence[Range]) -> AtaCommand:
    entries = b"".join(struct.pack("<Q", lba | blocks << 48) for lba, blocks in ranges)
    sectors = -(-len(entries) // SECTOR)
    registers = TaskFile(Op.DATA_SET_MANAGEMENT, features=1, count=sectors, extended=True)
    return wrap(trim_name(ranges), registers, payload=entries.ljust(sectors * SECTOR, b"\0"), dma=True)


def set_write_cache(on: bool) -> AtaCommand:
    name = f"turn the write cache {'on' if on else 'off'}"
    return wrap(name, TaskFile(Op.SET_FEATURES, features=0x02 if on else 0x82))


def check_power_mode() -> AtaCommand:
    return wrap("check power mode", TaskFile(Op.CHECK_POWER_MODE))


def read_log(log: int, page: int = 0, *, pages: int = 1, features: int = 0) -> AtaCommand:
    lba = log | (page & 0xFF) << 8 | page >> 8 << 32
    registers = TaskFile(Op.READ_LOG_EXT, features, pages, lba, extended=True)
    return wrap(f"read log {log} page {page}", registers, read_length=pages * SECTOR)


def smart_data() -> AtaCommand:
    return wrap("read SMART data", TaskFile(Op.SMART, 0xD0, count=1, lba=_SMART_KEY), read_length=SECTOR)


def smart_log(log: int) -> AtaCommand:
    registers = TaskFile(Op.SMART, 0xD5, count=1, lba=_SMART_KEY | log)
    return wrap(f"read SMART log {log}", registers, read_length=SECTOR)


def self_test(*, extended: bool) -> AtaCommand:
    name = f"{'extended' if extended else 'short'} self-test"
    test = _EXTENDED_TEST if extended else _SHORT_TEST
    return wrap(name, TaskFile(Op.SMART, _SMART_OFF_LINE, lba=_SMART_KEY | test))
