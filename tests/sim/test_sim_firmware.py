"""The simulator's side of a firmware update."""

from dataclasses import astuple

import pytest

from ssdgate import RandomWrite
from ssdgate.backends.sim.backend import open_simulated
from ssdgate.drive.firmware import Image
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.firmware import Mode, ata_download
from tests.suites.running import image_bytes
from tests.support import SERIAL, SMALL

IMAGE = image_bytes("hitching", "1.01")


def download(backend, offset, data):
    command = NvmeCommand("download", True, 0x11, cdw10=len(data) // 4 - 1, cdw11=offset // 4, payload=data)
    return backend.send(command, 60).status


def commit(backend, word):
    return backend.send(NvmeCommand("commit", True, 0x10, cdw10=word), 60).status


def test_a_part_must_start_on_the_granule_and_follow_the_last():
    backend = open_simulated(SMALL)
    assert download(backend, 0, IMAGE[:4096]) == 0
    assert download(backend, 4096, IMAGE[4096:]) == 0x002
    assert download(backend, 16384, IMAGE[16384:]) == 0x114


@pytest.mark.parametrize(
    "image",
    [
        pytest.param(bytes(4096), id="zeroes"),
        pytest.param(Image("", IMAGE).damaged().data, id="damaged"),
        pytest.param(image_bytes("unknown", "1.01"), id="unknown-profile"),
        pytest.param(image_bytes("steady", "123456789"), id="long-revision"),
    ],
)
def test_an_invalid_image_is_not_committed(image):
    backend = open_simulated(SMALL)
    assert (download(backend, 0, image), commit(backend, 0x18)) == (0, 0x107)


def test_a_commit_needs_a_known_slot_and_action():
    backend = open_simulated(SMALL)
    download(backend, 0, IMAGE)
    assert [commit(backend, word) for word in (0x1B, 0x30, 0x19, 0x19)] == [0x106, 0x002, 0, 0x107]


def test_action_1_waits_for_a_reset(new_rig):
    rig = new_rig()
    assert (download(rig.backend, 0, IMAGE), commit(rig.backend, 0x08)) == (0, 0)
    slots = NvmeCommand("slots", True, 0x02, cdw10=127 << 16 | 3, read_length=512)
    assert rig.backend.send(slots, 60).data[:16] == b"\x11" + bytes(7) + b"1.01    "
    assert rig.drive.identify().firmware == "STEADY"
    rig.channel.reset()
    assert rig.backend.send(slots, 60).data[0] == 1
    assert rig.drive.identify().firmware == "1.01"


def test_the_second_slot_leaves_the_first_as_it_was(new_rig):
    rig = new_rig()
    assert (download(rig.backend, 0, IMAGE), commit(rig.backend, 0x0A)) == (0, 0)
    assert astuple(rig.drive.logs.firmware_slots()) == (1, 2, {1: "STEADY", 2: "1.01"})
    rig.channel.reset()
    assert astuple(rig.drive.logs.firmware_slots()) == (2, None, {1: "STEADY", 2: "1.01"})


def test_the_count_register_says_whether_more_is_wanted():
    backend = open_simulated(f"{SMALL},interface=sata")
    parts = (ata_download(at, IMAGE[at : at + 32768], Mode.SEGMENTED) for at in (0, 32768, 65536))
    assert [backend.send(part, 60).registers.count for part in parts] == [1, 1, 2]


def test_an_activation_switches_the_profile(new_rig):
    drive = new_rig("sim:steady,interface=sata", firmware=[SERIAL]).drive
    writes = RandomWrite("4 KiB", duration="50 s")
    assert not drive.run(writes).stalls
    drive.update_firmware(Image("1.01", IMAGE))
    assert len(drive.run(writes).stalls) == 2


def test_the_slower_and_the_swinging_profile_beside_steady(new_rig):
    def mean_iops(profile):
        drive = new_rig(f"sim:{profile},capacity=16GB").drive
        span = drive.region(size=drive.capacity * 0.75)
        drive.fill(span)
        return sum(drive.run(RandomWrite("4 KiB", span=span, duration="1600 s")).iops[1000:])

    steady = mean_iops("steady")
    assert mean_iops("steady-slower") / steady == pytest.approx(0.9, abs=0.01)
    assert mean_iops("swinging-gc") / steady == pytest.approx(1, abs=0.03)
