"""What must not have changed in a drive's health, from one reading to the next."""

import math
from collections.abc import Sequence

from ssdgate.access.channel import Channel
from ssdgate.access.evidence import Evidence
from ssdgate.drive.drive import Drive
from ssdgate.health.counters import fallen
from ssdgate.health.kernel import is_recovery
from ssdgate.health.snapshot import Health
from ssdgate.record.model import Check
from ssdgate.verdict.gate import Gate

_DAMAGE = (
    *("media_errors", "reallocated_sectors", "pending_sectors"),
    *("incomplete_shutdowns", "uncorrectable_reads", "end_to_end_errors"),
)
_UNREADABLE = ("media_errors", "pending_sectors", "uncorrectable_reads", "end_to_end_errors")
# These may also grow while a run is stopped: its host may have crashed, or another program used the drive.
_USE = ("crc_errors", "unsafe_shutdowns", "throttle_events", "wear_used_percent")
_OWN_CHECKS_OF_A_FALL = ("firmware.counters_survive", "health.wear_never_falls")


def _check_growth(
    gate: Gate, before: Health, after: Health, names: Sequence[str], own: dict[str, int] | None = None
) -> None:
    """A counter that the drive does not keep is not checked. One that goes missing is not measured."""
    for name in names:
        old, new = getattr(before, name), getattr(after, name)
        if old is not None:
            growth = None if new is None else max(0, new - old)
            detail = f"The counter went from {old} to {new}." if new not in (None, old) else ""
            if growth and own and own.get(name):
                growth = max(0, growth - own[name])
                detail += f" The test accounts for up to {own[name]}."
            gate.at_most(f"health.max_new_{name}", growth, detail=detail)
    if before.spare_percent is not None:
        lost = None if after.spare_percent is None else before.spare_percent - after.spare_percent
        gate.at_most("health.max_lost_spare_percent", lost)
    if after.critical_warnings is not None:
        fresh = [each for each in after.critical_warnings if each not in (before.critical_warnings or ())]
        detail = f"New: {', '.join(fresh)}." if fresh else ""
        gate.at_most("health.max_new_critical_warnings", len(fresh), detail=detail)
    elif before.critical_warnings is not None:
        gate.at_most("health.max_new_critical_warnings", None)


def _check_falls(gate: Gate, checks: Sequence[Check], falls: Sequence[str]) -> None:
    if not any(check.name in _OWN_CHECKS_OF_A_FALL and check.passed is False for check in checks):
        gate.none_of("health.counters_never_fall", falls)


class HealthWatch:
    """Each reading is held against the one before it, so that nothing falls between two tests."""

    def __init__(self, channel: Channel, lag_s: float) -> None:
        self._channel = channel
        self.before_resume: Health | None = None
        self._lag_s, self._lags = lag_s, False
        self._last: Health | None = None
        self._last_s = 0.0
        self._uncounted_cuts, self._uncounted_until_s = 0, -math.inf
        self._planned_errors, self._planned_until_s = 0, -math.inf

    def fallen(self, before: Health, after: Health, since_s: float) -> list[str]:
        """`since_s` is when the first reading was taken."""
        channel = self._channel
        sent, was_cut = sum(channel.evidence.loaded_bytes), channel.last_cut_s >= since_s - self._lag_s
        return fallen(channel.backend.address.interface, before, after, sent_bytes=sent, was_cut=was_cut)

    def begin(self, drive: Drive, gate: Gate, health: Health) -> None:
        if self._last:
            return
        self._last, self._last_s = health, drive.now()
        if health.critical_warnings:
            gate.none_of("health.critical_warnings", health.critical_warnings)
        if earlier := self.before_resume:
            drive.note("SMART was also held against its last reading before the run was interrupted.")
            kept = [name for name in _DAMAGE if getattr(health, name) is not None]
            _check_growth(gate, earlier, health, kept)
            # The host may have lost its power meanwhile.
            _check_falls(gate, (), self.fallen(earlier, health, -math.inf))

    def wait_for_late_counters(self, drive: Drive) -> bool:
        """After the run's last test. False where the counters have not been seen to lag."""
        if not self._lags:
            return False

        def traffic() -> tuple[int | None, int | None]:
            health = drive.health()
            return health.host_written_bytes, health.host_read_bytes

        first = traffic()
        drive.note("The drive updates SMART late, so the run waited for its next update.")
        drive.wait_until(lambda: traffic() != first, self._lag_s)
        return True

    def note_lag(self, evidence: Evidence, before: Health, after: Health) -> None:
        written = before.host_written_bytes
        stands = written is not None and written == after.host_written_bytes
        self._lags |= stands and evidence.loaded_bytes[0] > 4 * (after.counter_unit_bytes or 0) + 2**24

    def end(self, drive: Drive, gate: Gate, checks: Sequence[Check], after: Health) -> range | None:
        """Own power cuts and planned wear do not count. Returns the numbers of the new error-log entries."""
        before, since_s, evidence = self._last, self._last_s, self._channel.evidence
        assert before
        self._last, self._last_s = after, drive.now()
        cuts = evidence.power_cuts + (self._uncounted_cuts if since_s <= self._uncounted_until_s else 0)
        counted = (after.unsafe_shutdowns or 0) - (before.unsafe_shutdowns or 0)
        self._uncounted_cuts = max(0, cuts - counted)
        self._uncounted_until_s = self._channel.last_cut_s + self._lag_s
        # Another firmware may keep other counters.
        names = [
            name for name in (*_DAMAGE, *_USE) if getattr(after, name) is not None or not evidence.updates
        ]
        own = {"unsafe_shutdowns": cuts, "wear_used_percent": evidence.planned_wear_percent}
        own["throttle_events"] = evidence.planned_throttle_events
        # A drive may count them late, and SATA counts each sector of a physical one.
        if evidence.planned_media_errors:
            self._planned_errors += 8 * evidence.planned_media_errors
            self._planned_until_s = drive.now() + self._lag_s
        elif since_s > self._planned_until_s:
            self._planned_errors = 0
        own |= dict.fromkeys(_UNREADABLE, self._planned_errors)
        _check_growth(gate, before, after, names, own)
        _check_falls(gate, checks, self.fallen(before, after, since_s))
        old, new = before.error_log_entries, after.error_log_entries
        return None if old is None or new is None else range(old + 1, min(new, old + 2**32) + 1)


def check_error_log(gate: Gate, fresh: range, evidence: Evidence) -> None:
    """`fresh` numbers the new entries. Invalid commands and what the test itself provoked fail nothing."""
    read = [
        entry for number, entry in sorted(evidence.error_entries.items(), reverse=True) if number in fresh
    ]
    unclaimed, faults = list(evidence.expected_failures), []
    for entry in read:
        if entry.words in unclaimed:
            unclaimed.remove(entry.words)
        elif not (entry.bad_request or (entry.cut_short and evidence.interrupts_commands)):
            faults.append(entry)
    detail = f"The newest: {faults[0].words} at LBA {faults[0].lba}." if faults else ""
    gate.at_most("health.max_new_device_errors", len(faults), detail=detail)
    gate.at_most("health.max_new_unread_errors", unread := max(0, len(fresh) - len(read) - len(unclaimed)))
    if unread:
        evidence.note(
            f"The drive counted {unread} errors that its log no longer held, so they were not judged."
        )


def check_kernel_log(gate: Gate, lines: Sequence[str]) -> None:
    """fio carries on through a reset, so only the kernel's log tells."""
    resets = [line for line in lines if is_recovery(line)]
    gate.at_most("health.max_new_resets", len(resets), detail=f"The first: {resets[0]}" if resets else "")
