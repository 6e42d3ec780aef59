"""Throttling slows a drive without a stall, and ends when its cause does."""

from ssdgate.extend import Keys, Period, ShareLimit, Suite, Time, TimeLimit, key


class Thermal(Keys):
    """Throttling, provoked through the drive's own temperature limits."""

    duration: Period = key("60 s", "of each of the three loads", shapes_workload=True, shortens=True)
    cool_down: Time = key(
        "2 min", "idle time before the first load and the last", shapes_workload=True, shortens=True
    )
    max_stall: TimeLimit = key("500 ms", "the longest stall while the drive throttles")
    min_restored_rate: ShareLimit = key("80 %", "of the first rate, once the limits are restored")


SUITE = Suite("thermal", keys=Thermal, plans=["release", "qualification"], position=47)
