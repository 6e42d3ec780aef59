"""Commands at depth: guarded, bounded in time, logged, and never a silent pass."""

import json
import threading

import pytest

from ssdgate.analysis.mismatch import WrongData
from ssdgate.backends.linux.workers import Workers
from ssdgate.drive.checked import CheckedDrive
from ssdgate.errors import CommandFailed, DriveLost, Forbidden, Refused
from ssdgate.policy import load
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.commands import Reply
from ssdgate.workload.kinds import Region
from tests.support import SMALL


def checked_of(rig):
    return CheckedDrive(rig.drive, rig.channel, rig.drive._interface, load.load())


@pytest.mark.parametrize("call", ["write", "trim"])
def test_the_guard_sees_every_queued_command(new_rig, interface, call):
    rig = new_rig(f"{SMALL},interface={interface}", erase=())
    checked, region = checked_of(rig), rig.drive.blocks(0, 8)
    with checked.at_depth():
        checked.read(region)
        with pytest.raises(Forbidden):
            getattr(checked, call)(region)
    assert rig.channel.changes == 0


def test_queued_sata_commands_are_scsi():
    assert (
        ata.queued_read(2**32 + 5, 8, 512).cdb.hex(" ") == "88 00 00 00 00 01 00 00 00 05 00 00 00 08 00 00"
    )
    assert ata.queued_write(5, bytes(1024), 512, fua=True).cdb.hex() == "8a080000000000000005000000020000"


def test_a_refused_command_is_raised_once_the_queue_is_empty(new_rig, interface):
    rig = new_rig(f"{SMALL},interface={interface}")
    checked = checked_of(rig)
    with pytest.raises(CommandFailed, match="read 1 at 9999999"), checked.at_depth():
        checked.write(*rig.drive.spread(8, 8))
        checked.read(Region(9_999_999, 1, 512))
    assert (len(checked._queue), checked.mismatches()) == (0, [])


def test_one_command_that_never_ends_is_a_hang_though_others_do(new_rig):
    rig = new_rig(SMALL)
    checked, exchange = checked_of(rig), rig.channel.exchange
    rig.channel.exchange = lambda commands, wait_s: exchange([it for it in commands if it[0]], wait_s)
    with pytest.raises(DriveLost, match="no answer to 'write 1 at 7'"), checked.at_depth():
        checked.write(rig.drive.blocks(7))
        while True:
            checked.read(rig.drive.blocks(0))


def test_the_log_keeps_the_latest_commands_and_counts_all(new_rig):
    rig = new_rig(SMALL)
    checked = checked_of(rig)
    with checked.at_depth():
        for _ in range(12_000):
            checked.flush()
    checked.close()
    summary, *listed = map(json.loads, (rig.channel.evidence.folder / "queue.jsonl").read_text().splitlines())
    assert (summary["totals"]["flush"]["commands"], len(listed)) == (12_000, 10_000)
    assert listed[0].keys() == {"time_s", "utc", "duration_s", "command", "status"}
    assert len(rig.channel.evidence.sent) < 50


def test_wrong_data_that_the_test_never_asks_for_fails_it(new_rig):
    rig = new_rig(SMALL)
    checked, region = checked_of(rig), rig.drive.blocks(8, 2)
    checked.write(region)
    rig.drive.write(8, bytes(1024))
    checked.read(region)
    with pytest.raises(WrongData, match="LBAs 8-9"):
        checked.close()


@pytest.mark.parametrize(
    "slip", [lambda it: it.mismatches(), lambda it: it.write(0), lambda it: it.at_depth(33).__enter__()]
)
def test_a_slip_is_refused(new_rig, slip):
    with pytest.raises(Refused):
        slip(checked_of(new_rig(SMALL)))


def test_the_io_process_has_32_in_flight_and_no_more():
    all_there, threads = threading.Barrier(32, timeout=60), set()

    def send(command, timeout_s):
        threads.add(threading.get_ident())
        all_there.wait()
        return Reply(True, command)

    workers = Workers(send)
    replies = workers.exchange([(tag, str(tag), 1) for tag in range(64)], 0)
    while len(replies) < 64:
        replies += workers.exchange([], 60)
    assert len(threads) == 32 and sorted((tag, int(it.words)) for tag, it in replies) == [
        (n, n) for n in range(64)
    ]


@pytest.mark.parametrize(("kernel", "emptied"), [("6.1.0-40-amd64", True), ("6.12.5", False)])
def test_an_old_kernel_never_resets_shadow_doorbells_under_load(new_rig, monkeypatch, kernel, emptied):
    rig = new_rig(SMALL)
    checked, pages = checked_of(rig), rig.drive._interface.pages
    pages["controller"] = pages["controller"][:257] + b"\x01" + pages["controller"][258:]
    monkeypatch.setattr("platform.release", lambda: kernel)
    with checked.at_depth():
        checked.reset(during=lambda: checked.write(rig.drive.blocks(0)))
    assert (checked._queue._latest[-1][3] == "success" and bool(rig.channel.evidence.notes)) == emptied
    assert all(words == "success" for *_, words in checked._queue._latest) == emptied
