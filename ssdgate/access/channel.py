"""The one way to a drive: guarded, timed, logged, and closed for good once the drive is lost."""

import errno
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TypeVar, cast

from ssdgate.access.evidence import Evidence, WorkloadEvidence
from ssdgate.access.fill_state import FillState
from ssdgate.access.guard import Guard, Permissions, begins_erase, effect_of, sets_password
from ssdgate.backends.base import Backend
from ssdgate.conditions import Condition
from ssdgate.errors import BenchError, CommandFailed, DriveFailure, DriveLost, DriveVanished
from ssdgate.policy.tables import Deadlines
from ssdgate.protocol import replay
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.ata.security import PASSWORD
from ssdgate.protocol.commands import BlockRequest, Command, Effect, MalformedPage, NvmeCommand, Reply
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import identify as nvme_identify
from ssdgate.protocol.nvme import metadata
from ssdgate.record.folder import write_atomically
from ssdgate.workload.load import Running

ShowProgress = Callable[[str, float | None, float | None], None]
"""Takes the phase, the time left and the IOPS."""

_Command = TypeVar("_Command", bound=Command)

PASSWORD_JOURNAL = "ata-password.json"
_PAUSE_S = 0.1
_FROM_THE_HOST = (errno.EINVAL, errno.EOPNOTSUPP, errno.ENOMEM)


def failure(command: Command, reply: Reply) -> DriveFailure | BenchError:
    if reply.errno is None:
        return CommandFailed(f"the drive failed {command.name!r}: {reply.words}", reply, command.name)
    return BenchError(f"the kernel or the adapter answered {command.name!r} for the drive: {reply.words}")


def require_whole(command: Command, reply: Reply) -> None:
    if len(reply.data) < command.read_length:
        raise DriveFailure(
            f"the drive returned a malformed page: {len(reply.data)} of {command.read_length} bytes "
            f"for {command.name!r}"
        )


def _sets_a_standard_feature(command: Command) -> bool:
    """That leaves the flash as it is."""
    if not (isinstance(command, NvmeCommand) and command.admin):
        return False
    return command.opcode == nvme.Admin.SET_FEATURES and command.cdw10 & 0xFF < 0xC0


