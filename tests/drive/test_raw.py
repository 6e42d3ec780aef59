"""Raw commands and the block layer are under the same guard as everything else."""

import pytest

from ssdgate.errors import CommandFailed, Forbidden, Refused, Unsupported
from ssdgate.protocol.ata import security as ata_security
from tests.support import SERIAL, SMALL

SATA = f"{SMALL},interface=sata"


@pytest.mark.parametrize(
    ("spec", "act"),
    [
        (SMALL, lambda drive: drive.raw.nvme_admin(0x70, read=512)),
        (SMALL, lambda drive: drive.raw.nvme_io(0x04)),
        (SMALL, lambda drive: drive.write_zeroes(drive.blocks(0))),
        (SMALL, lambda drive: drive.block_layer.write(0, bytes(512))),
        (SMALL, lambda drive: drive.block_layer.discard(drive.blocks(0, 8))),
        (SMALL, lambda drive: drive.reset()),
        (SATA, lambda drive: drive.raw.ata(0xFA)),
        (SATA, lambda drive: drive.erase("enhanced-erase")),
    ],
)
def test_nothing_destructive_goes_without_permission(new_rig, spec, act):
    rig = new_rig(spec, erase=())
    with pytest.raises(Forbidden, match="--allow-erase"):
        act(rig.drive)
    assert (rig.channel.changes, rig.backend.received) == (0, [])


@pytest.mark.parametrize(
    ("spec", "act"),
    [
        (SMALL, lambda drive: drive.erase("sanitize-block")),
        (SMALL, lambda drive: drive.raw.nvme_admin(0x84, cdw10=2)),
        (SATA, lambda drive: drive.erase("sanitize-crypto")),
        (SATA, lambda drive: drive.raw.ata(0xB4, features=0x12, extended=True)),
    ],
)
def test_sanitize_needs_its_own_permission(new_rig, spec, act):
    rig = new_rig(spec, sanitize=("ANOTHER",))
    with pytest.raises(Forbidden, match=f"--allow-sanitize {SERIAL}"):
        act(rig.drive)
    assert rig.backend.received == []


@pytest.mark.parametrize(
    ("spec", "act", "cause"),
    [
        (SMALL, lambda raw: raw.nvme_admin(0x80, nsid=1, cdw10=0x201), "change the LBA format"),
        (SMALL, lambda raw: raw.nvme_admin(0x184), "does not fit"),
        (SMALL, lambda raw: raw.nvme_admin(0x06, cdw9=1), "unknown argument"),
        (SMALL, lambda raw: raw.nvme_admin(0x06, data=b"1234"), "the other way"),
        (SMALL, lambda raw: raw.nvme_admin(0x02, read=2**30), "at most"),
        (SMALL, lambda raw: raw.nvme_io(0x02, cdw12=1, read=512), "counts from 0"),
        (SMALL, lambda raw: raw.nvme_admin(0x06, cdw10=1), "moves 4096 bytes, and its buffer has 0"),
        (SMALL, lambda raw: raw.nvme_admin(0x02, cdw10=0xFFF0001, read=512), "moves 16384 bytes"),
        (SMALL, lambda raw: raw.nvme_admin(0x02, cdw11=1, read=512), "moves 262148 bytes"),
        (SMALL, lambda raw: raw.nvme_admin(0x0A, cdw10=0x0C), "moves 256 bytes"),
        (SMALL, lambda raw: raw.nvme_admin(0x11, cdw10=1, data=b"1234"), "moves 8 bytes"),
        (SMALL, lambda raw: raw.nvme_io(0x09, cdw10=1, data=bytes(16)), "moves 32 bytes"),
        (
            f"{SMALL},quirk=metadata",
            lambda raw: raw.nvme_io(0x02, read=512, cdw12=1 << 28),
            "bytes of metadata",
        ),
        (SATA, lambda raw: raw.ata(0xEC), "moves 512 bytes"),
        (SATA, lambda raw: raw.ata(0x25, extended=True, dma=True, read=512), "moves 33554432 bytes"),
        (SATA, lambda raw: raw.ata(0xF1, count=1, data=b"\0\0secret".ljust(512, b"\0")), "published"),
        (SATA, lambda raw: raw.ata(0xB4, features=0x100), "does not fit"),
        (SATA, lambda raw: raw.ata(0xEC, read=100), "whole sectors"),
    ],
)
def test_an_unsafe_command_is_not_sent(new_rig, spec, act, cause):
    rig = new_rig(spec)
    with pytest.raises(Refused, match=cause):
        act(rig.drive.raw)
    assert rig.backend.received == []


def test_a_failure_can_be_expected_or_caught(new_rig):
    drive = new_rig(SMALL).drive
    assert drive.raw.nvme_admin(0x70, read=512, check=False).status == 0x001
    with pytest.raises(CommandFailed) as caught:
        drive.read(drive.identity.blocks)
    assert caught.value.reply.status == 0x080
    with pytest.raises(Unsupported):
        drive.raw.ata(0xEC, count=1, read=512)


def test_the_serial_is_read_before_an_ata_erase_and_never_inside_it(new_rig):
    rig = new_rig(SATA)
    rig.drive.erase()
    names = [command.name for command in rig.backend.received]
    at = names.index(ata_security.erase_prepare().name)
    assert names[at - 1 : at + 2] == ["identify", "security erase prepare", "security erase"]


def test_a_hand_made_erase_sequence_works_too(new_rig):
    drive = new_rig(SATA).drive
    drive.write(5, b"x" * 512)
    password = ata_security.set_password().payload
    drive.raw.ata(0xF1, count=1, data=password)
    drive.raw.ata(0xF3)
    drive.raw.ata(0xF4, count=1, data=password)
    assert drive.read(5) == bytes(512)
