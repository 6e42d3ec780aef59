import pytest

from ssdgate import Gate, RandomWrite
from ssdgate.policy.load import load
from ssdgate.suites.consistency.window import sustain

SPAN = 8 * 10**9


def sustained(new_rig, *settings):
    rig = new_rig("sim:steady,capacity=8GB")
    settings = ("duration=10s", "steady_from=6s", *settings)
    policy = load(None, [f"consistency.{each}" for each in settings])
    rig.drive.fill()
    return sustain(
        rig.drive, Gate(policy), policy, RandomWrite(), rig.drive.region()
    ), rig.channel.evidence.notes


def test_the_window_waits_for_enough_writes_and_keeps_its_length(new_rig):
    trace, notes = sustained(new_rig, "min_drive_writes=1")
    start = int(trace.steady_from_s)
    assert start > 10
    assert sum(trace.bytes_per_s[: start - 1]) < SPAN <= sum(trace.bytes_per_s[:start])
    assert len(trace.iops) == start + 4
    assert notes == [f"The steady window opened at {start} s, when min_drive_writes was reached."]


@pytest.mark.parametrize(
    "settings",
    [["min_drive_writes=0"], ["min_drive_writes=0.01"], ["min_drive_writes=1", "min_iops=1000k"]],
    ids=["the reviews' method", "reached early", "failed already"],
)
def test_no_extension(new_rig, settings):
    trace, notes = sustained(new_rig, *settings)
    assert (trace.steady_from_s, len(trace.iops), notes) == (6, 10, [])


def test_a_drive_that_stalls_during_the_extension_is_let_go(new_rig):
    drive = new_rig("sim:lazy-gc,capacity=8GB").drive
    settings = ["consistency.duration=5s", "consistency.min_drive_writes=5", "consistency.min_iops=none"]
    drive.fill()
    policy = load(None, settings)
    trace = sustain(drive, Gate(policy), policy, RandomWrite(), drive.region())
    assert trace.stalls[0].start_s > 5
    assert trace.max_stall > 0.5
    assert trace.written_bytes < SPAN
