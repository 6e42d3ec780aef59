"""NVMe Identify pages."""

import struct
from dataclasses import dataclass, field

from ssdgate.protocol.commands import MalformedPage, number, require_page
from ssdgate.protocol.layout import Layout


@dataclass(frozen=True)
class Controller(Layout):
    """What the drive says about itself in Identify Controller. `page` has the raw bytes."""

    page: bytes = field(repr=False)
    serial: str = Layout.at(4, 20)
    model: str = Layout.at(24, 40)
    firmware: str = Layout.at(64, 8)
    max_transfer_bytes: int | None = Layout.at(77, to=lambda power: 4096 << power if power else None)
    version: tuple[int, int] = Layout.at(81, 3, to=lambda both: divmod(both, 256))
    controller_id: int = Layout.at(78, 2)
    has_uuid_list: bool = Layout.at(96, 4, bits=9)
    can_format: bool = Layout.at(256, 2, bits=1)
    can_update_firmware: bool = Layout.at(256, 2, bits=2)
    can_manage_namespaces: bool = Layout.at(256, 2, bits=3)
    can_self_test: bool = Layout.at(256, 2, bits=4)
    writable_slots: range = Layout.at(260, bits=range(4), to=lambda n: range(1 + (n & 1), 1 + (n >> 1)))
    activates_without_reset: bool = Layout.at(260, bits=4)
    has_telemetry: bool = Layout.at(261, bits=3)
    has_event_log: bool = Layout.at(261, bits=4)
    error_log_entries: int = Layout.at(262, to=lambda last: last + 1)
    warning_temperature_kelvin: int = Layout.at(266, 2)
    critical_temperature_kelvin: int = Layout.at(268, 2)
    activation_s: float | None = Layout.at(270, 2, to=lambda tenths: tenths / 10 or None)
    total_bytes: int = Layout.at(280, 16)
    """Of all namespaces, and what is in none. 0 where the drive does not say."""
    firmware_granule_bytes: int | None = Layout.at(319, to=lambda n: None if n == 0xFF else 4096 * (n or 1))
    """None: any size and offset."""
    can_sanitize_by_crypto: bool = Layout.at(328, bits=0)
    can_sanitize_by_block: bool = Layout.at(328, bits=1)
    can_sanitize_by_overwrite: bool = Layout.at(328, bits=2)
    max_namespaces: int = Layout.at(516, 4)
    can_compare: bool = Layout.at(520, 2, bits=0)
    can_write_uncorrectable: bool = Layout.at(520, 2, bits=1)
    can_select_features: bool = Layout.at(520, 2, bits=4)
    can_verify: bool = Layout.at(520, 2, bits=7)
    can_copy: bool = Layout.at(520, 2, bits=8)
    power_state_count: int = Layout.at(263, to=lambda last: last + 1)
    unallocated_bytes: int = Layout.at(296, 16)
    can_trim: bool = Layout.at(520, 2, bits=2)
    can_write_zeroes: bool = Layout.at(520, 2, bits=3)
    has_deallocation_limit: bool = Layout.at(520, 2, bits=11)
    can_zero_namespace: bool = Layout.at(520, 2, bits=12)
    erase_reaches_all_namespaces: bool = Layout.at(524, bits=range(2))
    can_crypto_erase: bool = Layout.at(524, bits=2)
    has_write_cache: bool = Layout.at(525, bits=0)
    has_shadow_doorbells: bool = Layout.at(256, 2, bits=8)
    has_thermal_management: bool = Layout.at(322, 2, bits=0)
    least_thermal_limit_kelvin: int = Layout.at(324, 2)
    most_thermal_limit_kelvin: int = Layout.at(326, 2)


@dataclass(frozen=True)
class Namespace(Layout):
    """What the drive says about one namespace in Identify Namespace. `page` has the raw bytes."""

    page: bytes = field(repr=False)
    block_size: int
    format_index: int
    metadata_bytes: int
    trim_granule_blocks: int
    blocks: int = Layout.at(0, 8)
    blocks_in_use: int = Layout.at(16, 8)
    extended_metadata: bool = Layout.at(26, bits=4)
    protection_type: int = Layout.at(29, bits=range(3))
    protection_first: bool = Layout.at(29, bits=3)
    after_trim: str = Layout.at(33, bits=range(3), to=lambda n: {1: "zeroes", 2: "ones"}.get(n, "stable"))
    unique_id: str = Layout.at(104, 24, to=lambda n: n.to_bytes(24, "little").hex() if n else "")


@dataclass(frozen=True)
class TrimLimits:
    """Zero means no limit."""

    ranges: int = 0
    blocks_per_range: int = 0
    blocks_per_command: int = 0


def controller(page: bytes) -> Controller:
    require_page(page, 4096, "Identify Controller")
    return Controller.read(page, page=page)


def namespace(page: bytes) -> Namespace:
    require_page(page, 4096, "Identify Namespace")
    blocks, index = number(page, 0, 8), page[26] & 0xF | (page[26] >> 5 & 0b11) << 4
    metadata_bytes, size_exponent = struct.unpack_from("<HB", page, 128 + 4 * index)
    if not 0 < blocks <= 2**48 or not 9 <= size_exponent <= 16:
        raise MalformedPage(f"Identify Namespace gives {blocks} blocks of 2^{size_exponent} bytes")
    # Drives state their mapping unit in NPWG, NPDG or NPDA.
    granule = 1 + max(number(page, at, 2) for at in (64, 68, 70)) if page[24] & 1 << 4 else 1
    lba_format = {"block_size": 1 << size_exponent, "format_index": index, "metadata_bytes": metadata_bytes}
    return Namespace.read(page, page=page, trim_granule_blocks=granule, **lba_format)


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
