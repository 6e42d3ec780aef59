"""The NVMe side of a simulated drive: command words in, status and pages out."""

import struct
from collections.abc import Callable

from ssdgate.backends.sim.device import ZEROES, Device
from ssdgate.backends.sim.firmware import GRANULE_BYTES, SLOTS
from ssdgate.backends.sim.nvme import pages as nvme_pages
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme import status as nvme_status
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES, PAGE, WRITE_CACHE_FEATURE, Admin, Identify, Io, Log
from ssdgate.protocol.nvme.status import Status

NAMESPACE = 1
_DO_NOT_RETRY = 0x4000
_RESET_NEEDED = {
    "needs-reset": Status.FIRMWARE_NEEDS_CONTROLLER_RESET,
    "needs-power-cycle": Status.FIRMWARE_NEEDS_CONVENTIONAL_RESET,
    "needs-subsystem-reset": Status.FIRMWARE_NEEDS_SUBSYSTEM_RESET,
}
_OTHER_FEATURES = (0x02, 0x04, 0x05)  # the power state, a temperature threshold, error recovery
_EXIT_FAILURE_MODE, _ABORT_SELF_TEST = 1, 0xF
_DEALLOCATE, _WHOLE_NAMESPACE = 1 << 25, 1 << 23
_CAPABILITIES_LINE = "nvme nvme0: controller capabilities changed, reset may be required to take effect."


class _Rejected(Exception):
    def __init__(self, status: Status) -> None:
        self.status = status


def _require(condition: object, status: Status = Status.INVALID_FIELD) -> None:
    if not condition:
        raise _Rejected(status)


def _require_namespace(command: NvmeCommand, *, or_all: bool = False) -> None:
    known = command.nsid == NAMESPACE or (or_all and command.nsid == ALL_NAMESPACES)
    _require(known, Status.INVALID_NAMESPACE_OR_FORMAT)


def _identify(device: Device, command: NvmeCommand) -> bytes:
    match command.cdw10 & 0xFF:
        case Identify.CONTROLLER:
            return nvme_pages.controller(device)
        case Identify.NAMESPACE:
            _require_namespace(command)
            return nvme_pages.namespace(device)
        case Identify.ACTIVE_NAMESPACES:
            _require(command.nsid < ALL_NAMESPACES - 1, Status.INVALID_NAMESPACE_OR_FORMAT)
            return nvme_pages.page(PAGE, {0: NAMESPACE} if command.nsid < NAMESPACE else {})
        case Identify.DESCRIPTORS:
            _require_namespace(command)
            return nvme_pages.descriptors(device)
        case Identify.COMMAND_SET_LIMITS:
            return nvme_pages.command_set_limits(device)
        case Identify.UUID_LIST:
            return nvme_pages.uuid_list()
    raise _Rejected(Status.INVALID_FIELD)


def _get_log(device: Device, command: NvmeCommand) -> bytes:
    number = command.cdw10 & 0xFF
    refused = device.fault == "log-refused" and number in (Log.ERROR, Log.FIRMWARE_SLOTS, Log.TELEMETRY)
    refused |= number == Log.OCP_SMART and "limits-change" in device.quirks and not device.activations
    _require(number in nvme_pages.LOGS and not refused, Status.INVALID_LOG_PAGE)
    _require(command.nsid in (0, ALL_NAMESPACES))
    if number == Log.SMART:
        device.read_smart()
    log = nvme_pages.LOGS[number](device)
    length = 4 * ((command.cdw10 >> 16 | (command.cdw11 & 0xFFFF) << 16) + 1)
    offset = command.cdw12 | command.cdw13 << 32
    device.hung |= number == Log.ERROR and length > PAGE and "long-error-log" in device.quirks
    _require(offset % 4 == 0 and offset <= len(log))
    return log[offset : offset + length]


def _format(device: Device, command: NvmeCommand) -> None:
    _require_namespace(command, or_all=True)
    erase = command.cdw10 >> 9 & 0b111
    _require(erase <= 2)
    # Another LBA format, or protection.
    _require(command.cdw10 & 0x30EF == device.format_index, Status.INVALID_FORMAT)
    _require(not device.security.frozen, Status.ACCESS_DENIED)
    _require(device.fault != "erase-fails", Status.INTERNAL_ERROR)
    device.erase(None if erase == 2 else ZEROES)
    if "capabilities-line" in device.quirks:
        device.kernel_log.append((device.now_s, _CAPABILITIES_LINE))


