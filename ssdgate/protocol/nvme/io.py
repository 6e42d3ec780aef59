"""Compare, Copy, Write Uncorrectable, and Dataset Management without deallocation."""

import struct
from collections.abc import Sequence

from ssdgate.protocol.commands import NvmeCommand, Range
from ssdgate.protocol.nvme.commands import MAX_TRANSFER_BLOCKS, PAGE, Io, block_words

_MOST_RANGES = 256
_PRACT_OF_READ_AND_WRITE = 1 << 15 | 1 << 29


def _require_ranges(ranges: Sequence[Range]) -> None:
    if not 1 <= len(ranges) <= _MOST_RANGES:
        raise ValueError(f"one command takes 1 to {_MOST_RANGES} ranges, not {len(ranges)}")


def compare(nsid: int, lba: int, data: bytes, block_size: int) -> NvmeCommand:
    """Has the drive compare whole blocks with `data`."""
    words = block_words(lba, blocks := len(data) // block_size)
    return NvmeCommand(f"compare {blocks} at {lba}", False, Io.COMPARE, nsid, *words, payload=data)


def write_uncorrectable(nsid: int, lba: int, blocks: int) -> NvmeCommand:
    """Makes 1 to 65,536 blocks unreadable until they are written."""
    words = block_words(lba, blocks)
    return NvmeCommand(f"make {blocks} at {lba} unreadable", False, Io.WRITE_UNCORRECTABLE, nsid, *words)


def copy(nsid: int, ranges: Sequence[Range], to: int, *, protected: bool = False) -> NvmeCommand:
    """Copies ranges (first LBA, blocks) to the LBA `to`. With `protected`, the drive makes new protection."""
    _require_ranges(ranges)
    if not all(0 <= lba < 2**64 and 1 <= blocks <= MAX_TRANSFER_BLOCKS for lba, blocks in ranges):
        raise ValueError(f"a range to copy has an LBA from 0 up, and 1 to {MAX_TRANSFER_BLOCKS} blocks")
    payload = b"".join(struct.pack("<8xQH14x", lba, blocks - 1) for lba, blocks in ranges)
    words = block_words(to, len(ranges), _PRACT_OF_READ_AND_WRITE * protected)
    name = f"copy {sum(blocks for _, blocks in ranges)} in {len(ranges)} ranges to {to}"
    return NvmeCommand(name, False, Io.COPY, nsid, *words, cdw14=words[0] * protected, payload=payload)


def hint(nsid: int, ranges: Sequence[Range], attributes: int) -> NvmeCommand:
    """Gives each range these context attributes, and marks it as integral for reads and writes."""
    _require_ranges(ranges)
    payload = b"".join(struct.pack("<IIQ", attributes, blocks, lba) for lba, blocks in ranges)
    words = (Io.DATASET_MANAGEMENT, nsid, len(ranges) - 1, 0b11)
    return NvmeCommand(f"hint at {len(ranges)} ranges", False, *words, payload=payload.ljust(PAGE, b"\0"))
