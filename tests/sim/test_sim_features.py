"""The simulator's logs and features, as a test sees them through the Drive."""

import pytest

from ssdgate import RandomWrite
from ssdgate.access.channel import Channel
from ssdgate.access.evidence import Evidence
from ssdgate.access.guard import Permissions
from ssdgate.backends.sim.backend import open_simulated
from ssdgate.backends.sim.nvme import pages as nvme_pages
from ssdgate.drive.drive import Drive
from ssdgate.errors import CommandFailed, DriveFailure, Refused
from ssdgate.interfaces.open import open_interface
from ssdgate.policy import load

MIB = 2**20


@pytest.fixture
def open_drive(tmp_path):
    evidence = Evidence(tmp_path / "evidence", "sim", 0)

    def build(options):
        channel = Channel(open_simulated(f"sim:steady,{options}"), Permissions(), load.load().deadlines)
        interface = open_interface(channel)
        channel.evidence = evidence
        return Drive(channel, interface, "seed")

    yield build
    evidence.close()


def test_the_write_cache_can_be_switched(open_drive, interface):
    drive = open_drive(f"interface={interface}")
    assert drive.write_cache()
    drive.set_write_cache(False)
    assert not drive.write_cache()


def test_failed_commands_are_logged(open_drive, interface):
    drive = open_drive(f"interface={interface},capacity=1GB")
    end = drive.identity.blocks
    for past in range(7):
        with pytest.raises(CommandFailed):
            drive.read(end + past)
    newest = [(entry.number, entry.lba - end, entry.bad_request) for entry in drive.logs.errors()[:5]]
    assert newest == [(number, number - 1, True) for number in (7, 6, 5, 4, 3)]
    assert drive.health().error_log_entries == 7


def test_an_extended_self_test_takes_longer(open_drive, interface):
    drive = open_drive(f"interface={interface}")
    assert drive.self_test(extended=True).passed
    assert 600 < drive.now() < 610


def test_nvme_logs(open_drive):
    drive = open_drive("interface=nvme")
    drive.fill(drive.region(size=MIB))
    assert drive.logs.firmware_slots().revisions == {1: "STEADY"}
    assert drive.logs.ocp()["media_written_bytes"] == pytest.approx(MIB, abs=1)
    capture = drive.logs.telemetry(3)
    assert (len(capture), capture[-4:]) == (4101 * 512, (4100).to_bytes(4, "little"))


def test_an_ocp_log_that_turns_to_junk_fails(open_drive, monkeypatch):
    drive = open_drive("interface=nvme")
    monkeypatch.setitem(nvme_pages.LOGS, 0xC0, lambda *_: bytes(512))
    with pytest.raises(DriveFailure, match="OCP identifier"):
        drive.logs.ocp()


def test_an_unknown_telemetry_area_is_refused(open_drive):
    with pytest.raises(Refused, match="Give 1, 2 or 3"):
        open_drive("interface=nvme").logs.telemetry(4)


def test_device_statistics(open_drive):
    drive = open_drive("interface=sata")
    drive.write(0, bytes(3 * 512))
    drive.reset()
    found = drive.logs.device_statistics()
    assert (found["sectors_written"], found["hardware_resets"], found["temperature_c"]) == (3, 1, 35)


def test_a_verified_load_reads_all_back(open_drive):
    drive = open_drive("interface=sata")
    trace = drive.run(RandomWrite(span=8 * MIB, verify=True))
    health = drive.health()
    assert trace.written_bytes == trace.read_bytes == 8 * MIB
    assert health.host_written_bytes == health.host_read_bytes == 8 * MIB


def test_a_verified_load_finds_a_block_that_was_changed_under_it(open_drive):
    drive = open_drive("interface=nvme")
    with (
        pytest.raises(DriveFailure, match=r"wrong data .* LBA 5\."),
        drive.running(RandomWrite(span=8 * MIB, verify=True)) as job,
    ):
        job.wait("10 ms")
        drive.write(5, bytes(512))


def test_corruption_at_depth_hides_at_depth_one(open_drive):
    drive = open_drive("fault=corrupt-at-depth")
    assert drive.run(RandomWrite(span=MIB, queue_depth=1, verify=True)).read_bytes == MIB
