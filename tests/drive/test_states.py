"""A test is prepared only as far as the one before left to do."""

import pytest

from ssdgate import Idle, RandomMix, RandomRead, RandomWrite, SequentialWrite
from ssdgate.drive.prepare import prepare
from ssdgate.errors import Refused
from ssdgate.policy.load import load

FULL = ["erase", "fill", "write until steady"]


def steps(rig, state):
    rig.backend.received.clear()
    prepare(rig.drive, rig.channel.fill_state, state, load())
    names = ["erase" if each.name.startswith("format") else each.name for each in rig.backend.received]
    return [name for name in names if name in FULL]


@pytest.mark.parametrize(
    ("first", "act", "then", "expected"),
    [
        ("any", None, "steady", FULL),
        ("erased", None, "erased", []),
        ("erased", None, "filled", ["fill"]),
        ("erased", lambda drive: drive.write(0, bytes(512)), "erased", ["erase"]),
        ("erased", lambda drive: drive.run(SequentialWrite("128 KiB", span="50 %")), "filled", FULL[:2]),
        ("erased", lambda drive: drive.run(SequentialWrite("128 KiB", amount="8 MiB")), "filled", FULL[:2]),
        ("erased", lambda drive: drive.fill(drive.region(size="8 MiB")), "filled", ["fill"]),
        ("filled", lambda drive: drive.nvme.set_feature(0x10, 0), "written", []),
        ("erased", lambda drive: drive.run(SequentialWrite("128 KiB", amount="8 MiB")), "erased", ["erase"]),
        ("erased", lambda drive: drive.run(SequentialWrite(jobs=2, amount="8 MiB")), "filled", FULL[:2]),
        ("filled", lambda drive: drive.run(RandomRead(duration=2)), "filled", []),
        ("filled", lambda drive: drive.run(RandomWrite(duration=2)), "filled", FULL[:2]),
        ("filled", lambda drive: drive.trim(drive.blocks(0)), "filled", FULL[:2]),
        ("filled", None, "steady", FULL[2:]),
        ("steady", lambda drive: drive.run(RandomMix(duration=2)), "steady", []),
        ("steady", lambda drive: drive.sleep("5 min"), "steady", FULL[2:]),
        ("steady", lambda drive: drive.run(SequentialWrite("128 KiB")), "steady", FULL[2:]),
        ("steady", lambda drive: drive.trim(drive.region(size="10 %")), "steady", FULL[1:]),
        ("steady", lambda drive: drive.trim(drive.region()), "steady", FULL),
        ("steady", lambda drive: drive.raw.nvme_admin(0xC2, check=False), "steady", FULL),
    ],
)
def test_preparation_follows_from_what_the_last_test_did(new_rig, first, act, then, expected):
    rig = new_rig("sim:steady,capacity=64MB")
    steps(rig, first)
    if act:
        act(rig.drive)
    assert steps(rig, then) == expected


def test_a_fill_goes_on_where_one_stopped(new_rig):
    rig = new_rig("sim:steady,capacity=64MB")
    steps(rig, "erased")
    rig.drive.fill(rig.drive.region(size="8 MiB"))
    steps(rig, "filled")
    (fill,) = (each for each in rig.backend.received if each.name == "fill")
    assert (fill.offset, fill.offset + fill.span) == (8 * 2**20, rig.drive.capacity // 2**17 * 2**17)


def test_phases_give_one_trace_in_which_planned_idle_is_no_gap(new_rig):
    drive = new_rig().drive
    trace = drive.run(
        RandomRead(duration=3, rate_iops=100), Idle("4 s"), RandomRead(duration=2, rate_iops=300)
    )
    assert trace.iops == pytest.approx([100] * 3 + [0] * 4 + [300] * 2)
    assert (trace.min_iops, trace.mean_iops, trace.max_stall) == pytest.approx((100, 180, 0))


def test_idle_alone_is_no_run(new_rig):
    with pytest.raises(Refused, match="begins with a workload"):
        new_rig().drive.run(Idle("1 s"))


def test_a_mix_writes_its_share(new_rig):
    drive = new_rig().drive
    trace = drive.run(RandomMix(writes="30 %", duration=2))
    assert trace.written_bytes / (trace.written_bytes + trace.read_bytes) == pytest.approx(0.3, abs=0.01)
    with pytest.raises(Refused, match="more than all"):
        drive.run(RandomMix(writes=30))
