"""NVMe Identify pages."""

import struct
from dataclasses import dataclass, field

from ssdgate.protocol.commands import MalformedPage, number, require_page
from ssdgate.protocol.layout import Layout


def _plus_one(last: int) -> int:
    return last + 1


def _pages(power: int) -> int | None:
    return 4096 << power if power else None


def _watts(units: int, scale: int) -> float | None:
    """`scale` is 1 for 0.0001 W and 2 for 0.01 W."""
    return units / {1: 10_000, 2: 100}[scale] if units and scale in (1, 2) else None


def _until_zero(text: int) -> str:
    return text.to_bytes(256, "little").partition(b"\0")[0].decode(errors="backslashreplace")


@dataclass(frozen=True)
class PowerState(Layout):
    """One power state descriptor. A power is None where the drive does not report it."""

    max_watts: float | None = Layout.at(0, 4, to=lambda n: _watts(n & 0xFFFF, 2 - (n >> 24 & 1)))
    operational: bool = Layout.at(3, bits=1, to=lambda non_operational: not non_operational)
    entry_latency_s: float = Layout.at(4, 4, to=lambda us: us / 1e6)
    exit_latency_s: float = Layout.at(8, 4, to=lambda us: us / 1e6)
    read_throughput_rank: int = Layout.at(12, bits=range(5))
    """Among the drive's states. 0 is the best."""
    read_latency_rank: int = Layout.at(13, bits=range(5))
    write_throughput_rank: int = Layout.at(14, bits=range(5))
    write_latency_rank: int = Layout.at(15, bits=range(5))
    idle_watts: float | None = Layout.at(16, 3, to=lambda n: _watts(n & 0xFFFF, n >> 22))
    active_watts: float | None = Layout.at(20, 3, to=lambda n: _watts(n & 0xFFFF, n >> 22))
    active_workload: int = Layout.at(22, bits=range(3))


