"""Throttling slows a drive without a stall, and ends when its cause does."""

import pytest

from ssdgate import Cost, Drive, Gate, Policy, Reading, SequentialRead, Trace, Unsupported, show

from . import Thermal

THERMAL_MANAGEMENT = 0x10
KELVIN, BELOW_C = 273, 5


def share(later: Trace, first: Trace) -> Reading | None:
    if later.mean_rate is None or not first.mean_rate:
        return None
    detail = f"It read {show(first.mean_rate, 'B/s')} at first, and {show(later.mean_rate, 'B/s')} then."
    return Reading(later.mean_rate / first.mean_rate, "fraction", detail, failure_doubt=later.pace_doubt)


def light_throttling(drive: Drive) -> int:
    """A light limit below the present temperature. Heavy throttling may rightly stop all I/O."""
    controller, now_c = drive.nvme.controller(), drive.health().temperature_c or 0
    least, most = controller.least_thermal_limit_kelvin, controller.most_thermal_limit_kelvin
    if not 0 < least < most:
        raise Unsupported("a range of throttling limits")
    return max(least, min(KELVIN + now_c - BELOW_C, most - 1)) << 16 | most


@pytest.mark.drive_state("filled", leaves="filled", all_namespaces=True)
@pytest.mark.requires("nvme", "thermal-management")
@pytest.mark.cost(of=lambda keys, _: Cost(seconds=3 * keys.duration + 2 * keys.cool_down))
def test_throttling(drive: Drive, gate: Gate, policy: Policy) -> None:
    """With reads, since the end of an SLC cache would look the same."""
    rules = policy.of(Thermal)
    reads, limits = (
        SequentialRead("128 KiB", duration=rules.duration),
        drive.nvme.get_feature(THERMAL_MANAGEMENT),
    )
    drive.sleep(rules.cool_down)
    first = drive.run(reads)
    before = drive.health().throttle_events or 0

    drive.nvme.set_feature(THERMAL_MANAGEMENT, light_throttling(drive))
    throttled = drive.run(reads)
    drive.nvme.set_feature(THERMAL_MANAGEMENT, limits)

    drive.expect_throttling(events := (drive.health().throttle_events or 0) - before)
    slowed = share(throttled, first)
    if not events and (slowed or 1) > 0.9:
        raise Unsupported("throttling at the temperature that it reached")
    drive.sleep(rules.cool_down)
    restored = drive.run(reads)

    gate.record("thermal.throttled_rate", slowed, "fraction")
    gate.at_most("thermal.max_stall", throttled.max_stall)
    gate.at_least("thermal.min_restored_rate", share(restored, first))
