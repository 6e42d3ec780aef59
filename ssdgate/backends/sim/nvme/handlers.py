"""How a module of this folder takes on a command."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, cast

from ssdgate.backends.sim.device import Device
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES
from ssdgate.protocol.nvme.status import Status

NAMESPACE = 1
ALWAYS = ("running", "failed")
Handler = Callable[[Device, NvmeCommand], bytes | int | None]
_State = TypeVar("_State")


@dataclass
class handles:
    """Decorates the handler of an opcode, which returns its data, or completion dword 0, or nothing."""

    opcode: int
    admin: bool
    advertised_by: tuple[int, int] | None = None  # an offset in Identify Controller, and a bit from there
    faults: dict[str, str] = field(default_factory=dict)  # each name, with what the drive then does wrong
    despite_sanitize: tuple[str, ...] = ()  # the states of a sanitize that do not bar it
    has_lba: bool = False  # in dwords 10 and 11, for the error log

    def __call__(self, handler: Handler) -> Handler:
        if (self.admin, self.opcode) in HANDLERS:
            raise ValueError(f"opcode {self.opcode:#04x} has two handlers. Keep one.")
        HANDLERS[self.admin, self.opcode], self.run = self, handler
        return handler


HANDLERS: dict[tuple[bool, int], handles] = {}


def state(device: Device, kind: type[_State]) -> _State:
    """This drive's own instance of a module's class. It outlives resets and power cycles."""
    return cast(_State, device.command_states.setdefault(kind, kind()))


class Rejected(Exception):
    def __init__(self, status: Status) -> None:
        self.status = status


def require(condition: object, status: Status = Status.INVALID_FIELD) -> None:
    if not condition:
        raise Rejected(status)


def require_namespace(command: NvmeCommand, *, or_all: bool = False) -> None:
    known = command.nsid == NAMESPACE or (or_all and command.nsid == ALL_NAMESPACES)
    require(known, Status.INVALID_NAMESPACE_OR_FORMAT)
