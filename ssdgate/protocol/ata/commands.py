"""ATA commands, wrapped in ATA PASS-THROUGH(16)."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, IntFlag

from ssdgate.errors import Refused
from ssdgate.protocol.commands import AtaCommand, Effect, Range, trim_name

SECTOR = 512
TRIM_RANGES_PER_SECTOR = 64
MAX_TRIM_RANGE_BLOCKS = 0xFFFF
MAX_TRANSFER_BLOCKS = 0xFFFF
_PASS_THROUGH_16, _READ_16, _WRITE_16 = 0x85, 0x88, 0x8A
_LBA_BYTES = (8, 10, 12, 7, 9, 11)


class Op(IntEnum):
    """The opcodes."""

    NOP = 0x00
    DATA_SET_MANAGEMENT = 0x06
    READ_SECTORS = 0x20
    READ_SECTORS_EXT = 0x24
    READ_DMA_EXT = 0x25
    READ_NATIVE_MAX_ADDRESS_EXT = 0x27
    READ_LOG_EXT = 0x2F
    WRITE_SECTORS = 0x30
    WRITE_SECTORS_EXT = 0x34
    WRITE_DMA_EXT = 0x35
    WRITE_DMA_FUA_EXT = 0x3D
    WRITE_LOG_EXT = 0x3F
    READ_VERIFY_EXT = 0x42
    WRITE_UNCORRECTABLE_EXT = 0x45
    READ_LOG_DMA_EXT = 0x47
    READ_FPDMA_QUEUED = 0x60
    WRITE_FPDMA_QUEUED = 0x61
    ACCESSIBLE_MAX_ADDRESS = 0x78
    DOWNLOAD_MICROCODE = 0x92
    DOWNLOAD_MICROCODE_DMA = 0x93
    SMART = 0xB0
    SANITIZE = 0xB4
    READ_DMA = 0xC8
    WRITE_DMA = 0xCA
    STANDBY_IMMEDIATE = 0xE0
    IDLE_IMMEDIATE = 0xE1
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


class Error(IntFlag):
    """The bits of `reply.registers.error`."""

    ABORTED = 0x04
    ID_NOT_FOUND = 0x10
    UNCORRECTABLE = 0x40
    INTERFACE_CRC = 0x80


class Feature(IntEnum):
    """The subcommands of SET FEATURES."""

    ENABLE_WRITE_CACHE = 0x02
    ENABLE_APM = 0x05
    ENABLE_SATA_FEATURE = 0x10
    DISABLE_LOOK_AHEAD = 0x55
    DISABLE_WRITE_CACHE = 0x82
    DISABLE_APM = 0x85
    DISABLE_SATA_FEATURE = 0x90
    ENABLE_LOOK_AHEAD = 0xAA


class Smart(IntEnum):
    """The subcommands of SMART."""

    READ_DATA = 0xD0
    READ_THRESHOLDS = 0xD1
    EXECUTE_OFF_LINE = 0xD4
    READ_LOG = 0xD5
    WRITE_LOG = 0xD6
    ENABLE = 0xD8
    DISABLE = 0xD9
    RETURN_STATUS = 0xDA


class Log(IntEnum):
    """The addresses of the standard logs."""

    DIRECTORY = 0x00
    SUMMARY_ERRORS = 0x01
    EXTENDED_ERRORS = 0x03
    DEVICE_STATISTICS = 0x04
    SELF_TESTS = 0x06
    NCQ_ERROR = 0x10
    PHY_EVENTS = 0x11
    CURRENT_STATUS = 0x24
    SAVED_STATUS = 0x25
    IDENTIFY_DATA = 0x30
    SCT_STATUS = 0xE0
    SCT_DATA = 0xE1


READS = (Op.READ_SECTORS, Op.READ_SECTORS_EXT, Op.READ_DMA, Op.READ_DMA_EXT, Op.READ_FPDMA_QUEUED)
WRITES = (
    *(Op.WRITE_SECTORS, Op.WRITE_SECTORS_EXT, Op.WRITE_DMA, Op.WRITE_DMA_EXT, Op.WRITE_DMA_FUA_EXT),
    Op.WRITE_FPDMA_QUEUED,
)
OF_28_BITS = (Op.READ_SECTORS, Op.READ_DMA, Op.WRITE_SECTORS, Op.WRITE_DMA)
QUEUED = (Op.READ_FPDMA_QUEUED, Op.WRITE_FPDMA_QUEUED)
_BY_PIO = (Op.READ_SECTORS, Op.READ_SECTORS_EXT, Op.WRITE_SECTORS, Op.WRITE_SECTORS_EXT)


class Protocol(IntEnum):
    NON_DATA = 3
    PIO_IN = 4
    PIO_OUT = 5
    DMA = 6
    QUEUED = 12


@dataclass(frozen=True)
class TaskFile:
    """The registers that a command sets."""

    command: int
    features: int = 0
    count: int = 0
    lba: int = 0
    device: int = 0x40
    extended: bool = False


def require_bits(**fields: tuple[int, int]) -> None:
    """A wider value would be cut on its way, and reach the drive as another than the guard saw."""
    for name, (value, bits) in fields.items():
        if not isinstance(value, int) or not 0 <= value < 1 << bits:
            raise Refused(f"{name}={value!r} does not fit its {bits} bits. Check the command.")


def _counted(blocks: int, most: int) -> int:
    """A count of 0 stands for the most."""
    if not 1 <= blocks <= most:
        raise Refused(f"the command takes 1 to {most} sectors, not {blocks}. Split it.")
    return blocks % most


def _word(kind: type[IntEnum], value: int) -> str:
    return next((each.name.lower().replace("_", " ") for each in kind if each == value), f"{value:#04x}")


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
    width = 16 if registers.extended else 8
    require_bits(opcode=(registers.command, 8), features=(registers.features, width))
    require_bits(count=(registers.count, width), lba=(registers.lba, 3 * width))
    if payload or read_length:
        protocol = Protocol.DMA if dma else Protocol.PIO_OUT if payload else Protocol.PIO_IN
        flags = (0x06 if payload else 0x0E) | (0x20 if registers_back else 0)
        flags |= 0x10 if block_size != SECTOR else 0  # the count is in logical sectors
        if registers.command == Op.DOWNLOAD_MICROCODE and len(payload) > 0xFF * SECTOR:
            flags |= 0x03  # the count holds only a part of the length
        elif registers.command in QUEUED:
            protocol, flags = Protocol.QUEUED, flags ^ 0x03  # the features hold the length
        elif registers.command in OF_28_BITS and not registers.count:
            flags |= 0x03  # an adapter would take the count of 0 as it is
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
    *(*READS, Op.IDENTIFY, Op.READ_VERIFY_EXT, Op.READ_LOG_EXT, Op.READ_LOG_DMA_EXT),
    *(Op.READ_NATIVE_MAX_ADDRESS_EXT, Op.CHECK_POWER_MODE, Op.FLUSH_CACHE, Op.FLUSH_CACHE_EXT),
)
_HARMLESS_SMART = (Smart.READ_DATA, Smart.READ_THRESHOLDS, Smart.READ_LOG, Smart.RETURN_STATUS)
_SMART_KEY = 0xC24F00
_SHORT_TEST, _EXTENDED_TEST, _ABORT_TEST = 1, 2, 0x7F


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
    off_line = (registers.command, registers.features) == (Op.SMART, Smart.EXECUTE_OFF_LINE)
    if off_line and registers.lba & 0xFF in (_SHORT_TEST, _EXTENDED_TEST, _ABORT_TEST):
        return Effect.HARMLESS
    if registers.command == Op.ACCESSIBLE_MAX_ADDRESS and not registers.features:
        return Effect.HARMLESS
    # Other commands through this log can overwrite the whole drive.
    if registers.command == Op.SMART and replace(command, name="") == replace(sct_temperatures(), name=""):
        return Effect.HARMLESS
    return Effect.DESTRUCTIVE


def non_data(
    opcode: int, features: int = 0, count: int = 0, lba: int = 0, extended: bool = False
) -> AtaCommand:
    """Any command without data. `extended` makes it one of 48 bits."""
    name = f"ATA {_word(Op, opcode)}" + (f", feature {features:#04x}" if features else "")
    return wrap(name, TaskFile(opcode, features, count, lba, extended=extended))


def identify() -> AtaCommand:
    """IDENTIFY DEVICE."""
    return wrap("identify", TaskFile(Op.IDENTIFY, count=1), read_length=SECTOR)


def _transfer(opcode: Op, lba: int, blocks: int) -> TaskFile:
    if opcode in OF_28_BITS:
        require_bits(lba=(lba, 28))
        return TaskFile(opcode, 0, _counted(blocks, 0x100), lba & 0xFFFFFF, 0x40 | lba >> 24)
    count = _counted(blocks, 0x10000)
    features, count = (count, 0) if opcode in QUEUED else (0, count)  # the host puts a tag into the count
    return TaskFile(opcode, features, count, lba, extended=True)


def read(lba: int, blocks: int, block_size: int, *, by: Op = Op.READ_DMA_EXT) -> AtaCommand:
    """READ DMA EXT, or the read command named."""
    if by not in READS:
        raise Refused(f"by={by!r} is no read command. Give one such as Op.READ_SECTORS_EXT.")
    name = f"read {blocks} at {lba}" + (f" by {_word(Op, by)}" if by != Op.READ_DMA_EXT else "")
    registers, length = _transfer(by, lba, blocks), blocks * block_size
    return wrap(name, registers, read_length=length, dma=by not in _BY_PIO, block_size=block_size)


def write(lba: int, data: bytes, block_size: int, *, fua: bool = False, by: Op | None = None) -> AtaCommand:
    """WRITE DMA EXT, WRITE DMA FUA EXT, or the write command named."""
    if by is not None and (fua or by not in WRITES):
        raise Refused("give either fua=True, or a write command such as by=Op.WRITE_SECTORS_EXT.")
    blocks = len(data) // block_size
    registers = _transfer(by or (Op.WRITE_DMA_FUA_EXT if fua else Op.WRITE_DMA_EXT), lba, blocks)
    name = f"write {blocks} at {lba}" + (f" by {_word(Op, by)}" if by else "")
    return wrap(name, registers, payload=data, dma=by not in _BY_PIO, block_size=block_size)


def verify(lba: int, blocks: int = 1) -> AtaCommand:
    """READ VERIFY SECTORS EXT."""
    return wrap(f"verify {blocks} at {lba}", _transfer(Op.READ_VERIFY_EXT, lba, blocks))


def write_uncorrectable(lba: int, blocks: int = 1, *, logged: bool = False) -> AtaCommand:
    """WRITE UNCORRECTABLE EXT. With `logged`, each failed read stays in the drive's SMART counters."""
    registers = replace(_transfer(Op.WRITE_UNCORRECTABLE_EXT, lba, blocks), features=0x55 if logged else 0xAA)
    return wrap(f"make {blocks} at {lba} unreadable", registers)


