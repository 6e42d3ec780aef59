"""Updating a drive's firmware."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ssdgate.drive.channel import Channel
from ssdgate.drive.side import Side
from ssdgate.errors import BenchError, CommandFailed, DriveFailure, DriveLost, Refused
from ssdgate.protocol import firmware
from ssdgate.protocol.commands import Command, Effect, Reply
from ssdgate.units import show

_MAX_IMAGE_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Image:
    name: str
    data: bytes = field(repr=False)

    @classmethod
    def read(cls, path: str | Path) -> "Image":
        try:
            with open(path, "rb") as file:
                data = file.read(_MAX_IMAGE_BYTES + 1)
        except OSError as error:
            raise Refused(f"cannot read {path}: {error.strerror}. Check the path.") from None
        if len(data) > _MAX_IMAGE_BYTES:
            raise Refused(f"{path} is over {show(_MAX_IMAGE_BYTES, 'B')}. Check that it is a firmware image.")
        return cls(str(path), data)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def damaged(self) -> "Image":
        """With 16 bytes of its middle inverted."""
        at = len(self.data) // 2
        middle = bytes(byte ^ 0xFF for byte in self.data[at : at + 16])
        return Image(f"{self.name}, damaged", self.data[:at] + middle + self.data[at + 16 :])


@dataclass(frozen=True)
class Update:
    image: str
    sha256: str
    before: str
    after: str
    """The revision that runs, by a fresh Identify."""
    reset: str | None
    """The reset that the drive asked for; None if it activated the image by itself."""
    seconds: float
    """From the activation until the drive answered again."""


def require_fits(image: Image, side: Side, host_limit: int) -> None:
    rules = side.firmware_rules
    running = f"The drive still runs {side.identity.firmware}"
    if "firmware-update" not in side.capabilities:
        raise Refused(f"the drive does not take firmware updates. {running}. Flash it with its maker's tool.")
    if not image.data or len(image.data) % rules.alignment:
        flaw = (
            f"has {len(image.data)} bytes, not a multiple of {rules.alignment}" if image.data else "is empty"
        )
        raise Refused(f"{image.name} {flaw}. {running}. Check that it is the raw image, and whole.")
    if len(image.data) > (rules.max_image_bytes or _MAX_IMAGE_BYTES):
        raise Refused(f"{image.name} is larger than this drive's download can address. {running}. Check it.")
    if min(rules.chunk_bytes, len(image.data)) > host_limit:
        raise Refused(
            f"the drive wants larger parts than this host can send. {running}. Use another adapter."
        )


def _downloads(image: Image, side: Side) -> Iterator[Command]:
    rules = side.firmware_rules
    for offset in range(0, len(image.data), rules.chunk_bytes):
        chunk = image.data[offset : offset + rules.chunk_bytes]
        if side.identity.interface == "nvme":
            yield firmware.nvme_download(offset, chunk)
        else:
            yield firmware.ata_download(offset, chunk, segmented=rules.segmented)


def _activate(channel: Channel, side: Side, command: Command) -> str | None:
    """Sends the command that makes the image run. Returns the reset that the drive then asked for."""
    deadline_s, is_nvme = channel.deadlines.firmware, side.identity.interface == "nvme"
    reset = None
    with channel.allowed_to_leave(deadline_s):
        reply = channel.send(command, deadline_s, check=False)
        reset = firmware.RESET_NEEDED.get(reply.status) if is_nvme else None
        if not reset:
            _require_accepted(command, reply)
        if reply.registers and reply.registers.count & 0xFF == firmware.MICROCODE_WANTS_MORE:
            raise DriveFailure("the drive has the whole image, and wants more: the image is cut short")
        if is_nvme and not side.firmware_rules.activates_at_once:
            reset = reset or "controller reset"
    if reset:
        # For the wider resets too: many drives make do with this one, and the revision tells.
        with channel.allowed_to_leave(deadline_s):
            channel.reset()
    return reset


def _require_accepted(command: Command, reply: Reply) -> None:
    if not reply.ok:
        raise CommandFailed(f"the drive rejected {command.name!r}: {reply.words}", reply)


def _send(channel: Channel, side: Side, image: Image) -> tuple[str | None, float]:
    commands = list(_downloads(image, side))
    if side.identity.interface == "nvme":
        now = side.firmware_rules.activates_at_once
        commands.append(
            firmware.nvme_commit(
                0, firmware.Commit.ACTIVATE_NOW if now else firmware.Commit.ACTIVATE_AT_RESET
            )
        )
    channel.show_progress("firmware download", None, None)
    for command in commands[:-1]:
        # A rejected part raises, so nothing is ever committed after one. Unchecked, so that its
        # entry in the error log is not held against a drive that rejects a damaged image early.
        _require_accepted(command, channel.send(command, channel.deadlines.firmware, check=False))
    channel.show_progress("firmware activation", None, None)
    began = channel.backend.now()
    reset = _activate(channel, side, commands[-1])
    side.identify()
    return reset, channel.backend.now() - began


def _now_running(side: Side) -> str:
    try:
        side.identify()
    except (DriveFailure, BenchError):
        return "The revision that now runs cannot be read."
    return f"The drive now runs {side.identity.firmware}."


def update(channel: Channel, side: Side, image: Image) -> Update:
    channel.guard.require(Effect.FIRMWARE)
    side.identify()
    require_fits(image, side, channel.backend.max_transfer_bytes)
    before = side.identity.firmware
    try:
        reset, seconds = _send(channel, side, image)
    except (DriveFailure, BenchError) as error:
        running = (
            "The revision that now runs cannot be read."
            if isinstance(error, DriveLost)
            else _now_running(side)
        )
        error.args = (f"{str(error).rstrip('.')}. {running}",)
        raise
    done = Update(image.name, image.sha256, before, side.identity.firmware, reset, seconds)
    channel.evidence.updates.append(vars(done))
    return done
