"""I/O commands and their errors."""

from dataclasses import replace

from ssdgate import Drive
from ssdgate.nvme import (
    NvmeCommand,
    Status,
    abort,
    deallocate,
    flush,
    io,
    read,
    set_feature,
    verify,
    write,
    write_zeroes,
)

from .blocks import (
    addressing,
    can_compare,
    can_verify,
    copy,
    copy_formats,
    copy_limits,
    middle,
    mixes,
    out_of_range,
    size_limits,
    spoil,
    unit,
    written,
)
from .rules import Due, needs, rule

_MOST_BLOCKS = 0x10000
_ERROR_RECOVERY, _WRITE_CACHE, _DULBE = 0x05, 0x06, 1 << 16
_SPOILS = "write-uncorrectable"


def reading(drive: Drive, lba: int, blocks: int) -> NvmeCommand:
    return read(drive.nvme.nsid, lba, blocks, drive.block_size)


def read_back(due: Due, command: NvmeCommand, data: bytes) -> None:
    if reply := due.succeed(command):
        due.equal(reply.data, data, command.name)


@rule(changes=True, source="tnvme, GrpGeneralCmds")
def test_io1_reserved_opcode(drive: Drive, must: Due) -> None:
    """The reserved opcode 70h gets 0/01, as an admin command and as an I/O command."""
    must.refuse(NvmeCommand("reserved admin command", True, 0x70), Status.INVALID_OPCODE)
    must.refuse(NvmeCommand("reserved I/O command", False, 0x70, drive.nvme.nsid), Status.INVALID_OPCODE)


@rule("abort", source="QEMU, nvme_abort")
def test_io2_abort_of_no_command(drive: Drive, must: Due) -> None:
    """An Abort of a command that does not exist succeeds, and says that nothing was aborted."""
    if reply := must.succeed(command := abort.command(0, 0xFFFF)):
        must.hold(reply.result & 1, command.name, reply.result, "bit 0 of the result set")


@rule(changes=True, source="pynvme, 02_nvm; tnvme, GrpNVMWriteCmd")
def test_io3_end_of_the_namespace(drive: Drive, must: Due, should: Due) -> None:
    """Each command takes the last two blocks, and refuses to go one further. The status should be 0/80."""
    end, data = drive.identity.blocks, drive.random.randbytes(2 * drive.block_size)
    for command in addressing(drive, end - 2, data, spoiling=False):
        must.succeed(command)
    for command in (*addressing(drive, end, data[: drive.block_size]), *addressing(drive, end - 1, data)):
        out_of_range(command, must, should)


@rule(changes=True, source="pynvme, 02_nvm; QEMU, nvme_check_bounds")
def test_io4_address_never_wraps(drive: Drive, must: Due, should: Due) -> None:
    """An LBA of FFFFFFFF00000000h, and a range that passes 2^64, are refused and leave block 0 as it is.

    The status should be 0/80.
    """
    kept, data = written(drive, 0, 1), drive.random.randbytes(2 * drive.block_size)
    for command in (*addressing(drive, 2**64 - 2**32, data), *addressing(drive, 2**64 - 1, data)):
        out_of_range(command, must, should)
    read_back(must, reading(drive, 0, 1), kept)


@rule(changes=True, source="pynvme, 02_nvm/read_test.py; tnvme")
def test_io5_fua_and_limited_retry(drive: Drive, must: Due) -> None:
    """Read and Write move the right data with each mix of FUA and Limited Retry."""
    lba, blocks, flags = middle(drive), unit(drive), ("FUA", "Limited Retry")
    for command in mixes(write(drive.nvme.nsid, lba, written(drive, lba, blocks), drive.block_size), *flags):
        data = drive.random.randbytes(len(command.payload))
        if must.succeed(replace(command, payload=data)):
            for each in mixes(reading(drive, lba, blocks), *flags):
                read_back(must, each, data)


