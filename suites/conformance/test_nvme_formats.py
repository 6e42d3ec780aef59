"""Format NVM, and protection information. Each rule erases the namespace."""

from dataclasses import replace
from functools import partial

from ssdgate import Drive
from ssdgate.nvme import NvmeCommand, Status, formats, read
from ssdgate.nvme import metadata as bits

from .blocks import host_passes, written
from .protection import (
    TAG,
    Offered,
    Protection,
    is_in_force,
    protected,
    reformat,
    require_working_format,
    same_format,
    usable_formats,
)
from .rules import Due, needs, rule

_PYNVME = "pynvme, 01_admin/format_test.py"
format_rule = partial(rule, "format", erases=True, seconds=10)
protection_rule = partial(rule, "format", erases=True, opt_in="reformat", seconds=30)


def refused(drive: Drive, due: Due, command: NvmeCommand, *statuses: int) -> None:
    """With one of these statuses, and the data stays."""
    data = written(drive, 0, 1)
    if not due.refuse(command, *statuses).ok:
        due.equal(drive.read(0), data, f"{command.name}, then a read")


@rule(
    "format",
    erases=True,
    opt_in="reformat",
    seconds=60,
    source="nvme-cli, format test; QEMU, nvme_format_set",
)
def test_fm1_each_listed_format(drive: Drive, must: Due, should: Due) -> None:
    """After a Format to a listed LBA format, Identify shows it, and the first and last blocks take data.

    No listed format should be unavailable (1/0A), and each should outlast a reset.
    """
    require_working_format(drive)
    only_extended = Offered.read(drive.nvme.namespace().page).only_extended
    for each in usable_formats(drive):
        nsid, name = drive.nvme.nsid, f"LBA format {each.index}"
        command = formats.command(nsid, each.index, extended=only_extended and bool(each.metadata_bytes))
        if not reformat(command, drive, must, should):
            continue
        if host_passes(drive, read(nsid, 0, 1, drive.block_size), f"the data in {name}"):
            for lba, data in {lba: written(drive, lba, 1) for lba in (0, drive.identity.blocks - 1)}.items():
                must.equal(drive.read(lba), data, f"a write and a read at {lba} in {name}")
        drive.reset()
        is_in_force(command, drive, should, ", a reset")


@format_rule(opt_in="reformat", source=f"{_PYNVME}; QEMU, nvme_format_check")
def test_fm2_unlisted_format(drive: Drive, must: Due) -> None:
    """A Format to the first LBA format past the list gets 1/0A, and the data stays."""
    page = drive.nvme.namespace().page
    needs((unlisted := page[25] + 1 + page[82]) < 16, "a list of fewer than 16 LBA formats")  # NLBAF, NULBAF
    require_working_format(drive)
    refused(drive, must, formats.command(drive.nvme.nsid, unlisted), Status.INVALID_FORMAT)


@format_rule(source=_PYNVME)
def test_fm3_unknown_erase_setting(drive: Drive, must: Due, should: Due) -> None:
    """A Format with the reserved erase setting 7 gets 0/02 or 1/0A, and the data stays.

    The same should hold for a crypto erase on a drive that has none.
    """
    require_working_format(drive)
    refused(drive, must, same_format(drive, erase=7), Status.INVALID_FIELD, Status.INVALID_FORMAT)
    if not drive.nvme.controller().can_crypto_erase:
        refused(drive, should, same_format(drive, erase=2), Status.INVALID_FIELD, Status.INVALID_FORMAT)


@format_rule(source=f"{_PYNVME}; QEMU, nvme_format")
def test_fm4_format_of_no_namespace(drive: Drive, must: Due) -> None:
    """A Format of NSID FFFFFFFBh gets 0/0B, and the data stays."""
    needs(drive.nvme.controller().max_namespaces < 0xFFFFFFFB, "an invalid NSID")
    require_working_format(drive)
    command = replace(same_format(drive), name="format a namespace that cannot exist", nsid=0xFFFFFFFB)
    refused(drive, must, command, Status.INVALID_NAMESPACE_OR_FORMAT)


