"""SMART, its self-tests, and SCT."""

from collections.abc import Callable

from ssdgate import Drive, ata
from ssdgate.ata import Error, Log, Op, Smart

from .ata_helpers import ACS4, returned_lba, sums_to_zero
from .rules import Due, needs, rule

_SOUND, _FAILING = 0xC24F, 0x2CF4
_BY_THE_HOST, _BY_A_RESET, _RUNNING = 1, 2, 15


@rule("smart", source="smartmontools, ataReadSmartValues, ataReadErrorLog and ataReadSelfTestLog")
def test_at17_smart_checksums(drive: Drive, must: Due) -> None:
    """The SMART data sums to 0 modulo 256, and so do SMART logs 01h and 06h where the drive has them."""
    data = drive.ata.smart_data()
    sums_to_zero(must, data.page, "SMART READ DATA")
    for log, offered in ((Log.SUMMARY_ERRORS, data.has_error_log), (Log.SELF_TESTS, data.has_self_test)):
        if offered and (reply := drive.ata.send(ata.smart_log(log), check=False)):
            sums_to_zero(must, reply.data, f"SMART READ LOG {log:02X}h")


@rule("smart", source="smartmontools, smartcommandhandler; QEMU, cmd_smart")
def test_at18_smart_status(drive: Drive, must: Due) -> None:
    """SMART RETURN STATUS gives C24Fh in LBA bits 23:8, or 2CF4h for a failing drive."""
    status = returned_lba(drive, ata.smart(Smart.RETURN_STATUS)) >> 8 & 0xFFFF
    must.hold(status in (_SOUND, _FAILING), "SMART RETURN STATUS", f"{status:04X}h", "C24Fh or 2CF4h")


@rule("smart", changes=True, source="QEMU, cmd_smart")
def test_at19_invalid_smart_is_aborted(drive: Drive, must: Due) -> None:
    """SMART without C24Fh in its LBA, or with a reserved feature, is aborted."""
    must.refuse(ata.non_data(Op.SMART, Smart.RETURN_STATUS), Error.ABORTED)
    must.refuse(ata.smart(0x00), Error.ABORTED)


@rule("smart", changes=True, source="smartmontools, ataDoesSmartWork; QEMU, cmd_smart")
def test_at20_smart_off(drive: Drive, must: Due, should: Due) -> None:
    """While SMART is off, SMART READ DATA is aborted, and w85 bit 0 should be clear."""
    needs(drive.ata.identify().major_version < ACS4, "switching SMART off, which is obsolete from ACS-4")
    enable = ata.smart(Smart.ENABLE)
    if not should.succeed(enable):
        return
    drive.ata.undo_with(enable)
    try:
        if should.succeed(ata.smart(Smart.DISABLE)):
            must.refuse(ata.smart_data(), Error.ABORTED)
            should.equal(drive.ata.identify().smart_on, False, "SMART DISABLE, then IDENTIFY, w85 bit 0")
    finally:
        drive.ata.send(enable)  # now, for the health check
    must.succeed(ata.smart_data())


@rule("smart", "self-test", source="smartmontools, ataPrintSmartSelfTestlog; QEMU, cmd_smart", seconds=120)
def test_at21_short_smart_self_test(drive: Drive, must: Due, should: Due) -> None:
    """A short self-test takes the next place in SMART log 06h. It should pass, and w84 bit 1 offer it."""

    def newest() -> tuple[int, int]:
        return next(((entry.slot, entry.routine) for entry in drive.ata.self_tests()), (0, 0))

    needs(drive.ata.send(ata.smart_log(Log.SELF_TESTS), check=False), "SMART log 06h")
    should.equal(drive.ata.identify().has_self_test, True, "IDENTIFY, w84 bit 1")
    ended = drive.wait_until(lambda: drive.ata.smart_data().self_test_status != _RUNNING, "1 h") <= 3600
    needs(ended, "a self-test now: an earlier one is still running")
    due = (newest()[0] % 21 + 1, 1)
    result = drive.self_test()
    should.hold(result.passed, "a short self-test", result.words, "status 0")
    drive.wait_until(lambda: newest() == due, "10 s")
    must.equal(newest(), due, "a short self-test, then log 06h, the index and that entry's test")


@rule("smart", "self-test", changes=True, seconds=10)
def test_at22_self_test_is_aborted(drive: Drive, should: Due) -> None:
    """An extended self-test ends with status 1 after subcommand 7Fh, and with status 2 after a reset."""

    def status() -> int:
        return drive.ata.smart_data().self_test_status

    def stop(name: str, act: Callable[[], object], due: int) -> None:
        drive.ata.start_self_test(extended=True)
        drive.wait_until(lambda: status() == _RUNNING, "3 s")
        needs(status() == _RUNNING or should.tried, "a self-test that lasts long enough to be aborted")
        try:
            act()
            drive.wait_until(lambda: status() != _RUNNING, "10 s")
            should.equal(status(), due, f"an extended self-test and {name}, then the status")
        finally:
            drive.ata.send(ata.abort_self_test(), check=False)

    stop("7Fh", drive.ata.abort_self_test, _BY_THE_HOST)
    stop("a reset", drive.reset, _BY_A_RESET)


@rule("smart", source="smartmontools, ataReadSCTTempHist")
def test_at23_sct_data_table(drive: Drive, must: Due) -> None:
    """After the temperature history is read, the SCT status has action 5, function 1 and status 0."""
    needs(drive.ata.identify().has_sct_tables, "SCT data tables")
    needs(drive.ata.sct_status().extended_status != 0xFFFF, "an SCT command now: another is running")
    drive.ata.send(ata.sct_temperatures())
    drive.ata.smart_log(Log.SCT_DATA)
    status = drive.ata.sct_status()
    found = (status.action, status.function, status.extended_status)
    must.equal(found, (5, 1, 0), "a read of SCT table 2, then the action, function and status in log E0h")
