"""One command and its reply, as every transport carries them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

Range = tuple[int, int]
"""The first LBA and the number of blocks."""


class Effect(Enum):
    """What a command can do to a drive, and so which permission it needs."""

    HARMLESS = "harmless"
    DESTRUCTIVE = "destructive"
    SANITIZE = "sanitize"
    FIRMWARE = "firmware"
    REFORMAT = "reformat"


class MalformedPage(ValueError):
    """The drive's bytes are not the page that was asked for."""


@dataclass(frozen=True)
class NvmeCommand:
    """One admin or I/O command. It sends `payload`, or reads `read_length` bytes. `name` is for the log."""

    name: str
    admin: bool
    opcode: int
    nsid: int = 0
    cdw10: int = 0
    cdw11: int = 0
    cdw12: int = 0
    cdw13: int = 0
    cdw14: int = 0
    cdw15: int = 0
    payload: bytes = field(default=b"", repr=False)
    read_length: int = 0
    metadata: bytes = field(default=b"", repr=False)
    """A separate metadata buffer: what a write sends, or as many bytes as a read returns."""

    @property
    def words(self) -> dict[str, int]:
        return {f"cdw{n}": getattr(self, f"cdw{n}") for n in range(10, 16)}


@dataclass(frozen=True)
class AtaCommand:
    name: str
    cdb: bytes
    payload: bytes = field(default=b"", repr=False)
    read_length: int = 0


Command = NvmeCommand | AtaCommand


@dataclass(frozen=True)
class AtaRegisters:
    status: int
    error: int
    count: int
    lba: int
    device: int = 0
    whole: bool = True
    """False after fixed-format sense, which drops the high bytes of the count and the LBA."""


@dataclass(frozen=True)
class Reply:
    """The drive's status is kept apart from the host's errno."""

    ok: bool
    words: str
    data: bytes = field(default=b"", repr=False)
    status: int | None = None
    """NVMe: status code type and code, without the More and Do Not Retry bits. ATA: the status register."""
    result: int = 0
    """NVMe completion dword 0."""
    registers: AtaRegisters | None = None
    errno: int | None = None
    """Set where the host answered, not the drive. With EAGAIN, the command was not carried out."""
    start_s: float = 0.0
    """On the drive's clock."""
    duration_s: float = 0.0
    metadata: bytes = field(default=b"", repr=False)
    more: bool = False
    """NVMe: the drive says that its error log has an entry for this command."""

    def __bool__(self) -> bool:
        return self.ok


def host_error(errno: int, detail: str = "") -> Reply:
    return Reply(ok=False, words=f"host error: {detail or os.strerror(errno)}", errno=errno)


def trim_name(ranges: Sequence[Range]) -> str:
    return f"trim {sum(blocks for _, blocks in ranges)} from {ranges[0][0]} in {len(ranges)} ranges"


def require_length(page: bytes, length: int, name: str) -> None:
    if len(page) < length:
        raise MalformedPage(f"{name} has {len(page)} bytes, not {length}")


def require_page(page: bytes, length: int, name: str) -> None:
    """Reserved fields and small numbers fill every page with zeroes. Noise has 1 in 256, a dead bus none."""
    require_length(page, length, name)
    if page and page.count(page[0]) == len(page) and page[0]:
        raise MalformedPage(f"every byte of {name} is {page[0]:#04x}")
    if 32 * page.count(0) < len(page):
        raise MalformedPage(f"{name} is noise: not even its reserved bytes are 0")


def number(page: bytes, offset: int, length: int) -> int:
    return int.from_bytes(page[offset : offset + length], "little")


def ascii_field(raw: bytes) -> str:
    return raw.decode("ascii", errors="backslashreplace").strip(" \0")


@dataclass(frozen=True)
class BlockRequest:
    """Not a command: the kernel's block layer chooses those. In bytes."""

    operation: Literal["read", "write", "discard"]
    offset: int
    length: int
    payload: bytes = field(default=b"", repr=False)