def queued_read(lba: int, blocks: int, block_size: int) -> AtaCommand:
    """A SCSI command, which every translator sends on with NCQ. Some queue no ATA PASS-THROUGH."""
    cdb = struct.pack(">BxQIxx", _READ_16, lba, blocks)
    return AtaCommand(f"read {blocks} at {lba}", cdb, read_length=blocks * block_size)


def queued_write(lba: int, data: bytes, block_size: int, *, fua: bool = False) -> AtaCommand:
    blocks = len(data) // block_size
    cdb = struct.pack(">BBQIxx", _WRITE_16, fua << 3, lba, blocks)
    return AtaCommand(f"write {blocks} at {lba}", cdb, data)


def flush() -> AtaCommand:
    """FLUSH CACHE EXT."""
    return wrap("flush", TaskFile(Op.FLUSH_CACHE_EXT, extended=True))


def trim(ranges: Sequence[Range]) -> AtaCommand:
    """DATA SET MANAGEMENT. A range is a first LBA and up to 65,535 sectors."""
    for lba, blocks in ranges:
        require_bits(lba=(lba, 48), blocks=(blocks, 16))
    entries = b"".join(struct.pack("<Q", lba | blocks << 48) for lba, blocks in ranges)
    sectors = -(-len(entries) // SECTOR)
    registers = TaskFile(Op.DATA_SET_MANAGEMENT, features=1, count=sectors, extended=True)
    return wrap(trim_name(ranges), registers, payload=entries.ljust(sectors * SECTOR, b"\0"), dma=True)


def set_feature(feature: int, count: int = 0) -> AtaCommand:
    """SET FEATURES. `count` is the subcommand's value, such as a level of APM."""
    name = f"set features: {_word(Feature, feature)}" + (f", {count}" if count else "")
    return wrap(name, TaskFile(Op.SET_FEATURES, feature, count))


def set_write_cache(on: bool) -> AtaCommand:
    command = set_feature(Feature.ENABLE_WRITE_CACHE if on else Feature.DISABLE_WRITE_CACHE)
    return replace(command, name=f"turn the write cache {'on' if on else 'off'}")


def check_power_mode() -> AtaCommand:
    """CHECK POWER MODE. The mode comes back as the count."""
    return wrap("check power mode", TaskFile(Op.CHECK_POWER_MODE))


def _log_address(log: int, page: int) -> int:
    require_bits(log=(log, 8), page=(page, 16))
    return log | (page & 0xFF) << 8 | page >> 8 << 32


def read_log(log: int, page: int = 0, *, pages: int = 1, features: int = 0, dma: bool = False) -> AtaCommand:
    """READ LOG EXT, or READ LOG DMA EXT."""
    opcode = Op.READ_LOG_DMA_EXT if dma else Op.READ_LOG_EXT
    registers = TaskFile(opcode, features, pages, _log_address(log, page), extended=True)
    name = f"read log {log} page {page}{' by DMA' * dma}"
    return wrap(name, registers, read_length=max(pages, 1) * SECTOR, dma=dma)


def write_log(log: int, data: bytes, page: int = 0) -> AtaCommand:
    """WRITE LOG EXT, of whole pages."""
    if not data or len(data) % SECTOR:
        raise Refused(f"a log has whole pages of {SECTOR} bytes. Pad the data.")
    registers = TaskFile(Op.WRITE_LOG_EXT, 0, len(data) // SECTOR, _log_address(log, page), extended=True)
    return wrap(f"write log {log} page {page}", registers, payload=data)


def smart(feature: int) -> AtaCommand:
    """A SMART subcommand without data."""
    return wrap(f"SMART {_word(Smart, feature)}", TaskFile(Op.SMART, feature, lba=_SMART_KEY))


def smart_data() -> AtaCommand:
    """SMART READ DATA."""
    registers = TaskFile(Op.SMART, Smart.READ_DATA, count=1, lba=_SMART_KEY)
    return wrap("read SMART data", registers, read_length=SECTOR)


def smart_log(log: int, *, pages: int = 1) -> AtaCommand:
    """SMART READ LOG, which always starts at the first page."""
    registers = TaskFile(Op.SMART, Smart.READ_LOG, pages, _SMART_KEY | _log_address(log, 0))
    return wrap(f"read SMART log {log}", registers, read_length=max(pages, 1) * SECTOR)


def sct_temperatures() -> AtaCommand:
    """The SCT command after which `Log.SCT_DATA` holds the temperature history."""
    registers = TaskFile(Op.SMART, Smart.WRITE_LOG, count=1, lba=_SMART_KEY | Log.SCT_STATUS)
    action_function_table = struct.pack("<3H", 5, 1, 2).ljust(SECTOR, b"\0")
    return wrap("ask for the SCT temperature history", registers, payload=action_function_table)


def _off_line(name: str, routine: int) -> AtaCommand:
    return wrap(name, TaskFile(Op.SMART, Smart.EXECUTE_OFF_LINE, lba=_SMART_KEY | routine))


def self_test(*, extended: bool) -> AtaCommand:
    """Starts a self-test in the background."""
    return (
        _off_line("extended self-test", _EXTENDED_TEST)
        if extended
        else _off_line("short self-test", _SHORT_TEST)
    )


def abort_self_test() -> AtaCommand:
    """Ends the self-test that runs in the background."""
    return _off_line("abort the self-test", _ABORT_TEST)