def _sanitize(device: Device, command: NvmeCommand) -> None:
    action = command.cdw10 & 0b111
    patterns = {2: ZEROES, 3: command.cdw11.to_bytes(4, "little"), 4: None}
    if action == _EXIT_FAILURE_MODE:
        return _require(device.clear_sanitize_failure(), Status.SANITIZE_FAILED)
    _require(action in patterns)
    passes = (command.cdw10 >> 4 & 0xF or 16) if action == 3 else 0
    device.start_sanitize(command.cdw10, patterns[action], passes, clearable=bool(command.cdw10 & 1 << 3))
    if "harmless-errors" in device.quirks:
        device.counters.log_error(nvme_status=Status.SANITIZE_IN_PROGRESS)
    return None


def _self_test(device: Device, command: NvmeCommand) -> None:
    if command.cdw10 & 0xF == _ABORT_SELF_TEST:
        return device.self_test.abort(device.now_s)
    _require(command.cdw10 & 0xF in (1, 2))
    _require(device.self_test.state(device.now_s) != "running", Status.SELF_TEST_IN_PROGRESS)
    return device.start_self_test(command.cdw10 & 0xF)


def _download(device: Device, command: NvmeCommand) -> None:
    """A short part can only be the last, since the next one's offset would be off the granule."""
    length, offset = 4 * (command.cdw10 + 1), 4 * command.cdw11
    _require(length <= PAGE << nvme_pages.MAX_TRANSFER_EXPONENT and offset % GRANULE_BYTES == 0)
    _require(len(command.payload) >= length, Status.DATA_TRANSFER_ERROR)
    _require(length % GRANULE_BYTES == 0 or "whole-parts" not in device.quirks)
    _require(device.slot.receive(offset, command.payload[:length]), Status.OVERLAPPING_RANGE)


def _commit(device: Device, command: NvmeCommand) -> None:
    slot, action = command.cdw10 & 0b111, command.cdw10 >> 3 & 0b111
    quirk = device.slot.quirk
    _require(action == 1 or (action == 3 and quirk != "activates-at-reset"))
    _require(slot <= SLOTS, Status.INVALID_FIRMWARE_SLOT)
    if not (image := device.slot.take_image()):
        raise _Rejected(Status.INVALID_FIRMWARE_IMAGE)
    _require(action == 1 or quirk != "activation-too-long", Status.FIRMWARE_ACTIVATION_WOULD_TAKE_TOO_LONG)
    _require(device.slot.commit(image, slot, device.profile), Status.FIRMWARE_ACTIVATION_PROHIBITED)
    if quirk in _RESET_NEEDED:
        raise _Rejected(_RESET_NEEDED[quirk])
    if action == 3:
        device.activate(waits=quirk != "activation-window")


def _get_feature(device: Device, command: NvmeCommand) -> int:
    feature = command.cdw10 & 0xFF
    _require(feature in (WRITE_CACHE_FEATURE, *_OTHER_FEATURES))
    return int(device.write_cache) if feature == WRITE_CACHE_FEATURE else device.features.get(feature, 0)


def _set_feature(device: Device, command: NvmeCommand) -> None:
    feature = command.cdw10 & 0xFF
    _require(feature in (WRITE_CACHE_FEATURE, *_OTHER_FEATURES))
    _require(not command.cdw10 >> 31, Status.FEATURE_NOT_SAVEABLE)
    if feature == WRITE_CACHE_FEATURE:
        device.write_cache = bool(command.cdw11 & 1)
    else:
        device.features[feature] = command.cdw11


def _addressed_blocks(device: Device, command: NvmeCommand, buffer_length: int | None) -> tuple[int, int]:
    _require_namespace(command)
    lba, blocks = command.cdw10 | command.cdw11 << 32, (command.cdw12 & 0xFFFF) + 1
    reading = command.opcode == Io.READ
    _require(buffer_length is None or blocks * BLOCK_SIZE <= PAGE << nvme_pages.MAX_TRANSFER_EXPONENT)
    past_the_end = Status.ACCESS_DENIED if "other-range-status" in device.quirks else Status.LBA_OUT_OF_RANGE
    _require(device.holds(lba, blocks, reading=reading), past_the_end)
    _require(buffer_length is None or buffer_length >= blocks * BLOCK_SIZE, Status.DATA_TRANSFER_ERROR)
    _require(reading or not device.read_only, Status.NAMESPACE_IS_WRITE_PROTECTED)
    return lba, blocks


