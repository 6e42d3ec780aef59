"""What the `ocp` suite asks of an NVMe drive."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ssdgate import Drive, Reading, nvme


def lists_uuid(drive: Drive) -> bool:
    if not drive.nvme.controller().has_uuid_list:
        return False
    return nvme.lists_ocp_uuid(drive.nvme.send(nvme.identify(nvme.Identify.UUID_LIST)).data)


def read_smart_logs(drive: Drive) -> None:
    drive.nvme.get_log(nvme.Log.SMART, 512)
    if drive.supports("ocp"):
        drive.logs.ocp()


def zero_and_deallocate_all(drive: Drive, deadline_s: float) -> Reading:
    """In the fewest commands that the drive takes. Returns the seconds that it spent on them."""
    nsid, most = drive.nvme.nsid, drive.limits.deallocating_zeroes_blocks
    if drive.nvme.controller().can_zero_namespace:
        reply = drive.nvme.send(nvme.zero_namespace(nsid), timeout=deadline_s)
        if reply.result & 1:
            return Reading(reply.duration_s, "s")
    count = -(-drive.identity.blocks // most)
    commands = (
        nvme.write_zeroes(nsid, it.lba, it.blocks, deallocate=True) for it in drive.region().split(most)
    )
    total_s, longest_s = drive.nvme.send_all(f"write zeroes to the namespace in {count} commands", commands)
    doubt = f"The {count} commands were sent one at a time, and the specification allows many at once."
    return Reading(total_s, "s", failure_doubt=doubt, floor=longest_s)


class Slowest:
    seconds: float | None = None
    words = ""


@contextmanager
def slowest_command(drive: Drive) -> Iterator[Slowest]:
    """Of those that the block sends. It is known when the block has ended."""
    first, slowest = len(drive.commands()), Slowest()
    yield slowest
    if worst := max(drive.commands()[first:], key=lambda each: each.end_s - each.start_s, default=None):
        slowest.seconds, slowest.words = worst.end_s - worst.start_s, f"The command was {worst.name!r}."


def update_lag(
    drive: Drive, counter: Callable[[], object], move: Callable[[], object], patience_s: float
) -> float:
    """How long a counter stands still. The second round starts at an update, and so spans a whole period."""

    def one_round() -> float:
        before = counter()
        move()
        return drive.wait_until(lambda: counter() != before, patience_s)

    first_s = one_round()
    return first_s if first_s > patience_s else max(first_s, one_round())
