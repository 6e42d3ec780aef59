"""The NVMe side of a simulated drive: command words in, status and pages out."""

import struct
from collections.abc import Callable

from ssdgate.protocol import nvme_status
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme import ALL_NAMESPACES, PAGE, Admin, Identify, Io, Log
from ssdgate.protocol.nvme_status import Status
from ssdgate.sim.device import Device
from ssdgate.sim.profiles import MODEL
from ssdgate.sim.spec import BLOCK_SIZE

NAMESPACE = 1
_MAX_TRANSFER_EXPONENT = 9
_DO_NOT_RETRY = 0x4000


class _Rejected(Exception):
    def __init__(self, status: Status) -> None:
        self.status = status


def _require(condition: object, status: Status = Status.INVALID_FIELD) -> None:
    if not condition:
        raise _Rejected(status)


def _require_namespace(command: NvmeCommand, *, or_all: bool = False) -> None:
    known = command.nsid == NAMESPACE or (or_all and command.nsid == ALL_NAMESPACES)
    _require(known, Status.INVALID_NAMESPACE_OR_FORMAT)


def _page(length: int, fields: dict[int, bytes | int]) -> bytes:
    """Text or little-endian numbers, by offset."""
    page = bytearray(length)
    for offset, value in fields.items():
        raw = value if isinstance(value, bytes) else value.to_bytes(16, "little").rstrip(b"\0")
        page[offset : offset + len(raw)] = raw
    return bytes(page)


def _controller_page(device: Device) -> bytes:
    fields: dict[int, bytes | int] = {
        4: device.spec.serial.ljust(20).encode(),
        24: MODEL.ljust(40).encode(),
        64: device.profile.revision.ljust(8).encode(),
        77: _MAX_TRANSFER_EXPONENT,
        80: 0x2_00_00,  # version 2.0.0
        256: 1 << 1,  # OACS: Format
        261: 1 << 2,  # LPA: log offsets
        266: 273 + 77,  # warning temperature
        268: 273 + 85,  # critical temperature
        516: 1,  # namespaces
        520: 1 << 2,  # ONCS: Dataset Management
        525: 0b111,  # a write cache, and Flush takes the broadcast namespace
    }
    return _page(PAGE, fields)


def _identify(device: Device, command: NvmeCommand) -> bytes:
    match command.cdw10 & 0xFF:
        case Identify.CONTROLLER:
            return _controller_page(device)
        case Identify.NAMESPACE:
            _require_namespace(command)
            blocks = device.spec.blocks
            # DLFEAT 1: deallocated blocks read as zeroes. The only LBA format is 2^9 bytes.
            return _page(PAGE, {0: blocks, 8: blocks, 16: blocks, 33: 1, 130: 9})
        case Identify.ACTIVE_NAMESPACES:
            _require(command.nsid < ALL_NAMESPACES - 1, Status.INVALID_NAMESPACE_OR_FORMAT)
            return _page(PAGE, {0: NAMESPACE} if command.nsid < NAMESPACE else {})
        case Identify.COMMAND_SET_LIMITS:
            return bytes(PAGE)
    raise _Rejected(Status.INVALID_FIELD)


def _smart_log(device: Device) -> bytes:
    counters = device.counters
    fields: dict[int, bytes | int] = {
        1: 273 + counters.temperature_c,
        3: 100,  # spare
        4: 10,  # its threshold
        5: device.wear_percent,
        32: -(-counters.read_bytes // 512_000),
        48: -(-counters.written_bytes // 512_000),
        64: counters.reads,
        80: counters.writes,
        112: counters.power_cycles,
        128: device.power_on_hours,
        160: counters.media_errors,
    }
    return _page(512, fields)


_LOGS: dict[int, Callable[[Device], bytes]] = {Log.SMART: _smart_log}


def _get_log(device: Device, command: NvmeCommand) -> bytes:
    _require(command.cdw10 & 0xFF in _LOGS, Status.INVALID_LOG_PAGE)
    _require(command.nsid in (0, ALL_NAMESPACES))
    log = _LOGS[command.cdw10 & 0xFF](device)
    length = 4 * ((command.cdw10 >> 16 | (command.cdw11 & 0xFFFF) << 16) + 1)
    offset = command.cdw12 | command.cdw13 << 32
    _require(offset % 4 == 0 and offset <= len(log))
    return log[offset : offset + length]


def _format(device: Device, command: NvmeCommand) -> None:
    _require_namespace(command, or_all=True)
    _require(command.cdw10 >> 9 & 0b111 <= 1)  # no crypto erase
    _require(not command.cdw10 & 0x30EF, Status.INVALID_FORMAT)  # another LBA format, or protection
    device.erase()


def _addressed_blocks(device: Device, command: NvmeCommand, buffer_length: int) -> tuple[int, int]:
    _require_namespace(command)
    lba, blocks = command.cdw10 | command.cdw11 << 32, (command.cdw12 & 0xFFFF) + 1
    _require(blocks * BLOCK_SIZE <= PAGE << _MAX_TRANSFER_EXPONENT)
    _require(device.holds(lba, blocks), Status.LBA_OUT_OF_RANGE)
    _require(buffer_length >= blocks * BLOCK_SIZE, Status.DATA_TRANSFER_ERROR)
    return lba, blocks


def _read(device: Device, command: NvmeCommand) -> bytes:
    return device.read(*_addressed_blocks(device, command, command.read_length))


def _write(device: Device, command: NvmeCommand) -> None:
    lba, blocks = _addressed_blocks(device, command, len(command.payload))
    device.write(lba, command.payload[: blocks * BLOCK_SIZE])


def _flush(device: Device, command: NvmeCommand) -> None:
    _require_namespace(command, or_all=True)
    device.flush()


def _dataset_management(device: Device, command: NvmeCommand) -> None:
    _require_namespace(command)
    length = 16 * ((command.cdw10 & 0xFF) + 1)
    _require(len(command.payload) >= length, Status.DATA_TRANSFER_ERROR)
    ranges = [(lba, blocks) for _, blocks, lba in struct.iter_unpack("<IIQ", command.payload[:length])]
    _require(all(device.holds(*each) for each in ranges), Status.LBA_OUT_OF_RANGE)
    if command.cdw11 & 1 << 2:
        device.trim(ranges)


_Handlers = dict[int, Callable[[Device, NvmeCommand], bytes | None]]
_ADMIN: _Handlers = {Admin.IDENTIFY: _identify, Admin.GET_LOG: _get_log, Admin.FORMAT: _format}
_IO: _Handlers = {
    Io.READ: _read,
    Io.WRITE: _write,
    Io.FLUSH: _flush,
    Io.DATASET_MANAGEMENT: _dataset_management,
}


def answer(device: Device, command: NvmeCommand) -> Reply:
    handlers = _ADMIN if command.admin else _IO
    try:
        _require(command.opcode in handlers, Status.INVALID_OPCODE)
        data = handlers[command.opcode](device, command) or b""
    except _Rejected as rejection:
        return nvme_status.reply(rejection.status | _DO_NOT_RETRY)
    return nvme_status.reply(Status.SUCCESS, data[: command.read_length].ljust(command.read_length, b"\0"))
