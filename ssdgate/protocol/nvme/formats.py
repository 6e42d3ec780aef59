"""LBA formats, and the Format command that chooses one."""

import re
from dataclasses import dataclass

from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import Admin
from ssdgate.protocol.nvme.identify import Namespace

_WRITTEN = re.compile(r"(\d{3,5})(?:\s*\+\s*(\d{1,4}))?(?:[\s/]*pi([0-3]))?", re.IGNORECASE)


@dataclass(frozen=True)
class LbaFormat:
    """One entry of the list in Identify Namespace."""

    index: int
    block_size: int
    metadata_bytes: int


def listed(namespace: Namespace) -> list[LbaFormat]:
    """The formats that the namespace can have."""
    entries = enumerate(namespace.lba_formats[: namespace.format_count])
    return [LbaFormat(index, it.block_size, it.metadata_bytes) for index, it in entries if it.block_size]


def parse(written: str) -> tuple[int, int, int]:
    """The block size, the metadata bytes and the protection type of a text such as "4096+8/pi1"."""
    if not (found := _WRITTEN.fullmatch(written.strip())):
        raise ValueError(f"{written!r} is not an LBA format. Write it like 512, 4096+8 or 4096+8/pi1.")
    block_size, metadata_bytes, protection = map(int, found.groups("0"))
    if block_size < 512 or block_size & block_size - 1 or (protection and metadata_bytes < 8):
        raise ValueError(
            f"no drive has the format {written!r}. A block is a power of two from 512, "
            "and protection takes 8 bytes of metadata, as in 4096+8/pi1."
        )
    return block_size, metadata_bytes, protection


def command(
    nsid: int, index: int, *, protection: int = 0, extended: bool = False, first: bool = False, erase: int = 0
) -> NvmeCommand:
    """Format NVM. `first` puts the protection at the start of the metadata. `erase` is the SES field."""
    cdw10 = index & 0xF | extended << 4 | protection << 5 | first << 8 | erase << 9 | index >> 4 << 12
    name = f"format to LBA format {index}" + (f" with protection type {protection}" if protection else "")
    return NvmeCommand(name + (f", erase setting {erase}" if erase else ""), True, Admin.FORMAT, nsid, cdw10)
