"""The SATA side of a simulated drive, with its SCSI translator: a CDB in, sense data and pages out."""

import struct
from collections.abc import Callable

from ssdgate.protocol import sense
from ssdgate.protocol.ata import SECTOR, Op, TaskFile, task_file
from ssdgate.protocol.commands import AtaCommand, Reply
from ssdgate.sim.device import Device
from ssdgate.sim.profiles import MODEL
from ssdgate.sim.spec import BLOCK_SIZE

_TRIM_PAYLOAD_SECTORS = 8
_GOOD, _CHECK_CONDITION = 0, 2
_RETURN_REGISTERS = 0x20
_READY, _FAILED = 0x50, 0x51
_ABORTED, _ADDRESS_NOT_FOUND = 0x04, 0x10
# The sense key and additional sense that stand for each value of the error register.
_SENSE_CODES = {0: b"\x01\x00\x1d", _ABORTED: b"\x0b\x00\x00", _ADDRESS_NOT_FOUND: b"\x05\x21\x00"}
_INVALID_OPERATION_CODE = b"\x72\x05\x20\x00\x00\x00\x00\x00"


class _Rejected(Exception):
    def __init__(self, error: int) -> None:
        self.error = error


def _require(condition: object, error: int = _ABORTED) -> None:
    if not condition:
        raise _Rejected(error)


def _identify(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    page = bytearray(SECTOR)
    for word, text in {
        10: f"{device.spec.serial:20}",
        23: f"{device.profile.revision:8}",
        27: f"{MODEL:40}",
    }.items():
        page[2 * word : 2 * word + len(text)] = bytes(ord(text[index ^ 1]) for index in range(len(text)))
    words = {
        49: 1 << 9 | 1 << 8,  # LBA, DMA
        69: 1 << 14 | 1 << 5,  # trimmed blocks read the same each time, as zeroes
        80: 1 << 10,  # ACS-3
        **dict.fromkeys((82, 85), 1 << 5 | 1),  # write cache, SMART
        83: 1 << 14 | 0b11 << 12 | 1 << 10,  # both flushes, 48-bit addresses
        86: 0b11 << 12 | 1 << 10,
        **dict.fromkeys((84, 87), 1 << 14 | 1 << 6),  # FUA
        105: _TRIM_PAYLOAD_SECTORS,
        106: 1 << 14,  # 512-byte sectors
        169: 1,  # TRIM
        217: 1,  # does not rotate
        255: 0xA5,  # a checksum follows
    }
    for word, value in words.items():
        struct.pack_into("<H", page, 2 * word, value)
    struct.pack_into("<I", page, 2 * 60, min(device.spec.blocks, 2**28 - 1))
    struct.pack_into("<Q", page, 2 * 100, device.spec.blocks)
    page[-1] = -sum(page) % 256
    return bytes(page)


def _addressed_blocks(device: Device, registers: TaskFile, buffer_length: int) -> int:
    blocks = registers.count or 0x10000
    _require(buffer_length == blocks * BLOCK_SIZE)
    _require(device.holds(registers.lba, blocks), _ADDRESS_NOT_FOUND)
    return blocks


def _read(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    return device.read(registers.lba, _addressed_blocks(device, registers, command.read_length))


def _write(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _addressed_blocks(device, registers, len(command.payload))
    device.write(registers.lba, command.payload)


def _flush(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    device.flush()


def _trim(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(registers.features & 1 and 1 <= registers.count <= _TRIM_PAYLOAD_SECTORS)
    _require(len(command.payload) == registers.count * SECTOR)
    entries = (entry for (entry,) in struct.iter_unpack("<Q", command.payload) if entry >> 48)
    ranges: list[tuple[int, int]] = []
    for entry in entries:
        lba, blocks = entry & 2**48 - 1, entry >> 48
        # An entry holds 32 MiB at most, so a large trim comes as thousands that touch.
        if ranges and sum(ranges[-1]) == lba:
            lba, blocks = ranges[-1][0], ranges.pop()[1] + blocks
        ranges.append((lba, blocks))
    _require(all(device.holds(*each) for each in ranges))
    device.trim(ranges)


_HANDLERS: dict[int, Callable[[Device, TaskFile, AtaCommand], bytes | None]] = {
    Op.IDENTIFY: _identify,
    Op.READ_DMA_EXT: _read,
    Op.WRITE_DMA_EXT: _write,
    Op.WRITE_DMA_FUA_EXT: _write,
    Op.FLUSH_CACHE: _flush,
    Op.FLUSH_CACHE_EXT: _flush,
    Op.DATA_SET_MANAGEMENT: _trim,
}


def _sense(registers: TaskFile, error: int) -> bytes:
    """Descriptor format, with the ATA Status Return descriptor."""
    lba = registers.lba.to_bytes(6, "little")
    descriptor = struct.pack(">BBBBH", 9, 12, registers.extended, error, registers.count)
    descriptor += bytes(lba[index] for index in (3, 0, 4, 1, 5, 2))
    descriptor += bytes((registers.device, _FAILED if error else _READY))
    return b"\x72" + _SENSE_CODES[error] + bytes((0, 0, 0, len(descriptor))) + descriptor


def answer(device: Device, command: AtaCommand) -> Reply:
    if len(command.cdb) != 16 or command.cdb[0] != 0x85:
        return sense.reply(_CHECK_CONDITION, _INVALID_OPERATION_CODE)
    registers = task_file(command)
    try:
        _require(registers.command in _HANDLERS)
        data = (_HANDLERS[registers.command](device, registers, command) or b"")[: command.read_length]
    except _Rejected as rejection:
        return sense.reply(_CHECK_CONDITION, _sense(registers, rejection.error))
    if command.cdb[2] & _RETURN_REGISTERS:
        return sense.reply(_CHECK_CONDITION, _sense(registers, 0), data)
    return sense.reply(_GOOD, b"", data)
