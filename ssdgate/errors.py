"""Every way in which a test or a run ends badly, sorted by who is at fault."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssdgate.protocol.commands import Reply


class SsdgateError(Exception):
    """A problem that ssdgate can explain. The message names the cause and the remedy."""

    exit_code = 3


class Refused(SsdgateError):
    """Bad usage, policy or input, or a safety rule said no."""

    exit_code = 2


class NoSuchDrive(Refused):
    """The kernel lists no drive of that serial number."""


class Forbidden(Refused):
    """The guard said no."""


class BenchError(SsdgateError):
    """The host or its tools are at fault, so the drive is neither blamed nor cleared."""


class EraseBarred(BenchError):
    """The host bars this erase method. Nothing was erased, and another method may work."""


class Frozen(EraseBarred):
    """A power cycle lifts the bar."""


class CannotRecord(SsdgateError):
    """Results can no longer be kept, so the run stops, to be resumed."""


class NotRun(SsdgateError):
    """The bench lacks a part that the test needs."""


class Unsupported(SsdgateError):
    """The drive lacks a capability."""

    def __init__(self, capability: str) -> None:
        only = {"nvme": "it is for NVMe drives only", "sata": "it is for SATA drives only"}
        super().__init__(only.get(capability, f"the drive does not support {capability}"))
        self.capability = capability


class DriveFailure(SsdgateError):
    """The drive refused a valid command, or returned an error or wrong data."""

    exit_code = 1


class CommandFailed(DriveFailure):
    """The drive answered a command with an error. `reply` has its status, and `command` its name."""

    def __init__(self, message: str, reply: "Reply", command: str = "") -> None:
        super().__init__(message)
        self.reply = reply
        self.command = command


class ImageRejected(CommandFailed):
    """The drive itself refused a part of a firmware image, or its activation."""


class Stopped(BenchError):
    """--stop-on-failure: nothing more is sent to a drive that has failed."""


class DriveLost(DriveFailure):
    """The drive hung, vanished or changed its identity. Nothing more is sent to it."""


class DriveVanished(DriveLost):
    """The kernel has dropped it. After a firmware activation it may come back, under any name."""
