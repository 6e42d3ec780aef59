"""The ATA IDENTIFY DEVICE page."""

from dataclasses import dataclass, field
from typing import Any

from ssdgate.protocol.commands import MalformedPage, ascii_field, number, require_length
from ssdgate.protocol.layout import Layout


@dataclass(frozen=True)
class Security:
    supported: bool
    enabled: bool
    locked: bool
    frozen: bool
    attempts_expired: bool
    has_enhanced_erase: bool
    erase_s: int | None
    enhanced_erase_s: int | None


def _swapped(words: bytes) -> bytes:
    return bytes(words[index ^ 1] for index in range(len(words)))


def serial(page: bytes) -> str:
    return ascii_field(_swapped(page[2 * 10 : 2 * 20]))


def _text(word: int, words: int) -> Any:
    return Layout.at(
        2 * word, 2 * words, to=lambda raw: ascii_field(_swapped(raw.to_bytes(2 * words, "little")))
    )


def _number(word: int, words: int = 1, bits: range | None = None) -> Any:
    return Layout.at(2 * word, 2 * words, bits)


def _flag(word: int, bit: int) -> Any:
    """A word of FFFFh reports nothing."""
    return Layout.at(2 * word, 2, to=lambda value: value != 0xFFFF and bool(value >> bit & 1))


def _erase_time_s(word: int) -> int | None:
    return 120 * (word & 0x7FFF if word >> 15 else word & 0xFF) or None


@dataclass(frozen=True)
class IdentifyDevice(Layout):
    """IDENTIFY DEVICE, as the drive states it. `has_` is what it supports, and `_on` what is enabled."""

    page: bytes = field(repr=False)
    is_packet_device: bool = Layout.at(0, 2, 15)
    serial: str = _text(10, 10)
    firmware: str = _text(23, 4)
    model: str = _text(27, 20)
    has_trusted_computing: bool = _flag(48, 0)
    has_dma: bool = _flag(49, 8)
    has_lba: bool = _flag(49, 9)
    has_sanitize: bool = _flag(59, 12)
    has_crypto_scramble: bool = _flag(59, 13)
    has_overwrite: bool = _flag(59, 14)
    has_block_erase: bool = _flag(59, 15)
    sectors_28: int = _number(60, 2)
    reads_zeroes_after_trim: bool = _flag(69, 5)
    lacks_28_bit_commands: bool = _flag(69, 6)
    has_microcode_dma: bool = _flag(69, 8)
    is_deterministic_after_trim: bool = _flag(69, 14)
    queue_depth: int = Layout.at(2 * 75, 2, range(5), to=lambda less_one: less_one + 1)
    link_speeds: int = _number(76, bits=range(1, 4))
    """A bit each for 1.5, 3 and 6 Gb/s."""
    has_ncq: bool = _flag(76, 8)
    has_phy_counters: bool = _flag(76, 10)
    link_speed: int = _number(77, bits=range(1, 4))
    """The generation in use, from 1 to 3."""
    has_queued_send_and_receive: bool = _flag(77, 6)
    has_device_initiated_power: bool = _flag(78, 3)
    has_settings_preservation: bool = _flag(78, 6)
    has_device_sleep: bool = _flag(78, 8)
    device_initiated_power_on: bool = _flag(79, 3)
    settings_preservation_on: bool = _flag(79, 6)
    device_sleep_on: bool = _flag(79, 8)
    major_version: int = Layout.at(2 * 80, 2, to=lambda word: max(0, (word % 0xFFFF).bit_length() - 1))
    """The latest standard: 8 is ATA8-ACS, 9 is ACS-2, 10 is ACS-3, and so on. 0 if it is not reported."""
    minor_version: int = _number(81)
    has_smart: bool = _flag(82, 0)
    has_security: bool = _flag(82, 1)
    has_power_management: bool = _flag(82, 3)
    has_write_cache: bool = _flag(82, 5)
    has_look_ahead: bool = _flag(82, 6)
    has_protected_area: bool = _flag(82, 10)
    has_nop: bool = _flag(82, 14)
    has_microcode: bool = _flag(83, 0)
    has_apm: bool = _flag(83, 3)
    has_48_bit_addresses: bool = _flag(83, 10)
    has_flush_ext: bool = _flag(83, 13)
    has_error_log: bool = _flag(84, 0)
    has_self_test: bool = _flag(84, 1)
    has_general_logs: bool = _flag(84, 5)
    has_fua: bool = _flag(84, 6)
    smart_on: bool = _flag(85, 0)
    write_cache_on: bool = _flag(85, 5)
    look_ahead_on: bool = _flag(85, 6)
    microcode_on: bool = _flag(86, 0)
    apm_on: bool = _flag(86, 3)
    general_logs_on: bool = _flag(87, 5)
    has_world_wide_name: bool = _flag(87, 8)
    erase_s: int | None = Layout.at(2 * 89, 2, to=_erase_time_s)
    enhanced_erase_s: int | None = Layout.at(2 * 90, 2, to=_erase_time_s)
    apm_level: int = _number(91, bits=range(8))
    master_password_id: int = _number(92)
    sectors_48: int = _number(100, 4)
    most_trim_sectors: int = _number(105)
    """Of the ranges in one command. 0 if it is not reported."""
    has_sector_sizes: bool = Layout.at(2 * 106, 2, range(14, 16), to=lambda bits: bits == 1)
    logical_per_physical: int = Layout.at(2 * 106, 2, to=lambda w: 1 << (w & 0xF if w >> 13 == 0b011 else 0))
    has_long_sectors: bool = Layout.at(2 * 106, 2, to=lambda word: word & 0xD000 == 0x5000)
    world_wide_name: str = Layout.at(2 * 108, 8, to=lambda raw: _swapped(raw.to_bytes(8, "little")).hex())
    long_sector_words: int = _number(117, 2)
    has_write_uncorrectable: bool = _flag(119, 2)
    has_log_dma: bool = _flag(119, 3)
    has_segmented_microcode: bool = _flag(119, 4)
    has_sense_data: bool = _flag(119, 6)
    has_extended_power_conditions: bool = _flag(119, 7)
    has_accessible_max_address: bool = _flag(119, 8)
    segmented_microcode_on: bool = _flag(120, 4)
    has_passwords: bool = _flag(128, 0)
    password_on: bool = _flag(128, 1)
    is_locked: bool = _flag(128, 2)
    is_frozen: bool = _flag(128, 3)
    attempts_expired: bool = _flag(128, 4)
    has_enhanced_erase: bool = _flag(128, 5)
    form_factor: int = _number(168, bits=range(4))
    has_trim: bool = _flag(169, 0)
    product_id: str = _text(170, 4)
    has_sct: bool = _flag(206, 0)
    has_sct_tables: bool = _flag(206, 5)
    first_sector_offset: int = Layout.at(2 * 209, 2, to=lambda word: word & 0x3FFF if word >> 14 == 1 else 0)
    """In logical sectors, from the start of a physical one."""
    rotation_rate: int = _number(217)
    """1 for a solid-state drive, 0 if it is not reported, or else in rpm."""
    transport_version: int = _number(222)
    least_segment_sectors: int = _number(234)
    most_segment_sectors: int = _number(235)
    has_checksum: bool = Layout.at(510, to=lambda signature: signature == 0xA5)

    def word(self, index: int) -> int:
        """Any word, by its number."""
        return number(self.page, 2 * index, 2)

    @property
    def sectors(self) -> int:
        """The capacity."""
        return self.sectors_48 if self.has_48_bit_addresses else self.sectors_28

    @property
    def sector_size(self) -> int:
        """Of a logical sector, in bytes."""
        return 2 * self.long_sector_words if self.has_long_sectors else 512


