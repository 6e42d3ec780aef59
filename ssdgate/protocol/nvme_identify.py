"""NVMe Identify pages."""

import struct
from dataclasses import dataclass

from ssdgate.protocol.commands import MalformedPage, ascii_field, number, require_length


@dataclass(frozen=True)
class Controller:
    serial: str
    model: str
    firmware: str
    version: tuple[int, int]
    max_transfer_bytes: int | None
    max_namespaces: int
    can_format: bool
    can_manage_namespaces: bool
    can_trim: bool
    erase_reaches_all_namespaces: bool
    has_write_cache: bool


@dataclass(frozen=True)
class Namespace:
    blocks: int
    block_size: int
    format_index: int
    metadata_bytes: int
    extended_metadata: bool
    protection_type: int
    protection_first: bool


@dataclass(frozen=True)
class TrimLimits:
    """Zero means no limit."""

    ranges: int = 0
    blocks_per_range: int = 0
    blocks_per_command: int = 0


def controller(page: bytes) -> Controller:
    require_length(page, 4096, "Identify Controller")
    admin_commands, io_commands, format_attributes = number(page, 256, 2), number(page, 520, 2), page[524]
    return Controller(
        serial=ascii_field(page[4:24]),
        model=ascii_field(page[24:64]),
        firmware=ascii_field(page[64:72]),
        version=(number(page, 82, 2), page[81]),
        max_transfer_bytes=4096 << page[77] if page[77] else None,
        max_namespaces=number(page, 516, 4),
        can_format=bool(admin_commands & 1 << 1),
        can_manage_namespaces=bool(admin_commands & 1 << 3),
        can_trim=bool(io_commands & 1 << 2),
        erase_reaches_all_namespaces=bool(format_attributes & 0b11),
        has_write_cache=bool(page[525] & 1),
    )


def namespace(page: bytes) -> Namespace:
    require_length(page, 4096, "Identify Namespace")
    blocks, formatted, protection = number(page, 0, 8), page[26], page[29]
    index = formatted & 0xF | (formatted >> 5 & 0b11) << 4
    metadata_bytes, size_exponent = struct.unpack_from("<HB", page, 128 + 4 * index)
    if not blocks or not 9 <= size_exponent <= 16:
        raise MalformedPage(f"Identify Namespace gives {blocks} blocks of 2^{size_exponent} bytes")
    return Namespace(
        blocks=blocks,
        block_size=1 << size_exponent,
        format_index=index,
        metadata_bytes=metadata_bytes,
        extended_metadata=bool(formatted & 1 << 4),
        protection_type=protection & 0b111,
        protection_first=bool(protection & 1 << 3),
    )


def namespace_list(page: bytes) -> list[int]:
    require_length(page, 4096, "the namespace list")
    return [nsid for nsid in struct.unpack_from("<1024I", page) if nsid]


def trim_limits(page: bytes) -> TrimLimits:
    require_length(page, 16, "the command set's limits")
    return TrimLimits(*struct.unpack_from("<BIQ", page, 3))
