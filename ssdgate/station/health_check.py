"""What must not have changed in a drive's health over one test."""

from collections.abc import Sequence

from ssdgate.health.kernel import is_recovery
from ssdgate.health.snapshot import Health
from ssdgate.protocol.findings import ErrorEntry
from ssdgate.station.gate import Gate

_COUNTERS = (
    *("media_errors", "reallocated_sectors", "pending_sectors", "crc_errors"),
    *("unsafe_shutdowns", "throttle_events", "wear_used_percent"),
)


def hold_health(gate: Gate, before: Health, after: Health, *, cuts: int = 0, wear_percent: int = 0) -> None:
    """A counter that the drive does not keep is not checked. One that goes missing is not measured.

    The test's own power cuts, and the wear that it set out to use, do not count.
    """
    own = {"unsafe_shutdowns": cuts, "wear_used_percent": wear_percent}
    for name in _COUNTERS:
        old, new = getattr(before, name), getattr(after, name)
        if old is not None:
            growth = None if new is None else new - old
            detail = f"The counter went from {old} to {new}." if growth else ""
            if growth and growth > 0 and own.get(name):
                growth = max(0, growth - own[name])
                detail += f" The test accounts for up to {own[name]}."
            gate.at_most(f"health.max_new_{name}", growth, detail=detail)
    if before.spare_percent is not None:
        lost = None if after.spare_percent is None else before.spare_percent - after.spare_percent
        gate.at_most("health.max_lost_spare_percent", lost)
    if after.critical_warnings is not None:
        fresh = [
            warning for warning in after.critical_warnings if warning not in (before.critical_warnings or ())
        ]
        detail = f"New: {', '.join(fresh)}." if fresh else ""
        gate.at_most("health.max_new_critical_warnings", len(fresh), detail=detail)
    elif before.critical_warnings is not None:
        gate.at_most("health.max_new_critical_warnings", None)


def hold_error_log(gate: Gate, fresh: range, entries: Sequence[ErrorEntry], expected: Sequence[str]) -> None:
    """`fresh` numbers the new entries. Invalid commands and expected failures fail nothing."""
    read = [entry for entry in entries if entry.number in fresh]
    unclaimed, faults = list(expected), []
    for entry in read:
        if entry.words in unclaimed:
            unclaimed.remove(entry.words)
        elif not entry.bad_request:
            faults.append(entry)
    detail = f"The newest: {faults[0].words} at LBA {faults[0].lba}." if faults else ""
    gate.at_most("health.max_new_device_errors", len(faults), detail=detail)
    gate.at_most("health.max_new_unread_errors", max(0, len(fresh) - len(read) - len(unclaimed)))


def hold_kernel_log(gate: Gate, lines: Sequence[str]) -> None:
    """fio carries on through a reset, so only the kernel's log tells."""
    resets = [line for line in lines if is_recovery(line)]
    gate.at_most("health.max_new_resets", len(resets), detail=f"The first: {resets[0]}" if resets else "")
