"""Firmware download and activation, for both interfaces."""

from enum import IntEnum

from ssdgate.protocol.ata import SECTOR, Op, TaskFile, wrap
from ssdgate.protocol.commands import AtaCommand, NvmeCommand
from ssdgate.protocol.nvme import Admin
from ssdgate.protocol.nvme_status import Status

# The commit has succeeded with these; the image runs after that reset.
RESET_NEEDED: dict[int | None, str] = {
    Status.FIRMWARE_NEEDS_CONTROLLER_RESET: "controller reset",
    Status.FIRMWARE_NEEDS_CONVENTIONAL_RESET: "conventional reset",
    Status.FIRMWARE_NEEDS_SUBSYSTEM_RESET: "subsystem reset",
}
MICROCODE_WANTS_MORE = 1
MAX_MICROCODE_BYTES = 0xFFFF * SECTOR


class Commit(IntEnum):
    ACTIVATE_AT_RESET = 1
    ACTIVATE_NOW = 3


def nvme_download(offset: int, chunk: bytes) -> NvmeCommand:
    name = f"download {len(chunk)} bytes of firmware at {offset}"
    return NvmeCommand(
        name, True, Admin.FIRMWARE_DOWNLOAD, cdw10=len(chunk) // 4 - 1, cdw11=offset // 4, payload=chunk
    )


def nvme_commit(slot: int, action: Commit) -> NvmeCommand:
    """With slot 0 the drive chooses."""
    name = f"commit firmware and {action.name.lower().replace('_', ' ')}"
    return NvmeCommand(name, True, Admin.FIRMWARE_COMMIT, cdw10=slot | action << 3)


def ata_download(offset: int, chunk: bytes, *, segmented: bool) -> AtaCommand:
    """The drive activates the image with its last part, and its count register says whether it wants more."""
    blocks = len(chunk) // SECTOR
    registers = TaskFile(
        Op.DOWNLOAD_MICROCODE,
        3 if segmented else 7,
        count=blocks & 0xFF,
        lba=blocks >> 8 | offset // SECTOR << 8,
    )
    name = f"download {len(chunk)} bytes of firmware at {offset}"
    return wrap(name, registers, payload=chunk, registers_back=True)