def device(page: bytes) -> IdentifyDevice:
    require_length(page, 512, "IDENTIFY DEVICE")
    return IdentifyDevice.read(page, page=page[:512])


class AtaIdentity:
    """What ssdgate itself goes by. It refuses a page that makes no sense."""

    def __init__(self, page: bytes) -> None:
        it = device(page)
        if it.has_checksum and sum(it.page) % 256:
            raise MalformedPage("IDENTIFY DEVICE has a wrong checksum")
        self.blocks, self.block_size = it.sectors, it.sector_size
        if not 0 < self.blocks < 2**48 or not 512 <= self.block_size <= 65536:
            raise MalformedPage(f"IDENTIFY DEVICE gives {self.blocks} blocks of {self.block_size} bytes")
        self.physical_block_size = self.block_size * it.logical_per_physical
        self.serial, self.model, self.firmware = it.serial, it.model, it.firmware
        self.can_trim, self.has_fua = it.has_trim, it.has_fua
        self.trim_payload_sectors = it.most_trim_sectors % 0xFFFF or 1
        stable = "zeroes" if it.reads_zeroes_after_trim else "stable"
        self.after_trim = stable if it.is_deterministic_after_trim else "unspecified"
        self.security = Security(
            supported=it.has_security and it.has_passwords,
            enabled=it.password_on,
            locked=it.is_locked,
            frozen=it.is_frozen,
            attempts_expired=it.attempts_expired,
            has_enhanced_erase=it.has_enhanced_erase,
            erase_s=it.erase_s,
            enhanced_erase_s=it.enhanced_erase_s,
        )
        self.can_sanitize_by_crypto = it.has_sanitize and it.has_crypto_scramble
        self.can_sanitize_by_block = it.has_sanitize and it.has_block_erase
        self.can_sanitize_by_overwrite = it.has_sanitize and it.has_overwrite
        self.has_write_cache, self.write_cache_on = it.has_write_cache, it.write_cache_on
        self.can_update_firmware = it.has_microcode and it.microcode_on
        least_and_most = it.least_segment_sectors % 0xFFFF or 1, it.most_segment_sectors % 0xFFFF or 0xFFFF
        self.segment_sectors = (
            least_and_most if it.has_segmented_microcode and it.segmented_microcode_on else None
        )
        """Of a segmented download. None where the drive takes only whole images."""
        self.smart_on = it.smart_on
        self.has_general_logs = it.has_general_logs or it.general_logs_on
        self.unique_id = it.world_wide_name if set(it.world_wide_name) not in ({"0"}, {"f"}) else ""
