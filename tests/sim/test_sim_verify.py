import pytest

from ssdgate.backends.sim.backend import open_simulated
from ssdgate.nvme import Identify, Log, Status, get_log, verify
from ssdgate.protocol.nvme import commands, identify, logs

BLOCKS = 500_000_000


def test_it_is_advertised_beside_the_other_commands():
    page = open_simulated("sim:steady").send(commands.identify(Identify.CONTROLLER), 1).data
    assert verify.is_supported(identify.controller(page))
    assert page[520] & 0x8F == 0x8F


def test_it_keeps_the_data_and_returns_none():
    drive, data = open_simulated("sim:steady"), b"x" * 512
    drive.send(commands.write(1, BLOCKS - 1, data, 512), 1)
    reply = drive.send(verify.command(1, BLOCKS - 8, 8), 1)
    assert (reply.ok, reply.data) == (True, b"")
    assert drive.send(commands.read(1, BLOCKS - 1, 1, 512), 1).data == data


@pytest.mark.parametrize(
    ("options", "nsid", "lba", "status"),
    [
        ("seed=0", 1, BLOCKS - 1, Status.LBA_OUT_OF_RANGE),
        ("seed=0", 1, 2**32, Status.LBA_OUT_OF_RANGE),
        ("seed=0", 2, 7, Status.INVALID_NAMESPACE_OR_FORMAT),
        ("quirk=sanitizing", 1, 7, Status.SANITIZE_IN_PROGRESS),
    ],
)
def test_a_refusal_is_logged_with_its_lba(options, nsid, lba, status):
    drive = open_simulated(f"sim:steady,{options}")
    assert drive.send(verify.command(nsid, lba, 2), 1).status == status
    assert logs.errors(drive.send(get_log(Log.ERROR, 64), 1).data)[0].lba == lba
