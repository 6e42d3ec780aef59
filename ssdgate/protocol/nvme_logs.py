"""NVMe log pages."""

from dataclasses import dataclass

from ssdgate.protocol.commands import MalformedPage, number, require_length

SMART_LENGTH = 512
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
class SmartLog:
    critical_warning: int
    temperature_kelvin: int
    spare_percent: int
    spare_threshold_percent: int
    percentage_used: int
    data_units_read: int
    data_units_written: int
    power_cycles: int
    power_on_hours: int
    unsafe_shutdowns: int
    media_errors: int
    error_log_entries: int
    throttle_transitions: int


def smart(page: bytes) -> SmartLog:
    require_length(page, SMART_LENGTH, "the SMART log")
    if len(set(page)) == 1:
        raise MalformedPage(f"every byte of the SMART log is {page[0]:#04x}")
    return SmartLog(
        critical_warning=page[0],
        temperature_kelvin=number(page, 1, 2),
        spare_percent=page[3],
        spare_threshold_percent=page[4],
        percentage_used=page[5],
        data_units_read=number(page, 32, 16),
        data_units_written=number(page, 48, 16),
        power_cycles=number(page, 112, 16),
        power_on_hours=number(page, 128, 16),
        unsafe_shutdowns=number(page, 144, 16),
        media_errors=number(page, 160, 16),
        error_log_entries=number(page, 176, 16),
        throttle_transitions=number(page, 216, 4) + number(page, 220, 4),
    )


def critical_warnings(bits: int) -> list[str]:
    names = (*CRITICAL_WARNINGS, "warning bit 6", "warning bit 7")
    return [name for bit, name in enumerate(names) if bits >> bit & 1]
