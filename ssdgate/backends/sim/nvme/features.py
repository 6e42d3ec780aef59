"""Get Features and Set Features, and what the features do."""

import struct
from collections.abc import Callable
from typing import NamedTuple

from ssdgate.backends.sim.counters import TEMPERATURE_LIMIT_C
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.heat import LEAST_LIMIT_K, MOST_LIMIT_K, THERMAL_FEATURE
from ssdgate.backends.sim.nvme.handlers import (
    ALWAYS,
    BEFORE_EACH,
    NAMESPACE,
    Fields,
    adds_to,
    handles,
    require,
    require_namespace,
    state,
)
from ssdgate.backends.sim.nvme.pages import POWER_STATES
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES, Admin, Io, Log
from ssdgate.protocol.nvme.status import Status, reply

_POWER, _OVER, _CACHE, _QUEUES, _EVENTS, _APST, _CLOCK, _PROTECTION = 2, 4, 6, 7, 0x0B, 0x0C, 0x0E, 0x84
_UNDER = _OVER | 1 << 28
_TEMPERATURE_EVENT = 0x02_01_01  # the SMART log, the temperature, the type "health"
_WRITING = {
    *((False, each) for each in (Io.WRITE, Io.WRITE_UNCORRECTABLE, Io.WRITE_ZEROES, Io.COPY)),
    *((False, Io.DATASET_MANAGEMENT), (True, Admin.FORMAT), (True, Admin.SANITIZE)),
}


def _are_limits(command: NvmeCommand) -> bool:
    limits = [each for each in divmod(command.cdw11, 2**16) if each]
    return all(LEAST_LIMIT_K <= each <= MOST_LIMIT_K for each in limits) and limits == sorted(set(limits))


def _leads_to_sleep(command: NvmeCommand) -> bool:
    asleep = [number for number, each in enumerate(POWER_STATES) if not each.operational]
    entries = struct.unpack_from("<32Q", command.payload)
    return all(entry >> 3 & 0x1F in asleep for entry in entries if entry >> 8)


class Feature(NamedTuple):
    saveable: bool = False
    per_namespace: bool = False
    selector: int = 0
    """The bits of dword 11 that choose among several values."""
    length: int = 0
    takes: Callable[[NvmeCommand], bool] = lambda _: True


FEATURES = {
    **dict.fromkeys((0x01, _CACHE, _QUEUES, 0x08, 0x0A, _EVENTS), Feature()),
    _POWER: Feature(takes=lambda command: command.cdw11 & 0x1F < len(POWER_STATES)),
    _OVER: Feature(saveable=True, selector=0x3F_0000),
    0x05: Feature(per_namespace=True),
    0x09: Feature(selector=0xFFFF),
    _APST: Feature(length=256, takes=_leads_to_sleep),  # the table is kept, and its timers never run
    _CLOCK: Feature(length=8),
    THERMAL_FEATURE: Feature(saveable=True, takes=_are_limits),
    _PROTECTION: Feature(per_namespace=True, takes=lambda command: command.cdw11 <= 1),
}
# A value's key is its feature, with the selector above it.
_DEFAULTS = {_OVER: 273 + TEMPERATURE_LIMIT_C, _CACHE: 1}


class _Kept:
    def __init__(self) -> None:
        self.saved: dict[int, int] = {}
        self._start(0.0)

    def _start(self, now_s: float) -> None:
        self.apst, self.clock_zero_s, self.clock_was_set = b"", now_s, False
        self.awake_in, self.asleep_at_s, self.event_is_masked = 0, 0.0, False

    def on_reset(self, device: Device) -> None:
        self._start(device.now_s)
        device.features.clear()
        device.features |= self.saved

    on_power_on = on_reset


def _current(device: Device, key: int) -> int:
    return int(device.write_cache) if key == _CACHE else device.features.get(key, _DEFAULTS.get(key, 0))


def _addressed(command: NvmeCommand) -> tuple[int, Feature]:
    number = command.cdw10 & 0xFF
    require(number in FEATURES)
    key = number | (command.cdw11 & FEATURES[number].selector) << 8
    require(number != _OVER or key in (_OVER, _UNDER))  # there is only the composite temperature
    return key, FEATURES[number]


