"""Firmware download and activation, for both interfaces."""

from enum import IntEnum

from ssdgate.protocol.ata.commands import SECTOR, Op, TaskFile, wrap
from ssdgate.protocol.commands import AtaCommand, NvmeCommand
from ssdgate.protocol.nvme.commands import Admin
from ssdgate.protocol.nvme.status import Status

# The commit has succeeded with these; the image runs after that reset.
RESET_NEEDED: dict[int | None, str] = {
    Status.FIRMWARE_NEEDS_CONTROLLER_RESET: "controller reset",
    Status.FIRMWARE_NEEDS_CONVENTIONAL_RESET: "conventional reset",
    Status.FIRMWARE_NEEDS_SUBSYSTEM_RESET: "subsystem reset",
}
MICROCODE_WANTS_MORE, MICROCODE_APPLIED, MICROCODE_SAVED = 1, 2, 3
_DEVICE = 0xE0  # with the obsolete bits, as hdparm sends it
MAX_MICROCODE_BYTES = 0xFFFF * SECTOR


class Commit(IntEnum):
    ACTIVATE_AT_RESET = 1
    ACTIVATE_NOW = 3


class Mode(IntEnum):
    SEGMENTED = 0x03
    WHOLE = 0x07
    DEFERRED = 0x0E
    ACTIVATE = 0x0F


def nvme_download(offset: int, chunk: bytes) -> NvmeCommand:
    name = f"download {len(chunk)} bytes of firmware at {offset}"
    return NvmeCommand(
        name, True, Admin.FIRMWARE_DOWNLOAD, cdw10=len(chunk) // 4 - 1, cdw11=offset // 4, payload=chunk
    )


def nvme_commit(slot: int, action: Commit) -> NvmeCommand:
    """With slot 0 the drive chooses."""
    name = f"commit firmware and {action.name.lower().replace('_', ' ')}"
    return NvmeCommand(name, True, Admin.FIRMWARE_COMMIT, cdw10=slot | action << 3)


def ata_download(offset: int, chunk: bytes, mode: Mode) -> AtaCommand:
    """The count register says whether the drive wants more. Unless deferred, the last part activates."""
    blocks = len(chunk) // SECTOR
    lba = blocks >> 8 | offset // SECTOR << 8
    registers = TaskFile(Op.DOWNLOAD_MICROCODE, mode, blocks & 0xFF, lba, _DEVICE)
    name = f"download {len(chunk)} bytes of firmware at {offset}"
    return wrap(name, registers, payload=chunk, registers_back=True)


def ata_activate() -> AtaCommand:
    return wrap("activate the firmware", TaskFile(Op.DOWNLOAD_MICROCODE, Mode.ACTIVATE, device=_DEVICE))
