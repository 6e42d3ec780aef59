import errno

import pytest

from ssdgate.protocol import sense
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.commands import AtaCommand, AtaRegisters, Effect, MalformedPage
from tests.support import ata_text, little, page, sample, sealed

SECTOR = bytes(512)
LBA = 0x0605_0403_0201

# From hdparm's sgio.c and what `hdparm --verbose` sends.
CDBS = {
    "85 08 0e 00 00 00 01 00 00 00 00 00 00 40 ec 00": ata.identify(),
    "85 09 0e 00 00 00 01 00 04 00 07 00 00 40 2f 00": ata.read_log(4, 7),
    "85 0d 06 00 01 00 01 00 00 00 00 00 00 40 06 00": ata.trim([(0, 1)]),
    "85 0d 0e 00 00 01 02 04 01 05 02 06 03 40 25 00": ata.read(LBA, 0x102, 512),
    "85 0d 06 00 00 00 02 04 01 05 02 06 03 40 35 00": ata.write(LBA, 2 * SECTOR, 512),
    "85 0d 16 00 00 00 01 00 07 00 00 00 00 40 3d 00": ata.write(7, 8 * SECTOR, 4096, fua=True),
    "85 07 20 00 00 00 00 00 00 00 00 00 00 40 ea 00": ata.flush(),
}


@pytest.mark.parametrize(("cdb", "command"), CDBS.items(), ids=[each.name for each in CDBS.values()])
def test_cdb(cdb, command):
    assert command.cdb.hex(" ") == cdb


def test_trim_entries_are_padded_to_whole_sectors():
    assert ata.trim([(LBA, 0xFFFE)]).payload == bytes.fromhex("01 02 03 04 05 06 fe ff").ljust(512, b"\0")
    for ranges, sectors in ((64, 1), (65, 2)):
        command = ata.trim([(0, 1)] * ranges)
        assert (command.cdb[6], len(command.payload)) == (sectors, 512 * sectors)


def raw(opcode, features=0):
    return AtaCommand("identify", page(16, {0: b"\x85", 4: bytes([features]), 14: bytes([opcode])}))


def test_every_opcode_not_known_to_be_harmless_is_guarded():
    expected = dict.fromkeys(range(256), Effect.DESTRUCTIVE)
    expected |= dict.fromkeys((0x25, 0x2F, 0x42, 0x47, 0xE5, 0xE7, 0xEA, 0xEC), Effect.HARMLESS)
    expected |= dict.fromkeys((0x20, 0x24, 0x27, 0x60, 0xC8), Effect.HARMLESS)
    expected |= {0x92: Effect.FIRMWARE, 0x93: Effect.FIRMWARE, 0xB4: Effect.SANITIZE}
    assert {opcode: ata.effect(raw(opcode, features=0x12)) for opcode in range(256)} == expected


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        pytest.param(raw(0xB4), Effect.HARMLESS, id="sanitize status"),
        pytest.param(raw(0xB0, 0xD0), Effect.HARMLESS, id="SMART read"),
        pytest.param(ata.self_test(extended=True), Effect.HARMLESS, id="self-test"),
        pytest.param(raw(0xB0, 0xD4), Effect.DESTRUCTIVE, id="another off-line routine"),
        pytest.param(raw(0xB0, 0xD6), Effect.DESTRUCTIVE, id="SMART write log"),
        pytest.param(AtaCommand("", b"\x8a" + raw(0x25).cdb[1:]), Effect.DESTRUCTIVE, id="SCSI WRITE(16)"),
        pytest.param(AtaCommand("", b"\x04" + bytes(5)), Effect.DESTRUCTIVE, id="SCSI FORMAT UNIT"),
    ],
)
def test_effect_depends_on_more_than_the_opcode(command, effect):
    assert ata.effect(command) == effect


def identify_page(words=None):
    fields = {20: ata_text("  S1 2", 20), 46: ata_text("FW1", 8), 54: ata_text("A model", 40)}
    fields |= {120: little(1000, 4), 166: little(0x4400, 2), 200: little(2**33, 8)}
    return sealed(page(512, fields | {2 * word: little(value, 2) for word, value in (words or {}).items()}))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ({}, {"serial": "S1 2", "firmware": "FW1", "model": "A model", "blocks": 2**33, "block_size": 512}),
        ({}, {"can_trim": False, "has_fua": False, "trim_payload_sectors": 1}),
        ({83: 0x4000}, {"blocks": 1000}),
        ({106: 0x5000, 117: 2048}, {"block_size": 4096}),
        ({106: 0x6003, 117: 2048}, {"block_size": 512}),
        ({169: 1, 105: 8, 84: 0x4040}, {"can_trim": True, "trim_payload_sectors": 8, "has_fua": True}),
        ({169: 0xFFFF, 105: 0xFFFF}, {"can_trim": False, "trim_payload_sectors": 1}),
    ],
)
def test_identify(words, expected):
    found = vars(ata_identify.AtaIdentity(identify_page(words)))
    assert {name: found[name] for name in expected} == expected


