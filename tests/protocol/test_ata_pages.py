"""Pages built from the offsets in smartmontools' atacmds.h and hdparm's identify.c."""

from dataclasses import asdict, astuple

import pytest

from ssdgate.protocol import sense
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.ata import logs as ata_logs
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.commands import AtaRegisters, MalformedPage
from tests.support import little, page, sample, sealed


def identity(words):
    fields = {2 * word: little(value, 2) for word, value in ({60: 1000} | words).items()}
    found = vars(ata_identify.AtaIdentity(sealed(page(512, fields))))
    return asdict(found.pop("security")) | found


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ({69: 0x4000}, {"after_trim": "stable"}),
        ({69: 0x4020}, {"after_trim": "zeroes"}),
        ({69: 0x0020}, {}),
        ({82: 0x0002, 128: 0x01}, {"supported": True}),
        ({128: 0x01}, {}),
        ({128: 0x02}, {"enabled": True}),
        ({128: 0x04}, {"locked": True}),
        ({128: 0x08}, {"frozen": True}),
        ({128: 0x10}, {"attempts_expired": True}),
        ({128: 0x20}, {"has_enhanced_erase": True}),
        ({89: 0x0102}, {"erase_s": 240}),
        ({90: 0x8102}, {"enhanced_erase_s": 258 * 120}),
        ({89: 0x8000}, {}),
        ({59: 0x3000}, {"can_sanitize_by_crypto": True}),
        ({59: 0x5000}, {"can_sanitize_by_overwrite": True}),
        ({59: 0x9000}, {"can_sanitize_by_block": True}),
        ({59: 0xE000}, {}),
        ({82: 0x0020}, {"has_write_cache": True}),
        ({85: 0x0020}, {"write_cache_on": True}),
        ({85: 0x0001}, {"smart_on": True}),
        ({84: 0x4020}, {"has_general_logs": True}),
        ({87: 0x4020}, {"has_general_logs": True}),
        ({108: 0x5002, 109: 0x538D, 111: 0x00AB}, {"unique_id": "5002538d000000ab"}),
        (dict.fromkeys((59, 69, 82, 84, 85, 87, 108, 109, 110, 111, 128), 0xFFFF), {}),
    ],
)
def test_an_identify_word_changes_its_own_value_only(words, changed):
    assert dict(identity(words).items() - identity({}).items()) == changed


def test_the_features_of_a_real_drive():
    found = ata_identify.AtaIdentity(sealed(sample("raw/samsung-840-evo.ata-identify.bin").read_bytes()))
    assert (found.security.supported, found.security.has_enhanced_erase) == (True, True)
    assert (found.has_write_cache, found.smart_on, found.has_general_logs) == (True, True, True)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({367: b"\x10"}, (True, False)),
        ({370: b"\x01"}, (False, True)),
        ({367: b"\xef", 370: b"\xfe"}, (False, False)),
    ],
)
def test_smart_capabilities(fields, expected):
    data = page(512, fields)
    assert (ata_logs.can_self_test(data), ata_logs.has_error_log(data)) == expected


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        (0x00, (False, 1, True, "passed")),
        (0x19, (False, 1, None, "aborted by the host")),
        (0x25, (False, 1, None, "interrupted by a reset")),
        (0x30, (False, 1, False, "a fatal error")),
        (0x79, (False, 1, False, "failed in reading")),
        (0x80, (False, 1, False, "failed from handling damage")),
        (0x90, (False, 1, None, "result 9")),
        (0xF9, (True, 0.1, None, "running")),
        (0xF0, (True, 1, None, "running")),
        (0xFF, (True, 0, None, "running")),
    ],
)
def test_self_test(status, expected):
    assert astuple(ata_logs.self_test(page(512, {363: bytes([status])}))) == expected


def error_log(newest, count, slots):
    """A slot has five commands of 12 bytes, then: reserved, error, count, LBA, device, status."""
    entries = {2 + 90 * (slot - 1) + 60: bytes.fromhex(registers) for slot, registers in slots.items()}
    return page(512, {0: bytes([1, newest]), 452: little(count, 2)} | entries)


def test_errors_tell_a_bad_request_from_a_fault():
    slots = {
        1: "00 04 01 00 00 00 40 51",
        2: "00 40 08 01 02 03 e4 51",
        3: "00 84 08 00 00 00 40 51",
        4: "00 04 00 00 00 00 40 71",
    }
    found = ata_logs.errors(error_log(4, 4, slots))
    assert [(entry.number, entry.bad_request) for entry in found] == [
        (4, False),
        (3, False),
        (2, False),
        (1, True),
    ]
    assert (found[2].words, found[2].lba) == ("uncorrectable data (status 0x51, error 0x40)", 0x4030201)


