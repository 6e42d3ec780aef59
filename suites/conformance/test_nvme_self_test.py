"""Device Self-test. One that still runs when a rule ends is aborted."""

from dataclasses import replace

from ssdgate import Drive, Policy
from ssdgate.nvme import ALL_NAMESPACES, Status, self_test

from .background import (
    EXTENDED,
    FORMAT_BARRED,
    SHORT,
    begin_self_test,
    check_ended,
    same_format,
    self_tests,
    when_idle,
)
from .feature_values import BASE, refuse_reserved
from .rules import Due, needs, rule

_SELF_TEST = "self-test"
_SOURCE = f"{BASE}, 5.1.5; pynvme, dst_test.py"
_ABORTS = "NVMe Base 2.2, Device Self-test Operations; pynvme, dst_test.py"
_PASSED_SHORT, _UNUSED, _SHORT_S = 0x10, 0xF, 120


@rule(_SELF_TEST, source=_SOURCE, seconds=3 * _SHORT_S)
def test_st1_short_self_test(drive: Drive, policy: Policy, must: Due, should: Due) -> None:
    """A short test of the controller, one namespace or all is logged as 10h. It should end within 2 minutes.

    Every other result in the log names a test, or has the outcome Fh.
    """
    for nsid in (0, drive.nvme.nsid, ALL_NAMESPACES):
        before, sent = begin_self_test(drive, policy, must, SHORT, nsid), f"a short test of NSID {nsid:#x}"
        seconds = drive.wait_until(lambda: not self_tests(drive).running, policy.deadlines.self_test)
        should.hold(seconds <= _SHORT_S, sent, f"still running after {seconds:.0f} s", "an end within 120 s")
        check_ended(drive, must, before, sent, _PASSED_SHORT)
        if seconds > policy.deadlines.self_test:
            break
    for result, *_ in self_tests(drive).results:
        must.hold(result >> 4 or result == _UNUSED, "log 06h", f"the result {result:02X}h", "0Fh if unused")


@rule(_SELF_TEST, source=_SOURCE)
def test_st2_one_self_test_at_a_time(drive: Drive, policy: Policy, must: Due) -> None:
    """A short or an extended test gets 1/1D while another one runs."""
    begin_self_test(drive, policy, must, EXTENDED)
    needs(must.broken or self_tests(drive).running, "a self-test that lasts until the next command")
    for extended in (False, True):
        must.refuse(self_test.start(drive.nvme.nsid, extended=extended), Status.SELF_TEST_IN_PROGRESS)


@rule(_SELF_TEST, source=_SOURCE)
def test_st3_abort_of_a_self_test(drive: Drive, policy: Policy, must: Due, should: Due) -> None:
    """An abort ends a test with the result 11h or 21h. With none running, it leaves the log as it is.

    A short test that passes instead is only advisory: it may have ended first.
    """
    before, sent = begin_self_test(drive, policy, must, SHORT), "an abort of a short test"
    drive.nvme.abort_self_test()
    result = check_ended(drive, must, before, sent, 0x11, _PASSED_SHORT)
    should.hold(result != _PASSED_SHORT, sent, "the result 10h", "11h")
    before = begin_self_test(drive, policy, must, EXTENDED)
    drive.nvme.abort_self_test()
    check_ended(drive, must, before, "an abort of an extended test", 0x21)
    before = self_tests(drive)
    drive.nvme.abort_self_test()
    must.hold(self_tests(drive) == before, "an abort with no test running", "a changed log", "the same log")


@rule(_SELF_TEST, changes=True, source=_ABORTS, seconds=10)
def test_st4_reset_during_a_self_test(drive: Drive, policy: Policy, must: Due, should: Due) -> None:
    """A reset ends a short test with the result 12h. An extended test runs on.

    A test that passes instead is only advisory: it may have ended first.
    """
    before, sent = begin_self_test(drive, policy, must, SHORT), "a reset during a short test"
    drive.reset()
    result = check_ended(drive, must, before, sent, 0x12, _PASSED_SHORT)
    should.hold(result != _PASSED_SHORT, sent, "the result 10h", "12h")
    drive.nvme.abort_self_test()
    before, sent = begin_self_test(drive, policy, must, EXTENDED), "a reset during an extended test"
    drive.reset()
    drive.wait_until(lambda: self_tests(drive) != before, "30 s")  # it may take a moment to resume
    now = self_tests(drive)
    due = should if now != before and now.results[0][0] == 0x20 and not now.running else must
    due.equal(now.running, EXTENDED, f"{sent}, and log 06h for byte 0")


@rule(_SELF_TEST, "format", erases=True, source=_ABORTS, seconds=30)
def test_st5_format_ends_a_self_test(drive: Drive, policy: Policy, must: Due) -> None:
    """A Format of the namespace ends its self-test with the outcome 4. SN-2 has the same for Sanitize."""
    before, command = begin_self_test(drive, policy, must, EXTENDED), same_format(drive)
    needs(must.broken or self_tests(drive).running, "a self-test that lasts until the next command")
    reply = drive.nvme.send(command, check=False)
    needs(reply.status not in FORMAT_BARRED, f"Format in its present state: {reply.words}")
    if must.have_status(command, reply, Status.SUCCESS):
        check_ended(drive, must, before, "a Format during an extended test", 0x24)


@rule(_SELF_TEST, changes=True, source=_SOURCE)
def test_st6_invalid_self_test(drive: Drive, policy: Policy, must: Due, should: Due) -> None:
    """An NSID past NN gets 0/0B. The reserved code 0 is refused, and its status should be 0/02."""
    when_idle(drive, policy.deadlines.overwrite)
    drive.nvme.undo_with(self_test.abort())
    if (past := drive.nvme.controller().max_namespaces + 1) < ALL_NAMESPACES:
        must.refuse(self_test.start(past), Status.INVALID_NAMESPACE_OR_FORMAT)
    refuse_reserved(must, should, replace(self_test.abort(drive.nvme.nsid), name="self-test 0", cdw10=0))