class Channel:
    def __init__(self, backend: Backend, permissions: Permissions, deadlines: Deadlines) -> None:
        self.backend, self.deadlines = backend, deadlines
        self.guard = Guard(backend, permissions)
        self.evidence = Evidence(None, backend.address.node, backend.now())
        self.show_progress: ShowProgress = lambda *_: None
        self.lost: DriveLost | BenchError | None = None
        """A BenchError where the drive is out of reach through no fault of its own."""
        self.fill_state = FillState()
        self.password_is_set = False
        self.before_restart: Callable[[], object] = lambda: None
        """Reads what a reset, an activation or a power cut may clear."""
        self.cycle_power: Callable[[], bool] = lambda: False
        """After a flush. False where the bench cannot do that now."""
        self.workload_runs = False
        self.conditions: list[Condition] = []
        self.last_cut_s = -math.inf
        self.was_thawed = False
        """A drive that is frozen after that is frozen anew at every start."""
        self.activates_at_power_on: bool | None = None
        """Without saying so, as the last update that changed the revision showed."""
        self.changes = 0
        """How many commands and workloads may have changed the drive."""
        self.on_failure: Callable[[], object] = lambda: None
        """Keeps the drive's own evidence, before a search for the cause changes it."""
        self.namespace: nvme_identify.Namespace | None = None
        self.tags = itertools.count()
        self.exchange = getattr(backend, "exchange", None) or partial(Backend.exchange, backend)

    def condition(self, name: str) -> Condition | None:
        return next((condition for condition in self.conditions if condition.name == name), None)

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

    def with_metadata(self, command: _Command) -> _Command:
        """As the LBA format needs it."""
        if (
            self.namespace
            and isinstance(command, NvmeCommand)
            and command.nsid == self.backend.address.namespace
        ):
            return cast(_Command, metadata.added(command, self.namespace))
        return command

    def attempt(self, command: Command, timeout_s: float | None = None) -> Reply:
        """Whoever answers. A command is sent again only if it is harmless, and did not reach the drive."""
        reply = self._attempt(sent := self.with_metadata(command), timeout_s)
        if self.namespace and isinstance(command, NvmeCommand) and sent is not command:
            return metadata.removed(reply, command, self.namespace)
        return reply

    def _attempt(self, command: Command, timeout_s: float | None) -> Reply:
        self.guard.require_for(command)
        if begins_erase(command):
            self.confirm_serial()
        if sets_password(command):
            self.journal_password(is_set=True)
        limit_s, effect = timeout_s or self.deadlines.command, effect_of(command)
        self.evidence.interrupts_commands |= effect == Effect.SANITIZE
        give_up = self.backend.now() + self.deadlines.reset
        while True:
            with self.fill_state.explaining() if _sets_a_standard_feature(command) else nullcontext():
                reply = self._carry(
                    effect,
                    lambda: self.backend.send(command, limit_s),
                    lambda answer: self.evidence.log_command(command, answer, limit_s),
                )
            if reply.errno != errno.EAGAIN or effect != Effect.HARMLESS:
                break
            if self.backend.now() >= give_up:  # or each later command would wait as long
                self.lost = BenchError(str(failure(command, reply)))
                raise self.lost
            self._wait_until_live(_PAUSE_S)
        if not reply.ok and reply.errno is None:
            self.evidence.expected_failures.append(reply.words)
        return reply

    def send(self, command: Command, timeout_s: float | None = None, *, check: bool = True) -> Reply:
        """Returns only the drive's own answer."""
        reply = self.attempt(command, timeout_s)
        if not reply.ok and (check or reply.errno):
            raise failure(command, reply)
        if check:
            require_whole(command, reply)
        return reply

    def send_all(self, name: str, commands: Iterable[Command]) -> tuple[float, float]:
        """For more commands than a log should list. Returns their total time and the longest."""
        began, total_s, longest_s = self.backend.now(), 0.0, 0.0
        for command in map(self.with_metadata, commands):
            self.guard.require_for(command)
            send = partial(self.backend.send, command, self.deadlines.command)
            reply = self._carry(effect_of(command), send, lambda _: None)
            if not reply.ok:
                self.evidence.log_command(command, reply, self.deadlines.command)
                raise failure(command, reply)
            total_s, longest_s = total_s + reply.duration_s, max(longest_s, reply.duration_s)
        self.evidence.log(name, Reply(True, "success", start_s=began, duration_s=total_s), None)
        return total_s, longest_s

    def probe(self, command: Command) -> bytes | None:
        """A page that the drive may lack. None where it says so."""
        reply = self.send(command, check=False)
        if not reply.ok:
            return None
        require_whole(command, reply)
        return reply.data

    def request(self, request: BlockRequest) -> Reply:
        effect = Effect.HARMLESS if request.operation == "read" else Effect.DESTRUCTIVE
        self.guard.require(effect)
        limit_s = self.deadlines.trim if request.operation == "discard" else self.deadlines.command
        name = f"block-layer {request.operation} of {request.length} bytes at {request.offset}"
        line = replay.block_request(request, self.backend.address.node)
        reply = self._carry(
            effect, lambda: self.backend.request(request, limit_s), lambda r: self.evidence.log(name, r, line)
        )
        if not reply.ok:
            blamed = BenchError if reply.errno in _FROM_THE_HOST else DriveFailure
            raise blamed(f"the {name} failed: {reply.words}")
        return reply

    def reset(self, just_before: Callable[[], object] = lambda: None) -> float:
        """A reset can lose what the write cache holds, and stops every namespace, so it needs permission."""
        self.guard.require(Effect.DESTRUCTIVE, all_namespaces=True)
        self._wait_until_live(0)
        self.note_restart()
        with self.provoking_kernel():
            just_before()
            reply = self._carry(
                Effect.DESTRUCTIVE,
                lambda: self.backend.reset(self.deadlines.reset),
                lambda answer: self.evidence.log("reset", answer, None),
            )
            if not reply.ok:
                raise BenchError(f"the kernel would not reset the drive: {reply.words}")
            self.wait_until_ready(0, self.deadlines.reset)
        return reply.duration_s

    def rescan_namespaces(self) -> None:
        if self.namespace and (rescan := getattr(self.backend, "rescan_namespaces", None)):
            with self.watching(), self.provoking_kernel():
                rescan(self.namespace.block_size)

    def note_restart(self) -> None:
        self.before_restart()
        self.evidence.interrupts_commands = True

    def _wait_until_live(self, steady_s: float) -> None:
        with self.watching():
            self.backend.wait_until_live(steady_s, max(self.deadlines.reset, self.deadlines.firmware))

    def wait_until_ready(self, steady_s: float, deadline_s: float) -> None:
        """Until the drive itself says who it is."""
        give_up = self.backend.now() + deadline_s
        self._wait_until_live(steady_s)
        while True:
            try:
                self.confirm_serial()
                return
            except BenchError:
                if self.lost or self.backend.now() >= give_up:
                    raise
            self._wait_until_live(10 * _PAUSE_S)

    def _carry(self, effect: Effect, act: Callable[[], Reply], log: Callable[[Reply], None]) -> Reply:
        sent = self.backend.now()
        with self.watching():
            if effect != Effect.HARMLESS:
                self.changes += 1
                self.fill_state.changed()
            try:
                reply = act()
            except DriveLost as error:
                log(Reply(False, str(error), start_s=sent, duration_s=self.backend.now() - sent))
                raise
        log(reply)
        return reply

    @contextmanager
    def provoking_kernel(self) -> Iterator[None]:
        """What the kernel logs meanwhile is our doing."""
        first = len(self.backend.kernel_messages())
        try:
            yield
        finally:
            self.evidence.own_kernel_lines.update(range(first, len(self.backend.kernel_messages())))

    @contextmanager
    def allowed_to_leave(self, deadline_s: float) -> Iterator[None]:
        """Around a command after which the drive may drop off its bus, to be waited for by its serial."""
        with self.provoking_kernel():
            try:
                yield
            except DriveVanished:
                self.reattach(deadline_s)
                self.evidence.note("The drive left its bus and came back.")

    def reattach(self, deadline_s: float) -> None:
        """Waits for the drive by its serial. Nothing else is sent before the drive has confirmed that."""
        self.lost = None
        with self.watching():
            self.backend.reattach(deadline_s)
        self.evidence.node = self.backend.address.node
        try:
            self.confirm_serial()
        except (DriveFailure, BenchError) as error:
            unconfirmed = f"the drive came back, and did not confirm its serial number: {error}"
            self.lost = (DriveLost if isinstance(error, DriveFailure) else BenchError)(unconfirmed)
            raise self.lost from None

    def journal_password(self, *, is_set: bool) -> None:
        """On disk before the password is on the drive."""
        if self.evidence.folder and (is_set or self.password_is_set):
            entry = {"format": 1, "serial": self.backend.address.serial, "password": PASSWORD, "set": is_set}
            write_atomically(self.evidence.folder.parent / PASSWORD_JOURNAL, json.dumps(entry) + "\n")
        self.password_is_set = is_set

    def start(self, ran: WorkloadEvidence) -> Running:
        writes = ran.load.direction != "read" or bool(ran.load.files)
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
                serial = ata_identify.AtaIdentity(page).serial
            if serial != address.serial:
                raise DriveLost(f"{address.node} now answers as {serial!r}, not {address.serial!r}")
        return page
