"""What the rules for NVMe's I/O commands share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

from ssdgate import BenchError, Drive
from ssdgate.nvme import (
    Identify,
    Layout,
    NvmeCommand,
    Status,
    identify,
    io,
    read,
    verify,
    write,
    write_zeroes,
)

from .rules import Due, needs

_FLAGS = {"FUA": 1 << 30, "Limited Retry": 1 << 31, "Deallocate": 1 << 25}


def _size(power: int) -> int:
    return 4096 << power if power else 0


@dataclass(frozen=True)
class SizeLimits(Layout):
    """Identify, CNS 06h. 0 is no limit."""

    verify_bytes: int = Layout.at(0, to=_size)
    zeroes_bytes: int = Layout.at(1, to=_size)


@dataclass(frozen=True)
class CopyLimits(Layout):
    """Identify Namespace."""

    range_blocks: int = Layout.at(74, 2)
    blocks: int = Layout.at(76, 4)
    ranges: int = Layout.at(80, to=lambda last: last + 1)


def size_limits(drive: Drive) -> SizeLimits:
    # An older drive cuts the page's number short, and answers with another page.
    if drive.nvme.controller().version < (1, 2):
        return SizeLimits(0, 0)
    reply = drive.nvme.send(identify(Identify.COMMAND_SET_LIMITS), check=False)
    return SizeLimits.read(reply.data) if reply.ok else SizeLimits(0, 0)


def has_short_guard(drive: Drive, format_index: int) -> bool:
    """Its protection, if any, has 8 bytes and no storage tag. NVMe 2.0 added other kinds (ELBAF)."""
    if not drive.nvme.controller().page[97] & 1 << 7:
        return True
    page = drive.nvme.send(identify(0x05, drive.nvme.nsid)).data
    return not int.from_bytes(page[12 + 4 * format_index :][:2], "little") & 0x1FF


def copy_formats(drive: Drive) -> int:
    return int.from_bytes(drive.nvme.controller().page[534:536], "little")


def copy_limits(drive: Drive) -> CopyLimits:
    namespace = drive.nvme.namespace()
    limits = CopyLimits.read(namespace.page)
    has_format_0 = copy_formats(drive) & 1 and has_short_guard(drive, namespace.format_index)
    needs(has_format_0 and limits.range_blocks and limits.blocks, "Copy in format 0 on this namespace")
    return limits


def copy(drive: Drive, ranges: list[tuple[int, int]], to: int) -> NvmeCommand:
    protected = bool(drive.nvme.namespace().protection_type)
    command: NvmeCommand = io.copy(drive.nvme.nsid, ranges, to, protected=protected)
    return command


def can_verify(drive: Drive) -> bool:
    """A drive may show the command by its limit alone."""
    return drive.supports("verify") or bool(size_limits(drive).verify_bytes)


def host_passes(drive: Drive, command: NvmeCommand, left_out: str) -> bool:
    """Whether a command that moves metadata reaches the drive. Linux needs an integrity profile for it."""
    namespace = drive.nvme.namespace()
    if not namespace.metadata_bytes or namespace.extended_metadata:
        return True
    # Not even tried: once Linux 6.1 has refused such a buffer, it cannot reset the controller.
    if any(drive.nvme.controller().page[1792:1796]):  # IOCCSZ
        drive.note(f"Left out: {left_out}, since fabrics have no separate metadata buffer.")
        return False
    try:
        drive.nvme.send(command, check=False)
    except BenchError as error:
        drive.note(f"Left out: {left_out}, since {error}.")
        return False
    return True


def can_compare(drive: Drive) -> bool:
    if not drive.supports("compare") or not drive.nvme.namespace().metadata_bytes:
        return drive.supports("compare")
    drive.expect_media_errors(1)
    command = io.compare(drive.nvme.nsid, middle(drive), bytes(drive.block_size), drive.block_size)
    return host_passes(drive, command, "Compare")


def middle(drive: Drive) -> int:
    """An LBA at a whole MiB, away from the two ends of the disk, which udev reads."""
    return drive.capacity // 2**21 * 2**20 // drive.block_size


def unit(drive: Drive) -> int:
    """The blocks in 4 KiB."""
    return max(1, 4096 // drive.block_size)


def written(drive: Drive, lba: int, blocks: int) -> bytes:
    """With FUA, so that a reset keeps it."""
    drive.write(lba, data := drive.random.randbytes(blocks * drive.block_size), fua=True)
    return data


def spoil(drive: Drive, lba: int, blocks: int) -> None:
    """Write Uncorrectable. A drive may spoil a whole mapping unit, so 64 KiB are written at the end."""
    size = min(2**16, drive.limits.transfer_blocks * drive.block_size)
    drive.nvme.undo_with(write(drive.nvme.nsid, lba, bytes(size), drive.block_size))
    drive.nvme.write_uncorrectable(lba, blocks)


def mixes(command: NvmeCommand, *flags: str) -> Iterator[NvmeCommand]:
    """The command with each mix of these bits of dword 12."""
    for chosen in (each for count in range(len(flags) + 1) for each in combinations(flags, count)):
        bits = sum(_FLAGS[each] for each in chosen)
        yield replace(command, name=", ".join((command.name, *chosen)), cdw12=command.cdw12 | bits)


def addressing(drive: Drive, lba: int, data: bytes, *, spoiling: bool = True) -> list[NvmeCommand]:
    """Each command that the drive has for the blocks that `data` would fill."""
    nsid, size, blocks = drive.nvme.nsid, drive.block_size, len(data) // drive.block_size
    commands = (
        (True, write(nsid, lba, data, size)),
        (True, read(nsid, lba, blocks, size)),
        (can_compare(drive), io.compare(nsid, lba, data, size)),
        (can_verify(drive), verify.command(nsid, lba, blocks)),
        (drive.supports("write-zeroes"), write_zeroes(nsid, lba, blocks)),
        (spoiling and drive.supports("write-uncorrectable"), io.write_uncorrectable(nsid, lba, blocks)),
    )
    return [command for is_there, command in commands if is_there]


def out_of_range(command: NvmeCommand, must: Due, should: Due) -> None:
    """Sound drives are known to give other errors than 0/80."""
    if not (reply := must.refuse(command)).ok:
        should.have_status(command, reply, Status.LBA_OUT_OF_RANGE)
