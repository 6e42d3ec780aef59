"""The general-purpose logs."""

from dataclasses import replace

from ssdgate import Drive, ata
from ssdgate.ata import Error, Log

from .ata_helpers import refuse_unless_barred, sums_to_zero
from .rules import Due, needs, rule

_LOGS = "general-logs"
_RESERVED_LOGS, _HOST_LOGS = range(0x70, 0x80), range(0x80, 0xA0)
_STATIC_LOGS = (Log.DIRECTORY, *_HOST_LOGS)
_POWER_ON_RESETS, _CRC_ERRORS, _LINK_RESETS = 8, 0x001, 0x00A
_COMMANDS, _BLOCKS = 64, 16
# By offset in page 1 of the statistics.
_TRAFFIC = {
    24: ("sectors written", _COMMANDS * _BLOCKS),
    32: ("write commands", _COMMANDS),
    40: ("sectors read", _COMMANDS * _BLOCKS),
    48: ("read commands", _COMMANDS),
}


def listed(first_page: bytes) -> bytes:
    """The pages that page 0 of log 04h or 30h lists."""
    return first_page[9 : 9 + first_page[8]]


@rule(_LOGS, source="Linux, ata_read_log_directory")
def test_at9_log_directory(drive: Drive, must: Due) -> None:
    """The log directory can be read, and its word 0 is 1."""
    must.equal(int.from_bytes(drive.ata.log(Log.DIRECTORY)[:2], "little"), 1, "a read of log 00h, word 0")


@rule(_LOGS, seconds=5)
def test_at10_listed_logs_can_be_read(drive: Drive, should: Due) -> None:
    """The first and the last page of each listed standard log can be read, also by DMA if offered."""
    by_dma = drive.ata.identify().has_log_dma
    standard = {log: pages for log, pages in drive.ata.log_directory().items() if log < _HOST_LOGS.stop}
    for log, pages in ({Log.DIRECTORY: 1} | standard).items():
        for page in sorted({0, pages - 1}):
            first = should.succeed(ata.read_log(log, page))
            again = should.succeed(ata.read_log(log, page, dma=True)) if by_dma else None
            if first and again and log in _STATIC_LOGS:
                should.equal(again.data, first.data, f"a read of log {log:02X}h, page {page}, by DMA")


@rule(_LOGS, source="QEMU, ide_read_log, in a patch that cites ACS-6 7.25.5")
def test_at11_missing_log_is_aborted(drive: Drive, must: Due, should: Due) -> None:
    """A read of an unlisted log, or of a page past a log's end, is aborted. So should a count of 0 be."""
    directory = drive.ata.log_directory()
    for log in [log for log in _RESERVED_LOGS if log not in directory][:1]:
        must.refuse(ata.read_log(log), Error.ABORTED)
    for log in (Log.EXTENDED_ERRORS, Log.DEVICE_STATISTICS, _HOST_LOGS[0]):
        if log in directory:
            must.refuse(ata.read_log(log, directory[log]), Error.ABORTED)
    # The buffer holds the whole log, whatever the drive makes of the count.
    nothing = replace(ata.read_log(Log.DIRECTORY, pages=0), name="read 0 pages of log 0")
    refuse_unless_barred(drive, should, nothing, Error.ABORTED)


@rule(_LOGS, source="QEMU, ide_fill_identify_device_log, in a patch that cites ACS-6 9.11")
def test_at12_identify_data_log(drive: Drive, must: Due, should: Due) -> None:
    """Page 2 of log 30h has the capacity of IDENTIFY. Page 0 should list 0 to 2, and page 1 be IDENTIFY."""
    needs(drive.ata.log_directory().get(Log.IDENTIFY_DATA, 0) > 2, "the Identify Device Data log")
    device, pages = drive.ata.identify(), listed(drive.ata.log(Log.IDENTIFY_DATA))
    should.hold(
        {0, 1, 2} <= set(pages), "a read of log 30h, page 0", f"the pages {list(pages)}", "0, 1 and 2"
    )
    if 1 in pages:
        should.equal(drive.ata.log(Log.IDENTIFY_DATA, 1), device.page, "a read of log 30h, page 1")
    if 2 in pages:
        capacity = int.from_bytes(drive.ata.log(Log.IDENTIFY_DATA, 2)[8:14], "little")
        must.equal(capacity, device.sectors, "a read of log 30h, page 2, the capacity")


