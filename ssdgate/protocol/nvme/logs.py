"""NVMe log pages."""

from dataclasses import dataclass

from ssdgate.protocol.commands import MalformedPage, ascii_field, number, require_length, require_page
from ssdgate.protocol.layout import Layout
from ssdgate.protocol.log_entries import ErrorEntry, SelfTest
from ssdgate.protocol.nvme.log_pages import LoggedError
from ssdgate.protocol.nvme.status import BAD_REQUESTS, CUT_SHORT, describe

SMART_LENGTH = SANITIZE_LENGTH = 512
SELF_TEST_LENGTH = 564
ERROR_ENTRY_LENGTH = 64
DATA_UNIT_BYTES = 512_000
CRITICAL_WARNINGS = (
    "spare below threshold",
    "temperature out of range",
    "reliability degraded",
    "read-only",
    "volatile memory backup failed",
    "persistent memory unreliable",
)


@dataclass(frozen=True)
class SmartLog(Layout):
    """The SMART / Health Information log, 02h. A data unit is 512,000 bytes."""

    critical_warning: int = Layout.at(0)
    temperature_kelvin: int = Layout.at(1, 2)
    spare_percent: int = Layout.at(3)
    spare_threshold_percent: int = Layout.at(4)
    percentage_used: int = Layout.at(5)
    data_units_read: int = Layout.at(32, 16)
    data_units_written: int = Layout.at(48, 16)
    power_cycles: int = Layout.at(112, 16)
    power_on_hours: int = Layout.at(128, 16)
    unsafe_shutdowns: int = Layout.at(144, 16)
    media_errors: int = Layout.at(160, 16)
    error_log_entries: int = Layout.at(176, 16)
    throttle_transitions: int = Layout.at(216, 8, to=lambda two_counts: sum(divmod(two_counts, 2**32)))
    endurance_group_warning: int = Layout.at(6)
    host_reads: int = Layout.at(64, 16)
    host_writes: int = Layout.at(80, 16)
    busy_minutes: int = Layout.at(96, 16)
    warning_temperature_minutes: int = Layout.at(192, 4)
    critical_temperature_minutes: int = Layout.at(196, 4)
    sensors_kelvin: tuple[int, ...] = Layout.numbers(200, 2, 8)
    """0 for a sensor that the drive lacks."""
    thermal_transitions: tuple[int, ...] = Layout.numbers(216, 4, 2)
    """Into light throttling, and into heavy."""
    thermal_seconds: tuple[int, ...] = Layout.numbers(224, 4, 2)


def smart(page: bytes) -> SmartLog:
    require_page(page, SMART_LENGTH, "the SMART log")
    if not any(page):
        raise MalformedPage("every byte of the SMART log is 0x00")
    return SmartLog.read(page)


def critical_warnings(bits: int) -> list[str]:
    names = (*CRITICAL_WARNINGS, "warning bit 6", "warning bit 7")
    return [name for bit, name in enumerate(names) if bits >> bit & 1]


def errors(page: bytes) -> list[ErrorEntry]:
    """Newest first."""
    require_page(page, ERROR_ENTRY_LENGTH, "the error log")
    entries = (
        ErrorEntry(it.count, describe(it.status), it.lba, it.status in BAD_REQUESTS, it.status in CUT_SHORT)
        for it in LoggedError.read_all(page, ERROR_ENTRY_LENGTH)
        if it.count
    )
    return sorted(entries, key=lambda entry: -entry.number)


@dataclass(frozen=True)
class FirmwareSlots:
    active: int
    next_active: int | None
    """The slot that the next reset activates."""
    revisions: dict[int, str]


def firmware_slots(page: bytes) -> FirmwareSlots:
    require_page(page, 64, "the firmware slot log")
    if not page[0] & 7:
        raise MalformedPage("the firmware slot log names slot 0 as active, and slots begin at 1")
    revisions = {slot: ascii_field(page[8 * slot : 8 * slot + 8]) for slot in range(1, 8)}
    return FirmwareSlots(page[0] & 7, page[0] >> 4 & 7 or None, {s: r for s, r in revisions.items() if r})


def self_test(page: bytes) -> SelfTest:
    require_length(page, SELF_TEST_LENGTH, "the self-test log")
    # Its unused entries may hold anything, so only the header tells.
    if page[0] >> 4 or any(page[2:4]):
        raise MalformedPage("the self-test log is noise: not even its reserved bytes are 0")
    result = page[4] & 0xF
    if page[0] & 0xF:
        return SelfTest(True, (page[1] & 0x7F) / 100, None, "running")
    if result in (0, 5, 6, 7):
        return SelfTest(False, 1, result == 0, f"failed (result {result})" if result else "passed")
    return SelfTest(False, 1, None, "not logged" if result == 0xF else f"aborted (result {result})")


@dataclass(frozen=True)
class SanitizeLog(Layout):
    """The Sanitize Status log, 81h."""

    state: str
    """It is "never sanitized", "running", "done", "failed" or "unknown"."""
    progress: float = Layout.at(0, 2, to=lambda done: done / 0x10000)
    cdw10: int = Layout.at(4, 4)
    status: int = Layout.at(2, bits=range(3))
    """The code behind `state`. 4 is done, with a deallocation that the host had asked the drive to skip."""
    overwrite_passes: int = Layout.at(2, bits=range(3, 8))
    all_data_erased: bool = Layout.at(2, 2, bits=8)
    estimates_s: tuple[int, ...] = Layout.numbers(8, 4, 6)
    """Of overwrite, block and crypto erase, then of each without deallocation. FFFFFFFFh is none."""


def sanitize(page: bytes) -> SanitizeLog:
    require_page(page, 32, "the sanitize log")
    states = {0: "never sanitized", 1: "done", 2: "running", 3: "failed", 4: "done"}
    return SanitizeLog.read(page, state=states.get(page[2] & 0b111, "unknown"))


def telemetry_length(header: bytes, area: int) -> int:
    require_page(header, 512, "the telemetry header")
    if area not in (1, 2, 3):
        raise ValueError(f"telemetry has the data areas 1 to 3, not {area}")
    return 512 * (1 + number(header, 6 + 2 * area, 2))
