"""The typed I/O commands, and the simulator in each LBA format."""

import random
from dataclasses import replace

import pytest

from ssdgate import CommandFailed, SequentialWrite, Unsupported, nvme
from ssdgate.analysis.mismatch import WrongData
from ssdgate.backends.sim.backend import open_simulated
from ssdgate.backends.sim.nvme import protection
from ssdgate.errors import BenchError, Forbidden, Refused
from ssdgate.nvme import Status, abort, formats, io, metadata
from ssdgate.protocol.commands import BlockRequest
from ssdgate.suites.conformance.protection import crc
from tests.support import SERIAL, SMALL

FAR = 0x1_0000_0002
FORMATS = ["512", "512+8", "512+8/pi3", "512+16/pi2", "4096", "4096+8/pi1", "4096+16"]
CALLS = {
    "compare": lambda it: it.compare(0, bytes(512)),
    "verify": lambda it: it.verify(0),
    "copy": lambda it: it.copy([(0, 1)], 8),
    "write-uncorrectable": lambda it: it.write_uncorrectable(0),
}


@pytest.mark.parametrize(
    ("command", "admin", "opcode", "words"),
    [
        (io.compare(1, FAR, bytes(8192), 4096), False, 0x05, (2, 1, 1, 0, 0, 0)),
        (io.write_uncorrectable(1, FAR, 65536), False, 0x04, (2, 1, 0xFFFF, 0, 0, 0)),
        (io.copy(1, [(0, 1)] * 3, FAR), False, 0x19, (2, 1, 2, 0, 0, 0)),
        (io.copy(1, [(0, 1)], FAR, protected=True), False, 0x19, (2, 1, 0x2000_8000, 0, 2, 0)),
        (io.hint(1, [(0, 1)] * 256, 0), False, 0x09, (255, 3, 0, 0, 0, 0)),
        (abort.command(3, 0xABCD), True, 0x08, (0xABCD_0003, 0, 0, 0, 0, 0)),
    ],
)
def test_the_words(command, admin, opcode, words):
    assert (command.admin, command.opcode, command.nsid) == (admin, opcode, 0 if admin else 1)
    assert tuple(command.words.values()) == words


def test_the_ranges():
    assert io.copy(1, [(FAR, 0x103)], 0).payload.hex() == "00" * 8 + "0200000001000000" + "0201" + "00" * 14
    assert (
        io.hint(1, [(FAR, 0x103)], 0x735).payload[:16].hex() == "35070000" + "03010000" + "0200000001000000"
    )


@pytest.mark.parametrize("capability", CALLS)
def test_a_drive_without_the_command_is_unsupported(new_rig, capability):
    with pytest.raises(Unsupported, match=capability):
        CALLS[capability](new_rig(f"{SMALL},spoil=admin=6/cdw10=1/set=520:0:2").drive.nvme)


def test_only_what_writes_needs_permission(new_rig):
    it = new_rig(erase=()).drive.nvme
    assert (CALLS["compare"](it), CALLS["verify"](it), it.abort(0, 1)) == (True, None, False)
    for name in ("copy", "write-uncorrectable"):
        with pytest.raises(Forbidden):
            CALLS[name](it)


@pytest.mark.parametrize(
    "call",
    [
        lambda it: it.compare(0, bytes(511)),
        lambda it: it.compare(-1, bytes(512)),
        lambda it: it.verify(0, 0),
        lambda it: it.copy([], 0),
        lambda it: it.copy([(0, 0)], 0),
        lambda it: it.copy([(-1, 1)], 0),
        lambda it: it.copy([(0, 1)], 2**64),
        lambda it: it.write_uncorrectable(0, 65537),
        lambda it: it.write_uncorrectable(-1),
        lambda it: it.abort(65536, 0),
    ],
)
def test_bad_arguments_are_refused(new_rig, call):
    with pytest.raises(Refused):
        call(new_rig().drive.nvme)


def test_a_long_compare_is_split(new_rig):
    drive, data = new_rig().drive, random.randbytes(2**20 + 512)
    drive.write(3, data)
    assert drive.nvme.compare(3, data) and not drive.nvme.compare(3, data[:-1] + bytes([data[-1] ^ 1]))


@pytest.mark.parametrize("lba_format", FORMATS)
def test_the_commands_in_each_format(new_rig, lba_format):
    drive = new_rig(reformat=[SERIAL]).drive
    drive.nvme.format(lba_format)
    size, data = drive.block_size, random.randbytes(3 * drive.block_size)
    assert drive.identity.blocks == 10**9 // size
    drive.write(5, data)
    drive.nvme.copy([(7, 1), (5, 2)], 20)
    assert drive.nvme.compare(20, data[2 * size :] + data[: 2 * size])
    if drive.nvme.namespace().protection_type in (1, 2):
        checks = metadata.CHECK_GUARD | metadata.CHECK_REFERENCE_TAG
        drive.nvme.send(replace(nvme.verify.command(1, 20, 3), cdw12=2 | checks, cdw14=20))
    drive.nvme.write_uncorrectable(6)
    for call in (lambda: drive.nvme.verify(5, 2), lambda: drive.nvme.compare(5, data)):
        with pytest.raises(CommandFailed) as raised:
            call()
        assert raised.value.reply.status == Status.UNRECOVERED_READ_ERROR
    assert drive.health().media_errors == 2
    drive.trim(drive.blocks(6))
    assert drive.read(5, 3) == data[:size] + bytes(size) + data[2 * size :]


@pytest.mark.parametrize("length", [512, 520, 4096, 4104])
def test_the_simulators_guard_agrees_with_the_rules(length):
    data = random.randbytes(length)
    assert protection._crc(data) == crc(data)


def test_metadata_is_kept_until_its_block_is_written_and_only_if_it_is_unusual():
    drive = open_simulated(SMALL)
    drive.send(formats.command(1, 5, protection=1), 10)
    plain, read = nvme.write(1, 9, bytes(4096), 4096), replace(nvme.read(1, 9, 1, 4096), metadata=bytes(8))
    assert drive.send(read, 1).metadata == b"\xff" * 8
    drive.send(replace(plain, metadata=b"metadata"), 1)
    assert drive.send(read, 1).metadata == b"metadata"
    drive.send(replace(plain, cdw12=metadata.PRACT, cdw14=9), 1)
    assert drive.send(read, 1).metadata == bytes(7) + b"\x09" and not drive._device.media.metadata
    assert drive.send(plain, 1).status == Status.DATA_TRANSFER_ERROR


def test_the_block_layer_and_loads_keep_to_large_blocks(new_rig):
    rig = new_rig(f"{SMALL},fault=corrupt-at-depth", reformat=[SERIAL])
    rig.drive.nvme.format(4096)
    with pytest.raises(BenchError):
        rig.channel.request(BlockRequest("read", 512, 4096))
    with pytest.raises(WrongData) as raised:
        rig.drive.run(SequentialWrite(span=rig.drive.blocks(256, 256), queue_depth=4, verify=True))
    (wrong,) = raised.value.mismatches
    assert 256 <= wrong.lba < 512 and wrong.found == rig.drive.read(wrong.lba)
