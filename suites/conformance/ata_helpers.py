"""What the ATA rules share."""

from ssdgate import BenchError, Drive, Reply, ata
from ssdgate.ata import AtaCommand, Error

from .rules import Due, needs

OUT_OF_RANGE = (Error.ID_NOT_FOUND, Error.ABORTED)
ATA8, ACS2, ACS4 = 8, 9, 11
"""Values of `major_version`."""


def marked(drive: Drive, lba: int, blocks: int = 1) -> bytes:
    """Writes new data. A sector that was never written, or was trimmed, may read differently each time."""
    data = drive.random.randbytes(blocks * drive.block_size)
    drive.write(lba, data)
    drive.flush()
    return data


def read(drive: Drive, lba: int, blocks: int = 1, by: ata.Op = ata.Op.READ_DMA_EXT) -> AtaCommand:
    return ata.read(lba, blocks, drive.block_size, by=by)


def unless_barred(drive: Drive, command: AtaCommand) -> Reply | None:
    """For a command that a kernel or an adapter need not pass on. None where it answers for the drive."""
    try:
        return drive.ata.send(command, check=False)
    except BenchError as error:
        drive.ata.identify()  # raises again if the bench has lost the drive
        drive.note(f"Left out, since {error}.")
        return None


def refuse_unless_barred(drive: Drive, due: Due, command: AtaCommand, *errors: int) -> None:
    if (reply := unless_barred(drive, command)) is not None:
        due.have_status(command, reply, *errors)


def sums_to_zero(due: Due, page: bytes, sent: str) -> None:
    due.hold(not sum(page) % 256, sent, f"bytes that sum to {sum(page) % 256} modulo 256", "a sum of 0")


def returned_lba(drive: Drive, command: AtaCommand) -> int:
    registers = drive.ata.registers(command)
    needs(registers.whole, "this rule behind its adapter, which drops a part of the LBA register")
    return registers.lba