def test_the_error_log_is_a_ring_of_five():
    slots = {slot: f"00 40 01 {slot:02x} 00 00 40 51" for slot in range(1, 6)}
    found = [(entry.number, entry.lba) for entry in ata_logs.errors(error_log(2, 302, slots))]
    assert found == [(302, 2), (301, 1), (300, 5), (299, 4), (298, 3)]
    assert ata_logs.errors(error_log(0, 0, slots)) == []
    with pytest.raises(MalformedPage, match="entry 6 of 5"):
        ata_logs.errors(error_log(6, 6, slots))


def test_the_list_of_statistics_pages():
    assert ata_logs.statistics_pages(page(512, {0: b"\x01", 8: bytes([3, 0, 1, 7, 9])})) == [0, 1, 7]


@pytest.mark.parametrize(
    ("number", "offset", "entry", "expected"),
    [
        (1, 0x08, "01 00 00 80 ff ff ff c0", {"power_on_resets": 2**31 + 1}),
        (1, 0x10, "02 00 00 00 00 00 00 c0", {"power_on_hours": 2}),
        (1, 0x18, "00 00 00 00 00 80 ff c0", {"sectors_written": 2**47}),
        (1, 0x28, "00 00 00 00 01 00 00 c0", {"sectors_read": 2**32}),
        (4, 0x08, "03 00 00 00 00 00 00 c0", {"uncorrectable_errors": 3}),
        (4, 0x10, "04 00 00 00 00 00 00 c0", {"resets_with_a_command_outstanding": 4}),
        (5, 0x08, "fb 00 00 00 00 00 00 c0", {"temperature_c": -5}),
        (6, 0x08, "06 00 00 00 00 00 00 c0", {"hardware_resets": 6}),
        (6, 0x18, "07 00 00 00 00 00 00 c0", {"crc_errors": 7}),
        (7, 0x08, "c8 ff 00 00 00 00 00 e0", {"wear_used_percent": 200}),
        pytest.param(7, 0x08, "05 00 00 00 00 00 00 80", {}, id="not valid"),
        pytest.param(7, 0x08, "05 00 00 00 00 00 00 40", {}, id="not supported"),
    ],
)
def test_statistics(number, offset, entry, expected):
    assert ata_logs.statistics(number, page(512, {offset: bytes.fromhex(entry)})) == expected


@pytest.mark.parametrize(
    "parse",
    [
        *(ata_logs.can_self_test, ata_logs.has_error_log, ata_logs.self_test, ata_logs.errors),
        *(ata_logs.statistics_pages, lambda data: ata_logs.statistics(1, data)),
    ],
)
def test_a_short_page_is_malformed(parse):
    with pytest.raises(MalformedPage, match="100 bytes, not 512"):
        parse(bytes(100))


@pytest.mark.parametrize(
    ("count", "lba", "whole", "expected"),
    [
        (0x4000, 0xAB_4000, True, (True, False, False, 0.25)),
        (0x8000, 0xFFFF, True, (False, True, False, 0xFFFF / 0x10000)),
        (0x2000, 0, True, (False, False, True, 0)),
        (0, 0x8000, False, (True, None, None, 0.5)),
        (0, 0xFFFF, False, (False, None, None, 0xFFFF / 0x10000)),
    ],
)
def test_sanitize_state(count, lba, whole, expected):
    assert astuple(ata_security.sanitize_state(AtaRegisters(0x50, 0, count, lba, whole=whole))) == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("72 0b 00 00 00 00 00 0e 09 0c 01 04 00 00 00 01 00 00 00 00 40 51", "failed"),
        ("70 00 0b 04 51 40 00 0a 80 02 00 00 00 00 00 00 00 00", "unsupported"),
        pytest.param("70 00 05 00 00 00 00 0a 04 51 40 00 21 04 00 00 80 03", "frozen", id="older libata"),
        ("70 00 0b 04 51 40 00 0a 80 00 00 00 00 00 00 00 00 00", None),
        ("70 00 05 00 00 00 00 0a 00 00 00 00 24 00 00 00 00 00", None),
    ],
)
def test_why_a_sanitize_was_refused(data, cause):
    assert ata_security.sanitize_error(sense.reply(2, bytes.fromhex(data)).registers) == cause
