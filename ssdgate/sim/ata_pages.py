"""The IDENTIFY, SMART and log pages of a simulated SATA drive."""

import struct

from ssdgate.protocol.ata import SECTOR
from ssdgate.sim.counters import TEMPERATURE_LIMIT_C
from ssdgate.sim.device import Device
from ssdgate.sim.firmware import SEGMENT_BYTES
from ssdgate.sim.profiles import MODEL
from ssdgate.sim.spec import BLOCK_SIZE

TRIM_PAYLOAD_SECTORS = 8
_ERROR_SLOTS = 5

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
    words = {
        49: 1 << 9 | 1 << 8,  # LBA, DMA
        59: 0xF << 12,  # Sanitize by block, overwrite and crypto
        69: 1 << 14 | (device.fault != "trim-unstable") << 5,  # DRAT, RZAT
        80: 1 << 10,  # ACS-3
        82: 1 << 5 | 1 << 1 | 1,  # write cache, Security, SMART
        85: device.write_cache << 5 | bool(device.security.password) << 1 | 1,
        83: 1 << 14 | 0b11 << 12 | 1 << 10 | 1,  # both flushes, 48-bit addresses, microcode
        86: 1 << 15 | 0b11 << 12 | 1 << 10 | 1,  # and words 119 and 120 are valid
        **dict.fromkeys((84, 87), 1 << 14 | 1 << 8 | 0b11 << 5 | 0b11),  # WWN, FUA, logs, self-test
        **dict.fromkeys((89, 90), 1),  # either erase takes up to two minutes
        105: TRIM_PAYLOAD_SECTORS,
        106: 1 << 14,  # 512-byte sectors
        **dict.fromkeys((119, 120), 1 << 14 | 1 << 4),  # segmented microcode
        128: device.security.word,
        169: 1,  # TRIM
        217: 1,  # does not rotate
        234: 1,  # the least and the most sectors of a segment
        235: SEGMENT_BYTES // SECTOR,
        255: 0xA5,  # a checksum follows
    }
    for word, value in words.items():
        struct.pack_into("<H", page, 2 * word, value)
    struct.pack_into("<I", page, 2 * 60, min(device.spec.blocks, 2**28 - 1))
    struct.pack_into("<Q", page, 2 * 100, device.spec.blocks)
    page[2 * 108 : 2 * 112] = b"\x00\x50" + device.unique_id[:6]
    return _sealed(page)


def attributes(device: Device) -> dict[int, tuple[str, int]]:
    """The name and the raw value, by number."""
    counters = device.counters
    return {
        5: ("Reallocated_Sector_Ct", counters.reallocated_sectors),
        9: ("Power_On_Hours", device.power_on_hours),
        12: ("Power_Cycle_Count", 1),
        174: ("Unexpect_Power_Loss_Ct", counters.unsafe_shutdowns),
        187: ("Reported_Uncorrect", counters.media_errors),
        197: ("Current_Pending_Sector", counters.pending_sectors),
        199: ("UDMA_CRC_Error_Count", counters.crc_errors),
    }


def smart_data(device: Device) -> bytes:
    page, test = bytearray(SECTOR), device.self_test
    for index, (number, (_, raw)) in enumerate(attributes(device).items()):
        struct.pack_into("<BHBBI", page, 2 + 12 * index, number, 0x32, 100, 100, raw)
    running = 0xF0 | min(9, int(10 * (1 - test.progress(device.now_s))))
    page[363] = {"running": running, "aborted": 0x20, "failed": 0x70}.get(test.state(device.now_s), 0)
    page[0], page[367], page[370] = 1, 1 << 4 | 1, 1  # the revision; self-tests; an error log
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
    read_bytes, written_bytes = counters.host_bytes(device.now_s)
    general = {
        0x08: ("Lifetime Power-On Resets", 4, 1),
        0x10: ("Power-on Hours", 4, device.power_on_hours),
        0x18: ("Logical Sectors Written", 6, written_bytes // BLOCK_SIZE),
        0x20: ("Number of Write Commands", 6, counters.writes),
        0x28: ("Logical Sectors Read", 6, read_bytes // BLOCK_SIZE),
        0x30: ("Number of Read Commands", 6, counters.reads),
    }
    errors = {0x08: ("Number of Reported Uncorrectable Errors", 4, counters.media_errors)}
    temperature = {
        0x08: ("Current Temperature", 1, counters.temperature_c),
        0x58: ("Specified Maximum Operating Temperature", 1, TEMPERATURE_LIMIT_C),
    }
    transport = {
        0x08: ("Number of Hardware Resets", 4, counters.resets),
        0x18: ("Number of Interface CRC Errors", 4, counters.crc_errors),
    }
    wear = {0x08: ("Percentage Used Endurance Indicator", 1, device.wear_percent)}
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
