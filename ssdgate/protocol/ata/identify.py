"""The ATA IDENTIFY DEVICE page."""

import struct
from dataclasses import dataclass

from ssdgate.protocol.commands import MalformedPage, ascii_field, number, require_length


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


def _text(page: bytes, first_word: int, last_word: int) -> str:
    raw = page[2 * first_word : 2 * last_word + 2]
    return ascii_field(bytes(raw[index ^ 1] for index in range(len(raw))))


def serial(page: bytes) -> str:
    return _text(page, 10, 19)


def _erase_time_s(word: int) -> int | None:
    return 120 * (word & 0x7FFF if word >> 15 else word & 0xFF) or None


class AtaIdentity:
    def __init__(self, page: bytes) -> None:
        require_length(page, 512, "IDENTIFY DEVICE")
        word: tuple[int, ...] = struct.unpack_from("<256H", page)

        def bit(index: int, position: int) -> bool:
            return word[index] != 0xFFFF and bool(word[index] >> position & 1)

        if page[510] == 0xA5 and sum(page[:512]) % 256:
            raise MalformedPage("IDENTIFY DEVICE has a wrong checksum")
        self.blocks = number(page, 2 * 100, 8) if bit(83, 10) else number(page, 2 * 60, 4)
        long_sectors = word[106] >> 14 == 1 and bit(106, 12)
        self.block_size = 2 * number(page, 2 * 117, 4) if long_sectors else 512
        if not 0 < self.blocks < 2**48 or not 512 <= self.block_size <= 65536:
            raise MalformedPage(f"IDENTIFY DEVICE gives {self.blocks} blocks of {self.block_size} bytes")
        self.physical_block_size = self.block_size << (word[106] & 0xF if word[106] >> 13 == 0b011 else 0)
        self.serial = serial(page)
        self.model = _text(page, 27, 46)
        self.firmware = _text(page, 23, 26)
        self.can_trim = bit(169, 0)
        self.trim_payload_sectors = 1 if word[105] in (0, 0xFFFF) else word[105]
        self.has_fua = bit(84, 6)
        self.after_trim = "unspecified" if not bit(69, 14) else "zeroes" if bit(69, 5) else "stable"
        self.security = Security(
            supported=bit(82, 1) and bit(128, 0),
            enabled=bit(128, 1),
            locked=bit(128, 2),
            frozen=bit(128, 3),
            attempts_expired=bit(128, 4),
            has_enhanced_erase=bit(128, 5),
            erase_s=_erase_time_s(word[89]),
            enhanced_erase_s=_erase_time_s(word[90]),
        )
        self.can_sanitize_by_crypto = bit(59, 12) and bit(59, 13)
        self.can_sanitize_by_block = bit(59, 12) and bit(59, 15)
        self.can_sanitize_by_overwrite = bit(59, 12) and bit(59, 14)
        self.has_write_cache = bit(82, 5)
        self.write_cache_on = bit(85, 5)
        self.can_update_firmware = bit(83, 0) and bit(86, 0)
        least_and_most = word[234] % 0xFFFF or 1, word[235] % 0xFFFF or 0xFFFF
        self.segment_sectors = least_and_most if bit(119, 4) and bit(120, 4) else None
        """Of a segmented download. None where the drive takes only whole images."""
        self.smart_on = bit(85, 0)
        self.has_general_logs = bit(84, 5) or bit(87, 5)
        world_wide_name = "".join(f"{part:04x}" for part in word[108:112])
        self.unique_id = world_wide_name if set(world_wide_name) not in ({"0"}, {"f"}) else ""
