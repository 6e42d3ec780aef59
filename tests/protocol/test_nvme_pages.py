"""Pages built from the offsets in libnvme's types.h and nvme-cli's OCP plugin."""

from dataclasses import asdict, astuple

import pytest

from ssdgate.protocol.commands import MalformedPage
from ssdgate.protocol.nvme import identify as nvme_identify
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme import ocp
from tests.support import little, page


@pytest.mark.parametrize(
    ("offset", "raw", "changed"),
    [
        (524, b"\x01", {"erase_reaches_all_namespaces": True}),
        (524, b"\x02", {"erase_reaches_all_namespaces": True}),
        (524, b"\x04", {"can_crypto_erase": True}),
        (328, b"\x01", {"can_sanitize_by_crypto": True}),
        (328, b"\x02", {"can_sanitize_by_block": True}),
        (328, b"\x04", {"can_sanitize_by_overwrite": True}),
        (328, little(0xE000_0000, 4), {}),
        (256, b"\x10", {"can_self_test": True}),
        (520, b"\x08", {"can_write_zeroes": True}),
        (261, b"\x08", {"has_telemetry": True}),
        (262, b"\xff", {"error_log_entries": 256}),
        (266, little(343, 2), {"warning_temperature_kelvin": 343}),
        (268, little(358, 2), {"critical_temperature_kelvin": 358}),
        (97, b"\x02", {"has_uuid_list": True}),
        (
            260,
            b"\x1f",
            {"writable_slots": range(2, 8), "activates_without_reset": True, "firmware_slot_count": 7},
        ),
        (319, b"\xff", {"firmware_granule_bytes": None}),
        (521, b"\x08", {"has_deallocation_limit": True}),
        (521, b"\x10", {"can_zero_namespace": True}),
        (270, b"\x0a\x00", {"activation_s": 1}),
    ],
)
def test_a_controller_field_changes_its_own_value_only(offset, raw, changed):
    blank = asdict(nvme_identify.controller(bytes(4096)))
    found = asdict(nvme_identify.controller(page(4096, {offset: raw})))
    assert found.pop("page") == page(4096, {offset: raw})
    words = {256: "optional_admin_commands", 328: "sanitize_capabilities", 524: "format_attributes"}
    words |= {96: "attributes", 520: "optional_io_commands"}
    if whole := words.get(offset - offset % 2):
        changed = changed | {whole: int.from_bytes(raw, "little") << 8 * (offset % 2)}
    assert dict(found.items() - blank.items()) == changed


@pytest.mark.parametrize(
    ("fields", "name", "value"),
    [
        ({}, "after_trim", "stable"),
        ({33: b"\x09"}, "after_trim", "zeroes"),
        ({33: b"\x02"}, "after_trim", "ones"),
        ({24: b"\x10", 68: little(511, 2)}, "trim_granule_blocks", 512),
        ({24: b"\xef", 68: little(511, 2)}, "trim_granule_blocks", 1),
        ({8: little(900, 8), 16: little(2**40, 8)}, "blocks_in_use", 2**40),
        ({}, "unique_id", ""),
        ({104: b"\xab", 127: b"\xcd"}, "unique_id", "ab" + "00" * 22 + "cd"),
    ],
)
def test_namespace(fields, name, value):
    found = nvme_identify.namespace(page(4096, {0: little(1000, 8), 130: b"\x09"} | fields))
    assert getattr(found, name) == value


@pytest.mark.parametrize(("exponent", "limit"), [(0, None), (1, 8192), (9, 2**21)])
def test_the_write_zeroes_limit_is_a_power_of_two_pages(exponent, limit):
    assert nvme_identify.max_zeroes_bytes(page(4096, {0: bytes([3, exponent, 4])})) == limit


def error(count, status, lba=0):
    with_phase_bit = status << 1 | 1
    return page(64, {0: little(count, 8), 12: little(with_phase_bit, 2), 16: little(lba, 8)})


def test_errors_come_newest_first_without_unused_entries():
    log = error(6, 0x6002) + bytes(64) + error(2**40, 0x4281, 2**33) + error(5, 0x7C1)
    assert [astuple(entry) for entry in nvme_logs.errors(log)] == [
        (2**40, "unrecovered read error (0x281)", 2**33, False, False),
        (6, "invalid field (0x002)", 0, True, False),
        (5, "unknown status (0x7c1)", 0, False, False),
    ]


