"""The firmware slots of a simulated drive, and the images that they take."""

import re
from dataclasses import replace

from ssdgate.backends.sim.profiles import PROFILES, Profile
from ssdgate.backends.sim.quirks import UPDATE_QUIRKS

GRANULE_BYTES, SEGMENT_BYTES = 16 * 1024, 32 * 1024
SLOTS = 2
_TEXT = re.compile(rb'profile = "([a-z0-9-]+)"\nrevision = "([!#-~]{1,8})"(?:\nsize = (\d{1,9}))?\n?')
# How long I/O stops, and the longest that the drive promises (MTFA).
_ACTIVATION_S = {"activation-slow": (15.0, 20.0), "activation-past-mtfa": (3.0, 2.0)}
_ONLY_AT_POWER_ON = ("activates-at-power-on", "needs-power-cycle", "needs-subsystem-reset")


class Slots:
    def __init__(self, fault: str, quirks: frozenset[str]) -> None:
        self._fault = fault
        self._turns = [name for name in UPDATE_QUIRKS if name in quirks] or [""]
        usual_s = 0.95 if "activation-window" in quirks else 0.8
        self.activation_s, self.promised_s = _ACTIVATION_S.get(fault, (usual_s, 1.0))
        self.waiting: Profile | None = None
        """Committed, and not yet running."""
        self.waits_for_power = False
        self.committed = self._ran_from = 1
        """The slot of the last commit."""
        self._revisions: dict[int, str] = {}
        self.received = bytearray()
        self.mode = 0
        """ATA: that of the download under way."""
        self._last_revision = ""

    @property
    def quirk(self) -> str:
        """How the next update is answered."""
        return self._turns[0]

    @property
    def active(self) -> int:
        return self._ran_from if self.waiting else self.committed

    def revisions(self, running: Profile) -> dict[int, str]:
        return self._revisions | {self.committed: (self.waiting or running).revision}

    def receive(self, offset: int, chunk: bytes) -> bool:
        """Parts come in order; offset 0 starts again. False if this one is rejected."""
        if not offset:
            self.received.clear()
        if offset != len(self.received) or (offset and self._fault == "chunk-rejected"):
            return False
        self.received += chunk
        return True

    @property
    def has_whole_image(self) -> bool:
        """By the size that the image states. Without one, a short segment ends it."""
        found = _TEXT.match(self.received)
        if found and found[3]:
            return len(self.received) >= int(found[3])
        return bool(len(self.received) % SEGMENT_BYTES)

    def take_image(self) -> Profile | None:
        """What has been received, or None if that is invalid."""
        image, self.received = bytes(self.received), bytearray()
        found = _TEXT.match(image)
        if not found or (name := found[1].decode()) not in PROFILES or len(image) < int(found[3] or 0):
            return None
        if image[found.end() :].rstrip(b"\xff").strip(b"\0") and self._fault != "damage-accepted":
            return None
        return replace(PROFILES[name], revision=found[2].decode())

    def commit(self, image: Profile, number: int = 0, running: Profile | None = None) -> bool:
        """False if the drive prohibits it. With slot 0, the image replaces the one that runs."""
        if self._fault == "downgrade-refused" and image.revision < self._last_revision:
            return False
        self._revisions, self._ran_from = self.revisions(running or image), self.active
        self.committed = number or self._ran_from
        self.waiting, self._last_revision = image, image.revision
        self.waits_for_power = self.quirk in _ONLY_AT_POWER_ON
        self._turns.append(self._turns.pop(0))
        return True
