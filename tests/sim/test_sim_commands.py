import json
import random
from dataclasses import replace

import pytest

from ssdgate.backends.sim.backend import open_simulated
from ssdgate.backends.sim.contents import Contents
from ssdgate.errors import DriveLost
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import identify as nvme_identify
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme.commands import Identify, Log, SecureErase
from ssdgate.protocol.nvme.status import Status
from tests import support

BLOCKS = 500_000_000
DATA = random.Random(1).randbytes(3 * 512)
NAMESPACE = nvme_identify.namespace(support.page(4096, {0: support.little(BLOCKS, 8), 130: b"\x09"}))
FORMAT = nvme.format_nvm(1, NAMESPACE, SecureErase.USER_DATA)


def data_of(drive, command):
    reply = drive.send(command, 10)
    assert reply.ok, reply.words
    return reply.data


def test_nvme_identity():
    drive = open_simulated("sim:steady")
    controller = nvme_identify.controller(data_of(drive, nvme.identify(Identify.CONTROLLER)))
    assert (controller.serial, controller.firmware) == (drive.address.serial, "STEADY")
    assert "simulated" in controller.model
    assert controller.can_format and controller.can_trim
    namespace = nvme_identify.namespace(data_of(drive, nvme.identify(Identify.NAMESPACE, 1)))
    assert namespace.unique_id
    assert (namespace.blocks, namespace.block_size, namespace.after_trim) == (BLOCKS, 512, "zeroes")
    assert (namespace.blocks_in_use, namespace.trim_granule_blocks, nvme.format_layout(namespace)) == (
        0,
        1,
        0,
    )
    assert nvme_identify.namespace_list(data_of(drive, nvme.identify(Identify.ACTIVE_NAMESPACES))) == [1]
    limits = nvme_identify.trim_limits(data_of(drive, nvme.identify(Identify.COMMAND_SET_LIMITS)))
    assert limits == nvme_identify.TrimLimits()


def test_ata_identity():
    drive = open_simulated("sim:lazy-gc,interface=sata")
    page = data_of(drive, ata.identify())
    assert (page[510], sum(page) % 256) == (0xA5, 0)
    found = ata_identify.AtaIdentity(page)
    assert (found.serial, found.model, found.firmware) == (
        drive.address.serial,
        "ssdgate simulated SSD",
        "LAZY-GC",
    )
    assert (found.blocks, found.block_size, found.trim_payload_sectors) == (BLOCKS, 512, 8)
    assert (found.after_trim, found.unique_id[0]) == ("zeroes", "5")
    assert found.security == ata_identify.Security(True, False, False, False, False, True, 120, 120)


def test_nvme_data_is_kept_trimmed_and_erased():
    drive, lba = open_simulated("sim:steady,capacity=32TB"), 2**33
    data_of(drive, nvme.write(1, lba, DATA, 512))
    data_of(drive, nvme.flush(1))
    data_of(drive, nvme.deallocate(1, [(lba + 1, 1)]))
    assert data_of(drive, nvme.read(1, lba, 3, 512)) == DATA[:512] + bytes(512) + DATA[1024:]
    data_of(drive, FORMAT)
    assert not any(data_of(drive, nvme.read(1, lba, 3, 512)))


