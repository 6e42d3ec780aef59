"""ATA Security Erase and Sanitize."""

import contextlib
from collections.abc import Iterator

from ssdgate.access import journal
from ssdgate.access.channel import Channel, failure
from ssdgate.access.waiting import counting_down, follow
from ssdgate.errors import BenchError, DriveFailure, EraseBarred, Frozen, SsdgateError, Unsupported
from ssdgate.interfaces.conditions import NO_REGISTERS, POWER_CYCLE, recover_hint
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.ata.identify import Security
from ssdgate.protocol.commands import AtaCommand
from ssdgate.record.folder import write_atomically

_MOST_WRONG_PASSWORDS = 2


def require_unlocked(channel: Channel, security: Security) -> None:
    if security.locked:
        raise BenchError(f"the drive is locked by an ATA password. {recover_hint(channel)}.")


def _require_ready(channel: Channel, security: Security) -> None:
    require_unlocked(channel, security)
    if security.enabled:  # first: a power cycle would lock it
        raise BenchError(f"the drive has an ATA password set. {recover_hint(channel)}.")
    if security.frozen:
        raise Frozen(f"the drive is frozen: the host's firmware has barred its secure erase. {POWER_CYCLE}.")
    if security.attempts_expired:
        raise Frozen(f"the drive has had too many wrong passwords. {POWER_CYCLE}.")


def _security(channel: Channel) -> Security:
    return ata_identify.AtaIdentity(channel.confirm_serial()).security


def erase_deadline_s(channel: Channel, estimate_s: int | None) -> float:
    """A timeout resets the drive in mid-erase and leaves it locked, so its own estimate counts too."""
    return max(channel.deadlines.erase, 2 * (estimate_s or 0))


def security_erase(channel: Channel, *, enhanced: bool) -> None:
    security = _security(channel)
    _require_ready(channel, security)
    estimate_s = security.enhanced_erase_s if enhanced else security.erase_s
    erasing = False
    try:
        channel.send(ata_security.set_password())
        channel.send(ata_security.erase_prepare())
        erasing = True
        with counting_down(channel, "erase", estimate_s):
            channel.send(ata_security.erase_unit(enhanced=enhanced), erase_deadline_s(channel, estimate_s))
        if _security(channel).enabled:
            raise DriveFailure("the drive reports a successful security erase, but has kept its password")
    except BaseException as error:
        # After an interruption the drive is still erasing, and clears the password when it is done.
        if isinstance(error, Exception) or not erasing:
            with contextlib.suppress(SsdgateError):
                clear_password(channel)
        if channel.password_is_set:
            channel.evidence.note(f"The ATA password may still be set. {recover_hint(channel)}.")
        raise
    channel.journal_password(is_set=False)


@contextlib.contextmanager
def with_password(channel: Channel) -> Iterator[None]:
    security = _security(channel)
    if not security.enabled and (security.frozen or security.attempts_expired):
        raise Unsupported("a password before its next power cycle: it is frozen, or has no attempts left")
    _require_ready(channel, security)
    channel.guard.require_for(ata_security.set_password())
    try:
        channel.send(ata_security.set_password())
        yield
    finally:
        try:
            clear_password(channel)
        finally:
            if channel.password_is_set:
                channel.evidence.note(f"The ATA password may still be set. {recover_hint(channel)}.")


def spend_attempt(channel: Channel, power_cycles: int | None) -> bool:
    """Whether one more wrong password may be sent.

    A drive takes five until its next power cycle, and does not show how many are left. So the host counts.
    """
    if not (folder := journal.on_host(channel)):
        return True
    tally = folder / f"wrong-passwords-{power_cycles}"
    spent = tally.stat().st_size if tally.exists() else 0
    if spent < _MOST_WRONG_PASSWORDS:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(tally, "x" * (spent + 1))
    return spent < _MOST_WRONG_PASSWORDS


def clear_password(channel: Channel) -> bool:
    """False where there was none."""
    security = _security(channel)
    if security.enabled:
        if security.frozen or security.attempts_expired:
            raise BenchError(f"the drive has a password, and takes no security command now. {POWER_CYCLE}.")
        unlock = [ata_security.unlock()] if security.locked else []
        for command in (*unlock, ata_security.disable_password()):
            if not channel.send(command, check=False).ok:
                raise BenchError(
                    f"the drive's password is not ssdgate's ({ata_security.PASSWORD!r}). "
                    "Give it to `hdparm --security-unlock`, and then to `hdparm --security-disable`."
                )
        if _security(channel).enabled:
            raise DriveFailure("the drive accepted the command to clear its password, and has kept it")
        channel.backend.rescan()  # the kernel may have given a locked drive no size
    channel.journal_password(is_set=False)
    return security.enabled


def sanitize_state(channel: Channel) -> str:
    """Of a drive that is not locked: idle, frozen, running, failed or unreadable."""
    reply = channel.attempt(ata_security.sanitize_status())
    if not reply.ok and (reason := ata_security.sanitize_error(reply.registers)) in ("failed", "frozen"):
        return reason
    if reply.ok and reply.registers and reply.registers.lba & 0xFFFF == 0xFFFF:
        state = ata_security.sanitize_state(reply.registers)
        if not state.running:
            return "frozen" if state.frozen else "idle"
    # An adapter may drop the registers, or zero them. A drive that is sanitizing refuses a flush.
    return "unreadable" if channel.send(ata.flush(), check=False).ok else "running"


def sanitize(channel: Channel, command: AtaCommand, deadline_s: float) -> None:
    require_unlocked(channel, _security(channel))
    frozen = Frozen(f"the drive is frozen: the host's firmware has barred Sanitize. {POWER_CYCLE}.")
    if (before := sanitize_state(channel)) in ("unreadable", "frozen"):
        raise frozen if before == "frozen" else EraseBarred(str(NO_REGISTERS))
    reply = channel.send(command, check=False)
    if not reply.ok:
        raise frozen if ata_security.sanitize_error(reply.registers) == "frozen" else failure(command, reply)

    def progress() -> float | None:
        status = channel.send(ata_security.sanitize_status(), check=False)
        if not status.ok:
            cause = ata_security.sanitize_error(status.registers) or f"ended with {status.words}"
            raise DriveFailure(f"the drive reports that the sanitize {cause}")
        if status.registers is None:
            raise BenchError(str(NO_REGISTERS))
        state = ata_security.sanitize_state(status.registers)
        if state.running:
            return state.progress
        if state.succeeded is None:
            channel.evidence.note("The adapter drops the sanitize status bits: its success is unknown.")
        elif not state.succeeded:
            raise DriveFailure("the sanitize has ended, and the drive does not report success")
        return None

    follow(channel, "sanitize", progress, deadline_s, channel.deadlines.erase_progress)
