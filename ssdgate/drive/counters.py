"""How SMART counters move: with a lag, around their end, and back after a power cut."""

from collections.abc import Callable

from ssdgate.analysis.trace import Trace
from ssdgate.drive.drive import Drive
from ssdgate.errors import BenchError
from ssdgate.health.snapshot import Health
from ssdgate.units import show

_ROUNDS = 3
_POLL_S = 5
# Many SATA drives count sectors in 32 bits.
_WRAP_BYTES = 2**32 * 512
_TRAFFIC = ("host_written_bytes", "host_read_bytes")
# A drive saves these only now and then.
_LOST_IN_A_CUT = (*_TRAFFIC, "power_on_hours")
_LIFETIME = (*_LOST_IN_A_CUT, "power_cycles", "unsafe_shutdowns", "wear_used_percent", "media_errors")


def wait_for(drive: Drive, holds: Callable[[], bool], patience_s: float) -> float:
    """How long it was seen not to hold, so that polling is not charged. Past the patience if it never did."""
    began, waited_s = drive.now(), 0.0
    while waited_s <= patience_s:
        asked_s = drive.now() - began
        if holds():
            break
        waited_s = asked_s
        drive.sleep(min(_POLL_S, max(0.1, waited_s)))
    return waited_s


def _moved(drive: Drive, old: int, new: int, most: float) -> int:
    """`most` is the most that can have moved."""
    wraps = drive.identity.interface == "sata" and new < old < _WRAP_BYTES <= old + most + _WRAP_BYTES / 4
    return new - old + (_WRAP_BYTES if wraps else 0)


def fallen(drive: Drive, before: Health, after: Health, since_s: float) -> list[str]:
    """The lifetime counters that went down, in words. `since_s` is when the first reading was taken."""
    was_cut = drive._channel.last_cut_s >= since_s - drive._policy.health.counter_lag
    most, found = sum(drive._channel.evidence.loaded_bytes), []
    for name in _LIFETIME:
        old, new = getattr(before, name), getattr(after, name)
        if old is None or new is None or (was_cut and name in _LOST_IN_A_CUT):
            continue
        if (_moved(drive, old, new, most) if name in _TRAFFIC else new - old) < 0:
            found.append(f"{name} went from {old} to {new}")
    return found


def _counter(drive: Drive, name: str) -> int:
    value: int | None = getattr(drive.health(), name)
    if value is None:
        raise BenchError(f"SMART no longer gives {name}")
    return value


def counter_error(
    drive: Drive, name: str, move: Callable[[], Trace], unit: int, lag_s: float
) -> tuple[float, str]:
    """By what share of the bytes sent the counter is off, beyond its unit; and that in words.

    A counter that lags may still be taking in earlier I/O, or a power cut, and then gets another round.
    """
    for _ in range(_ROUNDS):
        before, trace = _counter(drive, name), move()
        sent, give_up, pause_s = trace.read_bytes + trace.written_bytes, drive.now() + lag_s, 1.0
        while (moved := _moved(drive, before, _counter(drive, name), sent)) < sent - unit:
            if drive.now() >= give_up:
                break
            drive.sleep(min(pause_s, max(0, give_up - drive.now())))
            pause_s = min(2 * pause_s, 30)
        if 0 <= moved <= sent + unit:
            break
    error = max(0, abs(moved - sent) - unit) / sent if moved else 1
    return error, f"It moved by {show(moved, 'B')} for {show(sent, 'B')} sent."
