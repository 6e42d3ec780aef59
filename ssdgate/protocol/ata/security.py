"""The ATA Security and Sanitize feature sets."""

from dataclasses import dataclass
from enum import IntEnum

from ssdgate.protocol.ata.commands import SECTOR, Op, TaskFile, wrap
from ssdgate.protocol.commands import AtaCommand, AtaRegisters

PASSWORD = "ssdgate"
"""The user password of every security erase: fixed and published, so no run can lock a drive for good."""


def _with_password(name: str, opcode: Op, control: int = 0, wrong: bool = False) -> AtaCommand:
    payload = bytes([control, 0]) + (PASSWORD.upper() if wrong else PASSWORD).encode()
    name += " with a wrong password" * wrong
    return wrap(name, TaskFile(opcode, count=1), payload=payload.ljust(SECTOR, b"\0"))


def set_password() -> AtaCommand:
    return _with_password("security set password", Op.SECURITY_SET_PASSWORD)


def unlock() -> AtaCommand:
    return _with_password("security unlock", Op.SECURITY_UNLOCK)


def disable_password(*, wrong: bool = False) -> AtaCommand:
    """SECURITY DISABLE PASSWORD, with the published password or a wrong one."""
    return _with_password("security disable password", Op.SECURITY_DISABLE_PASSWORD, wrong=wrong)


def erase_prepare() -> AtaCommand:
    """SECURITY ERASE PREPARE."""
    return wrap("security erase prepare", TaskFile(Op.SECURITY_ERASE_PREPARE))


def erase_unit(*, enhanced: bool, wrong: bool = False) -> AtaCommand:
    """SECURITY ERASE UNIT, with the published password or a wrong one."""
    name = "enhanced security erase" if enhanced else "security erase"
    return _with_password(name, Op.SECURITY_ERASE_UNIT, enhanced << 1, wrong)


class Sanitize(IntEnum):
    """The methods of SANITIZE DEVICE."""

    CRYPTO = 0x11
    BLOCK = 0x12
    OVERWRITE = 0x14


_SIGNATURES = {Sanitize.CRYPTO: 0x43727970, Sanitize.BLOCK: 0x426B4572, Sanitize.OVERWRITE: 0x4F57 << 32}
_SANITIZE_ERRORS = {1: "failed", 2: "unsupported", 3: "frozen", 4: "refused by the antifreeze lock"}


def sanitize(action: Sanitize, *, failure_clears: bool = False) -> AtaCommand:
    """SANITIZE DEVICE. An overwrite makes one pass of zeroes."""
    # A count of 0 would mean sixteen passes.
    count = (action == Sanitize.OVERWRITE) | failure_clears << 4
    registers = TaskFile(Op.SANITIZE, features=action, count=count, lba=_SIGNATURES[action], extended=True)
    return wrap(f"sanitize by {action.name.lower()}", registers)


def sanitize_status() -> AtaCommand:
    return wrap("sanitize status", TaskFile(Op.SANITIZE, extended=True))


def clear_sanitize_failure() -> AtaCommand:
    return wrap("clear the sanitize failure", TaskFile(Op.SANITIZE, count=1, extended=True))


@dataclass(frozen=True)
class SanitizeState:
    """The status of Sanitize. The flags are None where the adapter drops them, in fixed-format sense."""

    running: bool
    succeeded: bool | None
    frozen: bool | None
    progress: float


def sanitize_state(registers: AtaRegisters) -> SanitizeState:
    progress, count = registers.lba & 0xFFFF, registers.count
    if not registers.whole:
        return SanitizeState(progress != 0xFFFF, None, None, progress / 0x10000)
    running, succeeded, frozen = (bool(count >> bit & 1) for bit in (14, 15, 13))
    return SanitizeState(running, succeeded, frozen, progress / 0x10000)


def sanitize_error(registers: AtaRegisters | None) -> str | None:
    return _SANITIZE_ERRORS.get(registers.lba & 0xFF) if registers else None