@dataclass(frozen=True)
class Controller(Layout):
    """What the drive says about itself in Identify Controller. `page` has the raw bytes."""

    page: bytes = field(repr=False)
    serial: str = Layout.at(4, 20)
    model: str = Layout.at(24, 40)
    firmware: str = Layout.at(64, 8)
    max_transfer_bytes: int | None = Layout.at(77, to=_pages)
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
    error_log_entries: int = Layout.at(262, to=_plus_one)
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
    power_state_count: int = Layout.at(263, to=_plus_one)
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
    vendor_id: int = Layout.at(0, 2)
    subsystem_vendor_id: int = Layout.at(2, 2)
    arbitration_burst: int = Layout.at(72, to=lambda power: 1 << power)
    ieee_oui: int = Layout.at(73, 3)
    multipath_capabilities: int = Layout.at(76)
    """CMIC."""
    tertiary_version: int = Layout.at(80)
    rtd3_resume_s: float = Layout.at(84, 4, to=lambda us: us / 1e6)
    rtd3_entry_s: float = Layout.at(88, 4, to=lambda us: us / 1e6)
    optional_events: int = Layout.at(92, 4)
    """OAES."""
    attributes: int = Layout.at(96, 4)
    """CTRATT."""
    read_recovery_levels: int = Layout.at(100, 2)
    controller_type: int = Layout.at(111)
    """1 is I/O, 2 discovery and 3 administrative."""
    fru_guid: bytes = Layout.at(112, 16)
    retry_delays: tuple[int, ...] = Layout.numbers(128, 2, 3)
    """In units of 100 ms."""
    subsystem_report: int = Layout.at(253)
    vpd_write_cycles: int = Layout.at(254)
    management_endpoints: int = Layout.at(255)
    optional_admin_commands: int = Layout.at(256, 2)
    """OACS."""
    abort_limit: int = Layout.at(258, to=_plus_one)
    event_request_limit: int = Layout.at(259, to=_plus_one)
    firmware_slot_count: int = Layout.at(260, bits=range(1, 4))
    has_smart_per_namespace: bool = Layout.at(261, bits=0)
    has_command_effects: bool = Layout.at(261, bits=1)
    has_log_offsets: bool = Layout.at(261, bits=2)
    has_supported_logs: bool = Layout.at(261, bits=5)
    has_telemetry_area_4: bool = Layout.at(261, bits=6)
    has_standard_vendor_admin_format: bool = Layout.at(264, bits=0)
    has_autonomous_power_states: bool = Layout.at(265, bits=0)
    host_memory_preferred_bytes: int = Layout.at(272, 4, to=lambda pages: 4096 * pages)
    host_memory_least_bytes: int = Layout.at(276, 4, to=lambda pages: 4096 * pages)
    replay_protected_memory: int = Layout.at(312, 4)
    """RPMBS."""
    extended_self_test_s: int = Layout.at(316, 2, to=lambda minutes: 60 * minutes)
    self_test_options: int = Layout.at(318)
    keep_alive_granule_s: float = Layout.at(320, 2, to=lambda tenths: tenths / 10)
    sanitize_capabilities: int = Layout.at(328, 4)
    """SANICAP."""
    host_memory_least_entry_bytes: int = Layout.at(332, 4, to=lambda pages: 4096 * pages)
    host_memory_most_entries: int = Layout.at(336, 2)
    last_nvm_set: int = Layout.at(338, 2)
    last_endurance_group: int = Layout.at(340, 2)
    ana_transition_s: int = Layout.at(342)
    ana_capabilities: int = Layout.at(343)
    last_ana_group: int = Layout.at(344, 4)
    ana_groups: int = Layout.at(348, 4)
    event_log_bytes: int = Layout.at(352, 4, to=lambda units: 65536 * units)
    domain: int = Layout.at(356, 2)
    max_endurance_group_bytes: int = Layout.at(368, 16)
    submission_entry_bytes: tuple[int, int] = Layout.at(512, to=lambda n: (1 << n % 16, 1 << n // 16))
    """The required size, and the largest."""
    completion_entry_bytes: tuple[int, int] = Layout.at(513, to=lambda n: (1 << n % 16, 1 << n // 16))
    max_outstanding_commands: int = Layout.at(514, 2)
    optional_io_commands: int = Layout.at(520, 2)
    """ONCS."""
    has_timestamp: bool = Layout.at(520, 2, bits=6)
    fused_operations: int = Layout.at(522, 2)
    format_attributes: int = Layout.at(524)
    """FNA."""
    flush_to_all: int = Layout.at(525, bits=range(1, 3))
    """For NSID FFFFFFFFh: 0 is not stated, 2 refused and 3 supported."""
    atomic_blocks: int = Layout.at(526, 2, to=_plus_one)
    power_fail_atomic_blocks: int = Layout.at(528, 2, to=_plus_one)
    has_standard_vendor_io_format: bool = Layout.at(530, bits=0)
    write_protection_capabilities: int = Layout.at(531)
    """NWPC."""
    compare_and_write_blocks: int = Layout.at(532, 2, to=_plus_one)
    copy_formats: int = Layout.at(534, 2)
    """OCFS: one bit for each descriptor format."""
    sgl_support: int = Layout.at(536, 4)
    max_allowed_namespaces: int = Layout.at(540, 4)
    """MNAN. With 0, `max_namespaces` is the limit."""
    max_domain_attachments: int = Layout.at(544, 16)
    max_controller_attachments: int = Layout.at(560, 4)
    subsystem_nqn: str = Layout.at(768, 256, to=_until_zero)

    @property
    def power_states(self) -> list[PowerState]:
        """By number."""
        return PowerState.read_all(self.page[2048:3072], 32)[: self.power_state_count]


def _own_size(last: int) -> int | None:
    return last + 1 if last else None


@dataclass(frozen=True)
class FormatEntry(Layout):
    """One LBA format, as Identify Namespace lists it. One that is not available has a `block_size` of 0."""

    metadata_bytes: int = Layout.at(0, 2)
    block_size: int = Layout.at(2, to=lambda power: 1 << power if power else 0)
    performance_rank: int = Layout.at(3, bits=range(2))
    """0 is the best."""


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
    capacity_blocks: int = Layout.at(8, 8)
    is_thin: bool = Layout.at(24, bits=0)
    has_own_atomic_sizes: bool = Layout.at(24, bits=1)
    has_unwritten_block_error: bool = Layout.at(24, bits=2)
    never_reuses_identifiers: bool = Layout.at(24, bits=3)
    has_preferred_sizes: bool = Layout.at(24, bits=4)
    format_count: int = Layout.at(25, to=_plus_one)
    metadata_capabilities: int = Layout.at(27)
    """MC: bit 0 is extended blocks, and bit 1 a separate buffer."""
    protection_capabilities: int = Layout.at(28)
    """DPC: bits 0 to 2 are the types 1 to 3."""
    is_shared: bool = Layout.at(30, bits=0)
    reservation_capabilities: int = Layout.at(31)
    has_format_progress: bool = Layout.at(32, bits=7)
    format_left_percent: int = Layout.at(32, bits=range(7))
    deallocation_features: int = Layout.at(33)
    """DLFEAT."""
    atomic_blocks: int | None = Layout.at(34, 2, to=_own_size)
    """None: as the controller says. So too for the next two."""
    power_fail_atomic_blocks: int | None = Layout.at(36, 2, to=_own_size)
    compare_and_write_blocks: int | None = Layout.at(38, 2, to=_own_size)
    atomic_boundary_blocks: int | None = Layout.at(40, 2, to=_own_size)
    atomic_boundary_offset: int = Layout.at(42, 2)
    power_fail_boundary_blocks: int | None = Layout.at(44, 2, to=_own_size)
    optimal_boundary_blocks: int = Layout.at(46, 2)
    capacity_bytes: int = Layout.at(48, 16)
    preferred_write_blocks: int = Layout.at(64, 2, to=_plus_one)
    """This and the next four are valid with `has_preferred_sizes`."""
    preferred_write_alignment: int = Layout.at(66, 2, to=_plus_one)
    preferred_trim_blocks: int = Layout.at(68, 2, to=_plus_one)
    preferred_trim_alignment: int = Layout.at(70, 2, to=_plus_one)
    optimal_write_blocks: int = Layout.at(72, 2, to=_plus_one)
    max_copy_range_blocks: int = Layout.at(74, 2)
    max_copy_blocks: int = Layout.at(76, 4)
    max_copy_ranges: int = Layout.at(80, to=_plus_one)
    unique_format_count: int = Layout.at(82)
    """NULBAF: these formats follow the first `format_count`."""
    ana_group: int = Layout.at(92, 4)
    is_write_protected: bool = Layout.at(99, bits=0)
    nvm_set: int = Layout.at(100, 2)
    endurance_group: int = Layout.at(102, 2)
    nguid: bytes = Layout.at(104, 16)
    eui64: bytes = Layout.at(120, 8)

    @property
    def lba_formats(self) -> list[FormatEntry]:
        """By index, with those that are not available."""
        return FormatEntry.read_all(self.page[128:384], 4)[: self.format_count + self.unique_format_count]


@dataclass(frozen=True)
class CommandSetLimits(Layout):
    """Identify Controller of the NVM command set. None means no limit."""

    verify_bytes: int | None = Layout.at(0, to=_pages)
    write_zeroes_bytes: int | None = Layout.at(1, to=_pages)
    write_uncorrectable_bytes: int | None = Layout.at(2, to=_pages)
    trim_ranges: int | None = Layout.at(3, to=lambda n: n or None)
    trim_range_blocks: int | None = Layout.at(4, 4, to=lambda n: n or None)
    trim_blocks: int | None = Layout.at(8, 8, to=lambda n: n or None)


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
    return _pages(page[17 if deallocating else 1])


def command_set_limits(page: bytes) -> CommandSetLimits:
    require_page(page, 16, "the command set's limits")
    return CommandSetLimits.read(page)


def descriptors(page: bytes) -> list[tuple[int, bytes]]:
    """Each with its type. A length of 0 ends the list."""
    found, at = [], 0
    while at + 4 < len(page) and (length := page[at + 1]):
        found.append((page[at], page[at + 4 : at + 4 + length]))
        at += 4 + length
    return found


def command_set(page: bytes) -> int:
    """Of a namespace: 0 is plain blocks, 1 keys and values, 2 zones."""
    return next((value[0] for kind, value in descriptors(page) if kind == 4), 0)
