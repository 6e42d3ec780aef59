"""Performance at steady state. It follows the method of the SNIA Performance Test Specification (PTS).

    client:      write cache on,  the first 75 % of the drive, 2 threads at queue depth 16
    enterprise:  write cache off, the whole drive,             4 threads at queue depth 32

A round runs every cell of a test's matrix for a minute. A cell is steady once its last five rounds
range over 20 % of their mean at most, and their best-fit line over 10 %. Results are those rounds'.
Mixes are given as reads/writes.
"""

import pytest

from ssdgate import Drive, Gate, Policy, RandomMix, RandomWrite, Record, SequentialMix, SequentialWrite

from . import costs
from .keys import Pts
from .method import BURST_S, IDLE_TIMES_S, IOPS, LATENCY, THROUGHPUT
from .steps import PtsTest

pytestmark = [
    pytest.mark.drive_state("any", erases=True, all_namespaces=True, whole_drive=True),
    pytest.mark.for_each("profile", "pts.profiles"),
]


@pytest.fixture
def pts(drive: Drive, gate: Gate, policy: Policy, record: Record, profile: str) -> PtsTest:
    return PtsTest(drive, gate, policy, record, profile)


@pytest.mark.cost(of=lambda keys, drive: costs.of_rounds(keys, drive, "iops"))
def test_iops(pts: PtsTest) -> None:
    """Random I/O: seven mixes from 100/0 to 0/100, each at eight sizes from 1024 to 0.5 KiB.

    4 KiB 0/100, 64 KiB 65/35 and 1024 KiB 100/0 must be steady in the same five rounds.
    """
    pts.begin("iops")
    pts.purge()
    pts.precondition(SequentialWrite("128 KiB"))
    pts.run_rounds_until_steady(RandomMix, IOPS)
    pts.check_limits()


@pytest.mark.cost(of=lambda keys, drive: costs.of_rounds(keys, drive, "throughput"))
def test_throughput(pts: PtsTest) -> None:
    """Sequential reads and writes of 128 and 1024 KiB, by one thread at depth 32. Writes must be steady."""
    pts.begin("throughput", queue_depth=32)
    pts.purge()
    pts.precondition(SequentialWrite("128 KiB"))
    pts.run_rounds_until_steady(SequentialMix, THROUGHPUT)
    pts.check_limits()


@pytest.mark.cost(of=lambda keys, drive: costs.of_rounds(keys, drive, "latency"))
def test_latency(pts: PtsTest) -> None:
    """One random I/O at a time: 100/0, 65/35 and 0/100 at 8, 4 and 0.5 KiB. 4 KiB writes must be steady."""
    pts.begin("latency", queue_depth=1)
    pts.purge()
    pts.precondition(SequentialWrite("128 KiB"))
    pts.run_rounds_until_steady(RandomMix, LATENCY)
    pts.check_limits()


@pytest.mark.cost(of=costs.of_saturation)
def test_write_saturation(pts: PtsTest) -> None:
    """How far a fresh drive slows: until four times its capacity, a day, or steady state."""
    pts.begin("write_saturation")
    pts.purge()
    pts.write_until_saturated(RandomWrite("4 KiB"))
    pts.check_limits()


@pytest.mark.opt_in("host-idle-recovery")
@pytest.mark.cost(of=costs.of_idle_recovery)
def test_host_idle_recovery(pts: PtsTest) -> None:
    """How much speed a steady drive regains when its bursts of 5 s come 5 to 50 s apart."""
    burst = RandomWrite("4 KiB", duration=BURST_S)

    pts.begin("host_idle_recovery")
    pts.purge()
    pts.write_until_steady(RandomWrite("4 KiB"))
    for seconds in IDLE_TIMES_S:
        pts.write_in_bursts(f"idle_{seconds}s", burst, idle=seconds)
        pts.write_without_idle(f"after_{seconds}s", burst)
    pts.check_limits()


@pytest.mark.opt_in("cross-stimulus-recovery")
@pytest.mark.cost(of=costs.of_cross_stimulus)
def test_cross_stimulus_recovery(pts: PtsTest, policy: Policy) -> None:
    """How soon sequential writes regain their speed after random ones, by one thread at depth 32."""
    sequential = SequentialWrite("1024 KiB", duration=policy.of(Pts).cross_sequential)

    pts.begin("cross_stimulus_recovery", queue_depth=32)
    pts.purge()
    pts.write("sequential", sequential)
    pts.write("random", RandomWrite("8 KiB", duration=policy.of(Pts).cross_random))
    pts.write("sequential_again", sequential, recovers_to="sequential")
    pts.check_limits()
