"""The SATA side of a simulated drive, with its SCSI translator: a CDB in, sense data and pages out."""

import struct
from collections.abc import Callable
from dataclasses import replace

from ssdgate.protocol import sense
from ssdgate.protocol.ata import SECTOR, Op, TaskFile, task_file
from ssdgate.protocol.commands import AtaCommand, Reply
from ssdgate.sim import ata_pages
from ssdgate.sim.device import ZEROES, Device
from ssdgate.sim.firmware import SEGMENT_BYTES
from ssdgate.sim.spec import BLOCK_SIZE

_GOOD, _CHECK_CONDITION = 0, 2
_RETURN_REGISTERS = 0x20
_READY, _FAILED = 0x50, 0x51
_ABORTED, _ADDRESS_NOT_FOUND = 0x04, 0x10
# The sense key and additional sense that stand for each value of the error register.
_SENSE_CODES = {0: b"\x01\x00\x1d", _ABORTED: b"\x0b\x00\x00", _ADDRESS_NOT_FOUND: b"\x05\x21\x00"}
_INVALID_OPERATION_CODE = b"\x72\x05\x20\x00\x00\x00\x00\x00"
_SMART_KEY = 0xC24F
_CRYPTO, _BLOCK, _OVERWRITE = 0x11, 0x12, 0x14
_SANITIZE_SIGNATURES = {_CRYPTO: b"Cryp", _BLOCK: b"BkEr", _OVERWRITE: b"OW"}
_SANITIZE_FAILED, _SANITIZE_UNSUPPORTED, _SANITIZE_FROZEN = 1, 2, 3
_SEGMENTED, _WANTS_MORE, _APPLIED = 3, 1, 2
_ENHANCED_ERASE_PATTERN = b"\xa5"


class _Rejected(Exception):
    def __init__(self, error: int, reason: int | None) -> None:
        self.error, self.reason = error, reason


def _require(condition: object, error: int = _ABORTED, *, reason: int | None = None) -> None:
    """Sanitize gives its reason in the LBA register."""
    if not condition:
        raise _Rejected(error, reason)


