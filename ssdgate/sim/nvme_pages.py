"""The Identify and log pages of a simulated NVMe drive."""

from collections.abc import Callable

from ssdgate.protocol.nvme import PAGE, Log
from ssdgate.sim.counters import ERROR_LOG_ENTRIES, SPARE_THRESHOLD_PERCENT, TEMPERATURE_LIMIT_C
from ssdgate.sim.device import EXTENDED_SELF_TEST_S, Device
from ssdgate.sim.firmware import GRANULE_BYTES, SLOTS
from ssdgate.sim.profiles import MODEL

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


def controller(device: Device) -> bytes:
    fields: dict[int, bytes | int] = {
        4: device.spec.serial.ljust(20).encode(),
        24: MODEL.ljust(40).encode(),
        64: device.profile.revision.ljust(8).encode(),
        77: MAX_TRANSFER_EXPONENT,
        80: 0x2_00_00,  # version 2.0.0
        96: 1 << 9,  # CTRATT: a UUID list
        256: 1 << 4 | 1 << 2 | 1 << 1,  # OACS: self-test, firmware, Format
        260: (device.fault != "activates-at-reset") << 4 | SLOTS << 1,  # FRMW: activates at once
        261: 1 << 3 | 1 << 2,  # LPA: telemetry, log offsets
        262: ERROR_LOG_ENTRIES - 1,
        266: 273 + TEMPERATURE_LIMIT_C,
        268: 273 + 85,  # critical temperature
        270: round(10 * device.slot.promised_s),  # MTFA
        316: EXTENDED_SELF_TEST_S // 60,
        319: GRANULE_BYTES // 4096,  # FWUG
        328: 0b111,  # SANICAP: overwrite, block, crypto
        516: 1,  # namespaces
        520: 1 << 3 | 1 << 2,  # ONCS: Write Zeroes, Dataset Management
        524: 1 << 2,  # FNA: crypto erase
        525: 0b111,  # a write cache, and Flush takes the broadcast namespace
    }
    return page(PAGE, fields)


def uuid_list() -> bytes:
    return page(PAGE, {48: _OCP_UUID.to_bytes(16, "big")})


def namespace(device: Device) -> bytes:
    fields: dict[int, bytes | int] = {
        **dict.fromkeys((0, 8), device.spec.blocks),
        16: device.blocks_in_use,
        25: 1,  # two LBA formats
        26: device.format_index,
        33: int(device.fault != "trim-unstable"),  # DLFEAT 1: deallocated blocks read as zeroes
        104: device.unique_id,
        **dict.fromkeys((130, 134), 9),  # both formats have 2^9 bytes
    }
    return page(PAGE, fields)


def _smart(device: Device) -> bytes:
    counters = device.counters
    read_bytes, written_bytes = counters.host_bytes(device.now_s)
    low_spare = counters.spare_percent < SPARE_THRESHOLD_PERCENT
    fields: dict[int, bytes | int] = {
        0: low_spare | (counters.temperature_c >= TEMPERATURE_LIMIT_C) << 1 | counters.unreliable << 2,
        1: 273 + counters.temperature_c,
        3: counters.spare_percent,
        4: SPARE_THRESHOLD_PERCENT,
        5: device.wear_percent,
        32: -(-read_bytes // 512_000),
        48: -(-written_bytes // 512_000),
        64: counters.reads,
        80: counters.writes,
        112: 1,  # power cycles
        128: device.power_on_hours,
        144: counters.unsafe_shutdowns,
        160: counters.media_errors,
        176: counters.error_count,
        216: counters.throttle_events,
    }
    return page(512, fields)


def _errors(device: Device) -> bytes:
    entries = (page(64, {0: e.number, 12: e.nvme_status << 1, 16: e.lba}) for e in device.counters.errors)
    return b"".join(entries).ljust(64 * ERROR_LOG_ENTRIES, b"\0")


def _firmware_slots(device: Device) -> bytes:
    slot = device.slot
    names = {8 * number: name.ljust(8).encode() for number, name in slot.revisions(device.profile).items()}
    return page(512, {0: (slot.committed if slot.waiting else 0) << 4 | slot.active, **names})


def _self_test(device: Device) -> bytes:
    """Only the latest result is kept."""
    test = device.self_test
    fields: dict[int, bytes | int] = dict.fromkeys(range(4, 564, 28), 0xF)
    if (state := test.state(device.now_s)) == "running":
        fields |= {0: test.code, 1: int(100 * test.progress(device.now_s))}
    elif state != "none":
        fields[4] = test.code << 4 | {"passed": 0, "aborted": 2, "failed": 7}[state]
    return page(564, fields)


def _telemetry(device: Device) -> bytes:
    first, second, third = _TELEMETRY_LAST_BLOCKS
    blocks = (number.to_bytes(4, "little") * 128 for number in range(1, third + 1))
    return page(512, {0: Log.TELEMETRY, 8: first, 10: second, 12: third}) + b"".join(blocks)


def _sanitize(device: Device) -> bytes:
    state, task = device.sanitize_state, device.sanitize
    progress = int(0x10000 * task.progress(device.now_s)) if state == "running" else 0xFFFF
    status = {"none": 0, "passed": 0x101, "running": 2, "failed": 3}[state]
    return page(512, {0: progress, 2: status, 4: task.code, 8: b"\xff" * 24})  # no estimates


def _ocp(device: Device) -> bytes:
    return page(
        512, {0: int(device.flash.programmed_bytes), 16: device.counters.read_bytes, 494: 3, 496: _OCP_GUID}
    )


LOGS: dict[int, Callable[[Device], bytes]] = {
    Log.ERROR: _errors,
    Log.SMART: _smart,
    Log.FIRMWARE_SLOTS: _firmware_slots,
    Log.SELF_TEST: _self_test,
    Log.TELEMETRY: _telemetry,
    Log.SANITIZE: _sanitize,
    Log.OCP_SMART: _ocp,
}
