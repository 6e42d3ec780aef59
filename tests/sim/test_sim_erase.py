import pytest

from ssdgate.backends.sim.backend import open_simulated
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.commands import BlockRequest
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme.status import Status

SATA = "sim:steady,interface=sata,capacity=1GB"
DATA = b"data" * 128
READ = BlockRequest("read", 0, 512)
ERASE_UNIT = ata_security.erase_unit(enhanced=False)


def written(spec):
    drive = open_simulated(spec)
    assert drive.request(BlockRequest("write", 0, 512, DATA), 10).ok
    return drive


def prepared():
    drive = written(SATA)
    assert drive.send(ata_security.set_password(), 10).ok
    assert drive.send(ata_security.erase_prepare(), 10).ok
    return drive


def security_of(drive):
    return ata_identify.AtaIdentity(drive.send(ata.identify(), 10).data).security


@pytest.mark.parametrize(("enhanced", "left"), [(False, b"\0"), (True, b"\xa5")])
def test_a_security_erase_takes_the_data_and_the_password(enhanced, left):
    drive = prepared()
    assert drive.send(ata_security.erase_unit(enhanced=enhanced), 10).ok
    assert drive.request(READ, 10).data == left * 512
    assert not security_of(drive).enabled


@pytest.mark.parametrize(
    "between",
    [
        lambda drive: drive.send(ata.identify(), 10),
        lambda drive: drive.send(ata.wrap("vendor", ata.TaskFile(0xFA)), 10),
        lambda drive: drive.smartctl(10),
        lambda drive: drive.request(READ, 10),
        lambda drive: drive.reset(10),
    ],
    ids=["identify", "unknown", "smartctl", "block-layer", "reset"],
)
def test_anything_after_prepare_aborts_the_erase(between):
    drive = prepared()
    between(drive)
    assert "aborted" in drive.send(ERASE_UNIT, 10).words
    assert drive.request(READ, 10).data == DATA
    assert security_of(drive).enabled


def test_a_locked_drive_takes_no_io_and_five_wrong_passwords():
    drive = open_simulated(f"{SATA},fault=foreign-password")
    assert not drive.request(READ, 10).ok
    assert not drive.send(ata.read(0, 1, 512), 10).ok
    for _ in range(5):
        assert not security_of(drive).attempts_expired
        assert not drive.send(ata_security.unlock(), 10).ok
    assert security_of(drive).attempts_expired


@pytest.mark.parametrize("action", nvme.Sanitize)
def test_an_nvme_sanitize_runs_in_the_background(action):
    drive, command = written("sim:steady,capacity=1GB"), nvme.sanitize(action)

    def log():
        return nvme_logs.sanitize(drive.send(nvme.get_log(nvme.Log.SANITIZE, 512), 10).data)

    assert log().state == "never sanitized"
    assert drive.send(command, 10).ok
    drive.sleep(5)
    assert (log().state, log().progress) == ("running", pytest.approx(0.5, abs=0.05))
    assert drive.send(nvme.read(1, 0, 1, 512), 10).status == Status.SANITIZE_IN_PROGRESS
    assert not drive.request(READ, 10).ok
    drive.sleep(10)
    assert (log().state, log().cdw10) == ("done", command.cdw10)
    left = drive.request(READ, 10).data
    assert len(set(left)) > 100 if action == nvme.Sanitize.CRYPTO else left == bytes(512)


@pytest.mark.parametrize("action", ata_security.Sanitize)
def test_an_ata_sanitize_runs_in_the_background(action):
    drive = written(SATA)

    def state():
        return ata_security.sanitize_state(drive.send(ata_security.sanitize_status(), 10).registers)

    assert drive.send(ata_security.sanitize(action), 10).ok
    drive.sleep(5)
    assert (state().running, state().succeeded) == (True, False)
    assert state().progress == pytest.approx(0.5, abs=0.05)
    assert not drive.send(ata.read(0, 1, 512), 10).ok
    drive.sleep(10)
    assert (state().running, state().succeeded) == (False, True)
    left = drive.request(READ, 10).data
    assert len(set(left)) > 100 if action == ata_security.Sanitize.CRYPTO else left == bytes(512)


def test_an_ata_sanitize_needs_its_signature():
    command = ata.wrap("sanitize", ata.TaskFile(ata.Op.SANITIZE, 0x12, extended=True))
    assert not open_simulated(SATA).send(command, 10).ok
