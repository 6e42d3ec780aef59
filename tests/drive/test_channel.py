import errno
import json

import pytest

from ssdgate import RandomRead, RandomWrite
from ssdgate.errors import BenchError, CommandFailed, DriveFailure, DriveLost
from ssdgate.protocol.commands import Reply, host_error
from tests.support import SERIAL, SMALL


@pytest.fixture
def rig(new_rig, interface):
    return new_rig(f"{SMALL},interface={interface}")


def logged(rig):
    lines = (rig.channel.evidence.folder / "commands.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def assert_nothing_more_is_sent(rig):
    drive = rig.drive
    rig.backend.received.clear()
    for action in (
        *(drive.identify, drive.flush, drive.health, drive.erase, drive.fill),
        lambda: drive.read(0),
        lambda: drive.write(0, bytes(512)),
        lambda: drive.trim(drive.region()),
        lambda: drive.run(RandomRead()),
    ):
        with pytest.raises(DriveLost):
            action()
    assert rig.backend.received == []


def test_a_changed_serial_stops_the_erase(rig):
    rig.backend.serial = "OTHER"
    with pytest.raises(DriveLost, match=f"now answers as 'OTHER', not '{SERIAL}'"):
        rig.drive.erase()
    assert [command.name.split()[0] for command in rig.backend.received] == ["identify"]
    rig.backend.serial = SERIAL
    assert_nothing_more_is_sent(rig)


@pytest.mark.parametrize(
    "action",
    [lambda drive: drive.flush(), lambda drive: drive.health(), lambda drive: drive.run(RandomWrite())],
    ids=["command", "SMART", "workload"],
)
def test_nothing_is_sent_once_the_drive_is_lost(rig, action):
    rig.backend.answer = DriveLost("the drive hung")
    with pytest.raises(DriveLost, match="hung"):
        action(rig.drive)
    rig.backend.answer = None
    assert_nothing_more_is_sent(rig)


@pytest.mark.parametrize(
    ("answer", "blamed", "status"),
    [
        (Reply(False, "write fault"), CommandFailed, "write fault"),
        (host_error(errno.EIO), BenchError, "host error: Input/output error"),
        (host_error(errno.EINVAL), BenchError, "host error: Invalid argument"),
        (host_error(errno.EAGAIN), BenchError, "host error: Resource temporarily unavailable"),
        (DriveLost("no answer"), DriveLost, "no answer"),
    ],
)
def test_a_failed_write_is_blamed_logged_and_never_retried(rig, answer, blamed, status):
    rig.backend.answer = answer
    with pytest.raises(blamed, match=status) as raised:
        rig.drive.write(8, bytes(512))
    assert raised.type is blamed
    assert len(rig.backend.received) == 1
    assert [(it["command"], it["ok"], it["status"]) for it in logged(rig)] == [
        ("write 1 at 8", False, status)
    ]


def test_a_read_that_the_kernel_holds_back_is_asked_again_until_a_deadline(rig):
    rig.backend.answer, began = host_error(errno.EAGAIN), rig.drive.now()
    with pytest.raises(BenchError, match="answered 'read 1 at 0' for the drive"):
        rig.drive.read(0)
    with pytest.raises(BenchError):
        rig.drive.read(1)
    assert rig.drive.now() - began == pytest.approx(rig.channel.deadlines.reset, abs=1)


def test_a_malformed_page_is_the_drives_failure(rig):
    rig.backend.answer = Reply(True, "success", b"short")
    with pytest.raises(DriveFailure, match="malformed page"):
        rig.drive.identify()


def test_a_command_is_logged_with_a_line_that_replays_it(rig, interface):
    rig.drive.read(8, 2)
    (entry,) = logged(rig)
    assert (entry["time_s"], entry["ok"], entry["status"]) == (0, True, "success")
    assert entry["duration_s"] > 0
    lines = {
        "nvme": "nvme io-passthru /dev/made-up --opcode=0x02 --namespace-id=0x1 --cdw10=0x8 --cdw12=0x1 "
        "--data-len=1024 --read --timeout=30000",
        "sata": "sg_raw --timeout=30 --request=1024 /dev/made-up "
        "85 0d 0e 00 00 00 02 00 08 00 00 00 00 40 25 00",
    }
    assert entry["replay"] == lines[interface]