@format_rule(opt_in="reformat", source="QEMU, nvme_format_check")
def test_fm5_protection_needs_metadata(drive: Drive, must: Due, should: Due) -> None:
    """A Format with protection type 1 and no metadata gets 1/0A, and the data stays.

    A drive without that type should refuse it too, and may give 0/02.
    """
    plain = [each for each in usable_formats(drive) if not each.metadata_bytes]
    needs(plain, "an LBA format without metadata")
    require_working_format(drive)
    command = formats.command(drive.nvme.nsid, plain[0].index, protection=1)
    if 1 in Offered.read(drive.nvme.namespace().page).types:
        refused(drive, must, command, Status.INVALID_FORMAT)
    else:
        refused(drive, should, command, Status.INVALID_FORMAT, Status.INVALID_FIELD)


@protection_rule(source="SPDK, test/nvme/e2edp; QEMU, nvme_dif_rw")
def test_pi1_drive_makes_the_protection(drive: Drive, must: Due) -> None:
    """With PRACT, a write gets the block's CRC as its guard and the command's tags, and reads back right."""
    for block in protected(drive, must, 1, 2, 3):
        must.succeed(block.write())
        block.is_read(must, block.read(bits.PRACT | bits.CHECK_GUARD))
        if reply := block.is_read(must, command := block.read(0)):
            must.equal(block.protection_in(reply), block.right, command.name)


@protection_rule(source="QEMU, nvme_dif_prchk_crc16")
def test_pi2_guard_check(drive: Drive, must: Due) -> None:
    """The guard check passes a right guard. It gives 2/82 for a wrong one, in a write and in a read."""
    for block in protected(drive, must, 1, 2, 3):
        must.succeed(block.write(block.right, bits.CHECK_GUARD))
        block.is_read(must, block.read(bits.CHECK_GUARD))
        wrong = block.right._replace(guard=block.right.guard ^ 1)
        drive.expect_media_errors(2)
        must.refuse(block.write(wrong, bits.CHECK_GUARD), Status.GUARD_CHECK_ERROR)
        must.succeed(block.write(wrong))
        must.refuse(block.read(bits.CHECK_GUARD), Status.GUARD_CHECK_ERROR)


@protection_rule(source="SPDK, test/nvme/e2edp; QEMU, nvme_dif_prchk_crc16")
def test_pi3_tag_checks(drive: Drive, must: Due) -> None:
    """A wrong application tag gets 2/83, unless the mask hides it. A wrong reference tag gets 2/84."""
    for block in protected(drive, must, 1, 2):
        drive.expect_media_errors(2)
        must.succeed(block.write(block.right._replace(application=TAG ^ 0x0100)))
        must.refuse(block.read(bits.CHECK_APPLICATION_TAG), Status.APPLICATION_TAG_CHECK_ERROR)
        block.is_read(must, block.read(bits.CHECK_APPLICATION_TAG | bits.CHECK_REFERENCE_TAG, mask=0xFEFF))
        must.succeed(block.write(block.right._replace(reference=block.right.reference ^ 1)))
        must.refuse(block.read(bits.CHECK_REFERENCE_TAG), Status.REFERENCE_TAG_CHECK_ERROR)


@protection_rule(source="QEMU, nvme_check_prinfo")
def test_pi4_reference_tag_is_the_lba(drive: Drive, must: Due, should: Due) -> None:
    """With type 1, a read that checks for another reference tag than its LBA is refused.

    The status should be 1/81.
    """
    for block in protected(drive, must, 1):
        must.succeed(block.write())
        drive.expect_media_errors(1)
        other = block.right._replace(reference=block.right.reference ^ 1)
        if not (reply := must.refuse(command := block.read(bits.CHECK_REFERENCE_TAG, other))).ok:
            should.have_status(command, reply, Status.INVALID_PROTECTION_INFORMATION)


@protection_rule(source="QEMU, nvme_dif_prchk_crc16")
def test_pi5_escape_tags_turn_checks_off(drive: Drive, must: Due) -> None:
    """A block with application tag FFFFh, and in type 3 reference tag FFFFFFFFh, is not checked."""
    for block in protected(drive, must, 1, 2, 3):
        reference = 0xFFFFFFFF if block.type == 3 else block.right.reference
        must.succeed(block.write(Protection(block.right.guard ^ 1, 0xFFFF, reference)))
        block.is_read(must, block.read(bits.CHECK_GUARD))
