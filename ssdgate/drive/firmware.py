"""A firmware image, and how it is cut into parts for a drive."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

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
    slots, running = (0, *rules.slots), interface.identity.firmware

    def refuse(flaw: str, remedy: str = "Check that it is the raw image, and whole") -> NoReturn:
        raise Refused(f"{flaw}. The drive still runs {running}. {remedy}.")

    if "firmware-update" not in interface.capabilities:
        refuse("the drive does not take firmware updates", "Flash it with its maker's tool")
    if action not in rules.actions:
        remedy = f"Choose among auto, {', '.join(rules.actions)}"
        refuse(f"the drive does not offer firmware.action {action!r}", remedy)
    if choice.slot not in slots:
        remedy = f"Choose among {', '.join(map(str, slots))}"
        refuse(f"the drive cannot write to firmware.slot {choice.slot}", remedy)
    if not data:
        refuse(f"{image.name} is empty")
    if len(data) % rules.alignment:
        refuse(f"{image.name} has {len(data)} bytes, not a multiple of {rules.alignment}")
    if len(data) > (rules.max_image_bytes or _MAX_IMAGE_BYTES):
        refuse(f"{image.name} is larger than this drive's download can address", "Check it")
    if min(size, len(data)) > host_limit:
        remedy = "Use another adapter, or another firmware.action"
        refuse("the drive wants larger parts than this host can send", remedy)
    return {offset: data[offset : offset + size] for offset in range(0, len(data), size)}
