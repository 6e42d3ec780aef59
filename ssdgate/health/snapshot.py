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
