"""How a rule is written: what is sent, what is due, and whether it is binding or advisory."""

import errno
import inspect
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pytest

from ssdgate import BenchError, CommandFailed, Cost, Drive, Gate, Policy, Reply, Unsupported
from ssdgate.ata import AtaCommand, Error
from ssdgate.nvme import NvmeCommand, Status

from .section import id_and_name

_MOST_TOLD = 3

Command = NvmeCommand | AtaCommand


def needs(condition: object, what: str) -> None:
    """Ends the rule as `unsupported`: "the drive does not support WHAT"."""
    if not condition:
        raise Unsupported(what)


@contextmanager
def unless_the_kernel_bars(what: str) -> Iterator[None]:
    """Newer kernels keep some commands to themselves, even from root."""
    try:
        yield
    except BenchError as error:
        needs(os.strerror(errno.EACCES) not in str(error), f"{what} on this host, whose kernel refuses it")
        raise


def _shown(value: object) -> str:
    if isinstance(value, bytes):
        return value[:16].hex(" ") + (f" ... ({len(value)} bytes)" if len(value) > 16 else "")
    if isinstance(value, int) and not isinstance(value, bool) and value > 9:
        return f"{value} ({value:#x})"
    return repr(value)


def _sent(command: Command) -> str:
    if isinstance(command, AtaCommand):
        return f"{command.name} (CDB {command.cdb.hex(' ')})"
    words = {"opcode": command.opcode, "nsid": command.nsid} | {k: v for k, v in command.words.items() if v}
    return f"{command.name} ({', '.join(f'{name} {value:#x}' for name, value in words.items())})"


class Due:
    """What the drive must do, or should do. All that it is told makes one check."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self.tried = False
        self.broken: list[str] = []

    def _send(self, command: Command, timeout: float | None) -> Reply:
        if isinstance(command, AtaCommand):
            return self._drive.ata.send(command, timeout=timeout, check=False)
        return self._drive.nvme.send(command, timeout=timeout, check=False)

    def hold(self, condition: object, sent: str, came_back: object, due: str) -> bool:
        """`came_back` is shown as it is if it is text."""
        self.tried = True
        if not condition:
            got = came_back if isinstance(came_back, str) else _shown(came_back)
            self.broken.append(f"Sent: {sent}. Came back: {got}. Due: {due}.")
        return bool(condition)

    def equal(self, came_back: object, due: object, sent: str) -> bool:
        if isinstance(came_back, bytes) and isinstance(due, bytes) and came_back != due:
            pairs = enumerate(zip(came_back, due, strict=False))
            at = next((at for at, (got, wanted) in pairs if got != wanted), min(len(came_back), len(due)))
            return self.hold(False, sent, f"from byte {at}, {_shown(came_back[at:])}", _shown(due[at:]))
        return self.hold(came_back == due, sent, _shown(came_back), _shown(due))

    def succeed(self, command: Command, *, timeout: float | None = None) -> Reply:
        reply = self._send(command, timeout)
        self.hold(reply.ok, _sent(command), reply.words, "success")
        return reply

    def refuse(self, command: Command, *statuses: int, timeout: float | None = None) -> Reply:
        """With one of these NVMe statuses or ATA error bits. Without any, every error will do."""
        reply = self._send(command, timeout)
        self.have_status(command, reply, *statuses)
        return reply

    def have_status(self, command: Command, reply: Reply, *statuses: int) -> bool:
        """As `refuse`, for a command that has been sent. `Status.SUCCESS` may be among the statuses."""
        if isinstance(command, NvmeCommand):
            names = [f"{Status(each).name.lower().replace('_', ' ')} ({each:#05x})" for each in statuses]
            holds = reply.status in statuses if statuses else not reply.ok
        else:
            names = [str(Error(each).name).lower().replace("_", " ") for each in statuses]
            error = reply.registers.error if reply.registers else 0
            # An adapter that returns no error register shows only that the command failed.
            holds = not reply.ok and (not statuses or not error or any(error & each for each in statuses))
        return self.hold(holds, _sent(command), reply.words, " or ".join(names) or "an error")


@dataclass(frozen=True)
class Rule:
    id: str
    name: str
    statement: str
    since: tuple[int, int] | None
    requires: Sequence[str]
    binding: bool
    advisory: bool
    source: str
    opt_in: str | None


RULES: dict[str, Rule] = {}


def rule(
    *requires: str,
    source: str = "",
    since: tuple[int, int] | None = None,
    changes: bool = False,
    erases: bool = False,
    opt_in: str | None = None,
    seconds: float = 1,
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Makes a test of `test_ft4_reserved_select(drive, must, should)`, which may take other fixtures too.

    `must` is for what `source` confirms, and `should` for what is advisory. A command of `drive` that fails
    breaks the first of the two that the function takes. `since` is a version of NVMe. A rule that `changes`
    anything, or that would if the drive accepted its commands, needs `--allow-erase` before the run starts.
    """

    def make(body: Callable[..., None]) -> Callable[..., None]:
        named, wanted = id_and_name(body.__name__), list(inspect.signature(body).parameters)
        kinds = [name for name in wanted if name in ("must", "should")]
        if not named or not kinds or not body.__doc__ or ("must" in kinds and not source):
            raise TypeError(
                f"{body.__name__} needs an id, a docstring, must or should, and a source for must"
            )
        statement = " ".join(body.__doc__.partition("\n\n")[0].split())
        it = RULES[named[0]] = Rule(
            *named, statement, since, requires, "must" in kinds, "should" in kinds, source, opt_in
        )

        def test(**fixtures: Any) -> None:
            drive = fixtures["drive"]
            if since:
                needs(
                    drive.nvme.controller().version >= since or since == (1, 0), "NVMe {}.{}".format(*since)
                )
            dues = {kind: Due(drive) for kind in kinds}
            try:
                body(**{name: dues.get(name) or fixtures[name] for name in wanted})
            except CommandFailed as error:
                dues[kinds[0]].hold(False, error.command, error.reply.words, "success")
            finally:
                _record(it, dues, fixtures["gate"], fixtures["policy"])
            if not any(due.tried for due in dues.values()):
                fixtures["gate"].that(f"conformance.{it.name}", None, "nothing was tried", requirement=it.id)

        names = dict.fromkeys(["drive", "gate", "policy", *(name for name in wanted if name not in kinds)])
        parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
        vars(test)["__signature__"] = inspect.Signature(parameters)
        test.__name__, test.__doc__, test.__module__ = body.__name__, body.__doc__, body.__module__
        marks = [
            pytest.mark.requires("sata" if it.id.startswith("AT") else "nvme", *requires),
            pytest.mark.cost(Cost(written_bytes=2**20 * (changes or erases), seconds=seconds)),
            *(
                [pytest.mark.drive_state("any", erases=erases, all_namespaces=True)]
                if changes or erases
                else []
            ),
            *([pytest.mark.opt_in(opt_in)] if opt_in else []),
        ]
        vars(test)["pytestmark"] = [mark.mark for mark in marks]
        return test

    return make


def _record(it: Rule, dues: dict[str, Due], gate: Gate, policy: Policy) -> None:
    for kind, due in dues.items():
        if due.tried:
            broken = list(dict.fromkeys(due.broken))
            more = f" And {len(broken) - _MOST_TOLD} more." if len(broken) > _MOST_TOLD else ""
            gate.that(
                f"conformance.{it.name}",
                not broken,
                " ".join(broken[:_MOST_TOLD]) + more,
                requirement=it.id,
                advisory=kind == "should",
                enforced=policy["conformance.strict"],
            )