@pytest.mark.parametrize("fua", [False, True])
def test_ata_data_is_kept_and_trimmed(fua):
    drive, lba = open_simulated("sim:steady,interface=sata,capacity=32TB"), 2**33
    data_of(drive, ata.write(lba, DATA, 512, fua=fua))
    data_of(drive, ata.flush())
    data_of(drive, ata.trim([(lba - 9, 9), (lba, 1), (lba + 2, 1)]))
    assert data_of(drive, ata.read(lba, 3, 512)) == bytes(512) + DATA[512:1024] + bytes(512)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (NvmeCommand("vendor", True, 0xC5), Status.INVALID_OPCODE),
        (NvmeCommand("vendor", False, 0x85, 1), Status.INVALID_OPCODE),
        (nvme.identify(0xFF), Status.INVALID_FIELD),
        (replace(nvme.get_log(Log.SMART, 512), cdw10=0xC1), Status.INVALID_LOG_PAGE),
        (nvme.get_log(Log.SMART, 512, offset=1024), Status.INVALID_FIELD),
        (replace(FORMAT, cdw10=3 << 9), Status.INVALID_FIELD),
        (replace(FORMAT, cdw10=15), Status.INVALID_FORMAT),
        (nvme.read(2, 0, 1, 512), Status.INVALID_NAMESPACE_OR_FORMAT),
        (nvme.read(1, 0, 4097, 512), Status.INVALID_FIELD),
        (nvme.read(1, BLOCKS - 1, 2, 512), Status.LBA_OUT_OF_RANGE),
        (nvme.deallocate(1, [(0, 1), (BLOCKS, 1)]), Status.LBA_OUT_OF_RANGE),
        (replace(nvme.write(1, 0, DATA, 512), payload=b""), Status.DATA_TRANSFER_ERROR),
    ],
)
def test_nvme_errors(command, status):
    assert open_simulated("sim:steady").send(command, 10).status == status


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (ata.wrap("vendor", ata.TaskFile(0xFA)), "command aborted"),
        (ata.read(BLOCKS, 1, 512), "address not found"),
        (ata.trim([(BLOCKS, 1)]), "command aborted"),
        (ata.trim([(0, 1)] * 513), "command aborted"),
        (replace(ata.flush(), cdb=b"\xff"), "illegal request"),
        (nvme.flush(1), "host error"),
    ],
)
def test_ata_errors(command, words):
    reply = open_simulated("sim:steady,interface=sata").send(command, 10)
    assert not reply.ok
    assert words in reply.words


def test_a_command_takes_virtual_time():
    drive = open_simulated("sim:steady")
    drive.sleep(5)
    reply = drive.send(FORMAT, 10)
    assert (reply.start_s, reply.duration_s) == (5, pytest.approx(drive.now() - 5))
    with pytest.raises(DriveLost, match="no answer"):
        drive.send(FORMAT, reply.duration_s / 2)


def test_the_smart_log_counts():
    drive = open_simulated("sim:steady")
    data_of(drive, nvme.write(1, 0, bytes(1001 * 512), 512))
    data_of(drive, nvme.read(1, 0, 1, 512))
    drive.sleep(7200)
    log = nvme_logs.smart(data_of(drive, nvme.get_log(Log.SMART, 512)))
    assert (log.data_units_written, log.data_units_read, log.power_on_hours) == (2, 1, 2)
    assert (log.critical_warning, log.media_errors, log.temperature_kelvin) == (0, 0, 308)


def test_smartctl_counts():
    drive = open_simulated("sim:steady,interface=sata")
    data_of(drive, ata.write(0, DATA, 512))
    report = json.loads(drive.smartctl(10))
    pages = {page["number"]: page["table"] for page in report["ata_device_statistics"]["pages"]}
    assert report["serial_number"] == drive.address.serial
    assert [row["id"] for row in report["ata_smart_attributes"]["table"]] == [
        5,
        9,
        12,
        174,
        187,
        194,
        197,
        199,
    ]
    assert list(pages) == [1, 4, 5, 6, 7]
    assert {row["offset"]: row["value"] for row in pages[1]}[0x18] == 3


def test_extents_agree_with_a_plain_buffer():
    rng, contents, plain = random.Random(2), Contents(), bytearray(40 * 512)
    for _ in range(300):
        lba, blocks = rng.randrange(30), rng.randrange(10)
        if rng.random() < 0.6:
            contents.write(lba, data := rng.randbytes(blocks * 512))
        else:
            contents.clear(lba, blocks)
            data = bytes(blocks * 512)
        plain[lba * 512 : (lba + blocks) * 512] = data
        assert contents.read(3, 35) == plain[3 * 512 : 38 * 512]
