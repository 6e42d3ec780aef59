"""Firmware commands that the drive should refuse. No image is sent."""

from ssdgate import Drive
from ssdgate.nvme import Admin, NvmeCommand, Status

from .rules import Due, needs, rule

_ACTIVATE_AT_RESET = 2 << 3


def activate(slot: int) -> NvmeCommand:
    name = f"activate firmware slot {slot} at the next reset"
    return NvmeCommand(name, True, Admin.FIRMWARE_COMMIT, cdw10=_ACTIVATE_AT_RESET | slot)


@rule("firmware-update", changes=True, opt_in="flash", source="pynvme, firmware_test.py; libnvme, types.h")
def test_fw1_missing_firmware_slot(drive: Drive, must: Due) -> None:
    """A commit that activates a slot past the count in FRMW gets 1/06."""
    slots = drive.nvme.controller().firmware_slot_count
    needs(slots < 7, "fewer than 7 firmware slots")
    active = drive.logs.firmware_slots().active
    if must.refuse(activate(slots + 1), Status.INVALID_FIRMWARE_SLOT).ok:
        drive.nvme.send(activate(active), check=False)  # so that the next reset runs the same firmware


@rule("firmware-update", changes=True, opt_in="flash")
def test_fw2_download_off_the_granularity(drive: Drive, should: Due) -> None:
    """A download at an offset that is no multiple of FWUG should get 0/02 or 1/14.

    A part of an odd size is not tried, since drives take one as the end of an image.
    """
    granules = drive.nvme.controller().page[319]
    needs(granules not in (0, 0xFF), "a granularity for firmware downloads")
    part = bytes(min(4096 * granules, drive.limits.transfer_blocks * drive.block_size))
    name = f"download {len(part)} bytes of firmware at 512"
    command = NvmeCommand(name, True, Admin.FIRMWARE_DOWNLOAD, 0, len(part) // 4 - 1, 512 // 4, payload=part)
    if should.refuse(command, Status.INVALID_FIELD, Status.OVERLAPPING_RANGE).ok:
        drive.reset()  # which drops the part
