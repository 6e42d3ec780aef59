"""What must not have changed in a drive's health over one test."""

from ssdgate.health.snapshot import Health
from ssdgate.station.gate import Gate

_COUNTERS = ("media_errors",)


def hold_health(gate: Gate, before: Health, after: Health) -> None:
    """A counter that the drive does not keep is not checked. One that goes missing is not measured."""
    for name in _COUNTERS:
        old, new = getattr(before, name), getattr(after, name)
        if old is not None:
            growth = None if new is None else new - old
            detail = f"The counter went from {old} to {new}." if growth else ""
            gate.at_most(f"health.max_new_{name}", growth, detail=detail)
    if after.critical_warnings is not None:
        fresh = [
            warning for warning in after.critical_warnings if warning not in (before.critical_warnings or ())
        ]
        detail = f"New: {', '.join(fresh)}." if fresh else ""
        gate.at_most("health.max_new_critical_warnings", len(fresh), detail=detail)
