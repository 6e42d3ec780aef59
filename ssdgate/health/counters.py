"""How SMART counters move: with a lag, around their end, and back after a power cut."""

from ssdgate.health.snapshot import Health

# Many SATA drives count sectors in 32 bits.
_WRAP_BYTES = 2**32 * 512
_TRAFFIC = ("host_written_bytes", "host_read_bytes")
# A drive saves these only now and then.
_LOST_IN_A_CUT = (*_TRAFFIC, "power_on_hours")
_LIFETIME = (*_LOST_IN_A_CUT, "power_cycles", "unsafe_shutdowns", "wear_used_percent", "media_errors")


def bytes_counted(interface: str, old: int, new: int, most: float) -> int:
    """How far a SMART counter of bytes has moved, also if it has wrapped. At most `most` bytes were sent."""
    wraps = interface == "sata" and new < old < _WRAP_BYTES <= old + most + _WRAP_BYTES / 4
    return new + _WRAP_BYTES - old if wraps else new - old


def fallen(interface: str, before: Health, after: Health, *, sent_bytes: int, was_cut: bool) -> list[str]:
    """The lifetime counters that went down, in words."""
    found = []
    for name in _LIFETIME:
        old, new = getattr(before, name), getattr(after, name)
        if old is None or new is None or (was_cut and name in _LOST_IN_A_CUT):
            continue
        if (bytes_counted(interface, old, new, sent_bytes) if name in _TRAFFIC else new - old) < 0:
            found.append(f"{name} went from {old} to {new}")
    return found
