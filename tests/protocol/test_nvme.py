from dataclasses import asdict, astuple

import pytest

from ssdgate.protocol.commands import Effect, MalformedPage, NvmeCommand
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import identify as nvme_identify
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme import status as nvme_status
from tests.support import little, page

ALL = 0xFFFFFFFF


@pytest.mark.parametrize(
    ("command", "admin", "opcode", "nsid", "words", "read_length"),
    [
        (nvme.identify(nvme.Identify.CONTROLLER), True, 0x06, 0, [1], 4096),
        (nvme.identify(nvme.Identify.NAMESPACE, 3), True, 0x06, 3, [], 4096),
        (nvme.identify(nvme.Identify.COMMAND_SET_LIMITS), True, 0x06, 0, [6], 4096),
        (nvme.get_log(nvme.Log.SMART, 512), True, 0x02, ALL, [0x007F_0002], 512),
        (
            nvme.get_log(nvme.Log.TELEMETRY, 2**20, offset=2**32 + 512, specific=1),
            *(True, 0x02, 0, [0xFFFF_0107, 3, 512, 1], 2**20),
        ),
        (nvme.read(2, 0x5_0000_0007, 1, 512), False, 0x02, 2, [7, 5, 0], 512),
        (nvme.read(2, 0, 65536, 512), False, 0x02, 2, [0, 0, 0xFFFF], 2**25),
        (nvme.write(2, 9, bytes(8192), 4096), False, 0x01, 2, [9, 0, 1], 0),
        (nvme.write(2, 9, bytes(512), 512, fua=True), False, 0x01, 2, [9, 0, 0x4000_0000], 0),
        (nvme.flush(2), False, 0x00, 2, [], 0),
        (nvme.deallocate(2, [(0, 1)] * 256), False, 0x09, 2, [255, 4], 0),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_command_words(command, admin, opcode, nsid, words, read_length):
    assert (command.admin, command.opcode, command.nsid) == (admin, opcode, nsid)
    assert list(command.words.values()) == words + [0] * (6 - len(words))
    assert command.read_length == read_length


@pytest.mark.parametrize("blocks", [0, 65537])
def test_a_count_that_would_wrap_is_rejected(blocks):
    with pytest.raises(ValueError, match="1 to 65536 blocks"):
        nvme.read(1, 0, blocks, 512)


def test_a_trim_range_holds_a_plain_count():
    entries = "00000000 08000000 0700000005000000  00000000 ffffffff 0000000000000000"
    command = nvme.deallocate(1, [(0x5_0000_0007, 8), (0, ALL)])
    assert command.payload == bytes.fromhex(entries).ljust(4096, b"\0")


def namespace_page(flbas=0, dps=0, index=0, entry=b"\0\0\x09"):
    return page(4096, {0: little(2**33, 8), 26: bytes([flbas]), 29: bytes([dps]), 128 + 4 * index: entry})


@pytest.mark.parametrize(
    ("flbas", "dps", "index", "erase", "cdw10"),
    [
        (0x00, 0x0, 0, "USER_DATA", 0x0200),
        (0x00, 0x0, 0, "CRYPTO", 0x0400),
        (0x03, 0x0, 3, "USER_DATA", 0x0203),
        (0x11, 0x0, 1, "USER_DATA", 0x0211),
        (0x01, 0x3, 1, "USER_DATA", 0x0261),
        (0x01, 0x9, 1, "USER_DATA", 0x0321),
        (0x42, 0x0, 34, "USER_DATA", 0x2202),
        (0x7F, 0xA, 63, "USER_DATA", 0x335F),
    ],
)
def test_format_keeps_the_lba_format_and_protection(flbas, dps, index, erase, cdw10):
    namespace = nvme_identify.namespace(namespace_page(flbas, dps, index, b"\x08\0\x0c"))
    assert (namespace.blocks, namespace.block_size, namespace.metadata_bytes) == (2**33, 4096, 8)
    command = nvme.format_nvm(5, namespace, nvme.SecureErase[erase])
    assert (command.admin, command.opcode, command.nsid, command.cdw10) == (True, 0x80, 5, cdw10)


@pytest.mark.parametrize(
    ("admin", "harmless", "special"),
    [
        (
            True,
            (2, 6, 8, 0x0A),
            {
                0x10: Effect.FIRMWARE,
                0x11: Effect.FIRMWARE,
                0x84: Effect.SANITIZE,
                0x0D: Effect.REFORMAT,
                0x15: Effect.REFORMAT,
            },
        ),
        (False, (0, 2, 5, 0x0C), {}),
    ],
)
def test_every_opcode_not_known_to_be_harmless_is_guarded(admin, harmless, special):
    expected = dict.fromkeys(range(256), Effect.DESTRUCTIVE) | dict.fromkeys(harmless, Effect.HARMLESS)
    found = {opcode: nvme.effect(NvmeCommand("identify", admin, opcode)) for opcode in range(256)}
    assert found == expected | special


def test_only_the_standard_self_tests_are_harmless():
    effects = {code: nvme.effect(NvmeCommand("self-test", True, 0x14, cdw10=code)) for code in range(16)}
    assert {code for code, effect in effects.items() if effect == Effect.HARMLESS} == {1, 2, 0xF}


def test_identify_controller():
    fields = {4: b"  S1".ljust(20), 24: b"M\xff".ljust(40), 64: b"12345678", 77: b"\x05", 80: b"\0\x04\x01\0"}
    fields |= {256: b"\x0a", 516: little(128, 4), 520: b"\x04", 525: b"\x01"}
    expected = {
        "serial": "S1",
        "model": "M\\xff",
        "firmware": "12345678",
        "version": (1, 4),
        "max_transfer_bytes": 128 * 1024,
        "max_namespaces": 128,
        "can_format": True,
        "can_manage_namespaces": True,
        "can_trim": True,
        "erase_reaches_all_namespaces": False,
        "has_write_cache": True,
    }
    assert asdict(nvme_identify.controller(page(4096, fields))).items() >= expected.items()
    lacking = nvme_identify.controller(page(4096, {256: b"\xf5", 520: b"\xfb"}))
    assert (lacking.can_format, lacking.can_trim, lacking.max_transfer_bytes) == (False, False, None)


def test_namespace_list_and_trim_limits():
    assert nvme_identify.namespace_list(page(4096, {0: little(1, 4), 4: little(70000, 4)})) == [1, 70000]
    limits = page(4096, {1: b"\x09", 3: b"\x10", 4: little(2**24, 4), 8: little(2**40, 8)})
    assert astuple(nvme_identify.trim_limits(limits)) == (16, 2**24, 2**40)


def test_smart_log():
    counters = {offset: little(2**100 + offset, 16) for offset in range(32, 192, 16)}
    fields = {0: b"\x09", 1: little(310, 2), 3: b"\x63\x0a\xff", 216: little(2, 4), 220: little(3, 4)}
    fields |= {6: b"\4", 192: b"\6", 196: b"\7", 200: little(300, 2), 214: little(301, 2)}
    fields |= {224: little(8, 4), 228: little(9, 4)}
    assert asdict(nvme_logs.smart(page(512, fields | counters))) == {
        "critical_warning": 9,
        "temperature_kelvin": 310,
        "spare_percent": 99,
        "spare_threshold_percent": 10,
        "percentage_used": 255,
        "data_units_read": 2**100 + 32,
        "data_units_written": 2**100 + 48,
        "power_cycles": 2**100 + 112,
        "power_on_hours": 2**100 + 128,
        "unsafe_shutdowns": 2**100 + 144,
        "media_errors": 2**100 + 160,
        "error_log_entries": 2**100 + 176,
        "throttle_transitions": 5,
        "endurance_group_warning": 4,
        "host_reads": 2**100 + 64,
        "host_writes": 2**100 + 80,
        "busy_minutes": 2**100 + 96,
        "warning_temperature_minutes": 6,
        "critical_temperature_minutes": 7,
        "sensors_kelvin": (300, 0, 0, 0, 0, 0, 0, 301),
        "thermal_transitions": (2, 3),
        "thermal_seconds": (8, 9),
    }
    assert nvme_logs.critical_warnings(0x89) == ["spare below threshold", "read-only", "warning bit 7"]


@pytest.mark.parametrize(
    ("parse", "data", "cause"),
    [
        (nvme_identify.controller, bytes(512), "512 bytes, not 4096"),
        (nvme_identify.namespace, bytes(512), "512 bytes, not 4096"),
        (nvme_identify.namespace, page(4096, {130: b"\x09"}), "0 blocks"),
        (nvme_identify.namespace, namespace_page(flbas=1), r"2\^0 bytes"),
        (nvme_identify.namespace_list, b"", "0 bytes"),
        (nvme_identify.trim_limits, bytes(8), "8 bytes"),
        (nvme_logs.smart, bytes(64), "64 bytes"),
        (nvme_logs.smart, bytes(512), "every byte .* 0x00"),
        (nvme_logs.smart, b"\xff" * 512, "every byte .* 0xff"),
    ],
    ids=lambda value: "page" if isinstance(value, bytes) else None,
)
def test_malformed_pages(parse, data, cause):
    with pytest.raises(MalformedPage, match=cause):
        parse(data)


@pytest.mark.parametrize(
    ("raw", "status", "words"),
    [
        (0, 0, "success"),
        *((raw, 2, "invalid field (0x002)") for raw in (0x2, 0x2002, 0x4002, 0x6002)),
        (0x410A, 0x10A, "invalid format (0x10a)"),
        (0x286, 0x286, "access denied (0x286)"),
        (0x7C1, 0x7C1, "unknown status (0x7c1)"),
    ],
)
def test_status(raw, status, words):
    reply = nvme_status.reply(raw)
    assert (reply.ok, reply.status, reply.words, reply.errno) == (not raw, status, words, None)