@rule(changes=True, source="pynvme, 02_nvm/flush_test.py")
def test_io6_flush(drive: Drive, must: Due, should: Due) -> None:
    """Flush succeeds and changes no data, with the write cache on or off. So it should without a cache."""
    has_cache, lba = drive.supports("write-cache"), middle(drive)
    due = must if has_cache else should
    for on in (1, 0) if has_cache else (0,):
        if has_cache:  # FT-11 judges this command
            drive.nvme.send(set_feature(_WRITE_CACHE, on), check=False)
        drive.write(lba, data := drive.random.randbytes(drive.block_size))
        due.succeed(flush(drive.nvme.nsid))
        read_back(due, reading(drive, lba, 1), data)


@rule("compare", changes=True, source="pynvme, 02_nvm/compare_test.py; nvme-cli, compare test")
def test_io7_compare(drive: Drive, must: Due) -> None:
    """Compare succeeds for equal data, gets 2/85 for one wrong bit at either end, and changes nothing."""
    needs(can_compare(drive), "Compare in this LBA format on this host")
    lba, blocks = middle(drive), 2 * unit(drive)
    data = written(drive, lba, blocks)
    must.succeed(equal := io.compare(drive.nvme.nsid, lba, data, drive.block_size))
    drive.expect_media_errors(2)  # 2/85 is of their status type, so a drive may count it
    for at in (0, len(data) - 1):
        other = data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]
        must.refuse(
            replace(equal, name=f"{equal.name}, byte {at} wrong", payload=other), Status.COMPARE_FAILURE
        )
    read_back(must, reading(drive, lba, blocks), data)


@rule(changes=True, source="nvme-cli, verify test")
def test_io8_verify(drive: Drive, must: Due) -> None:
    """Verify of written blocks succeeds without a buffer, and changes nothing."""
    needs(can_verify(drive), "verify")
    lba, blocks = middle(drive), unit(drive)
    data = written(drive, lba, blocks)
    must.succeed(verify.command(drive.nvme.nsid, lba, blocks))
    read_back(must, reading(drive, lba, blocks), data)


@rule(source="QEMU, nvme_verify")
def test_io9_verify_size_limit(drive: Drive, must: Due, should: Due) -> None:
    """A Verify as large as VSL succeeds. A larger one should get 0/02, unless ONCS bit 7 makes VSL advice."""
    most = size_limits(drive).verify_bytes // drive.block_size
    needs(0 < most < min(_MOST_BLOCKS, drive.identity.blocks), "a limit for Verify that a command can pass")
    # The limit may count the metadata too.
    fitting = most * drive.block_size // (drive.block_size + drive.nvme.namespace().metadata_bytes)
    must.succeed(verify.command(drive.nvme.nsid, 0, max(1, fitting)))
    command, advice = (
        verify.command(drive.nvme.nsid, 0, most + 1),
        [Status.SUCCESS] * drive.supports("verify"),
    )
    should.refuse(command, Status.INVALID_FIELD, *advice)


@rule(_SPOILS, changes=True, source="pynvme, 02_nvm/write_uncorrectable_test.py; nvme-cli, writeuncor test")
def test_io10_uncorrectable_blocks_fail_reads(drive: Drive, must: Due, should: Due) -> None:
    """After Write Uncorrectable, a read of its blocks gets 2/81. Their neighbours should keep their data."""
    lba, blocks = middle(drive), unit(drive)
    around = {at: written(drive, at, blocks) for at in (lba - blocks, lba + blocks)}
    spoil(drive, lba, blocks)
    drive.expect_media_errors(3 * blocks + 2)
    for first, count in dict.fromkeys(((lba, blocks), (lba, 1), (lba + blocks - 1, 1))):
        must.refuse(reading(drive, first, count), Status.UNRECOVERED_READ_ERROR)
    for at, data in around.items():
        read_back(should, reading(drive, at, blocks), data)


@rule(_SPOILS, changes=True, seconds=5)
def test_io11_uncorrectable_blocks_stay_so(drive: Drive, should: Due) -> None:
    """Blocks that were made uncorrectable get 2/81 after a reset too, from Read, Compare and Verify."""
    nsid, lba, blocks, compares = drive.nvme.nsid, middle(drive), unit(drive), can_compare(drive)
    data = written(drive, lba, blocks)
    spoil(drive, lba, blocks)
    drive.flush()
    drive.reset()
    drive.expect_media_errors(3 * blocks)
    should.refuse(reading(drive, lba, blocks), Status.UNRECOVERED_READ_ERROR)
    if compares:
        should.refuse(io.compare(nsid, lba, data, drive.block_size), Status.UNRECOVERED_READ_ERROR)
    if can_verify(drive):
        should.refuse(verify.command(nsid, lba, blocks), Status.UNRECOVERED_READ_ERROR)


