"""Namespace Management and Namespace Attachment."""

import struct

from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import PAGE, Admin


def create(blocks: int, format_index: int, *, capacity: int | None = None) -> NvmeCommand:
    """A private namespace. `capacity` is NCAP, in blocks. The new NSID comes in `Reply.result`."""
    flbas = format_index & 0xF | format_index >> 4 << 5
    page = struct.pack("<QQ10xB", blocks, blocks if capacity is None else capacity, flbas).ljust(PAGE, b"\0")
    name = f"create a namespace of {blocks} blocks in LBA format {format_index}"
    return NvmeCommand(name, True, Admin.NAMESPACE_MANAGEMENT, payload=page)


def delete(nsid: int) -> NvmeCommand:
    """Deletes a namespace."""
    return NvmeCommand(f"delete namespace {nsid}", True, Admin.NAMESPACE_MANAGEMENT, nsid, cdw10=1)


def attach(nsid: int, controller: int) -> NvmeCommand:
    """`controller` is the CNTLID of Identify Controller."""
    return _attachment("attach", 0, nsid, controller)


def detach(nsid: int, controller: int) -> NvmeCommand:
    """`controller` is the CNTLID of Identify Controller."""
    return _attachment("detach", 1, nsid, controller)


def _attachment(verb: str, select: int, nsid: int, controller: int) -> NvmeCommand:
    page = struct.pack("<HH", 1, controller).ljust(PAGE, b"\0")
    name = f"{verb} namespace {nsid}, controller {controller}"
    return NvmeCommand(name, True, Admin.NAMESPACE_ATTACHMENT, nsid, select, payload=page)
