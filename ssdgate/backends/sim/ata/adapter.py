"""The SCSI translator before a simulated SATA drive: from the drive's registers to sense data."""

import struct

from ssdgate.protocol.ata.commands import Op, TaskFile

GOOD, CHECK_CONDITION = 0, 2
ABORTED, ADDRESS_NOT_FOUND, UNCORRECTABLE = 0x04, 0x10, 0x40
_READY, _FAILED = 0x50, 0x51
# The sense key and additional sense that stand for each value of the error register.
_CODES = {0: b"\x01\x00\x1d", ABORTED: b"\x0b\x00\x00", ADDRESS_NOT_FOUND: b"\x05\x21\x00"}
_CODES[UNCORRECTABLE] = b"\x03\x11\x04"


def _fixed(code: bytes, registers: bytes = bytes(9)) -> bytes:
    return b"\x70\x00" + code[:1] + registers[:4] + b"\x0a" + registers[4:8] + code[1:] + bytes(4)


INVALID_OPERATION_CODE = _fixed(b"\x05\x20\x00")
UNIT_ATTENTION = _fixed(b"\x06\x29\x00")
NO_STATUS = _fixed(b"\x05\x21\x04", bytes((0, 0x40, 0, 0, 0, 0, 0, 0)))
"""What libata makes of a command that ends without the drive's status."""


def translated(cdb: bytes) -> TaskFile:
    """READ(16) or WRITE(16)."""
    write = Op.WRITE_DMA_FUA_EXT if cdb[1] & 0x08 else Op.WRITE_DMA_EXT
    lba, count = int.from_bytes(cdb[2:10], "big"), int.from_bytes(cdb[10:14], "big")
    return TaskFile(Op.READ_DMA_EXT if cdb[0] == 0x88 else write, count=count, lba=lba, extended=True)


def sense_data(registers: TaskFile, error: int, quirks: frozenset[str], is_scsi: bool = False) -> bytes:
    """As libata has it: an error in fixed format, and a success in descriptor format."""
    code, lba = _CODES[error], registers.lba.to_bytes(6, "little")
    if is_scsi or "no-registers" in quirks:
        return _fixed(code)
    if error:
        head = bytes((error, _FAILED, registers.device, registers.count & 0xFF, registers.extended << 7))
        return _fixed(code, head + lba[:3])
    descriptor = struct.pack(">BBH", registers.extended, 0, registers.count)
    descriptor += bytes(lba[index] for index in (3, 0, 4, 1, 5, 2)) + bytes((registers.device, _READY))
    if "zeroed-registers" in quirks:
        descriptor = bytes(12)
    return b"\x72" + code + bytes((0, 0, 0, 14, 9, 12)) + descriptor
