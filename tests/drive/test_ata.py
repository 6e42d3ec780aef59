"""`drive.ata`: its commands byte by byte, what the guard makes of them, and what it puts back."""

from dataclasses import replace

import pytest

from ssdgate import CommandFailed, Unsupported, ata
from ssdgate.ata import Error, Feature, Op, Smart
from ssdgate.errors import Forbidden, Refused
from ssdgate.protocol import lengths
from ssdgate.protocol.ata.commands import effect, task_file
from ssdgate.protocol.commands import Effect

SATA = "sim:steady,interface=sata,capacity=64MB"
FAR = 0x123456789ABC
READING = {
    "85 07 20 00 00 00 00 56 bc 34 9a 12 78 40 42 00": ata.verify(FAR, 0x10000),
    "85 09 0e 00 00 00 02 56 bc 34 9a 12 78 40 24 00": ata.read(FAR, 2, 512, by=Op.READ_SECTORS_EXT),
    "85 0c 0f 00 00 00 00 00 67 00 45 00 23 41 c8 00": ata.read(0x1234567, 256, 512, by=Op.READ_DMA),
    "85 19 1d 00 08 00 00 00 09 00 00 00 00 40 60 00": ata.read(9, 8, 4096, by=Op.READ_FPDMA_QUEUED),
    "85 0d 0e 00 00 00 01 00 04 01 02 00 00 40 47 00": ata.read_log(4, 0x102, dma=True),
    "85 08 0e 00 d5 00 03 00 80 00 4f 00 c2 40 b0 00": ata.smart_log(0x80, pages=3),
    "85 07 20 00 00 00 00 00 00 00 00 00 00 40 78 00": ata.non_data(0x78, extended=True),
    "85 0a 06 00 d6 00 01 00 e0 00 4f 00 c2 40 b0 00": ata.sct_temperatures(),
}
CHANGING = {
    "85 07 20 00 aa 00 03 56 bc 34 9a 12 78 40 45 00": ata.write_uncorrectable(FAR, 3),
    "85 19 05 00 01 00 00 00 09 00 00 00 00 40 61 00": ata.write(
        9, bytes(512), 512, by=Op.WRITE_FPDMA_QUEUED
    ),
    "85 0b 06 00 00 00 02 00 9f 00 03 00 00 40 3f 00": ata.write_log(0x9F, bytes(1024), 3),
    "85 06 20 00 d9 00 00 00 00 00 4f 00 c2 40 b0 00": ata.smart(Smart.DISABLE),
    "85 07 20 00 01 00 00 00 00 00 00 00 00 40 78 00": ata.non_data(0x78, 1, extended=True),
    "85 0a 06 00 00 00 01 00 00 00 00 00 00 40 f6 00": ata.disable_password(wrong=True),
    # SCT Write Same
    "85 0a 06 00 d6 00 01 00 e0 00 4f 00 c2 40 b0 00": replace(
        ata.sct_temperatures(), payload=b"\2\0\1\0" * 128
    ),
}


@pytest.fixture
def drive(new_rig):
    return new_rig(SATA).drive


@pytest.mark.parametrize(("table", "due"), [(READING, Effect.HARMLESS), (CHANGING, Effect.DESTRUCTIVE)])
def test_bytes_effect_and_length(table, due):
    for cdb, command in table.items():
        assert (command.cdb.hex(" "), effect(command)) == (cdb, due)
        block_size = 4096 if command.cdb[2] & 0x10 else 512
        assert lengths.of_ata(task_file(command), block_size) == command.read_length + len(command.payload)


@pytest.mark.parametrize(
    "make",
    [
        lambda: ata.verify(0, 0),
        lambda: ata.verify(2**48),
        lambda: ata.write_uncorrectable(0, 0x10001),
        lambda: ata.read(2**28, 1, 512, by=Op.READ_DMA),
        lambda: ata.read(0, 1, 512, by=Op.WRITE_DMA),
        lambda: ata.write(0, bytes(512), 512, by=Op.READ_DMA),
        lambda: ata.read_log(0x100),
        lambda: ata.write_log(0x80, b"short"),
        lambda: ata.set_feature(0x182),
        lambda: ata.trim([(0, 0x10000)]),
    ],
)
def test_a_value_that_does_not_fit_is_refused(make):
    with pytest.raises(Refused):
        make()


def test_without_permission_it_only_reads(new_rig):
    rig = new_rig(SATA, erase=())
    it = rig.drive.ata
    assert it.log(0x24, 1, pages=99)[-1] == 99 and it.log_directory(smart=True)[6] == 1
    assert (it.smart_data().attributes[194].raw, it.sct_status().temperature_c) == (35, 35)
    for change in (it.standby, lambda: it.write_uncorrectable(0), it.password().__enter__):
        with pytest.raises(Forbidden):
            change()
    assert {effect(command) for command in rig.backend.received} == {Effect.HARMLESS}


def test_on_nvme_it_is_unsupported(new_rig):
    it = new_rig("sim:steady,capacity=64MB").drive.ata
    for call in (it.identify, it.power_mode, it.password, it.self_tests, lambda: it.verify(0)):
        with pytest.raises(Unsupported):
            call()


def test_power_modes_and_features(drive):
    drive.ata.standby()
    assert drive.ata.power_mode() == 0
    drive.ata.idle()
    drive.ata.set_feature(Feature.ENABLE_APM, 0x80)
    assert (drive.ata.power_mode(), drive.ata.identify().apm_level) == (0xFF, 0x80)


@pytest.mark.parametrize("logged", [False, True])
def test_an_uncorrectable_sector(drive, logged):
    drive.ata.write_uncorrectable(9, logged=logged)
    with pytest.raises(CommandFailed) as failed:
        drive.ata.verify(0, 16)
    registers = failed.value.reply.registers
    assert (registers.error, registers.lba, drive.health().media_errors) == (Error.UNCORRECTABLE, 9, logged)


def test_the_kernels_lines_after_a_refusal_are_our_own(new_rig):
    rig = new_rig(SATA)
    assert not rig.drive.ata.send(ata.read(2**40, 1, 512, by=Op.READ_FPDMA_QUEUED), check=False)
    assert len(rig.backend.kernel_messages()) == 2 and rig.channel.evidence.own_kernel_lines == {0, 1}


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_the_password_is_cleared_whatever_happens(new_rig, error):
    rig = new_rig(SATA)
    with pytest.raises(error), rig.drive.ata.password():
        assert rig.drive.ata.identify().password_on and rig.channel.password_is_set
        raise error
    assert not rig.drive.ata.identify().password_on and not rig.channel.password_is_set


def test_two_wrong_passwords_for_each_power_cycle(new_rig, tmp_path):
    def spent(power_cycles):
        rig = new_rig(SATA)
        rig.backend.journals = tmp_path / "host"
        rig.backend._device.counters.power_cycles = power_cycles
        return rig.drive.ata.spend_password_attempt()

    assert [spent(each) for each in (7, 7, 7, 8)] == [True, True, False, True]
