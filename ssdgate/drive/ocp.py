"""What the `ocp` suite asks of an NVMe drive, beyond what any test may."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ssdgate.analysis.reading import Reading
from ssdgate.analysis.trace import CommandSpan
from ssdgate.drive.counters import wait_for
from ssdgate.drive.drive import Drive
from ssdgate.drive.job import Job
from ssdgate.interfaces.base import split
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import identify as nvme_identify
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme import ocp


def claims(drive: Drive) -> ocp.Claims:
    with drive._channel.watching():
        return ocp.claims(drive._channel.confirm_serial())


def lists_uuid(drive: Drive) -> bool:
    if not claims(drive).has_uuid_list:
        return False
    with drive._channel.watching():
        return ocp.lists_uuid(drive._channel.send(nvme.identify(nvme.Identify.UUID_LIST)).data)


def blocks_in_use(drive: Drive) -> int:
    command = nvme.identify(nvme.Identify.NAMESPACE, drive.identity.namespace or 1)
    with drive._channel.watching():
        return ocp.blocks_in_use(drive._channel.send(command).data)


def read_smart_logs(drive: Drive) -> None:
    drive._channel.send(nvme.get_log(nvme.Log.SMART, nvme_logs.SMART_LENGTH))
    if drive.supports("ocp"):
        drive.logs.ocp()


def zero_and_deallocate_all(drive: Drive) -> Reading:
    """In the fewest commands that the drive takes. Returns the seconds that it spent on them."""
    channel, nsid = drive._channel, drive.identity.namespace or 1
    if nvme_identify.controller(drive._interface.pages["controller"]).can_zero_namespace:
        reply = channel.send(nvme.zero_namespace(nsid), channel.deadlines.trim)
        if reply.result & 1:
            return Reading(reply.duration_s, "s")
    blocks, most = drive.identity.blocks, drive.limits.deallocating_zeroes_blocks
    count = -(-blocks // most)
    commands = (nvme.write_zeroes(nsid, *piece, deallocate=True) for piece in split(0, blocks, most))
    total_s, longest_s = channel.send_all(f"write zeroes to the namespace in {count} commands", commands)
    doubt = f"The {count} commands were sent one at a time, and the specification allows many at once."
    return Reading(total_s, "s", failure_doubt=doubt, floor=longest_s)


def commands_during(drive: Drive, job: Job) -> list[CommandSpan]:
    """Timed as the job's trace is."""
    return drive._channel.evidence.sent_since(job._ran.started_s)


class Slowest:
    seconds: float | None = None
    words = ""


@contextmanager
def slowest_command(drive: Drive) -> Iterator[Slowest]:
    """Of those that the block sends. It is known when the block has ended."""
    sent, slowest = drive._channel.evidence.sent, Slowest()
    first = len(sent)
    yield slowest
    if worst := max(sent[first:], key=lambda each: each.end_s - each.start_s, default=None):
        slowest.seconds, slowest.words = worst.end_s - worst.start_s, f"The command was {worst.name!r}."


def update_lag(
    drive: Drive, counter: Callable[[], object], move: Callable[[], object], patience_s: float
) -> float:
    """How long a counter stands still. The second round starts at an update, and so spans a whole period."""

    def one_round() -> float:
        before = counter()
        move()
        return wait_for(drive, lambda: counter() != before, patience_s)

    first_s = one_round()
    return first_s if first_s > patience_s else max(first_s, one_round())
