"""Get Log Page, and the logs that list what the drive has."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import features, identify, namespaces
from ssdgate.backends.sim.nvme.handlers import (
    ALWAYS,
    HANDLERS,
    LOGS,
    NAMESPACE,
    answers,
    handles,
    page,
    require,
    state,
)
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES, PAGE, Admin, Io, Log
from ssdgate.protocol.nvme.status import Status

_CHANGES_DATA, _CHANGES_NAMESPACE, _CHANGES_INVENTORY = 1 << 1, 1 << 2, 1 << 3
_WRITES = (Io.WRITE, Io.WRITE_UNCORRECTABLE, Io.WRITE_ZEROES, Io.DATASET_MANAGEMENT, Io.COPY)
_EFFECTS: dict[tuple[bool, int], int] = {
    (True, Admin.FORMAT): _CHANGES_DATA | _CHANGES_NAMESPACE,
    (True, Admin.SANITIZE): _CHANGES_DATA,
    (True, Admin.NAMESPACE_MANAGEMENT): _CHANGES_INVENTORY,
    (True, Admin.NAMESPACE_ATTACHMENT): _CHANGES_INVENTORY,
    **{(False, opcode): _CHANGES_DATA for opcode in _WRITES},
}
_EVENT_REQUEST = (True, 0x0C)  # the kernel's own command, which has no handler


def _logs(device: Device) -> set[int]:
    comes_later = "limits-change" in device.quirks and not device.activations
    return LOGS.keys() - ({Log.OCP_SMART} if comes_later else set())


@handles(Admin.GET_LOG, admin=True, despite_sanitize=ALWAYS)
def _get_log(device: Device, command: NvmeCommand) -> bytes:
    number = command.cdw10 & 0xFF
    refused = "log-refused" in device.faults and number in (Log.ERROR, Log.FIRMWARE_SLOTS, Log.TELEMETRY)
    require(number in _logs(device) and not refused, Status.INVALID_LOG_PAGE)
    if command.nsid not in (0, ALL_NAMESPACES):
        require(number == Log.SMART and identify.is_active(device, command.nsid))
    if number == Log.SMART:
        device.read_smart()
    length = 4 * ((command.cdw10 >> 16 | (command.cdw11 & 0xFFFF) << 16) + 1)
    offset = command.cdw12 | command.cdw13 << 32
    require(number not in (Log.TELEMETRY, Log.CONTROLLER_TELEMETRY) or (length | offset) % 512 == 0)
    log = LOGS[number](device, command)
    device.hung |= number == Log.ERROR and length > PAGE and "long-error-log" in device.quirks
    require(offset % 4 == 0 and offset <= len(log))
    return log[offset : offset + length]


@answers(LOGS, Log.SUPPORTED_LOGS)
def _supported_logs(device: Device, _: NvmeCommand) -> bytes:
    return page(1024, {4 * number: 1 for number in _logs(device)})


@answers(LOGS, Log.FEATURE_EFFECTS)
def _feature_effects(device: Device, _: NvmeCommand) -> bytes:
    return page(1024, {4 * number: 1 for number in features.FEATURES})


@answers(LOGS, Log.COMMAND_EFFECTS)
def _command_effects(device: Device, _: NvmeCommand) -> bytes:
    known = {each: 1 | _EFFECTS.get(each, 0) for each in (*HANDLERS, _EVENT_REQUEST)}
    return page(PAGE, {1024 * (not admin) + 4 * opcode: bits for (admin, opcode), bits in known.items()})


class _Reported:
    attached = frozenset({NAMESPACE})


@answers(LOGS, Log.CHANGED_NAMESPACES)
def _changed_namespaces(device: Device, command: NvmeCommand) -> bytes:
    reported, now = state(device, _Reported), frozenset(namespaces.attached(device))
    changed = sorted(now ^ reported.attached)
    if not command.cdw10 & 1 << 15:
        reported.attached = now
    return page(PAGE, {4 * at: nsid for at, nsid in enumerate(changed)})