@pytest.mark.parametrize(("first", "active", "next_active"), [(0x01, 1, None), (0x71, 1, 7), (0xAF, 7, 2)])
def test_firmware_slots(first, active, next_active):
    log = page(512, {0: bytes([first]), 8: b"1.0     ", 56: b"12345678"})
    assert astuple(nvme_logs.firmware_slots(log)) == (active, next_active, {1: "1.0", 7: "12345678"})


@pytest.mark.parametrize(
    ("header", "newest", "expected"),
    [
        (b"\x01\x19", 0x17, (True, 0.25, None, "running")),
        (b"\0\0", 0x10, (False, 1, True, "passed")),
        *((b"\0\0", 0x20 | n, (False, 1, False, f"failed (result {n})")) for n in (5, 6, 7)),
        *((b"\0\0", 0x10 | n, (False, 1, None, f"aborted (result {n})")) for n in (1, 2, 3, 4, 8, 9)),
        (b"\0\0", 0x0F, (False, 1, None, "not logged")),
    ],
)
def test_self_test_is_judged_by_the_first_entry(header, newest, expected):
    log = page(564, {0: header, 4: bytes([newest]), 32: b"\x15"})
    assert astuple(nvme_logs.self_test(log)) == expected


@pytest.mark.parametrize(
    ("status", "state"),
    [(0, "never sanitized"), (0x101, "done"), (0x0A, "running"), (3, "failed"), (4, "done"), (7, "unknown")],
)
def test_sanitize_status_is_masked(status, state):
    log = page(512, {0: little(0x4000, 2), 2: little(status, 2), 4: little(0x213, 4)})
    assert astuple(nvme_logs.sanitize(log))[:3] == (state, 0.25, 0x213)


def test_a_telemetry_length_includes_the_header():
    header = page(512, {0: b"\x07", 5: b"\xff" * 3, 10: little(300, 2), 12: little(0xFFFF, 2)})
    assert [nvme_logs.telemetry_length(header, area) for area in (1, 2, 3)] == [512, 301 * 512, 2**25]
    with pytest.raises(ValueError, match="areas 1 to 3, not 4"):
        nvme_logs.telemetry_length(header, 4)


OCP_GUID = bytes.fromhex("c5 af 10 28 ea bf f2 a4 9c 4f 6f 7c c9 14 d5 af")
# First and last byte.
OCP_BYTES = {
    "media_written_bytes": (0, 15),
    "media_read_bytes": (16, 31),
    "bad_user_blocks": (32, 37),
    "bad_system_blocks": (40, 45),
    "xor_recoveries": (48, 55),
    "uncorrectable_reads": (56, 63),
    "soft_ecc_errors": (64, 71),
    "end_to_end_detected": (72, 75),
    "end_to_end_corrected": (76, 79),
    "system_data_used_percent": (80, 80),
    "refreshes": (81, 87),
    "max_erase_count": (88, 91),
    "min_erase_count": (92, 95),
    "throttle_events": (96, 96),
    "throttle_status": (97, 97),
    "pcie_correctable_errors": (104, 111),
    "incomplete_shutdowns": (112, 115),
    "free_blocks_percent": (120, 120),
    "capacitor_health": (128, 129),
    "unaligned_io": (136, 143),
    "security_version": (144, 151),
    "blocks_in_use": (152, 159),
    "power_loss_protection_starts": (160, 175),
    "endurance_estimate_bytes": (176, 191),
    "pcie_link_retrains": (192, 199),
    "log_version": (494, 495),
}


def test_ocp_log():
    log = bytes(1 + at % 255 for at in range(496)) + OCP_GUID
    assert ocp.smart(log) == {
        name: int.from_bytes(log[first : last + 1], "little") for name, (first, last) in OCP_BYTES.items()
    }


@pytest.mark.parametrize(
    "log", [b"", bytes(512), bytes(496) + OCP_GUID[::-1]], ids=["none", "blank", "other"]
)
def test_a_log_without_the_ocp_guid_is_not_decoded(log):
    assert ocp.smart(log) is None


@pytest.mark.parametrize(
    ("parse", "length"),
    [
        (nvme_identify.max_zeroes_bytes, 1),
        (nvme_logs.firmware_slots, 63),
        (nvme_logs.self_test, 563),
        (nvme_logs.sanitize, 7),
        (lambda header: nvme_logs.telemetry_length(header, 1), 511),
    ],
)
def test_a_short_page_is_malformed(parse, length):
    with pytest.raises(MalformedPage, match=f"has {length} bytes"):
        parse(bytes(length))
