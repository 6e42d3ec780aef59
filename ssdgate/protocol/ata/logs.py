"""ATA SMART data and logs."""

from collections.abc import Callable

from ssdgate.protocol import sense
from ssdgate.protocol.commands import MalformedPage, number, require_page
from ssdgate.protocol.log_entries import ErrorEntry, SelfTest

DIRECTORY, SUMMARY_ERROR_LOG, EXTENDED_ERROR_LOG, DEVICE_STATISTICS, SELF_TEST_LOG = 0, 1, 3, 4, 6
IDENTIFY_LOG, CAPABILITIES_PAGE = 0x30, 3
NCQ_ERROR_LOG, PHY_EVENTS, CURRENT_STATUS, SAVED_STATUS = 0x10, 0x11, 0x24, 0x25
_MOST_EXTENDED_ERRORS = 32
_ERROR_SLOTS, _ERROR_SLOT_BYTES = 5, 90
_MEDIA_OR_LINK_ERROR, _DEVICE_FAULT = 0xC0, 0x20
_SELF_TEST_RESULTS = (
    *("passed", "aborted by the host", "interrupted by a reset", "a fatal error"),
    *("failed in an unknown part", "failed in the electronics", "failed in the servo"),
    *("failed in reading", "failed from handling damage"),
)

# By page and offset.
STATISTICS = {
    (1, 0x08): "power_on_resets",
    (1, 0x10): "power_on_hours",
    (1, 0x18): "sectors_written",
    (1, 0x28): "sectors_read",
    (4, 0x08): "uncorrectable_errors",
    (4, 0x10): "resets_with_a_command_outstanding",
    (5, 0x08): "temperature_c",
    (6, 0x08): "hardware_resets",
    (6, 0x18): "crc_errors",
    (7, 0x08): "wear_used_percent",
}


def temperature(smart_data: bytes) -> int | None:
    """From attribute 194, or else 190. The other bytes of their raw values differ by vendor."""
    raw = {smart_data[at]: smart_data[at + 5] for at in range(2, 362, 12)}
    return next((raw[attribute] for attribute in (194, 190) if 0 < raw.get(attribute, 0) < 128), None)


def pages_of(directory: bytes, log: int) -> int:
    return number(directory, 2 * log, 2)


def can_defer_download(capabilities: bytes) -> bool:
    field = number(capabilities, 16, 8)
    return bool(field >> 63 and field >> 34 & 1)


def short_self_test_s(smart_data: bytes) -> int:
    return 60 * (smart_data[372] % 0xFF)


def can_self_test(smart_data: bytes) -> bool:
    require_page(smart_data, 512, "SMART data")
    return bool(smart_data[367] & 1 << 4)


def has_error_log(smart_data: bytes) -> bool:
    require_page(smart_data, 512, "SMART data")
    return bool(smart_data[370] & 1)


def self_test(smart_data: bytes) -> SelfTest:
    require_page(smart_data, 512, "SMART data")
    result, tenths_left = smart_data[363] >> 4, smart_data[363] & 0xF
    if result == 0xF:
        return SelfTest(True, max(0, 10 - tenths_left) / 10, None, "running")
    if result >= len(_SELF_TEST_RESULTS):  # reserved; old drives give one before their first test
        return SelfTest(False, 1, None, f"result {result}")
    return SelfTest(False, 1, None if result in (1, 2) else result == 0, _SELF_TEST_RESULTS[result])


def _entry(count: int, status: int, error: int, lba: int) -> ErrorEntry:
    fault = error & _MEDIA_OR_LINK_ERROR or status & _DEVICE_FAULT
    return ErrorEntry(count, sense.describe(status, error), lba, not fault)


def errors(page: bytes) -> list[ErrorEntry]:
    """Newest first."""
    require_page(page, 512, "the error log")
    newest, count = page[1], number(page, 452, 2)
    if newest > _ERROR_SLOTS:
        raise MalformedPage(f"the error log points to entry {newest} of {_ERROR_SLOTS}")
    entries = []
    for age in range(min(count, _ERROR_SLOTS) if newest else 0):
        at = 2 + (newest - 1 - age) % _ERROR_SLOTS * _ERROR_SLOT_BYTES + 60
        lba = number(page, at + 3, 4) & 0xFFFFFFF  # the device register holds the top four bits
        entries.append(_entry(count - age, page[at + 7], page[at + 1], lba))
    return entries


def extended_errors(read_page: Callable[[int], bytes], pages: int) -> list[ErrorEntry]:
    """Newest first. The log is a ring, with four entries in each page."""
    first, slots = read_page(0), 4 * pages
    require_page(first, 512, "the error log")
    newest, count = number(first, 2, 2), number(first, 500, 2)
    if newest > slots:
        raise MalformedPage(f"the error log points to entry {newest} of {slots}")
    entries = []
    for age in range(min(count, slots, _MOST_EXTENDED_ERRORS) if newest else 0):
        home, slot = divmod((newest - 1 - age) % slots, 4)
        found = read_page(home)[94 + 124 * slot :]
        lba = int.from_bytes(bytes(found[index] for index in (4, 6, 8, 5, 7, 9)), "little")
        entries.append(_entry(count - age, found[11], found[1], lba))
    return entries


def statistics_pages(first_page: bytes) -> list[int]:
    require_page(first_page, 512, "the list of device statistics")
    return list(first_page[9 : 9 + first_page[8]])


def statistics(page_number: int, page: bytes) -> dict[str, int]:
    """Those that the drive marks as supported and valid."""
    require_page(page, 512, "device statistics")
    found = {}
    for (home, offset), name in STATISTICS.items():
        if home == page_number and page[offset + 7] & 0xC0 == 0xC0:
            length = 1 if home in (5, 7) else 6 if name.startswith("sectors") else 4
            found[name] = int.from_bytes(page[offset : offset + length], "little", signed=home == 5)
    return found