def test_identify_of_a_real_drive():
    # Replacing the capture's serial number broke its checksum.
    captured = sealed(sample("raw/samsung-840-evo.ata-identify.bin").read_bytes())
    expected = {
        "serial": "X0XXXXXX0000062",
        "model": "Samsung SSD 840 EVO 750GB",
        "firmware": "EXT0DB6Q",
        "blocks": 1_465_149_168,
        "block_size": 512,
        "can_trim": True,
        "trim_payload_sectors": 8,
        "has_fua": True,
    }
    assert vars(ata_identify.AtaIdentity(captured)).items() >= expected.items()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (identify_page()[:511], "511 bytes"),
        (b"\x01" + identify_page()[1:], "checksum"),
        (bytes(512), "0 blocks"),
        (identify_page({106: 0x5000}), "blocks of 0 bytes"),
    ],
    ids=["short", "checksum", "zeroes", "block size"],
)
def test_malformed_identify(data, cause):
    with pytest.raises(MalformedPage, match=cause):
        ata_identify.AtaIdentity(data)


DESCRIPTOR = "72 01 00 1d 00 00 00 0e"


@pytest.mark.parametrize(
    ("data", "registers"),
    [
        ("", None),
        (f"{DESCRIPTOR} 09 0c 01 00 80 07 04 01 05 02 06 03 40 50", AtaRegisters(0x50, 0, 0x8007, LBA, 0x40)),
        (f"{DESCRIPTOR} 09 0c 00 00 80 07 04 01 05 02 06 03 40 50", AtaRegisters(0x50, 0, 7, 0x30201, 0x40)),
        (
            "72 00 00 00 00 00 00 12 03 02 00 00 09 0c 00 00 00 00 00 00 00 00 00 00 40 50",
            AtaRegisters(0x50, 0, 0, 0, 0x40),
        ),
        (
            "70 00 01 00 50 40 07 0a 00 01 02 03 00 1d 00 00 00 00",
            AtaRegisters(0x50, 0, 7, 0x30201, 0x40, whole=False),
        ),
        (
            "70 00 01 00 00 00 00 0a 00 50 40 07 00 1d 00 00 80 03",
            AtaRegisters(0x50, 0, 7, 3, 0x40, whole=False),
        ),
    ],
    ids=["none", "descriptor", "28-bit", "second descriptor", "fixed", "fixed, older libata"],
)
def test_sense_of_a_success(data, registers):
    reply = sense.reply(2 if data else 0, bytes.fromhex(data), b"data")
    assert (reply.ok, reply.words, reply.data, reply.registers) == (True, "success", b"data", registers)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (f"{DESCRIPTOR} 09 0c 00 04 00 00 00 00 00 00 00 00 40 51", "command aborted (status 0x51"),
        (f"{DESCRIPTOR} 09 0c 00 00 00 00 00 00 00 00 00 00 40 70", "device fault"),
        ("70 00 01 40 51 40 00 0a 00 00 00 00 00 1d 00 00 00 00", "uncorrectable data (status 0x51"),
        ("70 00 0b 00 00 00 00 0a 84 51 40 00 00 00 00 00 00 00", "interface CRC error, command aborted"),
        ("70 00 05 00 00 00 00 0a 00 00 00 00 24 00 00 00 00 00", "illegal request (additional sense 24 00)"),
        ("72 06 29 00 00 00 00 00", "unit attention"),
        ("72 01 5d 00 00 00 00 00", "sense key 1"),
        ("70 00 01", "SCSI status 0x02 without readable sense"),
        ("", "SCSI status 0x02 without readable sense"),
    ],
)
def test_sense_of_a_failure(data, words):
    reply = sense.reply(2, bytes.fromhex(data), b"stale")
    # Only registers are the drive's own answer.
    blame = None if reply.registers else errno.EAGAIN if words == "unit attention" else errno.EIO
    assert (reply.ok, reply.data, reply.errno) == (False, b"", blame)
    assert bool(reply.registers) == (" 51 " in f"{data} " or data.endswith("70"))
    assert reply.words.startswith(words)