def _read(device: Device, command: NvmeCommand) -> bytes:
    return device.read(*_addressed_blocks(device, command, command.read_length))


def _write(device: Device, command: NvmeCommand) -> None:
    lba, blocks = _addressed_blocks(device, command, len(command.payload))
    device.write(lba, command.payload[: blocks * BLOCK_SIZE])


def _write_zeroes(device: Device, command: NvmeCommand) -> int:
    """Bit 0 of its result says that the whole namespace was cleared."""
    lba, blocks = _addressed_blocks(device, command, None)
    _require(blocks <= (nvme_pages.command_limits(device)[0] or blocks))
    if whole := bool(command.cdw12 & _WHOLE_NAMESPACE):
        _require(command.cdw12 & _DEALLOCATE)
        lba, blocks = 0, device.spec.blocks
    device.write_zeroes(lba, blocks)
    if command.cdw12 & _DEALLOCATE:
        device.flash.trim(lba * BLOCK_SIZE, blocks * BLOCK_SIZE)
    return int(whole)


def _flush(device: Device, command: NvmeCommand) -> None:
    _require_namespace(command, or_all=True)
    device.flush()


def _dataset_management(device: Device, command: NvmeCommand) -> None:
    _require_namespace(command)
    length = 16 * ((command.cdw10 & 0xFF) + 1)
    _require(len(command.payload) >= length, Status.DATA_TRANSFER_ERROR)
    if device.fault == "trim-past-count":
        length = len(command.payload) // 16 * 16
    ranges = [(lba, blocks) for _, blocks, lba in struct.iter_unpack("<IIQ", command.payload[:length])]
    _require(all(device.holds(*each) for each in ranges), Status.LBA_OUT_OF_RANGE)
    most = nvme_pages.command_limits(device)[1]
    _require(not most or all(blocks <= most for _, blocks in ranges), Status.SIZE_LIMIT_EXCEEDED)
    if command.cdw11 & 1 << 2:
        device.trim(ranges)


_Handlers = dict[int, Callable[[Device, NvmeCommand], bytes | int | None]]
"""Each returns its data, or completion dword 0."""
_ADMIN: _Handlers = {
    Admin.IDENTIFY: _identify,
    Admin.GET_LOG: _get_log,
    Admin.GET_FEATURES: _get_feature,
    Admin.SET_FEATURES: _set_feature,
    Admin.SELF_TEST: _self_test,
    Admin.FIRMWARE_DOWNLOAD: _download,
    Admin.FIRMWARE_COMMIT: _commit,
    Admin.FORMAT: _format,
    Admin.SANITIZE: _sanitize,
}
_IO: _Handlers = {
    Io.READ: _read,
    Io.WRITE: _write,
    Io.WRITE_ZEROES: _write_zeroes,
    Io.FLUSH: _flush,
    Io.DATASET_MANAGEMENT: _dataset_management,
}


def answer(device: Device, command: NvmeCommand) -> Reply:
    handler = (_ADMIN if command.admin else _IO).get(command.opcode)
    try:
        if not handler:
            raise _Rejected(Status.INVALID_OPCODE)
        if handler not in (_identify, _get_log, _get_feature, _set_feature):
            _require(device.sanitize_state != "running", Status.SANITIZE_IN_PROGRESS)
            _require(device.sanitize_state != "failed" or handler is _sanitize, Status.SANITIZE_FAILED)
        answered = handler(device, command) or b""
    except _Rejected as rejection:
        lba = command.cdw10 | command.cdw11 << 32 if handler in (_read, _write, _write_zeroes) else 0
        device.counters.log_error(nvme_status=rejection.status, lba=lba)
        return nvme_status.reply(rejection.status | _DO_NOT_RETRY)
    data, result = (b"", answered) if isinstance(answered, int) else (answered, 0)
    data = data[: command.read_length].ljust(command.read_length, b"\0")
    return nvme_status.reply(Status.SUCCESS, data, result)
