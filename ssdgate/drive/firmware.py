"""A firmware image, and how it is cut into parts for a drive."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.interfaces.base import Interface
from ssdgate.policy.tables import FirmwareLimits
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
    """The reset that the drive asked for, or needed; None if it activated the image by itself."""
    seconds: float
    """From the activation until the drive answered again."""
    action: str = ""
    """How it was sent: a value of `firmware.action`."""
    answered: bool = True
    """False where the kernel or the adapter ended the activation, so that only the revision tells."""
    pending: bool = False
    """The image may still wait for a power cycle, which the bench could not give."""


def action_for(interface: Interface, choice: FirmwareLimits) -> str:
    return interface.firmware_rules.actions[0] if choice.action == "auto" else choice.action


def parts_of(image: Image, interface: Interface, choice: FirmwareLimits, host_limit: int) -> dict[int, bytes]:
    """By offset. Refuses what does not fit the drive or the host."""
    rules, action, data = interface.firmware_rules, action_for(interface, choice), image.data
    if choice.pad:
        data += b"\xff" * (-len(data) % rules.granule_bytes)
    size = len(data) if action == "whole" else rules.chunk_bytes
    slots = ", ".join(map(str, (0, *rules.slots)))
    flaws = {
        "the drive does not take firmware updates": (
            "firmware-update" not in interface.capabilities,
            "Flash it with its maker's tool",
        ),
        f"the drive does not offer firmware.action {action!r}": (
            action not in rules.actions,
            f"Choose among auto, {', '.join(rules.actions)}",
        ),
        f"the drive cannot write to firmware.slot {choice.slot}": (
            choice.slot not in (0, *rules.slots),
            f"Choose among {slots}",
        ),
        f"{image.name} is empty": (not data, "Check that it is the raw image, and whole"),
        f"{image.name} has {len(data)} bytes, not a multiple of {rules.alignment}": (
            len(data) % rules.alignment,
            "Check that it is the raw image, and whole",
        ),
        f"{image.name} is larger than this drive's download can address": (
            len(data) > (rules.max_image_bytes or _MAX_IMAGE_BYTES),
            "Check it",
        ),
        "the drive wants larger parts than this host can send": (
            min(size, len(data)) > host_limit,
            "Use another adapter, or another firmware.action",
        ),
    }
    for flaw, (found, remedy) in flaws.items():
        if found:
            raise Refused(f"{flaw}. The drive still runs {interface.identity.firmware}. {remedy}.")
    return {offset: data[offset : offset + size] for offset in range(0, len(data), size)}
