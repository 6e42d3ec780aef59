"""The standard ATA logs and the SMART data, decoded whole."""

from dataclasses import dataclass, field
from typing import Any

from ssdgate.protocol.commands import number, require_length
from ssdgate.protocol.layout import Layout

_SELF_TEST_SLOTS = 21


def _celsius(offset: int) -> Any:
    """80h stands for no reading."""
    return Layout.at(offset, to=lambda raw: None if raw == 0x80 else raw - (raw & 0x80) * 2)


def directory(page: bytes) -> dict[int, int]:
    require_length(page, 512, "the log directory")
    return {log: pages for log in range(1, 256) if (pages := number(page, 2 * log, 2))}


@dataclass(frozen=True)
class Attribute(Layout):
    """A SMART attribute. What `raw` means is the vendor's choice."""

    id: int = Layout.at(0)
    flags: int = Layout.at(1, 2)
    value: int = Layout.at(3)
    worst: int = Layout.at(4)
    raw: int = Layout.at(5, 6)


@dataclass(frozen=True)
class SmartData(Layout):
    """The page of SMART READ DATA."""

    page: bytes = field(repr=False)
    attributes: dict[int, Attribute]
    revision: int = Layout.at(0, 2)
    off_line_status: int = Layout.at(362)
    self_test_status: int = Layout.at(363, bits=range(4, 8))
    """0 passed, 1 aborted by the host, 2 interrupted by a reset, 3 to 8 failed, 15 running."""
    self_test_percent_left: int = Layout.at(363, bits=range(4), to=lambda tenths: 10 * tenths)
    off_line_s: int = Layout.at(364, 2)
    has_self_test: bool = Layout.at(367, bits=4)
    has_conveyance_self_test: bool = Layout.at(367, bits=5)
    has_selective_self_test: bool = Layout.at(367, bits=6)
    capabilities: int = Layout.at(368, 2)
    has_error_log: bool = Layout.at(370, bits=0)
    short_self_test_minutes: int = Layout.at(372)
    # FFh in its byte points to the word at 375.
    extended_self_test_minutes: int = Layout.at(
        373, 4, to=lambda n: n >> 16 if n & 0xFF == 0xFF else n & 0xFF
    )
    conveyance_self_test_minutes: int = Layout.at(374)


def smart_data(page: bytes) -> SmartData:
    require_length(page, 512, "SMART data")
    attributes = {page[at]: Attribute.read(page[at:]) for at in range(2, 362, 12) if page[at]}
    return SmartData.read(page, page=page, attributes=attributes)


@dataclass(frozen=True)
class SelfTestEntry(Layout):
    """An entry of the SMART self-test log."""

    slot: int
    """Its place in the ring, from 1 to 21."""
    routine: int = Layout.at(0)
    """1 is the short test, and 2 the extended one."""
    status: int = Layout.at(1, bits=range(4, 8))
    """As `SmartData.self_test_status`."""
    percent_left: int = Layout.at(1, bits=range(4), to=lambda tenths: 10 * tenths)
    power_on_hours: int = Layout.at(2, 2)
    checkpoint: int = Layout.at(4)
    failing_lba: int = Layout.at(5, 4)


def self_tests(page: bytes) -> list[SelfTestEntry]:
    """Newest first."""
    require_length(page, 512, "the self-test log")
    newest = page[508] if page[508] <= _SELF_TEST_SLOTS else 0
    slots = ((newest - 1 - age) % _SELF_TEST_SLOTS for age in range(_SELF_TEST_SLOTS if newest else 0))
    entries = ((slot + 1, page[2 + 24 * slot :][:24]) for slot in slots)
    return [SelfTestEntry.read(entry, slot=slot) for slot, entry in entries if any(entry)]


@dataclass(frozen=True)
class Statistic(Layout):
    """An entry of the Device Statistics log."""

    value: int = Layout.at(0, 7)
    """Without a sign. A temperature is the lowest byte, with one."""
    is_normalized: bool = Layout.at(7, bits=5)
    is_valid: bool = Layout.at(7, bits=6)
    is_supported: bool = Layout.at(7, bits=7)


def statistics(page: bytes) -> dict[int, Statistic]:
    require_length(page, 512, "device statistics")
    return {at: Statistic.read(page[at : at + 8]) for at in range(8, 512, 8) if page[at + 7]}


def phy_counters(page: bytes) -> dict[int, int]:
    """Bits 14:12 of each identifier give the counter's size in words."""
    require_length(page, 512, "the phy event counters")
    found, at = {}, 4
    while (head := number(page, at, 2)) & 0xFFF and at + 2 + (size := 2 * (head >> 12 & 7)) < 512:
        found[head & 0x8FFF] = number(page, at + 2, size)
        at += 2 + size
    return found


@dataclass(frozen=True)
class SctStatus(Layout):
    """The SCT status: of the last SCT command, and the temperatures."""

    format_version: int = Layout.at(0, 2)
    vendor_version: int = Layout.at(2, 2)
    flags: int = Layout.at(6, 4)
    device_state: int = Layout.at(10)
    extended_status: int = Layout.at(14, 2)
    """0 after a success, and FFFFh while the command runs."""
    action: int = Layout.at(16, 2)
    function: int = Layout.at(18, 2)
    lba: int = Layout.at(40, 8)
    temperature_c: int | None = _celsius(200)
    least_since_power_on_c: int | None = _celsius(201)
    most_since_power_on_c: int | None = _celsius(202)
    least_ever_c: int | None = _celsius(203)
    most_ever_c: int | None = _celsius(204)
    intervals_over_limit: int = Layout.at(206, 4)
    intervals_under_limit: int = Layout.at(210, 4)
    smart_status: int = Layout.at(214, 2)
