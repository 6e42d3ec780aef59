"""What the drive has promised to keep is still there after its power is cut without warning."""

from collections.abc import Iterator, Sequence

import pytest

from ssdgate import BenchError, Cost, Drive, Gate, Policy, Power, Reading, Record
from ssdgate.extend import AssumedDrive

from .journal import Journal, Losses

FEW_CUTS = 3
LONGEST_IDLE_S = 10

pytestmark = [
    pytest.mark.drive_state("any"),
    pytest.mark.cost(of=lambda keys, drive: cost(drive, min(keys.cuts, FEW_CUTS))),
]


def cost(drive: AssumedDrive, cuts: int) -> Cost:
    """With 30 MB of writes before each cut, and 20 s to start again."""
    rules = drive.policy.powerloss
    return Cost(2 * rules.span + cuts * 30e6, cuts * (rules.off_time + 20))


def slowest(times: Sequence[float]) -> Reading:
    """Of several times to ready, with the doubt of the one that may have been the longest."""
    readings = [each if isinstance(each, Reading) else Reading(each) for each in times]
    worst = max(readings, key=lambda reading: reading.ceiling)
    doubts = {"failure_doubt": worst.failure_doubt, "ceiling_doubt": worst.ceiling_doubt}
    return Reading(max(readings), "s", "", ceiling=worst.ceiling, floor=0, **doubts)


@pytest.fixture
def journal(drive: Drive, policy: Policy, record: Record) -> Iterator[Journal]:
    with record.file("journal.jsonl").open("w", buffering=1, encoding="utf-8") as file:
        yield Journal(drive, policy.powerloss.span, file)


def cut_and_verify(
    drive: Drive,
    gate: Gate,
    policy: Policy,
    power: Power,
    journal: Journal,
    cuts: int,
    *,
    idle: bool = False,
    cache: bool = True,
) -> None:
    """It stops at the first loss, which leaves the drive as the cut did."""
    identity = drive.identity
    times_to_ready, losses, counted = [], Losses(), drive.health().unsafe_shutdowns
    for cut in range(cuts):
        if not cache:
            drive.set_write_cache(False)  # a power cycle may switch it on again
        keeps_all = policy.powerloss.protected or not drive.write_cache()
        journal.write_until_cut()
        if idle:
            journal.flush()
            drive.sleep(drive.random.uniform(0, LONGEST_IDLE_S) if cut else 0)

        times_to_ready.append(power.cycle(during=None if idle else journal.step))

        assert drive.identity == identity, f"after a power cut, {identity} became {drive.identity}"
        losses = journal.verify()
        if losses.damage or (keeps_all and losses.acknowledged):
            break

    gate.none_of("powerloss.flushed_data_survives", losses.flushed)
    gate.none_of("powerloss.unflushed_data_is_old_or_new", losses.garbled)
    gate.none_of("powerloss.data_at_rest_survives", losses.at_rest)
    if keeps_all:
        gate.none_of("powerloss.acknowledged_data_survives", losses.acknowledged)
    gate.at_most("powerloss.max_time_to_ready", slowest(times_to_ready))
    if not (losses.damage or losses.acknowledged) and (doubt := power.uncounted_cuts(counted).doubt):
        raise BenchError(doubt)


@pytest.mark.drive_state("filled")
@pytest.mark.cost(of=lambda keys, drive: cost(drive, keys.cuts))
def test_cuts_during_writes(drive: Drive, gate: Gate, policy: Policy, power: Power, journal: Journal) -> None:
    """A full drive has the largest map to rebuild."""
    cut_and_verify(drive, gate, policy, power, journal, policy.powerloss.cuts)


@pytest.mark.requires("write-cache")
def test_cuts_with_the_write_cache_off(
    drive: Drive, gate: Gate, policy: Policy, power: Power, journal: Journal
) -> None:
    """Without a volatile cache, every drive must keep what it has acknowledged."""
    journal.flushes = False  # a flush just before the cut would hide a cache that is still on
    cut_and_verify(drive, gate, policy, power, journal, min(policy.powerloss.cuts, FEW_CUTS), cache=False)


def test_cuts_after_a_flush(drive: Drive, gate: Gate, policy: Policy, power: Power, journal: Journal) -> None:
    """The first comes at once; the others in idle time, when a drive moves data by itself."""
    cut_and_verify(drive, gate, policy, power, journal, min(policy.powerloss.cuts, FEW_CUTS), idle=True)


@pytest.mark.requires("unsafe-shutdown-counter")
def test_cuts_are_counted(drive: Drive, gate: Gate, policy: Policy, power: Power) -> None:
    """The health check around every test fails a counter that moves too far."""
    cuts, before = min(policy.powerloss.cuts, FEW_CUTS), drive.health().unsafe_shutdowns
    for _ in range(cuts):
        power.cycle(during=lambda: drive.write(0, bytes(drive.block_size)))

    gate.at_most("powerloss.max_uncounted_cuts", power.uncounted_cuts(before))
