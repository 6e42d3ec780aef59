"""The Identify and log pages of a simulated NVMe drive."""

from collections.abc import Callable

from ssdgate.backends.sim.counters import ERROR_LOG_ENTRIES, SPARE_THRESHOLD_PERCENT, TEMPERATURE_LIMIT_C
from ssdgate.backends.sim.device import EXTENDED_SELF_TEST_S, Device
from ssdgate.backends.sim.firmware import GRANULE_BYTES, SLOTS
from ssdgate.backends.sim.heat import LEAST_LIMIT_K, MOST_LIMIT_K
from ssdgate.backends.sim.nvme.handlers import HANDLERS
from ssdgate.backends.sim.profiles import MODEL
from ssdgate.protocol.nvme.commands import PAGE, Log

MAX_TRANSFER_EXPONENT = 9
_TELEMETRY_LAST_BLOCKS = (4, 16, 4100)  # the third area takes more than one transfer
_OCP_UUID = 0xC194D55BE0944794A21D29998F56BE6F
_OCP_GUID = 0xAFD514C97C6F4F9CA4F2BFEA2810AFC5


def page(length: int, fields: dict[int, bytes | int]) -> bytes:
    """Text or little-endian numbers, by offset."""
    built = bytearray(length)
    for offset, value in fields.items():
        raw = value if isinstance(value, bytes) else value.to_bytes(16, "little").rstrip(b"\0")
        built[offset : offset + len(raw)] = raw
    return bytes(built)


def command_limits(device: Device) -> tuple[int, int]:
    """The most blocks of a Write Zeroes, and of a range to trim. 0 is no limit."""
    if "limits-change" in device.quirks and device.activations:
        return 2048, 2**24 - 1
    return (4096, 2**32 - 1) if device.quirks & {"small-write-zeroes", "limits-alone"} else (0, 0)


