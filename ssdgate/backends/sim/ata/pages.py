"""The IDENTIFY, SMART and log pages of a simulated SATA drive."""

import struct
from collections.abc import Callable

from ssdgate.backends.sim.ata.handlers import kept
from ssdgate.backends.sim.counters import TEMPERATURE_LIMIT_C
from ssdgate.backends.sim.device import EXTENDED_SELF_TEST_S, Device, Task
from ssdgate.backends.sim.firmware import SEGMENT_BYTES
from ssdgate.backends.sim.profiles import MODEL
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.protocol.ata.commands import SECTOR

TRIM_PAYLOAD_SECTORS = 8
_ERROR_SLOTS, _EXTENDED_ERROR_SLOTS, _SELF_TEST_SLOTS = 5, 8, 21
_WRAP_BYTES, _ATTRIBUTE_UNIT = 2**32 * BLOCK_SIZE, 2**25
_OLD_AGE_ATTRIBUTE = 183
# What the statistic gives for the bytes that the attribute counts. Of several quirks, the first applies.
_ODD_SECTORS: dict[str, Callable[[int], int]] = {
    "statistics-wrap": lambda size: size % _WRAP_BYTES // BLOCK_SIZE,
    "statistics-zero": lambda _: 0,
    "statistics-all-ones": lambda _: 2**48 - 1,
    "statistics-unit": lambda size: size // _ATTRIBUTE_UNIT,
}

Statistics = dict[int, tuple[str, dict[int, tuple[str, int, int]]]]
"""By page: its title and, by offset, each entry's name, size and value."""


def _sealed(page: bytearray) -> bytes:
    page[-1] = -sum(page) % 256
    return bytes(page)


