"""How many bytes a command moves, by its own words. Linux does not compare that with the buffer."""

from collections.abc import Callable

from ssdgate.protocol.ata.commands import OF_28_BITS, QUEUED, READS, SECTOR, WRITES, Op, TaskFile
from ssdgate.protocol.commands import NvmeCommand

PAGE = 4096
BLOCK_TRANSFERS = (0x01, 0x02, 0x05)  # Write, Read, Compare
FEATURE_BYTES = {0x03: PAGE, 0x0C: 256, 0x0E: 8, 0x13: 512, 0x16: 512, 0x7D: PAGE, 0x7E: PAGE, 0x7F: PAGE}
_HOST_MEMORY, _HOST_IDENTIFIER, _CAPABILITIES_ONLY = 0x0D, 0x81, 3


def _feature_bytes(command: NvmeCommand) -> int:
    feature, reads = command.cdw10 & 0xFF, command.opcode == 0x0A
    if reads and command.cdw10 >> 8 & 0b111 == _CAPABILITIES_ONLY:
        return 0
    special = {_HOST_MEMORY: (PAGE if reads else 0), _HOST_IDENTIFIER: 8 << (command.cdw11 & 1)}
    return (FEATURE_BYTES | special).get(feature, 0)


_Table = dict[int, Callable[[NvmeCommand], int]]
_ADMIN: _Table = {
    0x02: lambda c: 4 * ((c.cdw10 >> 16 | (c.cdw11 & 0xFFFF) << 16) + 1),  # Get Log Page
    0x06: lambda c: PAGE,  # Identify
    **dict.fromkeys((0x09, 0x0A), _feature_bytes),  # Set and Get Features
    0x0D: lambda c: 0 if c.cdw10 & 0xF else PAGE,  # Namespace Management
    0x11: lambda c: 4 * (c.cdw10 + 1),  # Firmware Image Download
    0x15: lambda c: PAGE,  # Namespace Attachment
    **dict.fromkeys((0x19, 0x1A), lambda c: c.cdw10 and 4 * (c.cdw10 + 1)),  # directives
    **dict.fromkeys((0x81, 0x82), lambda c: c.cdw11),  # Security Send and Receive
    0x86: lambda c: 4 * (c.cdw12 + 1),  # Get LBA Status
}
_IO: _Table = {
    0x09: lambda c: 16 * ((c.cdw10 & 0xFF) + 1),  # Dataset Management
    **dict.fromkeys((0x0D, 0x11), lambda c: 16),  # Reservation Register and Acquire
    0x0E: lambda c: 4 * (c.cdw10 + 1),  # Reservation Report
    0x12: lambda c: 4 * (c.cdw11 + 1),  # I/O Management Receive
    0x15: lambda c: 8,  # Reservation Release
    0x19: lambda c: (40 if c.cdw12 >> 8 & 1 else 32) * ((c.cdw12 & 0xFF) + 1),  # Copy
}


def of_nvme(command: NvmeCommand, block_size: int) -> int:
    """0 also for a command that is not known."""
    if not command.admin and command.opcode in BLOCK_TRANSFERS:
        return ((command.cdw12 & 0xFFFF) + 1) * block_size
    length = (_ADMIN if command.admin else _IO).get(command.opcode)
    return length(command) if length else 0


_ATA_ONE_SECTOR = (
    *(Op.IDENTIFY, Op.SECURITY_SET_PASSWORD, Op.SECURITY_UNLOCK),
    *(Op.SECURITY_ERASE_UNIT, Op.SECURITY_DISABLE_PASSWORD),
)
_ATA_COUNTED = (Op.READ_LOG_EXT, Op.READ_LOG_DMA_EXT, Op.WRITE_LOG_EXT, Op.DATA_SET_MANAGEMENT)


def of_ata(registers: TaskFile, block_size: int) -> int:
    """0 also for a command that is not known."""
    count = registers.count
    if registers.command == Op.SMART:
        return SECTOR * {0xD0: 1, 0xD1: 1, 0xD5: count, 0xD6: count}.get(registers.features, 0)
    lengths: dict[int, int] = {
        **dict.fromkeys(_ATA_ONE_SECTOR, SECTOR),
        **dict.fromkeys(_ATA_COUNTED, count * SECTOR),
        **dict.fromkeys((*READS, *WRITES), (count or 0x10000) * block_size),
        **dict.fromkeys(OF_28_BITS, (count & 0xFF or 0x100) * block_size),
        **dict.fromkeys(QUEUED, (registers.features or 0x10000) * block_size),
        Op.DOWNLOAD_MICROCODE: (count & 0xFF | (registers.lba & 0xFF) << 8) * SECTOR,
    }
    return lengths.get(registers.command, 0)
