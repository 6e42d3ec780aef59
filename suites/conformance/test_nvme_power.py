"""Temperature thresholds, power states and thermal management."""

from ssdgate import Drive, show
from ssdgate.nvme import Feature, Select, Status, features

from .feature_values import BASE, KELVIN_BITS, THRESHOLD, refuse_reserved, thermal_range, try_to_set, written
from .rules import Due, needs, rule
from .temperature_and_power import (
    OVER,
    PATIENCE_S,
    UNDER,
    apst_table,
    comes_to_warn,
    past_threshold,
    power_states,
    stop_apst,
    timed_read,
)

_THRESHOLDS, _POWER = f"{BASE}, 5.1.25.1.3", f"{BASE}, 5.1.25.1.2"
_TEMPERATURE_EVENT, _WARNING_EVENTS = 0x020101, 1 << 1
_NOTICES_OF_LINUX = 1 << 8 | 1 << 9 | 1 << 11
_HOST_SLACK_S = 0.005


@rule("feature-select", since=(1, 2), source=_THRESHOLDS)
def test_tp1_default_threshold(drive: Drive, must: Due) -> None:
    """The default over-temperature threshold is WCTEMP."""
    needs(kelvin := drive.nvme.controller().warning_temperature_kelvin, "a warning temperature")
    default = drive.nvme.get_feature(THRESHOLD, select=Select.DEFAULT) & KELVIN_BITS
    must.equal(default, kelvin, "Get Features 04h with Select 1")


@rule(changes=True, source=f"{_THRESHOLDS}; pynvme, logpage_test.py", seconds=5)
def test_tp2_warns_above_the_threshold(drive: Drive, must: Due) -> None:
    """Bit 1 of the critical warning is set while the over-temperature threshold is below the temperature."""
    with past_threshold(drive, must, OVER):
        sent = "an over-temperature threshold 10 K below the temperature, and log 02h"
        must.hold(comes_to_warn(drive, True), sent, "no warning", "bit 1 of byte 0 set")


@rule(since=(1, 2), changes=True, source=_THRESHOLDS, seconds=5)
def test_tp3_warns_below_the_threshold(drive: Drive, must: Due) -> None:
    """Bit 1 of the critical warning is set while the under-temperature threshold is above the temperature."""
    needs(drive.nvme.controller().warning_temperature_kelvin, "an under-temperature threshold")
    with past_threshold(drive, must, UNDER):
        sent = "an under-temperature threshold 10 K above the temperature, and log 02h"
        must.hold(comes_to_warn(drive, True), sent, "no warning", "bit 1 of byte 0 set")


@rule(since=(1, 2), changes=True, source=f"{_THRESHOLDS}; QEMU, nvme_set_feature")
def test_tp4_reserved_threshold_type(drive: Drive, must: Due, should: Due) -> None:
    """The threshold types 2 and 3 are refused. The status should be 0/02."""
    for kind in (OVER, UNDER):
        # A drive that ignores the type's upper bit gets the value that it has.
        kelvin = drive.nvme.send(features.get(THRESHOLD, cdw11=kind), check=False).result & KELVIN_BITS
        refuse_reserved(must, should, features.get(THRESHOLD, cdw11=2 << 20 | kind))
        refuse_reserved(must, should, features.set(THRESHOLD, 2 << 20 | kind | kelvin))


@rule(changes=True, source=f"{BASE}, 5.1.25.1.5; pynvme, aer_test.py", seconds=15)
def test_tp5_temperature_event(drive: Drive, must: Due, should: Due) -> None:
    """A temperature warning sends no event while feature 0Bh disables that. Enabled, it should send one.

    The event is 020101h, and should come again once the log has been read. A missing one is only advisory,
    since it comes by way of the kernel's uevents, which a container may not get.
    """
    notices = drive.nvme.controller().optional_events
    needs(notices & _NOTICES_OF_LINUX, "a notice that Linux knows, without which it asks for no events")
    configuration = drive.nvme.get_feature(Feature.EVENT_CONFIGURATION)

    def sends_event(enabled: bool, patience_s: float) -> bool:
        value = configuration & ~_WARNING_EVENTS | _WARNING_EVENTS * enabled
        drive.nvme.set_feature(Feature.EVENT_CONFIGURATION, value)
        drive.sleep(1)
        drive.nvme.events()
        with past_threshold(drive, must, OVER):
            return (
                drive.wait_until(lambda: _TEMPERATURE_EVENT in drive.nvme.events(), patience_s) <= patience_s
            )

    began = drive.now()
    for turn in ("first", "second"):
        sent = f"a {turn} warning with bit 1 of feature 0Bh set"
        if not should.hold(sends_event(True, PATIENCE_S), sent, "no event", "the event 0x020101"):
            return
    came = sends_event(False, drive.now() - began)
    must.hold(not came, "a warning with bit 1 of feature 0Bh clear", "the event 0x020101", "no event")