def command_set_limits(device: Device) -> bytes:
    zeroes_blocks, range_blocks = command_limits(device)
    limits: dict[int, bytes | int] = {1: (zeroes_blocks // 8).bit_length() - 1, 3: 255, 4: range_blocks}
    return page(PAGE, limits | {8: 2**40} if zeroes_blocks else {})


def descriptors(device: Device) -> bytes:
    """The NGUID, and the command set."""
    command_set = 2 if "zoned" in device.quirks else 0
    return page(PAGE, {0: 2, 1: 16, 4: device.unique_id, 20: 4, 21: 1, 24: command_set})


def _io_commands(device: Device) -> int:
    """ONCS: Write Zeroes, also of a whole namespace, and Dataset Management."""
    if "limits-alone" in device.quirks:
        return 0
    return ("small-write-zeroes" not in device.quirks) << 12 | 1 << 3 | 1 << 2


def controller(device: Device) -> bytes:
    fields: dict[int, bytes | int] = {
        4: device.spec.serial.ljust(20).encode(),
        24: MODEL.ljust(40).encode(),
        64: device.profile.revision.ljust(8).encode(),
        77: MAX_TRANSFER_EXPONENT,
        80: 0x2_00_00,  # version 2.0.0
        96: 1 << 9,  # CTRATT: a UUID list
        260: (device.slot.quirk != "activates-at-reset") << 4 | SLOTS << 1,  # FRMW: activates at once
        261: 0b111 << 2,  # LPA: persistent events, telemetry, log offsets
        262: 255 if "long-error-log" in device.quirks else ERROR_LOG_ENTRIES - 1,
        266: 273 + TEMPERATURE_LIMIT_C,
        268: 273 + 85,  # critical temperature
        270: round(10 * device.slot.promised_s),  # MTFA
        280: device.spec.capacity * (2 if "small-namespace" in device.quirks else 1),  # TNVMCAP
        316: EXTENDED_SELF_TEST_S // 60,
        319: GRANULE_BYTES // 4096,  # FWUG
        322: 1,  # HCTMA: the host can set the limits of throttling
        324: LEAST_LIMIT_K,
        326: MOST_LIMIT_K,
        328: 0b111,  # SANICAP: overwrite, block, crypto
        516: 1,  # namespaces
        520: _io_commands(device),
        524: 1 << 2,  # FNA: crypto erase
        525: 0b111,  # a write cache, and Flush takes the broadcast namespace
    }
    built = bytearray(page(PAGE, fields))
    for offset, bit in (each.advertised_by for each in HANDLERS.values() if each.advertised_by):
        built[offset + bit // 8] |= 1 << bit % 8
    return bytes(built)


def uuid_list(device: Device) -> bytes:
    return page(PAGE, {48: _OCP_UUID.to_bytes(16, "big")})


def namespace(device: Device) -> bytes:
    fields: dict[int, bytes | int] = {
        **dict.fromkeys((0, 8), device.spec.blocks),
        16: device.media.contents.blocks_in_use,
        24: (device.media.trim_unit > 1) << 4,  # NSFEAT: NPWG is valid
        25: 1,  # two LBA formats
        26: device.format_index,
        33: int(device.fault != "trim-unstable"),  # DLFEAT 1: deallocated blocks read as zeroes
        64: device.media.trim_unit - 1,
        104: device.unique_id,
        128: 8 if "metadata" in device.quirks else 0,
        **dict.fromkeys((130, 134), 9),  # both formats have 2^9 bytes
    }
    return page(PAGE, fields)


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
    return page(512, fields)


def _errors(device: Device) -> bytes:
    entries = (page(64, {0: e.number, 12: e.nvme_status << 1, 16: e.lba}) for e in device.counters.errors)
    return b"".join(entries).ljust(64 * ERROR_LOG_ENTRIES, b"\0")


def _firmware_slots(device: Device) -> bytes:
    if device.fault == "no-active-slot":
        return bytes(512)
    slot = device.slot
    names = {8 * number: name.ljust(8).encode() for number, name in slot.revisions(device.profile).items()}
    return page(512, {0: (slot.committed if slot.waiting else 0) << 4 | slot.active, **names})


def _self_test(device: Device) -> bytes:
    test = device.self_test
    fields: dict[int, bytes | int] = dict.fromkeys(range(4, 564, 28), 0xF)
    if test.state(device.now_s) == "running":
        fields |= {0: test.code, 1: int(100 * test.progress(device.now_s))}
    for at, ended in zip(range(4, 564, 28), reversed(device.ended_self_tests), strict=False):
        fields[at] = ended.code << 4 | {"passed": 0, "aborted": 2, "failed": 7}[ended.result]
    return page(564, fields)


def _telemetry(device: Device) -> bytes:
    first, second, third = _TELEMETRY_LAST_BLOCKS
    blocks = (number.to_bytes(4, "little") * 128 for number in range(1, third + 1))
    return page(512, {0: Log.TELEMETRY, 8: first, 10: second, 12: third}) + b"".join(blocks)


def _persistent_events(device: Device) -> bytes:
    """One event for each reset."""
    events = b"".join(page(60, {0: 4, 1: 1, 2: 21, 22: 36}) for _ in range(device.counters.resets))
    return page(512, {0: 0x0D, 4: device.counters.resets, 8: 512 + len(events)}) + events


def _sanitize(device: Device) -> bytes:
    state, task = device.sanitize_state, device.sanitize
    progress = int(0x10000 * task.progress(device.now_s)) if state == "running" else 0xFFFF
    status = {"none": 0, "passed": 0x101, "running": 2, "failed": 3}[state]
    return page(512, {0: progress, 2: status, 4: task.code, 8: b"\xff" * 24})  # no estimates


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


LOGS: dict[int, Callable[[Device], bytes]] = {
    Log.ERROR: _errors,
    Log.SMART: _smart,
    Log.FIRMWARE_SLOTS: _firmware_slots,
    Log.SELF_TEST: _self_test,
    Log.TELEMETRY: _telemetry,
    Log.CONTROLLER_TELEMETRY: lambda device: page(512, {0: 0x08}),
    Log.PERSISTENT_EVENTS: _persistent_events,
    Log.SANITIZE: _sanitize,
    Log.OCP_SMART: _ocp,
}
