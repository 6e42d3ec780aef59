"""NVMe Identify pages."""

import struct
from dataclasses import dataclass

from ssdgate.protocol.commands import MalformedPage, ascii_field, number, require_page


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
    can_crypto_erase: bool = False
    can_sanitize_by_crypto: bool = False
    can_sanitize_by_block: bool = False
    can_sanitize_by_overwrite: bool = False
    can_self_test: bool = False
    can_write_zeroes: bool = False
    has_telemetry: bool = False
    error_log_entries: int = 1
    warning_temperature_kelvin: int = 0
    can_update_firmware: bool = False
    activates_without_reset: bool = False
    firmware_granule_bytes: int | None = 4096
    """None: any size and offset."""
    activation_s: float | None = None
    writable_slots: range = range(0)
    total_bytes: int = 0
    """Of all namespaces, and what is in none. 0 where the drive does not say."""
    can_zero_namespace: bool = False
    has_deallocation_limit: bool = False


@dataclass(frozen=True)
class Namespace:
    blocks: int
    block_size: int
    format_index: int
    metadata_bytes: int
    extended_metadata: bool
    protection_type: int
    protection_first: bool
    after_trim: str = "stable"
    trim_granule_blocks: int = 1
    unique_id: str = ""


@dataclass(frozen=True)
class TrimLimits:
    """Zero means no limit."""

    ranges: int = 0
    blocks_per_range: int = 0
    blocks_per_command: int = 0


def controller(page: bytes) -> Controller:
    require_page(page, 4096, "Identify Controller")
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
        can_crypto_erase=bool(format_attributes & 1 << 2),
        can_sanitize_by_crypto=bool(page[328] & 1),
        can_sanitize_by_block=bool(page[328] & 1 << 1),
        can_sanitize_by_overwrite=bool(page[328] & 1 << 2),
        can_self_test=bool(admin_commands & 1 << 4),
        can_write_zeroes=bool(io_commands & 1 << 3),
        has_telemetry=bool(page[261] & 1 << 3),
        error_log_entries=page[262] + 1,
        warning_temperature_kelvin=number(page, 266, 2),
        can_update_firmware=bool(admin_commands & 1 << 2),
        activates_without_reset=bool(page[260] & 1 << 4),
        firmware_granule_bytes=None if page[319] == 0xFF else 4096 * (page[319] or 1),
        activation_s=number(page, 270, 2) / 10 or None,
        writable_slots=range(1 + (page[260] & 1), 1 + (page[260] >> 1 & 0b111)),
        total_bytes=number(page, 280, 16),
        can_zero_namespace=bool(io_commands & 1 << 12),
        has_deallocation_limit=bool(io_commands & 1 << 11),
    )


def namespace(page: bytes) -> Namespace:
    require_page(page, 4096, "Identify Namespace")
    blocks, formatted, protection = number(page, 0, 8), page[26], page[29]
    index = formatted & 0xF | (formatted >> 5 & 0b11) << 4
    metadata_bytes, size_exponent = struct.unpack_from("<HB", page, 128 + 4 * index)
    if not 0 < blocks <= 2**48 or not 9 <= size_exponent <= 16:
        raise MalformedPage(f"Identify Namespace gives {blocks} blocks of 2^{size_exponent} bytes")
    return Namespace(
        blocks=blocks,
        block_size=1 << size_exponent,
        format_index=index,
        metadata_bytes=metadata_bytes,
        extended_metadata=bool(formatted & 1 << 4),
        protection_type=protection & 0b111,
        protection_first=bool(protection & 1 << 3),
        after_trim={1: "zeroes", 2: "ones"}.get(page[33] & 0b111, "stable"),
        # Drives state their mapping unit in NPWG, NPDG or NPDA.
        trim_granule_blocks=1 + max(number(page, at, 2) for at in (64, 68, 70)) * (page[24] >> 4 & 1),
        unique_id=page[104:128].hex() if any(page[104:128]) else "",
    )


def namespace_list(page: bytes) -> list[int]:
    require_page(page, 4096, "the namespace list")
    return [nsid for nsid in struct.unpack_from("<1024I", page) if nsid]


def trim_limits(page: bytes) -> TrimLimits:
    require_page(page, 16, "the command set's limits")
    return TrimLimits(*struct.unpack_from("<BIQ", page, 3))


def max_zeroes_bytes(page: bytes, *, deallocating: bool = False) -> int | None:
    require_page(page, 18, "the command set's limits")
    exponent = page[17 if deallocating else 1]
    return 4096 << exponent if exponent else None


def command_set(descriptors: bytes) -> int:
    """Of a namespace: 0 is plain blocks, 1 keys and values, 2 zones."""
    at = 0
    while at + 4 < len(descriptors) and descriptors[at]:
        if descriptors[at] == 4:
            return descriptors[at + 4]
        at += 4 + descriptors[at + 1]
    return 0