@rule(_LOGS, "device-statistics", source="smartmontools, print_device_statistics_page")
def test_at13_statistics_pages(drive: Drive, must: Due, should: Due) -> None:
    """A listed page of log 04h has its number in byte 2, or is empty. What is valid should be supported."""
    first = drive.ata.log(Log.DEVICE_STATISTICS)
    must.equal(first[2], 0, "a read of log 04h, page 0, byte 2")
    for number in sorted(set(listed(first)) - {0, 0xFF}):  # the last is the vendor's
        sent = f"a read of log 04h, page {number}"
        if stated := drive.ata.log(Log.DEVICE_STATISTICS, number)[2]:
            must.equal(stated, number, f"{sent}, byte 2")
        for offset, entry in drive.ata.statistics(number).items():
            sound = entry.is_supported or not entry.is_valid
            should.hold(sound, f"{sent}, byte {offset}", "bit 62 without bit 63", "both, or no bit 62")


@rule(_LOGS, "device-statistics", changes=True, seconds=5)
def test_at14_statistics_count_io(drive: Drive, should: Due) -> None:
    """The sectors and commands in page 1 of log 04h rise by what was sent. Power-on resets do not fall."""
    needs(1 in listed(drive.ata.log(Log.DEVICE_STATISTICS)), "general statistics")

    def counters() -> dict[int, int]:
        return {at: it.value for at, it in drive.ata.statistics(1).items() if it.is_supported and it.is_valid}

    def rises(before: dict[int, int]) -> dict[int, int]:
        now = counters()
        return {at: (now.get(at, before[at]) - before[at]) % 2**32 for at in _TRAFFIC if at in before}

    def counted_io() -> dict[int, int]:
        before = counters()
        for lba in range(0, _COMMANDS * _BLOCKS, _BLOCKS):
            drive.write(lba, drive.random.randbytes(_BLOCKS * drive.block_size))
            drive.read(lba, _BLOCKS)
        drive.flush()
        drive.wait_until(lambda: all(rises(before).values()), "6 min")
        return rises(before)

    first = counters()
    needs(first.keys() & _TRAFFIC, "statistics of reads and writes")
    # A counter that lags holds earlier I/O too, so the second round is judged.
    if all((risen := counted_io()).values()):
        risen = counted_io()
    for at, rise in risen.items():
        name, sent = _TRAFFIC[at]
        should.hold(
            sent <= rise < 2 * sent, f"{sent} {name}", f"a rise of {rise}", "that many, or a few more"
        )
    if (old := first.get(_POWER_ON_RESETS)) is not None:
        new = counters().get(_POWER_ON_RESETS, 0)
        should.hold(new >= old, "a second read of the power-on resets", new, f"{old} or more")


@rule(_LOGS, source="smartmontools, PrintSataPhyEventCounters")
def test_at15_phy_counters(drive: Drive, must: Due, should: Due) -> None:
    """Log 11h sums to 0. It should count CRC errors and resets, and reading should raise neither.

    A rise may be the cable's fault.
    """
    before = drive.ata.phy_counters()
    sums_to_zero(must, drive.ata.log(Log.PHY_EVENTS), "a read of log 11h")
    drive.read(0, min(drive.identity.blocks, 2**23 // drive.block_size))
    after = drive.ata.phy_counters()
    for counter in (_CRC_ERRORS, _LINK_RESETS):
        if should.hold(counter in before, "a read of log 11h", f"no counter {counter:03X}h", "that counter"):
            should.equal(after.get(counter), before[counter], f"8 MiB of reads, then counter {counter:03X}h")


@rule(_LOGS, changes=True, seconds=5)
def test_at16_host_logs(drive: Drive, should: Due) -> None:
    """Each host log, 80h to 9Fh, has 16 pages. What is written to one is there after a reset."""
    directory = drive.ata.log_directory()
    for log in _HOST_LOGS:
        should.equal(directory.get(log, 0), 16, f"a read of log 00h, the pages of log {log:02X}h")
    if not (log := max(directory.keys() & _HOST_LOGS, default=0)):
        return
    # Writing what is there already shows that it can be put back.
    restore, data = ata.write_log(log, drive.ata.log(log)), drive.random.randbytes(512)
    drive.ata.send(restore)
    drive.ata.undo_with(restore)
    drive.ata.send(ata.write_log(log, data))
    drive.reset()
    should.equal(drive.ata.log(log), data, f"a write of log {log:02X}h, a reset and a read")
