"""What a plan will write and how long it will take, for `--dry-run`. Real drives differ."""

from collections.abc import Callable, Iterable, Iterator

from ssdgate.analysis.steady import WINDOW
from ssdgate.drive.prepare import ROUND_SHARE, least_drive_writes
from ssdgate.policy.cost import AssumedDrive, Cost


def _preconditioning(drive: AssumedDrive, wanted: str | None, state: str | None, filled: float) -> Cost:
    def random_fills(count: float) -> Cost:
        return drive.random_write(count * drive.capacity / drive.random_rate)

    if (wanted, state) == ("filled", "filled"):
        return drive.sequential_write(max(0, drive.capacity - filled))
    if wanted in (None, "any", state):
        return Cost()
    if (wanted, state) == ("steady", "used"):
        return random_fills(WINDOW * ROUND_SHARE)
    cost = drive.erase if wanted == "erased" else drive.erase + drive.sequential_write(drive.capacity)
    return cost + random_fills(least_drive_writes(drive.policy)) if wanted == "steady" else cost


def estimate(
    drive: AssumedDrive, tests: Iterable[tuple[str | None, str | None, Callable[[AssumedDrive], Cost] | None]]
) -> Iterator[Cost]:
    """Each test comes with the state that it needs, the state that it leaves, and its own cost."""
    state, filled = None, 0.0
    for wanted, leaves, own_cost in tests:
        own = own_cost(drive) if own_cost else Cost()
        yield _preconditioning(drive, wanted, state, filled) + own
        state, filled = leaves, own.written_bytes if wanted == "erased" else drive.capacity
