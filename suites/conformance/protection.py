"""Format for the rules, and one block with its protection information."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ssdgate import Drive, Reply
from ssdgate.nvme import Layout, LbaFormat, NvmeCommand, Status, formats, read, write
from ssdgate.nvme import metadata as bits

from .blocks import has_short_guard, host_passes, middle
from .rules import Due, needs

TAG = 0x1234
"""The application tag, unless a rule gives another."""
_LARGEST_BLOCK = 4096
_BARRED = (Status.INVALID_FORMAT, Status.ACCESS_DENIED, Status.COMMAND_SEQUENCE_ERROR)


@dataclass(frozen=True)
class Offered(Layout):
    """MC and DPC of Identify Namespace."""

    extended: bool = Layout.at(27, bits=0)
    separate: bool = Layout.at(27, bits=1)
    types: tuple[int, ...] = Layout.at(28, to=lambda dpc: tuple(n for n in (1, 2, 3) if dpc >> n - 1 & 1))
    only_first: bool = Layout.at(28, bits=range(3, 5), to=lambda places: places == 0b01)

    @property
    def only_extended(self) -> bool:
        return self.extended and not self.separate


def same_format(drive: Drive, *, erase: int = 0) -> NvmeCommand:
    now = drive.nvme.namespace()
    command: NvmeCommand = formats.command(
        drive.nvme.nsid,
        now.format_index,
        protection=now.protection_type,
        extended=now.extended_metadata,
        first=now.protection_first,
        erase=erase,
    )
    return command


def require_working_format(drive: Drive) -> None:
    """A drive that the host has locked refuses every Format, so its refusal would show nothing."""
    if drive.nvme.send(same_format(drive), check=False).status in _BARRED:
        drive.erase("secure-erase")  # which lifts the lock by a power cycle, or blames the bench


def usable_formats(drive: Drive) -> list[LbaFormat]:
    """Most kernels cannot use a block above the page size."""
    listed = drive.nvme.formats()
    if large := sorted({each.block_size for each in listed if each.block_size > _LARGEST_BLOCK}):
        drive.note(f"Left out: the LBA formats with blocks of {', '.join(map(str, large))} bytes.")
    return [each for each in listed if 512 <= each.block_size <= _LARGEST_BLOCK]


def is_in_force(command: NvmeCommand, drive: Drive, due: Due, after: str = "") -> bool:
    """FLBAS and DPS are held against the bits of dword 10. Without metadata, its place means nothing."""
    now, layout = drive.nvme.namespace(), drive.identify().layout
    ignored = 0x10 * (not now.metadata_bytes) | 0x100 * (not now.protection_type)
    sent = f"{command.name}{after}, then Identify Namespace, with FLBAS and DPS as dword 10 of a Format"
    return due.equal(layout & ~ignored, command.cdw10 & ~ignored, sent)


def reformat(command: NvmeCommand, drive: Drive, must: Due, should: Due | None = None) -> bool:
    """A listed format may be unavailable as the drive is set up, which 1/0A says."""
    reply = drive.nvme.send(command, check=False)
    if reply.status != Status.INVALID_FORMAT:
        return must.have_status(command, reply, Status.SUCCESS) and is_in_force(command, drive, must)
    if should:
        should.have_status(command, reply, Status.SUCCESS)
    drive.note(f"Left out: {command.name}, which the drive refused: {reply.words}.")
    return False


def crc(data: bytes) -> int:
    """CRC-16/T10-DIF."""
    value = 0
    for byte in data:
        value ^= byte << 8
        for _ in range(8):
            value = value << 1 ^ (0x18BB7 if value & 0x8000 else 0)
    return value


class Protection(NamedTuple):
    guard: int
    application: int
    reference: int

    def __repr__(self) -> str:
        return "guard {:#06x}, application tag {:#06x}, reference tag {:#010x}".format(*self)


class Block:
    """Random data for one LBA of a protected namespace."""

    def __init__(self, drive: Drive) -> None:
        self._nsid, self._namespace = drive.nvme.nsid, drive.nvme.namespace()
        self.type, self.lba = self._namespace.protection_type, middle(drive) + 1
        self.data = drive.random.randbytes(drive.block_size)
        self._at = 0 if self._namespace.protection_first else self._namespace.metadata_bytes - 8
        # The guard also covers the metadata before it.
        self.right = Protection(crc(self.data + bytes(self._at)), TAG, self.lba % 2**32)

    def _command(self, plain: NvmeCommand, prinfo: int, tags: Protection, mask: int) -> NvmeCommand:
        name = f"{plain.name}, protection type {self.type}, PRINFO {prinfo >> 26:#x}"
        return replace(
            plain, name=name, cdw12=prinfo, cdw14=tags.reference, cdw15=mask << 16 | tags.application
        )

    def write(self, protection: Protection | None = None, checks: int = 0) -> NvmeCommand:
        """Without `protection`, the drive makes it (PRACT)."""
        plain = write(self._nsid, self.lba, self.data, len(self.data))
        command = self._command(plain, checks if protection else bits.PRACT, self.right, 0xFFFF)
        size = bits.moved_bytes(command, self._namespace)
        metadata = (bytes(self._at) + struct.pack(">HHI", *protection or (0, 0, 0))).ljust(size, b"\0")[:size]
        if self._namespace.extended_metadata:
            return replace(command, payload=self.data + metadata)
        return replace(command, metadata=metadata)

    def read(self, prinfo: int, expecting: Protection | None = None, mask: int = 0xFFFF) -> NvmeCommand:
        plain = read(self._nsid, self.lba, 1, len(self.data))
        command = self._command(plain, prinfo, expecting or self.right, mask)
        size = bits.moved_bytes(command, self._namespace)
        if self._namespace.extended_metadata:
            return replace(command, read_length=len(self.data) + size)
        return replace(command, metadata=bytes(size))

    def protection_in(self, reply: Reply) -> Protection:
        metadata = reply.metadata or reply.data[len(self.data) :]
        return Protection(*struct.unpack(">HHI", metadata[self._at :][:8].ljust(8, b"\0")))

    def is_read(self, due: Due, command: NvmeCommand) -> Reply:
        if reply := due.succeed(command):
            due.equal(reply.data[: len(self.data)], self.data, command.name)
        return reply


def protected(drive: Drive, must: Due, *types: int) -> Iterator[Block]:
    """Formats the namespace with each of these protection types that it offers."""
    offered, layout, tried = Offered.read(drive.nvme.namespace().page), drive.identity.layout, False
    wanted = [each for each in types if each in offered.types]
    needs(wanted, f"protection type {' or '.join(map(str, types))}")
    fitting = [
        it for it in usable_formats(drive) if it.metadata_bytes >= 8 and has_short_guard(drive, it.index)
    ]
    needs(fitting, "an LBA format for protection with a guard of 16 bits")
    index = min(fitting, key=lambda it: (it.metadata_bytes, it.block_size)).index
    require_working_format(drive)
    # Metadata within the data needs no buffer of its own, so it serves where the host refuses one.
    ways = [False] * (not offered.only_extended) + [True] * offered.extended
    for each in wanted:
        for extended in list(ways):
            command = formats.command(
                drive.nvme.nsid, index, protection=each, extended=extended, first=offered.only_first
            )
            if not reformat(command, drive, must):
                break
            if not host_passes(drive, (block := Block(drive)).read(0), "protection apart from the data"):
                ways.remove(extended)
                continue
            if drive.identity.layout == layout:  # then no Format may follow, and wipe the wrong protection
                drive.nvme.undo_with(block.write())
            tried = True
            yield block
            break
    needs(tried or must.broken, "protection as it is set up on this host")
