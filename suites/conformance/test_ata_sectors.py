"""Reads, writes, TRIM, and their errors."""

from dataclasses import replace

from ssdgate import Drive, ata
from ssdgate.ata import Error, Op

from .ata_helpers import OUT_OF_RANGE, marked, read, refuse_unless_barred, unless_barred
from .rules import Due, needs, rule

_SPOILED = 0x1238
_FOUR_BYTES = 0x1234560  # an LBA with bits in each register of a 28-bit command


def spoil(drive: Drive) -> None:
    """Without logging, which would leave media errors in SMART for good."""
    marked(drive, _SPOILED, 8)
    drive.expect_media_errors(1)
    drive.ata.write_uncorrectable(_SPOILED)


@rule(changes=True, source="QEMU, ide_sect_range_ok; Linux, ata_to_sense_error")
def test_at30_past_the_end(drive: Drive, must: Due) -> None:
    """A read or write at the capacity, across it or at 2^48 - 1 gets IDNF or is aborted. Sector 0 stays."""
    needs(drive.ata.identify().has_48_bit_addresses, "48-bit addresses")
    data, end, size = marked(drive, 0), drive.identity.blocks, drive.block_size
    for lba, blocks in ((end, 1), (end - 1, 2), (2**48 - 1, 1)):
        must.refuse(read(drive, lba, blocks), *OUT_OF_RANGE)
        must.refuse(ata.write(lba, drive.random.randbytes(blocks * size), size), *OUT_OF_RANGE)
    must.equal(drive.read(0), data, "writes past the end, then a read of sector 0")


@rule(changes=True, source="Linux, ata_rw_cmds and ata_build_rw_tf")
def test_at31_transfers_agree(drive: Drive, must: Due, should: Due) -> None:
    """What any write command wrote, each read command returns.

    That is advisory for queued commands, and for a count of 0 in a 28-bit command, which moves 256 sectors.
    """
    device, size = drive.ata.identify(), drive.block_size
    lba, has_28_bits = min(_FOUR_BYTES, device.sectors - 256), not device.lacks_28_bit_commands
    writes = [Op.WRITE_SECTORS_EXT, Op.WRITE_DMA_EXT, *[Op.WRITE_DMA_FUA_EXT] * device.has_fua]
    reads = [Op.READ_SECTORS_EXT, Op.READ_DMA_EXT, *[Op.READ_SECTORS, Op.READ_DMA] * has_28_bits]
    for writer in (*writes, *[Op.WRITE_SECTORS, Op.WRITE_DMA] * has_28_bits):
        write = ata.write(lba, drive.random.randbytes(size), size, by=writer)
        drive.ata.send(write)
        for command in (read(drive, lba, by=reader) for reader in reads):
            must.equal(drive.ata.send(command).data, write.payload, f"{write.name}, then {command.name}")

    def agree(blocks: int, writer: Op, reader: Op) -> None:
        data = drive.random.randbytes(blocks * size)
        for command in (ata.write(lba, data, size, by=writer), read(drive, lba, blocks, reader)):
            reply = unless_barred(drive, command)
            if reply is None or not should.hold(reply.ok, command.name, reply.words, "success"):
                return
            should.equal(reply.data or drive.read(lba, blocks), data, command.name)

    if device.has_ncq:
        agree(8, Op.WRITE_FPDMA_QUEUED, Op.READ_FPDMA_QUEUED)
    if has_28_bits and drive.limits.transfer_blocks >= 256:
        agree(256, Op.WRITE_DMA, Op.READ_DMA)


@rule("verify", source="Linux, ata_scsi_verify_xlat")
def test_at32_read_verify(drive: Drive, must: Due, should: Due) -> None:
    """READ VERIFY EXT succeeds within the drive. Past the end it should get IDNF, or be aborted."""
    end = drive.identity.blocks
    must.succeed(ata.verify(0, 8))
    must.succeed(ata.verify(end - 1))
    should.refuse(ata.verify(end), *OUT_OF_RANGE)
    should.refuse(ata.verify(end - 1, 2), *OUT_OF_RANGE)


@rule("write-uncorrectable", changes=True, source="hdparm, --make-bad-sector and --repair-sector", seconds=5)
def test_at33_write_uncorrectable(drive: Drive, must: Due, should: Due) -> None:
    """An uncorrectable sector cannot be read until it is written. The error should be UNC, with its LBA."""
    spoil(drive)
    command = read(drive, _SPOILED)
    reply = must.refuse(command)
    should.have_status(command, reply, Error.UNCORRECTABLE)
    if not reply.ok and (registers := reply.registers):
        known = 2**48 if registers.whole else 2**8
        should.equal(registers.lba % known, _SPOILED % known, f"{command.name}, the LBA of the error")
    data = marked(drive, _SPOILED, 8)
    must.equal(drive.read(_SPOILED, 8), data, "a write of the sector, then a read")


@rule("write-uncorrectable", changes=True, seconds=5)
def test_at34_queued_read_error(drive: Drive, should: Due) -> None:
    """A queued read of an uncorrectable sector gets UNC, and later queued reads work."""
    needs(drive.ata.identify().has_ncq, "NCQ")
    data, sound = marked(drive, 0), read(drive, 0, by=Op.READ_FPDMA_QUEUED)
    needs(unless_barred(drive, sound), "queued commands through this kernel and adapter")
    spoil(drive)
    refuse_unless_barred(drive, should, read(drive, _SPOILED, by=Op.READ_FPDMA_QUEUED), Error.UNCORRECTABLE)
    if (reply := unless_barred(drive, sound)) is not None:
        should.hold(reply.data == data, "a queued read after the error", reply.words, "the sector's data")
    marked(drive, _SPOILED, 8)


@rule("trim", changes=True, source="Linux, ata_format_dsm_trim_descr")
def test_at35_trim_limits(drive: Drive, must: Due, should: Due) -> None:
    """TRIM ignores an entry of length 0. A range past the end, or more than w105 allows, should abort it."""
    data, most = marked(drive, 0, 64), drive.ata.identify().most_trim_sectors
    must.succeed(ata.trim([(1024, 8), (32, 0)]))
    must.equal(drive.read(0, 64), data, "a TRIM with entries of length 0, then a read")
    should.refuse(ata.trim([(drive.identity.blocks, 8)]), *OUT_OF_RANGE)
    if 0 < 512 * most < drive.limits.transfer_blocks * drive.block_size:
        too_many = replace(
            ata.trim([(0, 0)] * (64 * most + 1)), name=f"trim with {most + 1} sectors of ranges"
        )
        refuse_unless_barred(drive, should, too_many, Error.ABORTED)
    should.equal(drive.read(0, 64), data, "the invalid TRIMs, then a read of other sectors")