@handles(Admin.GET_FEATURES, admin=True, advertised_by=(520, 4), despite_sanitize=ALWAYS)
def _get_feature(device: Device, command: NvmeCommand) -> int | Reply:
    (key, it), select, kept = _addressed(command), command.cdw10 >> 8 & 0b111, state(device, _Kept)
    require(select <= 3)
    if select == 3:
        return it.saveable | it.per_namespace << 1 | 1 << 2
    if it.per_namespace:
        require_namespace(command)
    if select:
        return (kept.saved if select == 2 and key in kept.saved else _DEFAULTS).get(key, 0)
    clock = round(1000 * (device.now_s - kept.clock_zero_s)) % 2**48 | kept.clock_was_set << 49
    data = {_APST: kept.apst, _CLOCK: clock.to_bytes(8, "little")}.get(key, b"")
    return reply(0, data[: command.read_length].ljust(command.read_length, b"\0"), _current(device, key))


@handles(Admin.SET_FEATURES, admin=True, despite_sanitize=ALWAYS)
def _set_feature(device: Device, command: NvmeCommand) -> None:
    (key, it), saves, kept = _addressed(command), command.cdw10 >> 31, state(device, _Kept)
    if it.per_namespace:
        require_namespace(command, or_all=True)
    require(it.per_namespace or command.nsid in (0, ALL_NAMESPACES), Status.FEATURE_NOT_NAMESPACE_SPECIFIC)
    require(it.saveable or not saves, Status.FEATURE_NOT_SAVEABLE)
    require(key != _QUEUES, Status.COMMAND_SEQUENCE_ERROR)  # the host has made its queues
    require(len(command.payload) >= it.length, Status.DATA_TRANSFER_ERROR)
    require(it.takes(command))
    device.features[key] = value = command.cdw11 & ~it.selector
    if saves or key == _PROTECTION:
        kept.saved[key] = value
    if key == _CACHE:
        device.write_cache = bool(value & 1)
    elif key == _APST:
        kept.apst = command.payload[: it.length]
    elif key == _CLOCK:
        kept.clock_zero_s = device.now_s - int.from_bytes(command.payload[:6], "little") / 1000
        kept.clock_was_set = True
    elif key == _POWER:
        entered = POWER_STATES[value & 0x1F]
        kept.awake_in = value if entered.operational else kept.awake_in
        kept.asleep_at_s = device.now_s + entered.entry_us / 1e6
    if _current(device, _EVENTS) & 1 << 1 and _is_past_threshold(device) and not kept.event_is_masked:
        device.async_events.append(_TEMPERATURE_EVENT)
        kept.event_is_masked = True


def _is_past_threshold(device: Device) -> bool:
    return not _current(device, _UNDER) < 273 + device.counters.temperature_c < _current(device, _OVER)


def _before_each(device: Device, command: NvmeCommand) -> None:
    if not device.features:
        return
    kept, power = state(device, _Kept), POWER_STATES[_current(device, _POWER) & 0x1F]
    if not command.admin and not power.operational:
        device.sleep(max(0.0, kept.asleep_at_s - device.now_s) + power.exit_us / 1e6)
        device.features[_POWER] = kept.awake_in
    if command.admin and command.opcode == Admin.GET_LOG and command.cdw10 & 0x80FF == Log.SMART:
        kept.event_is_masked = False
    writes = (command.admin, command.opcode) in _WRITING and command.nsid in (0, NAMESPACE, ALL_NAMESPACES)
    require(not (writes and _current(device, _PROTECTION)), Status.NAMESPACE_IS_WRITE_PROTECTED)


BEFORE_EACH.append(_before_each)


@adds_to("controller")
def _offered(device: Device) -> Fields:
    # OAES: notices of an activation. APSTA, HCTMA with its range, ONCS: the timestamp, and NWPC.
    return {92: 1 << 9, 265: 1, 322: 1, 324: LEAST_LIMIT_K, 326: MOST_LIMIT_K, 520: 1 << 6, 531: 1}


@adds_to("namespace")
def _attributes(device: Device) -> Fields:
    return {99: _current(device, _PROTECTION)}


@adds_to("smart")
def _warning(device: Device) -> Fields:
    return {0: _is_past_threshold(device) << 1}
