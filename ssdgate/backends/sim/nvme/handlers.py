"""How a module of this folder takes on a command."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from ssdgate.backends.sim.device import Device
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES
from ssdgate.protocol.nvme.status import Status

NAMESPACE = 1
ALWAYS = ("running", "failed")
Handler = Callable[[Device, NvmeCommand], bytes | int | Reply | None]
_State = TypeVar("_State")
_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass
class handles:
    """Decorates the handler of an opcode, which returns its data, dword 0, a whole reply, or nothing."""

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
Fields = dict[int, bytes | int]
"""Text or little-endian numbers, by offset."""
FIELDS: dict[str, list[Callable[[Device], Fields]]] = {"controller": [], "namespace": [], "smart": []}
LOGS: dict[int, Callable[[Device, NvmeCommand], bytes]] = {}
IDENTIFY_PAGES: dict[int, Callable[[Device, NvmeCommand], bytes]] = {}
BEFORE_EACH: list[Handler] = []
"""Each may reject a command, or answer it in place of its handler."""


def page(length: int, *layers: Fields) -> bytes:
    """Several modules may each set bits of one field."""
    built = bytearray(length)
    for offset, value in (pair for fields in layers for pair in fields.items()):
        raw = value if isinstance(value, bytes) else value.to_bytes(16, "little").rstrip(b"\0")
        for at, byte in enumerate(raw, offset):
            built[at] |= byte
    return bytes(built)


def adds_to(name: str) -> Callable[[_Function], _Function]:
    """Decorates a function that gives fields of a page in `FIELDS`."""

    def register(function: _Function) -> _Function:
        FIELDS[name].append(function)
        return function

    return register


def answers(table: dict[int, Any], number: int) -> Callable[[_Function], _Function]:
    """Decorates the builder of a whole page of `LOGS` or `IDENTIFY_PAGES`."""

    def register(function: _Function) -> _Function:
        table[number] = function
        return function

    return register


def state(device: Device, kind: type[_State]) -> _State:
    """This drive's own instance of a module's class. It outlives resets, and hears `Device.notify`."""
    if kind not in device.command_states:
        device.command_states[kind] = kind()
    return cast(_State, device.command_states[kind])


class Rejected(Exception):
    def __init__(self, status: Status) -> None:
        self.status = status


def require(condition: object, status: Status = Status.INVALID_FIELD) -> None:
    if not condition:
        raise Rejected(status)


def require_namespace(command: NvmeCommand, *, or_all: bool = False) -> None:
    known = command.nsid == NAMESPACE or (or_all and command.nsid == ALL_NAMESPACES)
    require(known, Status.INVALID_NAMESPACE_OR_FORMAT)
