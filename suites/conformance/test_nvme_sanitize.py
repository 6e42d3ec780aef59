"""Sanitize. It erases every namespace and cannot be stopped, so each rule waits for its end."""

from itertools import pairwise

from ssdgate import Drive, Policy
from ssdgate.nvme import Admin, Identify, Log, Status, get_log, identify, read, self_test, write

from .background import (
    EXTENDED,
    FORMAT_BARRED,
    KEEP_ALLOCATED,
    METHODS,
    OVERWRITE,
    begin_self_test,
    check_ended,
    quick_methods,
    same_format,
    sanitize,
    sanitizing,
)
from .feature_values import BASE, refuse_reserved, written
from .rules import Due, needs, rule

_LOG, _COMMAND = f"{BASE}, Sanitize Status log", f"{BASE}, 5.1.22"
_LASTS = "a sanitize that lasts until the next command"
_ERASE_S, _OVERWRITE_S = 120, 4 * 3600
_PATTERN = bytes.fromhex("a53c3ca5")  # the same in either byte order


@rule(changes=True, opt_in="sanitize", source=f"{_LOG}; pynvme, sanitize_test.py", seconds=2 * _ERASE_S)
def test_sn1_log_follows_a_sanitize(drive: Drive, must: Due, should: Due) -> None:
    """After a block or crypto erase, log 81h has status 1, progress FFFFh and the command's dword 10.

    The progress should never fall. SN-6 checks the same of an overwrite.
    """
    for action in quick_methods(drive):
        with sanitizing(drive, must, command := sanitize(action)) as progress:
            pass
        falls = [f"{old:.1%}, then {new:.1%}" for old, new in pairwise(progress) if new < old]
        should.hold(not falls, f"{command.name}, and log 81h", "; ".join(falls[:3]), "a rising progress")


@rule(changes=True, opt_in="sanitize", source=f"{BASE}, Figure 142; pynvme, dst_test.py", seconds=_ERASE_S)
def test_sn2_commands_during_a_sanitize(drive: Drive, policy: Policy, must: Due) -> None:
    """During a sanitize, Read, Write, Format and a self-test get 0/1D. Identify and logs 02h and 81h work.

    A self-test that was running ends, from NVMe 1.4 with the outcome 9.
    """
    action, nsid, size = quick_methods(drive)[0], drive.nvme.nsid, drive.block_size
    barred = [read(nsid, 0, 1, size), write(nsid, 0, bytes(size), size)]
    barred += [self_test.start(nsid)] if drive.supports("self-test") else []
    barred += [same_format(drive)] if drive.supports("format") else []
    outcomes = [9] if drive.nvme.controller().version >= (1, 4) else range(1, 10)
    before = begin_self_test(drive, policy, must, EXTENDED) if drive.supports("self-test") else None
    with sanitizing(drive, must, sanitize(action)):
        must.succeed(identify(Identify.CONTROLLER))
        must.succeed(get_log(Log.SMART, 512))
        for command in barred:
            reply = drive.nvme.send(command, check=False)
            # Only a sanitize that still runs after the answer is sure to have run before it.
            if drive.nvme.sanitize_log().state != "running":
                needs(command is not barred[0], _LASTS)
                drive.note(f"The sanitize had ended before {command.name!r} could be judged.")
                return
            also = FORMAT_BARRED if command.opcode == Admin.FORMAT else ()
            must.have_status(command, reply, Status.SANITIZE_IN_PROGRESS, *also)
    if before:
        check_ended(drive, must, before, "a sanitize during an extended test", *(0x20 | n for n in outcomes))


@rule(changes=True, opt_in="sanitize", source="pynvme, sanitize_test.py", seconds=_ERASE_S)
def test_sn3_sanitize_survives_a_reset(drive: Drive, must: Due) -> None:
    """A sanitize goes on after a reset, and completes."""
    action, data = quick_methods(drive)[0], written(drive)
    with sanitizing(drive, must, sanitize(action)):
        needs(drive.nvme.sanitize_log().state == "running", _LASTS)
        drive.reset()
    reply = drive.nvme.send(read(drive.nvme.nsid, 0, 1, drive.block_size), check=False)
    must.hold(reply.data != data, "a sanitize, a reset and a read", "the old data", "other data")


@rule(changes=True, opt_in="sanitize", source=_LOG, seconds=_ERASE_S)
def test_sn4_global_data_erased(drive: Drive, must: Due) -> None:
    """Bit 8 of the sanitize status is set after a sanitize, and clear after the next write."""
    with sanitizing(drive, must, sanitize(quick_methods(drive)[-1])):
        pass
    must.equal(drive.nvme.sanitize_log().all_data_erased, True, "log 81h after a sanitize, for bit 8")
    written(drive)
    must.equal(drive.nvme.sanitize_log().all_data_erased, False, "log 81h after a write, for bit 8")


@rule(changes=True, opt_in="sanitize", source=_COMMAND)
def test_sn5_invalid_sanitize(drive: Drive, must: Due, should: Due) -> None:
    """The reserved actions 0 and 7 and a method that is not offered are refused, and the data stays.

    The status should be 0/02.
    """
    missing = [action for action, capability in METHODS.items() if not drive.supports(capability)]
    needs(len(missing) < len(METHODS), "Sanitize")
    data = written(drive)
    for action in (0, 7, *missing):
        refuse_reserved(must, should, sanitize(action))
        drive.nvme.wait_for_sanitize()
    must.equal(drive.read(0), data, "a read after each refused Sanitize")


@rule(METHODS[OVERWRITE], changes=True, opt_in="sanitize", source=f"{_COMMAND}; {_LOG}", seconds=_OVERWRITE_S)
def test_sn6_overwrite_leaves_its_pattern(drive: Drive, must: Due) -> None:
    """An overwrite of one pass without deallocation leaves its pattern, and log 81h counts one pass.

    It takes hours. Its deadline is `deadlines.overwrite`.
    """
    needs(not drive.nvme.controller().sanitize_capabilities & 1 << 29, "Sanitize without deallocation")
    lbas = [region.lba for region in drive.spread(8, blocks=1)]
    for lba in lbas:
        drive.write(lba, drive.random.randbytes(drive.block_size), fua=True)
    with sanitizing(drive, must, sanitize(OVERWRITE, KEEP_ALLOCATED, int.from_bytes(_PATTERN, "little"))):
        pass
    must.equal(drive.nvme.sanitize_log().overwrite_passes, 1, "log 81h after an overwrite, for the passes")
    for lba in lbas:
        must.equal(drive.read(lba), _PATTERN * (drive.block_size // 4), f"a read of block {lba}")