def _identify(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    return ata_pages.identify(device)


def _addressed_blocks(device: Device, registers: TaskFile, buffer_length: int) -> int:
    blocks = registers.count or 0x10000
    _require(buffer_length == blocks * BLOCK_SIZE)
    reading = registers.command == Op.READ_DMA_EXT
    _require(not device.refuses(writes=not reading))
    _require(device.holds(registers.lba, blocks, reading=reading), _ADDRESS_NOT_FOUND)
    return blocks


def _read(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    return device.read(registers.lba, _addressed_blocks(device, registers, command.read_length))


def _write(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _addressed_blocks(device, registers, len(command.payload))
    device.write(registers.lba, command.payload)


def _flush(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(not device.refuses(writes=False))
    device.flush()


def _trim(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(not device.refuses(writes=True))
    _require(registers.features & 1 and 1 <= registers.count <= ata_pages.TRIM_PAYLOAD_SECTORS)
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


def _set_features(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(registers.features in (0x02, 0x82))
    device.write_cache = registers.features == 0x02


def _smart(device: Device, registers: TaskFile, command: AtaCommand) -> bytes | None:
    _require(registers.lba >> 8 & 0xFFFF == _SMART_KEY)
    match registers.features, registers.lba & 0xFF:
        case 0xD0, _:
            device.read_smart()
            return ata_pages.smart_data(device)
        case 0xD4, (1 | 2) as test:
            device.start_self_test(test)
            return None
        case 0xD5, 1 if device.fault != "log-refused":
            return ata_pages.error_log(device)
    raise _Rejected(_ABORTED, None)


def _read_log(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    log, page = registers.lba & 0xFF, registers.lba >> 8 & 0xFF
    _require(log == 4 and registers.count and page + registers.count <= 8)
    _require(not page or device.fault != "log-refused")
    return b"".join(ata_pages.statistics_page(device, page + each) for each in range(registers.count))


def _set_password(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(not device.security.frozen and not device.security.locked)
    _require(len(command.payload) == SECTOR and not command.payload[0] & 1)
    device.security.password = command.payload[2:34]


def _unlock(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(device.security.accepts(command.payload))
    device.security.locked = False


def _disable_password(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(not device.security.locked and device.security.accepts(command.payload))
    device.security.password = None


def _erase_prepare(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(not device.security.frozen)
    device.security.prepared = True


def _erase_unit(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    security = device.security
    prepared, security.prepared = security.prepared, False
    _require(prepared and security.accepts(command.payload) and device.fault != "erase-fails")
    device.erase(_ENHANCED_ERASE_PATTERN if command.payload[0] & 2 else ZEROES)
    security.locked = False
    if device.fault != "erase-keeps-password":
        security.password = None


def _sanitize(device: Device, registers: TaskFile, command: AtaCommand) -> TaskFile:
    if action := registers.features:
        lba = registers.lba.to_bytes(6, "big")
        signature = lba[:2] if action == _OVERWRITE else lba[2:]
        _require(signature == _SANITIZE_SIGNATURES.get(action), reason=_SANITIZE_UNSUPPORTED)
        _require(not device.security.frozen, reason=_SANITIZE_FROZEN)
        _require(not device.security.locked and device.sanitize_state != "running", reason=0)
        pattern = {_CRYPTO: None, _BLOCK: ZEROES, _OVERWRITE: lba[:1:-1]}[action]
        device.start_sanitize(action, pattern, (registers.count & 0xF or 16) if action == _OVERWRITE else 0)
    state = device.sanitize_state
    _require(state != "failed", reason=_SANITIZE_FAILED)
    progress = int(0x10000 * device.sanitize.progress(device.now_s)) if state == "running" else 0xFFFF
    flags = (state == "passed") << 15 | (state == "running") << 14 | device.security.frozen << 13
    return replace(registers, count=flags, lba=progress)


def _download_microcode(device: Device, registers: TaskFile, command: AtaCommand) -> TaskFile:
    """An image does not state its length, so a segment shorter than the largest ends it."""
    length = SECTOR * (registers.count & 0xFF | (registers.lba & 0xFF) << 8)
    _require(registers.features == _SEGMENTED and not device.security.locked)
    _require(0 < length == len(command.payload) <= SEGMENT_BYTES)
    _require(device.slot.receive(SECTOR * (registers.lba >> 8 & 0xFFFF), command.payload))
    if length == SEGMENT_BYTES:
        return replace(registers, count=_WANTS_MORE)
    image = device.slot.take_image()
    _require(image and device.slot.commit(image))
    device.activate()
    return replace(registers, count=_APPLIED)


# Each returns its data, or the registers where it changes them.
_HANDLERS: dict[int, Callable[[Device, TaskFile, AtaCommand], bytes | TaskFile | None]] = {
    Op.IDENTIFY: _identify,
    Op.READ_DMA_EXT: _read,
    Op.WRITE_DMA_EXT: _write,
    Op.WRITE_DMA_FUA_EXT: _write,
    Op.FLUSH_CACHE: _flush,
    Op.FLUSH_CACHE_EXT: _flush,
    Op.DATA_SET_MANAGEMENT: _trim,
    Op.SET_FEATURES: _set_features,
    Op.SMART: _smart,
    Op.READ_LOG_EXT: _read_log,
    Op.SECURITY_SET_PASSWORD: _set_password,
    Op.SECURITY_UNLOCK: _unlock,
    Op.SECURITY_DISABLE_PASSWORD: _disable_password,
    Op.SECURITY_ERASE_PREPARE: _erase_prepare,
    Op.SECURITY_ERASE_UNIT: _erase_unit,
    Op.SANITIZE: _sanitize,
    Op.DOWNLOAD_MICROCODE: _download_microcode,
}


def _sense(registers: TaskFile, error: int) -> bytes:
    """Descriptor format, with the ATA Status Return descriptor."""
    lba = registers.lba.to_bytes(6, "little")
    descriptor = struct.pack(">BBBBH", 9, 12, registers.extended, error, registers.count)
    descriptor += bytes(lba[index] for index in (3, 0, 4, 1, 5, 2))
    descriptor += bytes((registers.device, _FAILED if error else _READY))
    return b"\x72" + _SENSE_CODES[error] + bytes((0, 0, 0, len(descriptor))) + descriptor


def answer(device: Device, command: AtaCommand) -> Reply:
    if command.cdb[14:15] != bytes([Op.SECURITY_ERASE_UNIT]):
        device.security.prepared = False
    if len(command.cdb) != 16 or command.cdb[0] != 0x85:
        return sense.reply(_CHECK_CONDITION, _INVALID_OPERATION_CODE)
    registers = task_file(command)
    try:
        _require(registers.command in _HANDLERS)
        _require(device.sanitize_state != "running" or registers.command in (Op.IDENTIFY, Op.SANITIZE))
        answered = _HANDLERS[registers.command](device, registers, command)
    except _Rejected as rejection:
        device.counters.log_error(ata_error=rejection.error, lba=registers.lba)
        if rejection.reason is not None:
            registers = replace(registers, lba=rejection.reason)
        return sense.reply(_CHECK_CONDITION, _sense(registers, rejection.error))
    data = answered[: command.read_length] if isinstance(answered, bytes) else b""
    registers = answered if isinstance(answered, TaskFile) else registers
    if command.cdb[2] & _RETURN_REGISTERS:
        return sense.reply(_CHECK_CONDITION, _sense(registers, 0), data)
    return sense.reply(_GOOD, b"", data)
