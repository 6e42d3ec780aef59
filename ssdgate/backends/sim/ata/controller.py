"""The SATA side of a simulated drive: a CDB in, sense data and pages out."""

import struct
from collections.abc import Callable
from dataclasses import replace

from ssdgate.backends.sim.ata import adapter, pages
from ssdgate.backends.sim.ata.adapter import ABORTED, ADDRESS_NOT_FOUND, CHECK_CONDITION, GOOD
from ssdgate.backends.sim.device import ZEROES, Device
from ssdgate.backends.sim.firmware import SEGMENT_BYTES
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.protocol import sense
from ssdgate.protocol.ata.commands import SECTOR, Op, TaskFile, task_file
from ssdgate.protocol.commands import AtaCommand, Reply

_RETURN_REGISTERS = 0x20
_PASS_THROUGH, _READ_16, _WRITE_16 = 0x85, 0x88, 0x8A
_SMART_KEY, _SMART_FAILING = 0xC24F, 0x2CF4
_CRYPTO, _BLOCK, _OVERWRITE = 0x11, 0x12, 0x14
_SANITIZE_SIGNATURES = {_CRYPTO: b"Cryp", _BLOCK: b"BkEr", _OVERWRITE: b"OW"}
_SANITIZE_FAILED, _SANITIZE_UNSUPPORTED, _SANITIZE_FROZEN = 1, 2, 3
_SEGMENTED, _WHOLE, _DEFERRED, _ACTIVATE = 0x03, 0x07, 0x0E, 0x0F
_WANTS_MORE, _APPLIED, _SAVED = 1, 2, 3
_WRITE_CACHE_ON, _WRITE_CACHE_OFF, _LOOK_AHEAD_OFF = 0x02, 0x82, 0x55
_ENHANCED_ERASE_PATTERN = b"\xa5"
_GENERAL_LOGS = {3: 2, 4: 8, 0x10: 1, 0x11: 1, 0x24: 100, 0x25: 100, 0x30: 4}


class _Rejected(Exception):
    def __init__(self, error: int, reason: int | None) -> None:
        self.error, self.reason = error, reason


class _Unanswered(Exception):
    pass


def _require(condition: object, error: int = ABORTED, *, reason: int | None = None) -> None:
    """Sanitize gives its reason in the LBA register."""
    if not condition:
        raise _Rejected(error, reason)


def _addressed_blocks(device: Device, registers: TaskFile, buffer_length: int) -> int:
    blocks = registers.count or 0x10000
    _require(buffer_length == blocks * BLOCK_SIZE)
    reading = registers.command == Op.READ_DMA_EXT
    _require(not device.refuses(writes=not reading))
    _require(device.holds(registers.lba, blocks, reading=reading), ADDRESS_NOT_FOUND)
    return blocks