@rule(changes=True, source=f"{_POWER}; pynvme, power_management_test.py")
def test_tp6_operational_power_states(drive: Drive, must: Due) -> None:
    """The drive enters each operational power state, and reads and writes correctly in it."""
    stop_apst(drive)
    for state in power_states(drive, operational=True):
        command = features.set(Feature.POWER_MANAGEMENT, state)
        if drive.supports("power-states"):
            must.succeed(command)
        else:
            try_to_set(drive, must, command)
        must.equal(drive.nvme.power_state(), state, "Get Features 02h after a Set")
        data = written(drive)
        must.equal(drive.read(0), data, f"a write and a read in power state {state}")


@rule(changes=True, source=_POWER)
def test_tp7_missing_power_state(drive: Drive, must: Due, should: Due) -> None:
    """A power state past NPSS is refused. The status should be 0/02, or 1/0E if there is only one state."""
    count = drive.nvme.controller().power_state_count
    needs(count < 32, "fewer than 32 power states")
    command = features.set(Feature.POWER_MANAGEMENT, count)
    if not (reply := must.refuse(command)).ok:
        fixed = (Status.FEATURE_NOT_CHANGEABLE,) if count == 1 else ()
        should.have_status(command, reply, Status.INVALID_FIELD, *fixed)


@rule("power-states", changes=True, source=f"{BASE}, 8.1.17.1; pynvme, power_management_test.py", seconds=5)
def test_tp8_wakes_for_a_read(drive: Drive, must: Due, should: Due) -> None:
    """A read in a non-operational power state returns the right data, and leaves the drive operational.

    It should be delayed by no more than the state's entry and exit latency. The fastest of three reads is
    judged, since the host may delay one.
    """
    needs(asleep := power_states(drive, operational=False), "a non-operational power state")
    awake = power_states(drive, operational=True)
    stop_apst(drive)
    data = written(drive)
    usual_s = max(timed_read(drive)[0] for _ in range(3))
    for state, wait_ms in ((state, wait_ms) for state in asleep for wait_ms in (0, 1, 10)):
        sent, times = f"a read {wait_ms} ms after a Set to power state {state}", []
        for _ in range(3):
            drive.nvme.set_power_state(state)
            drive.sleep(wait_ms / 1000)
            seconds, got = timed_read(drive)
            times.append(seconds)
            must.equal(got, data, sent)
            now_in = drive.nvme.power_state()
            must.hold(now_in in awake, f"{sent}, and a Get", f"state {now_in}", "an operational state")
        stated = drive.nvme.controller().power_states[state]
        if stated.entry_latency_s and stated.exit_latency_s:  # 0 is "not reported"
            most_s = stated.entry_latency_s + stated.exit_latency_s + usual_s + _HOST_SLACK_S
            should.hold(min(times) <= most_s, sent, show(min(times), "s"), f"at most {show(most_s, 's')}")


@rule(changes=True, source=f"{BASE}, Autonomous Power State Transition")
def test_tp9_autonomous_transitions(drive: Drive, must: Due, should: Due) -> None:
    """The table of feature 0Ch reads back. One that leads to an operational state should get 0/02."""
    needs(drive.nvme.controller().has_autonomous_power_states, "autonomous power state transitions")
    awake, asleep = (power_states(drive, operational=each) for each in (True, False))
    needs(awake and asleep, "a non-operational power state")
    apst, table = Feature.AUTONOMOUS_POWER_STATES, apst_table(awake, asleep[0])
    for on in (0, 1):
        drive.nvme.set_feature(apst, on, data=table)
        must.equal(drive.nvme.get_feature(apst) & 1, on, "Get Features 0Ch after a Set")
    must.equal(drive.nvme.get_feature_data(apst), table, "Get Features 0Ch after a Set, for the table")
    should.refuse(features.set(apst, 1, data=apst_table(awake[:1], awake[-1])), Status.INVALID_FIELD)


@rule("thermal-management", changes=True, source=f"{BASE}, 5.1.25.1.9; pynvme, features_test.py")
def test_tp10_thermal_limits(drive: Drive, must: Due) -> None:
    """Limits from MNTMT to MXTMT read back. One outside, or a TMT1 that is not below TMT2, gets 0/02."""
    (least, most), thermal = thermal_range(drive), Feature.THERMAL_MANAGEMENT
    wrong = [(most, most), (most, most - 1)]
    wrong += [(least - 1, most)] if least > 1 else []
    wrong += [(most - 1, most + 1)] if most < KELVIN_BITS else []
    for light, heavy in wrong:
        must.refuse(features.set(thermal, light << 16 | heavy), Status.INVALID_FIELD)
    # The highest limits, so that the drive does not throttle.
    for limits in (most, most - 1 << 16 | most):
        drive.nvme.set_feature(thermal, limits)
        must.equal(drive.nvme.get_feature(thermal), limits, "Get Features 10h after a Set")
