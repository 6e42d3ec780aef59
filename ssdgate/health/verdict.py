"""Whether one reading, with none before it, shows a sound drive."""

from dataclasses import dataclass
from typing import Literal

from ssdgate.health.snapshot import Health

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


def verdict(health: Health) -> Literal["pass", "fail", "inconclusive"]:
    if any(finding.fails for finding in findings(health)):
        return "fail"
    judged = (health.critical_warnings, health.media_errors, health.pending_sectors)
    return "inconclusive" if all(value is None for value in judged) else "pass"
