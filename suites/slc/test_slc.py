"""The SLC cache: its size, the rate in it and after it, and its recovery in idle time."""

import pytest

from ssdgate import Cost, Drive, Gate, Policy, Reading, show

from . import Slc
from .cache import find_cache, is_too_short, sustained_rate

MIB = 2**20


@pytest.mark.drive_state("erased", leaves="filled")
@pytest.mark.cost(of=lambda keys, drive: drive.sequential_write(drive.capacity) + Cost(seconds=keys.idle))
def test_cache(drive: Drive, gate: Gate, policy: Policy) -> None:
    """One fill, with a rest in the middle. No cache holds more than a third of the drive."""
    half = drive.capacity // 2 // MIB * MIB
    fresh = drive.fill(drive.region(size=half))
    assert fresh
    sustained = sustained_rate(fresh)
    cache = None if is_too_short(fresh) else find_cache(fresh, sustained)
    if cache:
        drive.sleep(policy.of(Slc).idle)
    rested = drive.fill(drive.region(half))
    assert rested

    gate.at_least("slc.min_rate", sustained)
    if not cache:
        drive.note("The drive is too small to show a cache." if is_too_short(fresh) else "No cache was seen.")
        return
    gate.record("slc.cache_size", cache.size, "B")
    gate.record("slc.cache_rate", Reading(cache.rate, "B/s", doubt=fresh.pace_doubt), "B/s")
    if any(each.throttle_events for each in (*fresh.temperatures, *rested.temperatures)):
        drive.note("The drive throttled, which looks like the end of a cache. Its recovery was not judged.")
        return
    again = find_cache(rested, sustained)
    size = again.size if again else 0
    detail = f"It held {show(cache.size, 'B')} after an erase, and {show(size, 'B')} after the idle time."
    is_paused = any(gap.cause != "drive" and gap.start_s < 3 for gap in rested.stalls)
    doubt = "The host paused as the writes began. Run again on an idle host." if is_paused else ""
    gate.at_least("slc.min_recovered", Reading(size / cache.size, "fraction", detail, failure_doubt=doubt))
