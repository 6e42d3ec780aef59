"""ATA Security Erase and Sanitize."""

import contextlib
import shlex

from ssdgate.drive.channel import Channel, failure
from ssdgate.drive.progress import counting_down, follow
from ssdgate.errors import BenchError, DriveFailure, SsdgateError
from ssdgate.protocol import ata_identify, ata_security
from ssdgate.protocol.ata_identify import Security
from ssdgate.protocol.commands import AtaCommand

_POWER_CYCLE = "Unplug the drive's power and plug it in again, or suspend and resume the host"


def _recover_hint(channel: Channel) -> str:
    serial = channel.backend.address.serial
    option = "--drive=" if serial.startswith("-") else "--drive "
    return f"Run `ssdgate recover {option}{shlex.quote(serial)}`"


def require_unlocked(channel: Channel, security: Security) -> None:
    if security.locked:
        raise BenchError(f"the drive is locked by an ATA password. {_recover_hint(channel)}.")


def _require_ready(channel: Channel, security: Security) -> None:
    require_unlocked(channel, security)
    if security.frozen:
        raise BenchError(
            f"the drive is frozen: the host's firmware has barred its secure erase. {_POWER_CYCLE}."
        )
    if security.attempts_expired:
        raise BenchError(f"the drive has had too many wrong passwords. {_POWER_CYCLE}.")
    if security.enabled:
        raise BenchError(f"the drive has an ATA password set. {_recover_hint(channel)}.")


def _security(channel: Channel) -> Security:
    return ata_identify.identity(channel.confirm_serial()).security


def security_erase(channel: Channel, *, enhanced: bool) -> None:
    security = _security(channel)
    _require_ready(channel, security)
    estimate_s = security.enhanced_erase_s if enhanced else security.erase_s
    # A timeout resets the drive in mid-erase and leaves it locked, so its own estimate counts too.
    deadline_s = max(channel.deadlines.erase, 2 * (estimate_s or 0))
    erasing = False
    try:
        channel.send(ata_security.set_password())
        channel.send(ata_security.erase_prepare())
        erasing = True
        with counting_down(channel, "erase", estimate_s):
            channel.send(ata_security.erase_unit(enhanced=enhanced), deadline_s)
        if _security(channel).enabled:
            raise DriveFailure("the drive reports a successful security erase, but has kept its password")
    except BaseException as error:
        # After an interruption the drive is still erasing, and clears the password when it is done.
        if isinstance(error, Exception) or not erasing:
            with contextlib.suppress(SsdgateError):
                clear_password(channel)
        if channel.password_is_set:
            channel.evidence.note(f"The ATA password may still be set. {_recover_hint(channel)}.")
        raise
    channel.journal_password(is_set=False)


def clear_password(channel: Channel) -> bool:
    """False where there was none."""
    security = _security(channel)
    if security.enabled:
        if security.frozen or security.attempts_expired:
            raise BenchError(f"the drive has a password, and takes no security command now. {_POWER_CYCLE}.")
        for command in [ata_security.unlock()] * security.locked + [ata_security.disable_password()]:
            if not channel.send(command, check=False).ok:
                raise BenchError(
                    f"the drive's password is not ssdgate's ({ata_security.PASSWORD!r}). "
                    "Clear it with `hdparm --security-disable PASSWORD`."
                )
        if _security(channel).enabled:
            raise DriveFailure("the drive accepted the command to clear its password, and has kept it")
    channel.journal_password(is_set=False)
    return security.enabled


def sanitize(channel: Channel, command: AtaCommand, deadline_s: float) -> None:
    require_unlocked(channel, _security(channel))
    reply = channel.send(command, check=False)
    if not reply.ok:
        if ata_security.sanitize_error(reply.registers) == "frozen":
            raise BenchError(f"the drive is frozen: the host's firmware has barred Sanitize. {_POWER_CYCLE}.")
        raise failure(command, reply)

    def progress() -> float | None:
        status = channel.send(ata_security.sanitize_status(), check=False)
        if not status.ok:
            cause = ata_security.sanitize_error(status.registers) or f"ended with {status.words}"
            raise DriveFailure(f"the drive reports that the sanitize {cause}")
        if status.registers is None:
            raise BenchError(
                "the adapter returns no ATA registers, so a sanitize cannot be followed. Use AHCI."
            )
        state = ata_security.sanitize_state(status.registers)
        if state.running:
            return state.progress
        if state.succeeded is None:
            channel.evidence.note("The adapter drops the sanitize status bits: its success is unknown.")
        elif not state.succeeded:
            raise DriveFailure("the sanitize has ended, and the drive does not report success")
        return None

    follow(channel, "sanitize", progress, deadline_s, channel.deadlines.erase_progress)
