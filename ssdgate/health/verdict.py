"""Whether one reading, with none before it, shows a sound drive."""

from dataclasses import dataclass
from typing import Literal

from ssdgate.health.snapshot import Health

Verdict = Literal["pass", "fail", "inconclusive"]
# The name of a field in words, and its unit.
LABELS = {
    "wear_used_percent": ("wear used", "%"),
    "spare_percent": ("spare", "%"),
    "spare_threshold_percent": ("spare threshold", "%"),
    "host_written_bytes": ("host writes", "B"),
    "host_read_bytes": ("host reads", "B"),
    "media_written_bytes": ("media writes", "B"),
    "write_amplification": ("write amplification", ""),
    "media_errors": ("media errors", ""),
    "reallocated_sectors": ("reallocated sectors", ""),
    "pending_sectors": ("pending sectors", ""),
    "crc_errors": ("CRC errors", ""),
    "error_log_entries": ("error-log entries", ""),
    "temperature_c": ("temperature", "C"),
    "temperature_limit_c": ("temperature limit", "C"),
    "throttle_events": ("throttle events", ""),
    "power_on_hours": ("power-on time", "h"),
    "power_cycles": ("power cycles", ""),
    "unsafe_shutdowns": ("unsafe shutdowns", ""),
}
# A field, what it counts, and whether any at all fails the drive.
_COUNTERS = (
    ("media_errors", "media errors", True),
    ("pending_sectors", "pending sectors", True),
    ("reallocated_sectors", "reallocated sectors", False),
    ("crc_errors", "CRC errors on the link", False),
    ("error_log_entries", "error-log entries, which invalid commands cause too", False),
)


@dataclass(frozen=True)
class HealthFinding:
    field: str
    fails: bool
    text: str


@dataclass(frozen=True)
class Reading:
    """A snapshot, with what its source says beyond it."""

    health: Health
    remarks: tuple[HealthFinding, ...] = ()
    is_partial: bool = False
    """A part of the report is missing that could hold a failure."""
    model: str | None = None
    serial: str | None = None
    firmware: str | None = None
    simulated: bool = False

    @property
    def findings(self) -> list[HealthFinding]:
        return sorted([*findings(self.health), *self.remarks], key=lambda finding: not finding.fails)

    @property
    def verdict(self) -> Verdict:
        if any(finding.fails for finding in self.findings):
            return "fail"
        return "inconclusive" if self.is_partial else verdict(self.health)


def findings(health: Health) -> list[HealthFinding]:
    found = [HealthFinding("critical_warnings", True, warning) for warning in health.critical_warnings or ()]
    for field, noun, fails in _COUNTERS:
        if number := getattr(health, field):
            found.append(HealthFinding(field, fails, f"{noun}: {number:,}"))
    if (health.wear_used_percent or 0) >= 100:
        found.append(HealthFinding("wear_used_percent", False, "the rated endurance is used up"))
    if health.spare_percent is not None and health.spare_percent < (health.spare_threshold_percent or 0):
        found.append(HealthFinding("spare_percent", True, "the spare is below the drive's threshold"))
    if health.temperature_limit_c and (health.temperature_c or 0) > health.temperature_limit_c:
        found.append(HealthFinding("temperature_c", True, "the temperature is above the drive's limit"))
    if health.critical_warnings is None:
        found.append(HealthFinding("critical_warnings", False, "the drive's own status is not in this data"))
    return found


def verdict(health: Health) -> Verdict:
    if any(finding.fails for finding in findings(health)):
        return "fail"
    judged = (health.critical_warnings, health.media_errors, health.pending_sectors)
    return "inconclusive" if all(value is None for value in judged) else "pass"
