"""Reads and writes on an LBA format with metadata."""

from dataclasses import replace

from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme.commands import Io
from ssdgate.protocol.nvme.identify import Namespace

PRACT, CHECK_GUARD, CHECK_APPLICATION_TAG, CHECK_REFERENCE_TAG = 1 << 29, 1 << 28, 1 << 27, 1 << 26
"""The bits of dword 12. With PRACT, the drive adds the protection to a write, and strips it from a read."""
_PROTECTION_BITS = 0xF << 26
_PROTECTION_BYTES = 8
_TRANSFERS = (Io.READ, Io.WRITE, Io.COMPARE)


def moved_bytes(command: NvmeCommand, namespace: Namespace) -> int:
    """The metadata that the command moves with each block."""
    if command.admin or command.opcode not in _TRANSFERS:
        return 0
    # A Compare with PRACT is invalid, and a drive that takes it may still fetch the metadata.
    is_stripped = command.cdw12 & PRACT and namespace.protection_type and command.opcode != Io.COMPARE
    return 0 if is_stripped and namespace.metadata_bytes == _PROTECTION_BYTES else namespace.metadata_bytes


def is_plain(command: NvmeCommand, namespace: Namespace) -> bool:
    """It says nothing of metadata or protection, and its buffer holds just the data of its blocks."""
    if command.admin or command.metadata or command.cdw12 & _PROTECTION_BITS:
        return False
    size = ((command.cdw12 & 0xFFFF) + 1) * namespace.block_size
    return command.opcode not in _TRANSFERS or len(command.payload) + command.read_length == size


def added(command: NvmeCommand, namespace: Namespace) -> NvmeCommand:
    """Gives a plain command metadata of zeroes, and has the drive make the protection."""
    if not namespace.metadata_bytes or not is_plain(command, namespace):
        return command
    if namespace.protection_type and command.opcode in (Io.READ, Io.WRITE, Io.WRITE_ZEROES):
        # No check is asked for: with more than 8 bytes of metadata, Linux writes no valid protection.
        command = replace(command, cdw12=command.cdw12 | PRACT, cdw14=command.cdw10)
    blocks, size, extra = (command.cdw12 & 0xFFFF) + 1, namespace.block_size, moved_bytes(command, namespace)
    if not namespace.extended_metadata:
        return replace(command, metadata=bytes(blocks * extra))
    parts = (command.payload[at : at + size] + bytes(extra) for at in range(0, len(command.payload), size))
    read_length = command.read_length and command.read_length + blocks * extra
    return replace(command, payload=b"".join(parts), read_length=read_length)


def removed(reply: Reply, plain: NvmeCommand, namespace: Namespace) -> Reply:
    """The reply to `added(plain)`, with only the data of the blocks."""
    if len(reply.data) <= plain.read_length:
        return reply
    size, step = namespace.block_size, namespace.block_size + namespace.metadata_bytes
    return replace(reply, data=b"".join(reply.data[at : at + size] for at in range(0, len(reply.data), step)))