def identify(device: Device) -> bytes:
    page = bytearray(SECTOR)
    texts = {10: f"{device.spec.serial:20}", 23: f"{device.profile.revision:8}", 27: f"{MODEL:40}"}
    for word, text in texts.items():
        page[2 * word : 2 * word + len(text)] = bytes(ord(text[index ^ 1]) for index in range(len(text)))
    it = kept(device)
    always = 1 << 14 | 1 << 10 | 1 << 3  # NOP, the protected area, power management
    switches = it.look_ahead << 6 | device.write_cache << 5 | bool(device.security.password) << 1
    words = {
        49: 1 << 9 | 1 << 8,  # LBA, DMA
        59: 0xF << 12,  # Sanitize by block, overwrite and crypto
        69: 1 << 14 | ("trim-unstable" not in device.faults) << 5,  # DRAT, RZAT
        75: 31,  # the queue's depth, less one
        76: 1 << 10 | 1 << 8 | 0b111 << 1,  # phy counters, NCQ, up to 6 Gb/s
        77: (2 if "slow-link" in device.quirks else 3) << 1,
        **dict.fromkeys((78, 79), 1 << 6),  # settings outlast a reset
        80: 1 << 10,  # ACS-3
        82: always | 0b11 << 5 | 1 << 1 | 1,  # look-ahead, write cache, Security, SMART
        85: always | switches | it.smart_on,
        83: 1 << 14 | 0b11 << 12 | 1 << 10 | 1 << 3 | 1,  # both flushes, 48-bit addresses, APM, microcode
        86: 1 << 15 | 0b11 << 12 | 1 << 10 | bool(it.apm_level) << 3 | 1,  # and words 119 and 120 are valid
        **dict.fromkeys((84, 87), 1 << 14 | 1 << 8 | 0b11 << 5 | 0b11),  # WWN, FUA, logs, self-test
        **dict.fromkeys((89, 90), 1),  # either erase takes up to two minutes
        91: it.apm_level,
        105: TRIM_PAYLOAD_SECTORS,
        106: 1 << 14,  # 512-byte sectors
        119: 1 << 14 | 1 << 8 | 0b111 << 2,  # max address, segmented microcode, log DMA, write uncorrectable
        120: 1 << 14 | 0b111 << 2,
        128: device.security.word,
        169: 1,  # TRIM
        206: 1 << 5 | 1 << 3 | 1,  # SCT, its data tables and its recovery time
        217: 1,  # does not rotate
        **dict.fromkeys((234, 235), SEGMENT_BYTES // SECTOR),  # the least and the most of a segment
        255: 0xA5,  # a checksum follows
    }
    for word, value in words.items():
        struct.pack_into("<H", page, 2 * word, value)
    struct.pack_into("<I", page, 2 * 60, min(device.spec.blocks, 2**28 - 1))
    struct.pack_into("<Q", page, 2 * 100, device.spec.blocks)
    page[2 * 108 : 2 * 112] = b"\x00\x50" + device.unique_id[:6]
    return _sealed(page)


def _traffic(device: Device) -> tuple[str | None, int, int]:
    """The quirk of the statistic, and the bytes written and read."""
    shown, quirks = device.counters.shown(device.now_s), device.quirks
    quirk = next((name for name in _ODD_SECTORS if name in quirks and "counters-wrap" not in quirks), None)
    start = _WRAP_BYTES - 2**24 if quirk == "statistics-wrap" else 0
    return quirk, start + shown.written_bytes, start + shown.read_bytes


def advised_temperature_c(device: Device) -> int:
    return 30 if "advisory-temperature" in device.quirks else TEMPERATURE_LIMIT_C


def threshold(number: int) -> int:
    """Every normalised value is 100."""
    return 100 if number == _OLD_AGE_ATTRIBUTE else 0


def attributes(device: Device) -> dict[int, tuple[str, int]]:
    """The name and the raw value, by number."""
    counters = device.counters
    shown = counters.shown(device.now_s)
    found = {
        5: ("Reallocated_Sector_Ct", counters.reallocated_sectors),
        9: ("Power_On_Hours", device.power_on_hours),
        12: ("Power_Cycle_Count", counters.power_cycles),
        174: ("Unexpect_Power_Loss_Ct", shown.unsafe_shutdowns),
        187: ("Reported_Uncorrect", shown.media_errors),
        194: ("Temperature_Celsius", counters.temperature_c),
        197: ("Current_Pending_Sector", counters.pending_sectors),
        199: ("UDMA_CRC_Error_Count", counters.crc_errors),
    }
    quirk, written, read = _traffic(device)
    if quirk:
        found[241] = ("Total_LBAs_Written", written // _ATTRIBUTE_UNIT)
        found[242] = ("Total_LBAs_Read", read // _ATTRIBUTE_UNIT)
    if "wear-255" in device.quirks:
        found[202] = ("Unknown_SSD_Attribute", device.wear_percent)
    if "old-age-threshold" in device.quirks:
        found[_OLD_AGE_ATTRIBUTE] = ("Runtime_Bad_Block", 0)
    return dict(sorted(found.items()))


def _self_test_status(device: Device, test: Task) -> int:
    running = 0xF0 | min(9, int(10 * (1 - test.progress(device.now_s))))
    aborted = 0x10 if test.aborted_by == "command" else 0x20
    return {"running": running, "aborted": aborted, "failed": 0x70}.get(test.state(device.now_s), 0)


def smart_data(device: Device) -> bytes:
    page = bytearray(SECTOR)
    for index, (number, (_, raw)) in enumerate(attributes(device).items()):
        struct.pack_into("<BHBBI", page, 2 + 12 * index, number, 0x32, 100, 100, raw)
    page[363] = _self_test_status(device, device.self_test)
    page[0], page[367], page[370] = 1, 1 << 4 | 1, 1  # the revision; self-tests; an error log
    page[372], page[373] = device.short_self_test_s // 60, EXTENDED_SELF_TEST_S // 60
    return _sealed(page)


def thresholds(device: Device) -> bytes:
    page = bytearray(SECTOR)
    page[0] = 1
    for index, number in enumerate(attributes(device)):
        struct.pack_into("<BB", page, 2 + 12 * index, number, threshold(number))
    return _sealed(page)


def directory(pages: dict[int, int]) -> bytes:
    """How many pages each log has."""
    return struct.pack("<256H", 1, *(pages.get(log, 0) for log in range(1, 256)))


def self_test_log(device: Device) -> bytes:
    page = bytearray(SECTOR)
    for number, test in enumerate(device.ended_self_tests):
        slot = number % _SELF_TEST_SLOTS
        struct.pack_into("<BB", page, 2 + 24 * slot, test.code, _self_test_status(device, test))
        page[508] = slot + 1
    page[0] = 1
    return _sealed(page)


def phy_counters(device: Device) -> bytes:
    """CRC errors in two bytes, and resets in four."""
    page, counters = bytearray(SECTOR), device.counters
    struct.pack_into("<HHHI", page, 4, 0x1001, min(counters.crc_errors, 0xFFFF), 0x200A, counters.resets)
    return _sealed(page)


def sct_status(device: Device) -> bytes:
    page = bytearray(SECTOR)
    page[0], page[4], page[16:20] = 3, 1, kept(device).sct_command
    page[200:205] = bytes([device.counters.temperature_c]) * 5  # now, and the least and most of two spans
    return bytes(page)


def temperature_history(device: Device) -> bytes:
    """A ring of 128 samples, of which only the first is taken."""
    header = struct.pack(
        "<3H4b20x2H", 2, 1, 1, advised_temperature_c(device), TEMPERATURE_LIMIT_C, 0, 0, 128, 0
    )
    return (header + bytes([device.counters.temperature_c]) + b"\x80" * 127).ljust(SECTOR, b"\0")


def capabilities_page(device: Device) -> bytes:
    """Page 3 of the Identify Device Data log, of which only the microcode modes are filled in."""
    sectors, deferred = SEGMENT_BYTES // SECTOR, device.slot.quirk != "no-deferred-download"
    microcode = 1 << 63 | deferred << 34 | 0b11 << 32 | sectors << 16 | sectors
    return struct.pack("<QQQ", 1 << 63 | 3 << 16 | 1, 0, microcode).ljust(SECTOR, b"\0")


def extended_error_page(device: Device, number: int) -> bytes:
    """A ring of eight entries, four to a page."""
    page, count = bytearray(SECTOR), device.counters.error_count
    struct.pack_into("<BxH", page, 0, 1, count and (count - 1) % _EXTENDED_ERROR_SLOTS + 1)
    for entry in list(device.counters.errors)[:_EXTENDED_ERROR_SLOTS]:
        home, slot = divmod((entry.number - 1) % _EXTENDED_ERROR_SLOTS, 4)
        if home == number:
            lba = bytes(entry.lba.to_bytes(6, "little")[index] for index in (0, 3, 1, 4, 2, 5))
            struct.pack_into("<xB2x6sBB", page, 94 + 124 * slot, entry.ata_error, lba, 0x40, 0x51)
    struct.pack_into("<H", page, 500, min(count, 0xFFFF))
    return _sealed(page)


def error_log(device: Device) -> bytes:
    """A ring of five entries."""
    page, count = bytearray(SECTOR), device.counters.error_count
    page[0], page[1] = 1, count and (count - 1) % _ERROR_SLOTS + 1
    for entry in list(device.counters.errors)[:_ERROR_SLOTS]:
        at = 62 + 90 * ((entry.number - 1) % _ERROR_SLOTS)
        struct.pack_into("<xBxIB", page, at, entry.ata_error, entry.lba & 0xFFFFFF | 0x40 << 24, 0x51)
    struct.pack_into("<H", page, 452, min(count, 0xFFFF))
    return _sealed(page)


def statistics(device: Device) -> Statistics:
    counters = device.counters
    shown = counters.shown(device.now_s)
    quirk, written, read = _traffic(device)
    sectors = _ODD_SECTORS[quirk] if quirk else lambda size: size // BLOCK_SIZE
    corrected = (
        6_400_000 + counters.reads + counters.writes if "false-error-statistic" in device.quirks else 0
    )
    general = {
        0x08: ("Lifetime Power-On Resets", 4, counters.power_cycles),
        0x10: ("Power-on Hours", 4, 0 if "statistics-zero" in device.quirks else device.power_on_hours),
        0x18: ("Logical Sectors Written", 6, sectors(written)),
        0x20: ("Number of Write Commands", 6, counters.writes),
        0x28: ("Logical Sectors Read", 6, sectors(read)),
        0x30: ("Number of Read Commands", 6, counters.reads),
    }
    errors = {0x08: ("Number of Reported Uncorrectable Errors", 4, (shown.media_errors + corrected) % 2**32)}
    temperature = {
        0x08: ("Current Temperature", 1, counters.temperature_c),
        0x58: ("Specified Maximum Operating Temperature", 1, advised_temperature_c(device)),
    }
    transport = {
        0x08: ("Number of Hardware Resets", 4, counters.resets),
        0x18: ("Number of Interface CRC Errors", 4, counters.crc_errors),
    }
    wear = {
        0x08: (
            "Percentage Used Endurance Indicator",
            1,
            255 if "wear-255" in device.quirks else device.wear_percent,
        )
    }
    return {
        1: ("General Statistics", general),
        4: ("General Errors Statistics", errors),
        5: ("Temperature Statistics", temperature),
        6: ("Transport Statistics", transport),
        7: ("Solid State Device Statistics", wear),
    }


def statistics_page(device: Device, number: int) -> bytes:
    page, pages = bytearray(SECTOR), statistics(device)
    if number == 0:
        page[0], page[8 : 10 + len(pages)] = 1, bytes((len(pages) + 1, 0, *pages))
    elif number in pages:
        page[0], page[2] = 1, number
        for offset, (_, _, value) in pages[number][1].items():
            struct.pack_into("<Q", page, offset, 0xC0 << 56 | value)  # supported and valid
    return bytes(page)
