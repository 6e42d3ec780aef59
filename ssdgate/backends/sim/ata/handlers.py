"""How a module of this folder takes on a command."""

from collections.abc import Callable

from ssdgate.backends.sim.ata.adapter import ABORTED
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme.handlers import state
from ssdgate.protocol.ata.commands import TaskFile
from ssdgate.protocol.commands import AtaCommand

Handler = Callable[[Device, TaskFile, AtaCommand], bytes | TaskFile | None]
"""It returns its data, or the registers where it changes them."""
HANDLERS: dict[int, Handler] = {}


def handles(*opcodes: int) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        HANDLERS.update(dict.fromkeys(opcodes, handler))
        return handler

    return register


class Rejected(Exception):
    """`lba` goes into that register: the sector that failed, or a reason of Sanitize."""

    def __init__(self, error: int = ABORTED, lba: int | None = None, *, logged: bool = True) -> None:
        self.error, self.lba, self.logged = error, lba, logged


class Unanswered(Exception):
    pass


def require(condition: object, error: int = ABORTED, *, lba: int | None = None) -> None:
    if not condition:
        raise Rejected(error, lba)


class Kept:
    """What only a SATA drive remembers."""

    def __init__(self) -> None:
        self.smart_on = True
        self.host_logs: dict[tuple[int, int], bytes] = {}
        self.flagged: set[int] = set()
        """Unreadable sectors whose errors are not logged."""
        self.on_power_on(None)

    def on_power_on(self, device: Device | None) -> None:
        self.look_ahead, self.apm_level = True, 0
        self.sct_command = bytes(4)
        self.standby_at_io: int | None = None
        """The count of reads and writes, any of which wakes it."""


def kept(device: Device) -> Kept:
    return state(device, Kept)
