"""One reading of a drive's health, the same for every vendor."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Health:
    """What the drive does not say is None, never a guess."""

    wear_used_percent: int | None = None
    host_written_bytes: int | None = None
    host_read_bytes: int | None = None
    media_errors: int | None = None
    temperature_c: int | None = None
    power_on_hours: int | None = None
    critical_warnings: tuple[str, ...] | None = None
    reallocated_sectors: int | None = None
    pending_sectors: int | None = None
    crc_errors: int | None = None
    spare_percent: int | None = None
    spare_threshold_percent: int | None = None
    temperature_limit_c: int | None = None
    throttle_events: int | None = None
    unsafe_shutdowns: int | None = None
    power_cycles: int | None = None
    error_log_entries: int | None = None
    """How many errors the drive has ever logged."""
    media_written_bytes: int | None = None
    write_amplification: float | None = None
    counter_unit_bytes: int | None = None
    """The step in which the bytes written and read move."""
    incomplete_shutdowns: int | None = None
    uncorrectable_reads: int | None = None
    end_to_end_errors: int | None = None
    """Those that were not corrected. This and the two before it come from the OCP log."""
