"""The one way to a drive: guarded, timed, logged, and closed for good once the drive is lost."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ssdgate.backend import Backend
from ssdgate.drive.evidence import Evidence, RanLoad
from ssdgate.drive.guard import Guard, Permissions, effect_of
from ssdgate.errors import BenchError, DriveFailure, DriveLost
from ssdgate.policy.model import Deadlines
from ssdgate.protocol import ata, ata_identify, nvme, nvme_identify
from ssdgate.protocol.commands import Command, Effect, MalformedPage, Reply
from ssdgate.workload.load import Running

ShowProgress = Callable[[str, float | None, float | None], None]
"""Takes the phase, the time left and the IOPS."""

_DRIVE_ERRNOS = (None, errno.EIO)


def failure(command: Command, reply: Reply) -> DriveFailure | BenchError:
    if reply.errno in _DRIVE_ERRNOS:
        return DriveFailure(f"the drive failed {command.name!r}: {reply.words}")
    return BenchError(f"the kernel would not send {command.name!r}: {reply.words}")


class Channel:
    def __init__(self, backend: Backend, permissions: Permissions, deadlines: Deadlines) -> None:
        self.backend, self.deadlines = backend, deadlines
        self.guard = Guard(backend, permissions)
        self.evidence = Evidence(None, backend.address.node, backend.now())
        self.show_progress: ShowProgress = lambda *_: None
        self.lost: DriveLost | None = None
        self.changes = 0
        """How many commands and workloads may have changed the drive."""

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around everything that touches the drive."""
        if self.lost:
            raise self.lost
        try:
            yield
        except DriveLost as error:
            self.lost = error
            raise
        except MalformedPage as error:
            raise DriveFailure(f"the drive returned a malformed page: {error}") from None

    def send(self, command: Command, timeout_s: float | None = None, *, check: bool = True) -> Reply:
        """Sends once. Nothing is ever retried."""
        self.guard.require_for(command)
        timeout_s, sent = timeout_s or self.deadlines.command, self.backend.now()
        with self.watching():
            self.changes += effect_of(command) != Effect.HARMLESS
            try:
                reply = self.backend.send(command, timeout_s)
            except DriveLost as error:
                lost = Reply(False, str(error), start_s=sent, duration_s=self.backend.now() - sent)
                self.evidence.log_command(command, lost, timeout_s)
                raise
        self.evidence.log_command(command, reply, timeout_s)
        if not reply.ok and (check or reply.errno not in _DRIVE_ERRNOS):
            raise failure(command, reply)
        return reply

    def start(self, ran: RanLoad) -> Running:
        writes = ran.load.direction != "read"
        self.guard.require(Effect.DESTRUCTIVE if writes else Effect.HARMLESS)
        with self.watching():
            self.changes += writes
            return self.backend.start(ran.load, ran.folder, self.deadlines.no_progress)

    def confirm_serial(self) -> bytes:
        """Asks the drive behind the open descriptor who it is. Returns its Identify page."""
        address = self.backend.address
        with self.watching():
            if address.interface == "nvme":
                page = self.send(nvme.identify(nvme.Identify.CONTROLLER)).data
                serial = nvme_identify.controller(page).serial
            else:
                page = self.send(ata.identify()).data
                serial = ata_identify.identity(page).serial
            if serial != address.serial:
                raise DriveLost(f"{address.node} now answers as {serial!r}, not {address.serial!r}")
        return page
