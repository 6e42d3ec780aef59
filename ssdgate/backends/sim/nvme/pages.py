"""The Identify and log pages of a simulated NVMe drive."""

import struct
from collections.abc import Callable
from typing import NamedTuple

from ssdgate.backends.sim.counters import ERROR_LOG_ENTRIES, SPARE_THRESHOLD_PERCENT, TEMPERATURE_LIMIT_C
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.firmware import GRANULE_BYTES, SLOTS
from ssdgate.backends.sim.nvme.handlers import FIELDS, HANDLERS, LOGS, Fields, page
from ssdgate.backends.sim.profiles import MODEL
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import PAGE, Log

MAX_TRANSFER_EXPONENT = 9
_OCP_UUID = 0xC194D55BE0944794A21D29998F56BE6F
_OCP_GUID = 0xAFD514C97C6F4F9CA4F2BFEA2810AFC5


class PowerState(NamedTuple):
    watts: float
    operational: bool = True
    entry_us: int = 0
    exit_us: int = 0


POWER_STATES = (
    PowerState(8),
    PowerState(6),
    PowerState(4),
    PowerState(0.05, False, 1_000, 2_000),
    PowerState(0.005, False, 5_000, 20_000),
)


def _power_state(rank: int, it: PowerState) -> bytes:
    """The states that are not operational count in 0.0001 W."""
    units, flags = (round(it.watts * 100), 0) if it.operational else (round(it.watts * 10_000), 0b11)
    return struct.pack("<HxBII4B16x", units, flags, it.entry_us, it.exit_us, *[rank] * 4)


def descriptors(device: Device, nguid: bytes) -> bytes:
    """The NGUID, and the command set."""
    command_set = 2 if "zoned" in device.quirks else 0
    return page(PAGE, {0: 2, 1: 16, 4: nguid, 20: 4, 21: 1, 24: command_set})


def controller(device: Device) -> bytes:
    fields: dict[int, bytes | int] = {
        4: device.spec.serial.ljust(20).encode(),
        24: MODEL.ljust(40).encode(),
        64: device.profile.revision.ljust(8).encode(),
        77: MAX_TRANSFER_EXPONENT,
        80: 0x2_00_00,  # version 2.0.0
        92: 1 << 8,  # OAES: changed namespaces
        96: 1 << 9,  # CTRATT: a UUID list
        111: 1,  # an I/O controller
        259: 3,  # four event requests at once
        260: (device.slot.quirk != "activates-at-reset") << 4 | SLOTS << 1,  # FRMW: activates at once
        261: 0x3F,  # LPA: every log, with offsets, and SMART for a namespace
        262: 255 if "long-error-log" in device.quirks else ERROR_LOG_ENTRIES - 1,
        263: len(POWER_STATES) - 1,
        266: 273 + TEMPERATURE_LIMIT_C,
        268: 273 + 85,  # critical temperature
        270: round(10 * device.slot.promised_s),  # MTFA
        319: GRANULE_BYTES // 4096,  # FWUG
        352: 16,  # PELS: 1 MiB
        512: 0x66,  # SQES
        513: 0x44,  # CQES
        525: 0b111,  # a write cache, and Flush takes the broadcast namespace
        768: f"nqn.2025-01.invalid.ssdgate:{device.spec.serial}".encode(),
        2048: b"".join(_power_state(*each) for each in enumerate(POWER_STATES)),
    }
    advertised = (each.advertised_by for each in HANDLERS.values() if each.advertised_by)
    bits: list[Fields] = [{offset: 1 << bit} for offset, bit in advertised]
    return page(PAGE, fields, *bits, *(each(device) for each in FIELDS["controller"]))


def uuid_list(device: Device) -> bytes:
    return page(PAGE, {48: _OCP_UUID.to_bytes(16, "big")})


def namespace(device: Device) -> bytes:
    return page(PAGE, {104: device.unique_id}, *(each(device) for each in FIELDS["namespace"]))


def _smart(device: Device) -> bytes:
    counters = device.counters
    shown = counters.shown(device.now_s)
    low_spare = counters.spare_percent < SPARE_THRESHOLD_PERCENT
    fields: dict[int, bytes | int] = {
        0: low_spare | (counters.temperature_c >= TEMPERATURE_LIMIT_C) << 1 | counters.unreliable << 2,
        1: 273 + counters.temperature_c,
        3: counters.spare_percent,
        4: SPARE_THRESHOLD_PERCENT,
        5: device.wear_percent,
        32: -(-shown.read_bytes // 512_000),
        48: -(-shown.written_bytes // 512_000),
        64: counters.reads,
        80: counters.writes,
        112: counters.power_cycles,
        128: device.power_on_hours,
        144: shown.unsafe_shutdowns,
        160: shown.media_errors,
        176: counters.error_count,
        216: counters.throttle_events,
    }
    return page(512, fields, *(each(device) for each in FIELDS["smart"]))


def _errors(device: Device) -> bytes:
    entries = (page(64, {0: e.number, 12: e.nvme_status << 1, 16: e.lba}) for e in device.counters.errors)
    return b"".join(entries).ljust(64 * ERROR_LOG_ENTRIES, b"\0")


def _firmware_slots(device: Device) -> bytes:
    if "no-active-slot" in device.faults:
        return bytes(512)
    slot = device.slot
    names = {8 * number: name.ljust(8).encode() for number, name in slot.revisions(device.profile).items()}
    return page(512, {0: (slot.committed if slot.waiting else 0) << 4 | slot.active, **names})


def _ocp(device: Device) -> bytes:
    counters = device.counters
    fields: dict[int, bytes | int] = {
        0: int(device.flash.programmed_bytes),
        16: counters.read_bytes,
        56: counters.uncorrectable_reads,
        72: counters.end_to_end_errors,
        112: counters.incomplete_shutdowns,
        494: 3,
        496: _OCP_GUID,
    }
    return page(512, fields)


def _whole(build: Callable[[Device], bytes]) -> Callable[[Device, NvmeCommand], bytes]:
    return lambda device, _: build(device)


LOGS[Log.ERROR] = _whole(_errors)
LOGS[Log.SMART] = _whole(_smart)
LOGS[Log.FIRMWARE_SLOTS] = _whole(_firmware_slots)
LOGS[Log.OCP_SMART] = _whole(_ocp)
