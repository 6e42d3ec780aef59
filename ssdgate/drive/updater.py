"""One firmware update: the download, the activation, and whatever the drive needs after that."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ssdgate.access.channel import Channel, failure
from ssdgate.drive.firmware import Image, Update, action_for, parts_of
from ssdgate.errors import BenchError, CommandFailed, DriveFailure, DriveLost, ImageRejected
from ssdgate.interfaces.base import Interface
from ssdgate.policy.tables import FirmwareLimits
from ssdgate.protocol import firmware
from ssdgate.protocol.commands import Command, Effect, Reply
from ssdgate.protocol.firmware import Commit, Mode
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme.status import Status

# A drive may tell the kernel of its activation only after the commit has completed.
_STEADY_S = 0.3
_UNSTATED_ACTIVATION_S = 5.0
_CONTROLLER_RESET, _POWER_CYCLE = "controller reset", "power cycle"
_ABORTED = 0x04


def _count(reply: Reply) -> int | None:
    return reply.registers.count & 0xFF if reply.ok and reply.registers else None


class Updater:
    def __init__(self, channel: Channel, interface: Interface, image: Image, choice: FirmwareLimits) -> None:
        channel.guard.require(Effect.FIRMWARE)
        interface.identify()
        self._channel, self._interface, self._image, self._choice = channel, interface, image, choice
        self._cycle_power, self._now = channel.cycle_power, channel.backend.now
        self._parts = parts_of(image, interface, choice, channel.backend.max_transfer_bytes)
        self.action, self._before = action_for(interface, choice), interface.identity.firmware
        self._is_nvme, self._deadline_s = interface.identity.interface == "nvme", channel.deadlines.firmware
        self._may_be_discarded, self._answered = False, True
        self._reset: str | None = None
        self._began_s = 0.0
        self.held_s = 0.0
        """How long the kernel held the drive back after the activating command."""

    @contextmanager
    def _saying_what_runs(self) -> Iterator[None]:
        try:
            yield
        except (DriveFailure, BenchError) as error:
            running = "The revision that now runs cannot be read."
            if not isinstance(error, DriveLost):
                with suppress(DriveFailure, BenchError):
                    self._interface.identify()
                    running = f"The drive now runs {self._interface.identity.firmware}."
            error.args = (f"{str(error).rstrip('.')}. {running}",)
            raise

    def _is_refusal(self, reply: Reply) -> bool:
        """Only the drive's own. Behind an adapter, that takes its error register."""
        if reply.ok or reply.errno:
            return False
        return self._is_nvme or bool(reply.registers and reply.registers.error & _ABORTED)

    def _require_accepted(self, command: Command, reply: Reply) -> None:
        if reply.ok:
            return
        if self._is_refusal(reply):
            rejected = f"the drive rejected {command.name!r}: {reply.words}"
            if self._may_be_discarded:
                raise BenchError(f"{rejected}. In mode 03h, it may discard a download beside other I/O")
            if self._is_nvme and len(command.payload) % self._interface.firmware_rules.granule_bytes:
                rejected += ". If it takes only whole parts, give --set firmware.pad=true"
            raise ImageRejected(rejected, reply)
        if reply.errno is None and not reply.registers:
            raise BenchError(f"{command.name!r} failed, and the adapter does not say why: {reply.words}")
        raise failure(command, reply)

    def _send_parts(self, mode: Mode | None) -> tuple[Command, Reply]:
        """Returns the last one sent, unjudged. An ATA drive may have all that it needs before the end."""
        self._channel.show_progress("firmware download", None, None)
        for offset, part in self._parts.items():
            command = (
                firmware.ata_download(offset, part, mode) if mode else firmware.nvme_download(offset, part)
            )
            self._began_s = self._now()
            reply = self._channel.attempt(command, self._deadline_s)
            if offset == next(reversed(self._parts)) or _count(reply) == firmware.MICROCODE_APPLIED:
                break
            self._require_accepted(command, reply)
            if mode == Mode.DEFERRED and _count(reply) == firmware.MICROCODE_SAVED:
                break
        return command, reply

    def download(self) -> "Updater":
        """As far as it goes without an activation. Nothing is ever committed after a rejected part."""
        self._may_be_discarded = self._channel.workload_runs and self.action == "segmented"
        with self._saying_what_runs():
            self._was_marked = self._slot_is_marked()
            self._channel.note_restart()
            if self._is_nvme or self.action == "deferred":
                self._require_accepted(*self._send_parts(None if self._is_nvme else Mode.DEFERRED))
        return self

    def _send(self, command: Command) -> tuple[Command, Reply]:
        self._channel.show_progress("firmware activation", None, None)
        self._began_s = self._now()
        return command, self._channel.attempt(command, self._deadline_s)

    def _commit(self) -> tuple[Command, Reply]:
        if self.action == "at-once":
            command, reply = self._send(firmware.nvme_commit(self._choice.slot, Commit.ACTIVATE_NOW))
            if reply.status != Status.FIRMWARE_ACTIVATION_WOULD_TAKE_TOO_LONG:
                return command, reply
            # The standard's way on. A drive may have dropped the image with that answer.
            self._require_accepted(*self._send_parts(None))
            self.action = "at-reset"
        self._reset = _CONTROLLER_RESET
        return self._send(firmware.nvme_commit(self._choice.slot, Commit.ACTIVATE_AT_RESET))

    def _activate_microcode(self) -> tuple[Command, Reply]:
        self._channel.send(self._interface.flush())
        if self.action == "deferred":
            return self._send(firmware.ata_activate())
        command, reply = self._send_parts(Mode[self.action.upper()])
        if _count(reply) == firmware.MICROCODE_WANTS_MORE:
            raise DriveFailure("the drive has the whole image, and wants more: the image is cut short")
        return command, reply

    def _judge(self, command: Command, reply: Reply) -> None:
        if self._is_nvme and reply.status in firmware.RESET_NEEDED:
            self._reset = firmware.RESET_NEEDED[reply.status]
        elif reply.errno == errno.EIO or not (reply.ok or reply.errno or self._is_refusal(reply)):
            self._answered = False
            self._channel.evidence.note(f"The drive gave no answer to {command.name!r}: {reply.words}.")
        else:
            self._require_accepted(command, reply)

    def _wait_for_drive(self) -> None:
        began = self._now()
        self._channel.wait_until_ready(_STEADY_S, self._deadline_s)
        self.held_s = max(0.0, self._now() - began - _STEADY_S)
        self._began_s += _STEADY_S

    def _reset_controller(self) -> None:
        self._reset = self._reset or _CONTROLLER_RESET
        with self._channel.allowed_to_leave(self._deadline_s):
            self._channel.reset()

    def _slot_is_marked(self) -> bool:
        """The slot log names a slot for the next reset. Some drives never clear that."""
        with suppress(CommandFailed):
            if self._is_nvme:
                return bool(self._channel.send(nvme.get_log(nvme.Log.FIRMWARE_SLOTS, 512)).data[0] & 0x70)
        return False

    def _is_unchanged(self) -> bool:
        self._interface.identify()
        return self._interface.identity.firmware == self._before

    def _shows_waiting(self) -> bool:
        return not self._was_marked and self._slot_is_marked()

    def _may_wait(self, changes: bool) -> bool:
        """The same revision may be the new image's own, so there the drive must give some other sign."""
        known = self._channel.activates_at_power_on
        asked_for_more = self._reset not in (None, _CONTROLLER_RESET) and known is None
        return self._is_unchanged() and bool(changes or known or asked_for_more or self._shows_waiting())

    def activate(self, *, changes: bool = False) -> Update:
        """With `changes`, the revision is meant to change, and each wider reset is tried until it has."""
        channel, interface = self._channel, self._interface
        with self._saying_what_runs():
            with channel.allowed_to_leave(self._deadline_s):
                self._answered = False  # as it stays, if the drive leaves its bus
                sent = self._commit() if self._is_nvme else self._activate_microcode()
                self._answered = True
                self._judge(*sent)
                self._wait_for_drive()
            if changes and not self._reset and self._is_unchanged():
                channel.backend.sleep(
                    min(interface.limits.activation_s or _UNSTATED_ACTIVATION_S, self._deadline_s)
                )
            # For the wider resets too: many drives make do with this one.
            if self._is_nvme and (self._reset or self._may_wait(changes)):
                self._reset_controller()
            pending, unseen = self._may_wait(changes), False
            if pending:
                unseen = not self._shows_waiting()
                pending = not self._cycle_power()
                self._reset = _POWER_CYCLE if self._reset in (None, _CONTROLLER_RESET) else self._reset
            seconds = self._now() - self._began_s
            interface.probe()
        after = interface.identity.firmware
        if after != self._before:
            channel.activates_at_power_on = unseen
        image, how = self._image, (self._reset, seconds, self.action, self._answered, pending)
        done = Update(image.name, image.sha256, self._before, after, *how)
        channel.evidence.updates.append(vars(done))
        return done
