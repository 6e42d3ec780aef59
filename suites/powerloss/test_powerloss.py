"""What the drive has promised to keep is still there after its power is cut without warning."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat

import pytest

from ssdgate import BenchError, CheckedDrive, Cost, Drive, Gate, Policy, Power, Reading, Record
from ssdgate.extend import AssumedDrive

from .cuts import Cuts

CutAndVerify = Callable[..., None]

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
def cuts(checked: CheckedDrive, policy: Policy, record: Record) -> Iterator[Cuts]:
    with record.file("journal.jsonl").open("w", buffering=1, encoding="utf-8") as file:
        cuts = Cuts(checked, policy.powerloss.span, file)
        with checked.at_depth():
            yield cuts


@pytest.fixture
def cut_and_verify(
    drive: Drive, checked: CheckedDrive, gate: Gate, policy: Policy, power: Power, cuts: Cuts
) -> CutAndVerify:
    def run(delays: Sequence[float | None], *, flush: bool = False, cache: bool = True) -> None:
        """One cut for each delay after the last answer; for None, under load. A loss ends it."""
        identity, times_to_ready, counted = drive.identity, [], drive.health().unsafe_shutdowns
        for delay in delays:
            if not cache:
                drive.set_write_cache(False)  # a power cycle may switch it on again
            keeps_all = policy.powerloss.protected or not drive.write_cache()
            cuts.write()
            if flush:
                checked.wait()
                checked.flush()

            times_to_ready.append(
                checked.cut(power, cuts.load.step if delay is None else None, after=delay or 0)
            )

            assert drive.identity == identity, f"after a power cut, {identity} became {drive.identity}"
            if losses := cuts.losses():
                break
        lost_any = bool(losses or checked.model.rolled_back)

        gate.none_of("powerloss.flushed_data_survives", losses["flushed"])
        gate.none_of("powerloss.unflushed_data_is_old_or_new", losses["old-or-new"])
        gate.none_of("powerloss.data_at_rest_survives", losses["at-rest"])
        if keeps_all:
            gate.none_of("powerloss.acknowledged_data_survives", losses["acknowledged"])
        gate.at_most("powerloss.max_time_to_ready", slowest(times_to_ready))
        if not lost_any and (doubt := power.uncounted_cuts(counted).doubt):
            raise BenchError(doubt)

    return run


@pytest.mark.drive_state("filled")
@pytest.mark.cost(of=lambda keys, drive: cost(drive, keys.cuts))
def test_cuts_during_writes(policy: Policy, cut_and_verify: CutAndVerify) -> None:
    """A full drive has the largest map to rebuild."""
    cut_and_verify([None] * policy.powerloss.cuts)


@pytest.mark.requires("write-cache")
def test_cuts_with_the_write_cache_off(policy: Policy, cuts: Cuts, cut_and_verify: CutAndVerify) -> None:
    """Without a volatile cache, every drive must keep what it has acknowledged."""
    cuts.kinds = repeat(frozenset())  # only writes: a flush would hide a cache that is still on
    cut_and_verify([None] * min(policy.powerloss.cuts, FEW_CUTS), cache=False)


def test_cuts_after_a_flush(drive: Drive, policy: Policy, cut_and_verify: CutAndVerify) -> None:
    """The first comes at once; the others in idle time, when a drive moves data by itself."""
    later = [drive.random.uniform(0, LONGEST_IDLE_S) for _ in range(1, min(policy.powerloss.cuts, FEW_CUTS))]
    cut_and_verify([0, *later], flush=True)


@pytest.mark.cost(of=lambda keys, drive: cost(drive, keys.cuts))
def test_cuts_after_an_acknowledgement(drive: Drive, policy: Policy, cut_and_verify: CutAndVerify) -> None:
    """From 0 to 1 s after the last answer, while the drive empties its cache. Most come early."""
    count = policy.powerloss.cuts
    cut_and_verify([((cut + drive.random.random()) / count) ** 2 if cut else 0 for cut in range(count)])


@pytest.mark.requires("unsafe-shutdown-counter")
def test_cuts_are_counted(drive: Drive, gate: Gate, policy: Policy, power: Power) -> None:
    """The health check around every test fails a counter that moves too far."""
    cuts, before = min(policy.powerloss.cuts, FEW_CUTS), drive.health().unsafe_shutdowns
    for _ in range(cuts):
        power.cycle(during=lambda: drive.write(0, bytes(drive.block_size)))

    gate.at_most("powerloss.max_uncounted_cuts", power.uncounted_cuts(before))