def _read(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    return device.read(registers.lba, _addressed_blocks(device, registers, command.read_length))


def _write(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _addressed_blocks(device, registers, len(command.payload))
    device.write(registers.lba, command.payload, fua=registers.command == Op.WRITE_DMA_FUA_EXT)


def _flush(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(not device.refuses(writes=False))
    device.flush()


def _trim(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    _require(not device.refuses(writes=True))
    _require(registers.features & 1 and 1 <= registers.count <= pages.TRIM_PAYLOAD_SECTORS)
    _require(len(command.payload) == registers.count * SECTOR)
    entries = (entry for (entry,) in struct.iter_unpack("<Q", command.payload) if entry >> 48)
    ranges: list[tuple[int, int]] = []
    for entry in entries:
        lba, blocks = entry & 2**48 - 1, entry >> 48
        # An entry holds 32 MiB at most, so a large trim comes as thousands that touch.
        if ranges and sum(ranges[-1]) == lba and lba % device.media.trim_unit == 0:
            lba, blocks = ranges[-1][0], ranges.pop()[1] + blocks
        ranges.append((lba, blocks))
    _require(all(device.holds(*each) for each in ranges))
    device.trim(ranges)


def _set_features(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    if registers.features in (_WRITE_CACHE_ON, _WRITE_CACHE_OFF):
        device.write_cache = registers.features == _WRITE_CACHE_ON
    else:
        _require(registers.features in (pages.LOOK_AHEAD_ON, _LOOK_AHEAD_OFF))
        device.features[pages.LOOK_AHEAD_ON] = registers.features == pages.LOOK_AHEAD_ON


def _smart(device: Device, registers: TaskFile, command: AtaCommand) -> bytes | TaskFile | None:
    _require(registers.lba >> 8 & 0xFFFF == _SMART_KEY)
    has_summary = "extended-error-log" not in device.quirks
    match registers.features, registers.lba & 0xFF:
        case 0xD0, _:
            device.read_smart()
            return pages.smart_data(device)
        case 0xD1, _:
            return pages.thresholds(device)
        case 0xDA, _:
            return replace(registers, lba=(_SMART_FAILING if device.counters.unreliable else _SMART_KEY) << 8)
        case 0xD4, (1 | 2) as test:
            device.start_self_test(test)
            return None
        case 0xD4, 0x7F:
            device.self_test.abort(device.now_s, "command")
            return None
        case 0xD5, 0:
            return pages.directory({1: has_summary, 6: 1})
        case 0xD5, 1 if has_summary and device.fault != "log-refused":
            return pages.error_log(device)
        case 0xD5, 6:
            return pages.self_test_log(device)
    raise _Rejected(ABORTED, None)


def _log_page(device: Device, log: int, page: int) -> bytes:
    refused = device.fault == "log-refused"
    match log, page:
        case 0, 0:
            return pages.directory(_GENERAL_LOGS)
        case 3, _ if not refused:
            return pages.extended_error_page(device, page)
        case 4, _ if not (page and refused):
            return pages.statistics_page(device, page)
        case 0x10 | 0x11, 0:
            return bytes(SECTOR)
        case 0x24 | 0x25, 0:  # only the current status has data: up to page 70
            return struct.pack("<B7x3H", log, *[70 * (log == 0x24)] * 3).ljust(SECTOR, b"\0")
        case 0x24, _:
            return bytes([page]) * SECTOR
        case 0x30, 0:
            return bytes((1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 3)).ljust(SECTOR, b"\0")
        case 0x30, 3:
            return pages.capabilities_page(device)
    raise _Rejected(ABORTED, None)


def _read_log(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    log, page = registers.lba & 0xFF, registers.lba >> 8 & 0xFF
    _require(registers.count and page + registers.count <= _GENERAL_LOGS.get(log, 1))
    return b"".join(_log_page(device, log, page + each) for each in range(registers.count))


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
        _require(not device.security.sanitize_frozen, reason=_SANITIZE_FROZEN)
        _require(not device.security.locked and device.sanitize_state != "running", reason=0)
        pattern = {_CRYPTO: None, _BLOCK: ZEROES, _OVERWRITE: lba[:1:-1]}[action]
        passes = (registers.count & 0xF or 16) if action == _OVERWRITE else 0
        device.start_sanitize(action, pattern, passes, clearable=bool(registers.count & 1 << 4))
    elif registers.count & 1:
        device.clear_sanitize_failure()
    state = device.sanitize_state
    _require(state != "failed", reason=_SANITIZE_FAILED)
    progress = int(0x10000 * device.sanitize.progress(device.now_s)) if state == "running" else 0xFFFF
    flags = (state == "passed") << 15 | (state == "running") << 14 | device.security.sanitize_frozen << 13
    return replace(registers, count=flags, lba=progress)


def _download_microcode(device: Device, registers: TaskFile, command: AtaCommand) -> TaskFile:
    slot, mode, quirk = device.slot, registers.features, device.slot.quirk
    deferred = () if quirk == "no-deferred-download" else (_DEFERRED, _ACTIVATE)
    _require(mode in (_SEGMENTED, _WHOLE, *deferred) and not device.security.locked)
    if mode == _ACTIVATE:
        _require(slot.mode == _DEFERRED)
    else:
        length = SECTOR * (registers.count & 0xFF | (registers.lba & 0xFF) << 8)
        _require(0 < length == len(command.payload) and (mode == _WHOLE or length <= SEGMENT_BYTES))
        _require(slot.receive(SECTOR * (registers.lba >> 8 & 0xFFFF), command.payload))
        slot.mode = mode
        if mode == _DEFERRED or (mode == _SEGMENTED and not slot.has_whole_image):
            return replace(registers, count=_SAVED if slot.has_whole_image else _WANTS_MORE)
    image = slot.take_image()
    _require(image and slot.commit(image))
    device.activate()
    if quirk == "silent-activation":
        raise _Unanswered
    return replace(registers, count=_APPLIED)


# Each returns its data, or the registers where it changes them.
_HANDLERS: dict[int, Callable[[Device, TaskFile, AtaCommand], bytes | TaskFile | None]] = {
    Op.IDENTIFY: lambda device, registers, command: pages.identify(device),
    Op.READ_DMA_EXT: _read,
    Op.WRITE_DMA_EXT: _write,
    Op.WRITE_DMA_FUA_EXT: _write,
    Op.FLUSH_CACHE: _flush,
    Op.FLUSH_CACHE_EXT: _flush,
    Op.DATA_SET_MANAGEMENT: _trim,
    Op.SET_FEATURES: _set_features,
    Op.CHECK_POWER_MODE: lambda device, registers, command: replace(registers, count=0xFF),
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


def translate(device: Device, command: AtaCommand) -> tuple[int, bytes, bytes]:
    """The SCSI status, the sense data and the data."""
    if device.unit_attention:
        device.unit_attention = False
        device.kernel_log.append((device.now_s, "sd 0:0:0:0: Power-on or device reset occurred"))
        return CHECK_CONDITION, adapter.UNIT_ATTENTION, b""
    opcode = command.cdb[14:15]
    if opcode != bytes([Op.SECURITY_ERASE_UNIT]):
        device.security.prepared = False
    if opcode != bytes([Op.DOWNLOAD_MICROCODE]):
        device.note_other_command()
    if len(command.cdb) != 16 or command.cdb[0] not in (_PASS_THROUGH, _READ_16, _WRITE_16):
        return CHECK_CONDITION, adapter.INVALID_OPERATION_CODE, b""
    is_scsi = command.cdb[0] != _PASS_THROUGH
    registers = adapter.translated(command.cdb) if is_scsi else task_file(command)
    try:
        _require(registers.command in _HANDLERS)
        _require(device.sanitize_state != "running" or registers.command in (Op.IDENTIFY, Op.SANITIZE))
        answered = _HANDLERS[registers.command](device, registers, command)
    except _Unanswered:
        return CHECK_CONDITION, adapter.NO_STATUS, b""
    except _Rejected as rejection:
        device.counters.log_error(ata_error=rejection.error, lba=registers.lba)
        if rejection.reason is not None:
            registers = replace(registers, lba=rejection.reason)
        return CHECK_CONDITION, adapter.sense_data(registers, rejection.error, device.quirks, is_scsi), b""
    data = answered[: command.read_length] if isinstance(answered, bytes) else b""
    registers = answered if isinstance(answered, TaskFile) else registers
    if not is_scsi and command.cdb[2] & _RETURN_REGISTERS:
        return CHECK_CONDITION, adapter.sense_data(registers, 0, device.quirks), data
    return GOOD, b"", data


def answer(device: Device, command: AtaCommand) -> Reply:
    return sense.reply(*translate(device, command))