@rule(_SPOILS, changes=True, source="pynvme, 02_nvm/write_uncorrectable_test.py; nvme-cli, writeuncor test")
def test_io12_write_cures_uncorrectable(drive: Drive, must: Due) -> None:
    """A write makes uncorrectable blocks readable again, with the new data."""
    lba, blocks = middle(drive), unit(drive)
    spoil(drive, lba, blocks)
    drive.expect_media_errors(blocks)
    must.refuse(reading(drive, lba, blocks))
    read_back(must, reading(drive, lba, blocks), written(drive, lba, blocks))


@rule("write-zeroes", changes=True, source="pynvme, 02_nvm/write_zeroes_test.py; nvme-cli, writezeros test")
def test_io13_write_zeroes(drive: Drive, must: Due) -> None:
    """Write Zeroes clears its blocks and no others, with each mix of Deallocate, FUA and Limited Retry."""
    lba, blocks, size = middle(drive), 3 * unit(drive), drive.block_size
    flags = ["FUA", "Limited Retry", *["Deallocate"] * (drive.nvme.controller().version >= (1, 3))]
    cleared = min(blocks - 2, size_limits(drive).zeroes_bytes // size or blocks)
    for command in mixes(write_zeroes(drive.nvme.nsid, lba + 1, cleared), *flags):
        data = written(drive, lba, blocks)
        if must.succeed(command):
            due = data[:size] + bytes(cleared * size) + data[(1 + cleared) * size :]
            must.equal(drive.read(lba, blocks), due, f"{command.name}, then a read of {blocks} at {lba}")


@rule(
    "write-zeroes",
    changes=True,
    source="pynvme, 02_nvm/write_zeroes_test.py; Linux, nvme_init_non_mdts_limits",
)
def test_io14_write_zeroes_beyond_mdts(drive: Drive, must: Due, should: Due) -> None:
    """MDTS does not limit Write Zeroes: only WZSL does. Before NVMe 1.4, this rule is advisory."""
    controller, lba, size = drive.nvme.controller(), middle(drive), drive.block_size
    blocks = (controller.max_transfer_bytes or 2**48) // size + 1
    limit = size_limits(drive).zeroes_bytes // (size + drive.nvme.namespace().metadata_bytes)
    needs(blocks <= min(limit or _MOST_BLOCKS, _MOST_BLOCKS, lba), "a Write Zeroes larger than MDTS")
    due, ends = must if controller.version >= (1, 4) else should, (lba, lba + blocks - 1)
    for at in ends:
        written(drive, at, 1)
    if due.succeed(write_zeroes(drive.nvme.nsid, lba, blocks)):
        for at in ends:
            read_back(due, reading(drive, at, 1), bytes(size))


@rule("trim", changes=True)
def test_io15_deallocation_past_the_end(drive: Drive, should: Due) -> None:
    """Dataset Management gets 0/80 for a range that passes the end of the namespace."""
    should.refuse(deallocate(drive.nvme.nsid, [(drive.identity.blocks - 1, 2)]), Status.LBA_OUT_OF_RANGE)


@rule("trim", changes=True, source="tnvme, GrpNVMDatasetMgmtCmd; QEMU, nvme_dsm")
def test_io16_hints_change_no_data(drive: Drive, must: Due) -> None:
    """Dataset Management without Deallocate takes 256 ranges, or what DMRL allows, and keeps the data."""
    lba, blocks, limits = middle(drive), min(unit(drive), drive.limits.trim_range_blocks), drive.limits
    count = min(limits.trim_ranges, (limits.trim_blocks or 2**32) // blocks)
    data, ranges = written(drive, lba, count * blocks), [(lba + n * blocks, blocks) for n in range(count)]
    # None; typical use at normal latency; frequent use at low latency, in sequence and soon to be written.
    for attributes in (0, 0x21, 0x735):
        must.succeed(io.hint(drive.nvme.nsid, ranges, attributes))
    must.equal(drive.read(lba, count * blocks), data, "a read of the ranges after the hints")


@rule("trim", since=(1, 2), changes=True, source="QEMU, nvme_check_dulbe")
def test_io17_error_for_deallocated_blocks(drive: Drive, must: Due, should: Due) -> None:
    """Written blocks can be read with DULBE set, and deallocated ones with it clear.

    With DULBE set, a deallocated block should get 2/87. A drive need not deallocate what it is asked to.
    """
    needs(drive.nvme.namespace().page[24] & 1 << 2, "the error for deallocated blocks (DULBE)")
    nsid, lba, blocks = drive.nvme.nsid, middle(drive), 2**20 // drive.block_size
    others = drive.nvme.get_feature(_ERROR_RECOVERY, nsid=nsid) & ~_DULBE
    written(drive, lba, blocks)
    drive.trim(drive.blocks(lba, blocks))
    data, trimmed = written(drive, lba, unit(drive)), reading(drive, lba + blocks // 2, unit(drive))
    drive.expect_media_errors(unit(drive))
    drive.nvme.set_feature(_ERROR_RECOVERY, others | _DULBE, nsid=nsid)
    should.refuse(trimmed, Status.DEALLOCATED_OR_UNWRITTEN_BLOCK)
    read_back(must, reading(drive, lba, unit(drive)), data)
    drive.nvme.set_feature(_ERROR_RECOVERY, others, nsid=nsid)
    must.succeed(trimmed)


@rule("copy", changes=True, source="nvme-cli, copy test; QEMU, nvme_do_copy")
def test_io18_copy(drive: Drive, must: Due, should: Due) -> None:
    """Copy puts its ranges at the target in their order, and changes nothing else.

    A source or a target past the end is refused. The status should be 0/80.
    """
    limits, lba, size, end = copy_limits(drive), middle(drive), drive.block_size, drive.identity.blocks
    count = min(3, limits.ranges, limits.blocks)
    blocks = min(3, limits.range_blocks, limits.blocks // count)
    data, starts, to = written(drive, lba, 32), (8, 0, 4)[:count], 16
    if must.succeed(command := copy(drive, [(lba + at, blocks) for at in starts], lba + to)):
        copied = b"".join(data[at * size : (at + blocks) * size] for at in starts)
        due = data[: to * size] + copied + data[to * size + len(copied) :]
        must.equal(drive.read(lba, 32), due, f"{command.name}, then a read of 32 at {lba}")
    command = copy(drive, [(end - blocks + 1, blocks)], lba)
    out_of_range(replace(command, name=f"{command.name}, from past the end"), must, should)
    out_of_range(copy(drive, [(lba, blocks)], end - blocks + 1), must, should)


@rule("copy", changes=True, source="QEMU, nvme_copy, nvme_do_copy and nvme_check_copy_mcl")
def test_io19_copy_limits(drive: Drive, must: Due) -> None:
    """A Copy beyond MSRC, MSSRL or MCL gets 1/83. One with a format that OCFS lacks gets 0/02."""
    limits, to = copy_limits(drive), middle(drive)
    whole, rest = divmod(limits.blocks + 1, limits.range_blocks)
    beyond = {"MSRC": [1] * (limits.ranges + 1), "MSSRL": [limits.range_blocks + 1]}
    if whole + bool(rest) <= limits.ranges:
        beyond["MCL"] = [limits.range_blocks] * whole + [rest] * bool(rest)
    for limit, sizes in beyond.items():
        if len(sizes) <= 256 and sum(sizes) <= to:
            command = copy(drive, [(0, blocks) for blocks in sizes], to)
            must.refuse(replace(command, name=f"{command.name}, beyond {limit}"), Status.SIZE_LIMIT_EXCEEDED)
    if not copy_formats(drive) >> 15:
        # Nothing says how long a range of this format is, so the buffer is a whole page.
        command = copy(drive, [(0, 1)], to)
        words, payload = command.cdw12 | 15 << 8, command.payload.ljust(4096, b"\0")
        must.refuse(
            replace(command, name="copy in format 15", cdw12=words, payload=payload), Status.INVALID_FIELD
        )
