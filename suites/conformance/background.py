"""Self-tests and sanitizes, which go on after their commands have completed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ssdgate import Drive, DriveFailure, Policy
from ssdgate.nvme import Admin, Log, NvmeCommand, Status

from .rules import Due, needs

SHORT, EXTENDED = 1, 2
BLOCK, OVERWRITE, CRYPTO = 2, 3, 4
METHODS = {BLOCK: "sanitize-block", OVERWRITE: "sanitize-overwrite", CRYPTO: "sanitize-crypto"}
KEEP_ALLOCATED = 1 << 9
FORMAT_BARRED = (Status.INVALID_FORMAT, Status.ACCESS_DENIED, Status.COMMAND_SEQUENCE_ERROR)
"""The answers of a drive that the host's firmware has locked at boot."""
_FAILURE_CLEARS, _ONE_PASS = 1 << 3, 1 << 4
_RESULT_BYTES, _SHOWS_WITHIN_S = 28, 30
_SANITIZE_BARRED = (
    Status.ACCESS_DENIED,
    Status.FIRMWARE_NEEDS_CONVENTIONAL_RESET,
    Status.FIRMWARE_NEEDS_SUBSYSTEM_RESET,
    Status.FIRMWARE_NEEDS_CONTROLLER_RESET,
    0x123,  # a persistent memory region is enabled
)


class SelfTests(NamedTuple):
    running: int
    results: list[bytes]
    """Newest first. The first byte of each has the test above the outcome."""


def self_tests(drive: Drive) -> SelfTests:
    """With the unused results, which `self_test_log` leaves out, and without the progress."""
    page = drive.nvme.get_log(Log.SELF_TEST, 4 + 20 * _RESULT_BYTES)
    return SelfTests(page[0] & 0xF, [page[at:][:_RESULT_BYTES] for at in range(4, len(page), _RESULT_BYTES)])


def when_idle(drive: Drive, patience_s: float) -> SelfTests:
    drive.wait_until(lambda: not self_tests(drive).running, patience_s)
    if (log := self_tests(drive)).running:
        raise DriveFailure(f"a self-test still runs after {patience_s:.0f} s")
    return log


def begin_self_test(drive: Drive, policy: Policy, due: Due, code: int, nsid: int | None = None) -> SelfTests:
    """Returns the log from before. A test from before the run is left to end, and ours may show late."""
    before = when_idle(drive, policy.deadlines.overwrite)
    drive.nvme.start_self_test(extended=code == EXTENDED, nsid=nsid)
    drive.wait_until(lambda: self_tests(drive) != before, _SHOWS_WITHIN_S)
    now = self_tests(drive)
    has_ended = not now.running and _has_one_more(now, before) and now.results[0][0] >> 4 == code
    sent = f"a self-test with code {code}, and log 06h"
    due.hold(now.running == code or has_ended, sent, f"{now.running} in byte 0", f"{code}, or a new result")
    return before


def _has_one_more(now: SelfTests, before: SelfTests) -> bool:
    """Of an unused result, only the first byte is defined."""
    pairs = zip(now.results[1:], before.results, strict=False)
    return all(new == old or new[0] & old[0] & 0xF == 0xF for new, old in pairs)


def check_ended(drive: Drive, due: Due, before: SelfTests, sent: str, *results: int) -> int:
    """No test runs, and the log has one more result, which is among these. Returns it."""
    now = self_tests(drive)
    newest, wanted = now.results[0][0], " or ".join(f"{each:02X}h" for each in results)
    if due.equal(now.running, 0, f"{sent}, and log 06h for byte 0"):
        due.hold(newest in results, f"{sent}, and log 06h", f"the result {newest:02X}h", wanted)
        due.hold(_has_one_more(now, before), f"{sent}, and log 06h", "other results", "each one further down")
    return newest


def same_format(drive: Drive) -> NvmeCommand:
    """A Format that keeps the layout, without a secure erase."""
    return NvmeCommand("format as it is", True, Admin.FORMAT, drive.nvme.nsid, drive.identity.layout)


def sanitize(action: int, flags: int = 0, pattern: int = 0) -> NvmeCommand:
    """A failure can be cleared, and an overwrite makes one pass: a count of 0 would mean sixteen."""
    cdw10 = action | flags | _FAILURE_CLEARS | _ONE_PASS * (action == OVERWRITE)
    name = METHODS.get(action, f"sanitize with action {action}").replace("-", " by ")
    return NvmeCommand(name, True, Admin.SANITIZE, cdw10=cdw10, cdw11=pattern)


def quick_methods(drive: Drive) -> list[int]:
    """The slower one first. An overwrite takes hours, so only its own rule sends one."""
    offered = [each for each in (BLOCK, CRYPTO) if drive.supports(METHODS[each])]
    needs(offered, "Sanitize by block or crypto erase")
    return offered


@contextmanager
def sanitizing(drive: Drive, must: Due, command: NvmeCommand) -> Iterator[list[float]]:
    """After the block, the sanitize has ended, its log is checked, and the list has each progress seen."""
    reply = drive.nvme.send(command, check=False)
    needs(reply.status not in _SANITIZE_BARRED, f"Sanitize in its present state: {reply.words}")
    if not reply.ok:
        must.have_status(command, reply, Status.SUCCESS)
        raise DriveFailure(f"the drive failed {command.name!r}: {reply.words}")
    progress: list[float] = []
    try:
        yield progress
    finally:
        progress += [each.progress for each in drive.nvme.wait_for_sanitize()]
    log, sent = drive.nvme.sanitize_log(), f"{command.name}, and log 81h at its end"
    must.equal(log.status, 1, f"{sent}, for the status")
    must.equal(round(log.progress * 0x10000), 0xFFFF, f"{sent}, for the progress")
    must.equal(log.cdw10, command.cdw10, f"{sent}, for SCDW10")
