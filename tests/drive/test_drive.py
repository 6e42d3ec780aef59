import pytest

from ssdgate import RandomRead, RandomWrite
from ssdgate.errors import DriveFailure, Refused
from ssdgate.interfaces.base import Limits, trim_batches
from tests.support import SMALL


def test_data_survives_splitting_and_not_an_erase(new_rig, interface):
    rig = new_rig(f"{SMALL},interface={interface}")
    drive = rig.drive
    blocks = 2 * drive.limits.transfer_blocks + 1
    data = drive.random.randbytes(blocks * 512)
    lba = drive.identity.blocks - blocks
    drive.write(lba, data)
    assert len(rig.backend.received) == 3
    assert drive.read(lba, blocks) == data
    drive.erase()
    assert drive.read(lba, blocks) == bytes(len(data))
    with pytest.raises(DriveFailure, match="read 1 at"):
        drive.read(drive.identity.blocks)


def test_trim_stays_within_each_limit():
    limits = Limits(transfer_blocks=1, trim_ranges=3, trim_range_blocks=10, trim_blocks=25)
    batches = trim_batches([(0, 35), (50, 1), (60, 1)], limits)
    assert list(batches) == [[(0, 10), (10, 10)], [(20, 10), (30, 5), (50, 1)], [(60, 1)]]


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda drive: drive.write(0, bytes(100)), "not whole blocks"),
        (lambda drive: drive.write(0, b""), "not whole blocks"),
        (lambda drive: drive.read(-1), "cannot address"),
        (lambda drive: drive.read(2**48), "cannot address"),
        (lambda drive: drive.trim(), "trim takes regions"),
        (lambda drive: drive.trim(0, 8), "trim takes regions"),
        (lambda drive: drive.region("2 GB"), "not within the drive"),
        (lambda drive: drive.supports("trm"), "Did you mean 'trim'"),
        (lambda drive: drive.run(RandomWrite(span="2 GB")), "fit in the drive"),
    ],
)
def test_a_mistaken_call_sends_nothing(new_rig, action, cause):
    rig = new_rig()
    with pytest.raises(Refused, match=cause):
        action(rig.drive)
    assert rig.backend.received == []


def test_one_workload_runs_at_a_time_and_an_endless_one_is_not_awaited(new_rig):
    drive = new_rig().drive
    with drive.running(RandomWrite()) as job:
        with pytest.raises(Refused, match="one workload runs at a time"):
            drive.run(RandomRead())
        with pytest.raises(Refused, match="no end to wait for"):
            job.wait()
