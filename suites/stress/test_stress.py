"""No data is lost at depth, in races, through resets, or when garbage collection moves it."""

from collections.abc import Iterator

import pytest

from ssdgate import CheckedDrive, Cost, Drive, Gate, Policy, Region

from . import Stress
from .load import Load

PLACES, LEAST_COMMANDS = 4, 1000
LEAST_RESETS, LONGEST_BETWEEN_RESETS_S = 3, 4

pytestmark = [
    pytest.mark.drive_state("steady", leaves="steady"),
    pytest.mark.cost(of=lambda keys, drive: drive.random_write(keys.duration, 0.5) + Cost(keys.span, 2)),
]


@pytest.fixture
def places(drive: Drive, checked: CheckedDrive, policy: Policy) -> Iterator[list[Region]]:
    """Stamped and flushed. The test then runs at depth."""
    rules = policy.of(Stress)
    regions = drive.spread(PLACES, int(min(rules.span, drive.capacity / 4)) // PLACES // drive.block_size)
    checked.write(*regions)
    checked.flush()
    with checked.at_depth(rules.queue_depth):
        checked.read(*regions)
        checked.wait()
        yield regions


def test_overwrites(checked: CheckedDrive, gate: Gate, policy: Policy, places: list[Region]) -> None:
    """Reads and flushes race with the writes. Each write is read back before the next one to its blocks."""
    Load(checked, places).run(policy.of(Stress).duration, LEAST_COMMANDS)

    gate.none_of("stress.read_back", checked.mismatches())


def test_races(checked: CheckedDrive, gate: Gate, policy: Policy, places: list[Region]) -> None:
    """Writes and TRIM race on the same blocks too. Either may win, but the block must then stay so."""
    Load(checked, places, overlaps=True).run(policy.of(Stress).duration, LEAST_COMMANDS)

    gate.none_of("stress.read_back", checked.mismatches())


@pytest.mark.drive_state("steady", leaves="steady", all_namespaces=True)
def test_resets(
    drive: Drive, checked: CheckedDrive, gate: Gate, policy: Policy, places: list[Region]
) -> None:
    """Every third reset comes straight after a flush, and the others with a full queue."""
    load, duration = Load(checked, places, overlaps=True), policy.of(Stress).duration
    identity, end, resets = drive.identity, drive.now() + duration, 0
    while not checked.has_mismatches and (drive.now() < end or resets < LEAST_RESETS):
        load.run(drive.random.uniform(0.05, 1) * min(LONGEST_BETWEEN_RESETS_S, duration / LEAST_RESETS))
        if checked.has_mismatches:
            break
        if (resets := resets + 1) % 3:
            checked.reset(during=load.step)
        else:
            checked.wait()
            checked.flush()
            checked.wait()
            checked.reset()
        checked.read(*load.changed())

    gate.none_of("stress.after_reset", checked.mismatches())
    gate.that("stress.identity_kept", drive.identity == identity, f"{identity} became {drive.identity}")


@pytest.mark.drive_state("aged", leaves="used")
@pytest.mark.cost(of=lambda _, drive: Cost(seconds=drive.capacity / drive.sequential_rate))
def test_every_block_after_garbage_collection(drive: Drive, gate: Gate) -> None:
    """The fill and the random writes before it wrote blocks that can be checked. One pass reads all."""
    gate.none_of("stress.every_block", drive.read_back())
