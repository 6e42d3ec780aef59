"""The firmware slots of a simulated drive, and the download into them."""

from ssdgate.backends.sim.active_faults import Faults
from ssdgate.backends.sim.image import read_image, stated_size
from ssdgate.backends.sim.profiles import Profile
from ssdgate.backends.sim.quirks import UPDATE_QUIRKS
from ssdgate.backends.sim.spec import Spec
from ssdgate.errors import Refused

GRANULE_BYTES, SEGMENT_BYTES = 16 * 1024, 32 * 1024
SLOTS = 2
# How long I/O stops, and the longest that the drive promises (MTFA).
_ACTIVATION_S = {"activation-slow": (15.0, 20.0), "activation-past-mtfa": (3.0, 2.0)}
_ONLY_AT_POWER_ON = ("activates-at-power-on", "needs-power-cycle", "needs-subsystem-reset")


class Slots:
    def __init__(self, spec: Spec, faults: Faults) -> None:
        self._spec, self._faults, quirks = spec, faults, spec.quirks
        self._turns = [name for name in UPDATE_QUIRKS if name in quirks] or [""]
        self._usual_s = 0.95 if "activation-window" in quirks else 0.8, 1.0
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
        self.flaw = ""
        """Why the last image was invalid. No status says that, and its author needs to know."""

    @property
    def activation_s(self) -> float:
        return self._faults.choose(_ACTIVATION_S, self._usual_s)[0]

    @property
    def promised_s(self) -> float:
        return self._faults.choose(_ACTIVATION_S, self._usual_s)[1]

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
        if offset != len(self.received) or (offset and "chunk-rejected" in self._faults):
            return False
        self.received += chunk
        return True

    @property
    def has_whole_image(self) -> bool:
        """By the size that the image states. Without one, a short segment ends it."""
        if size := stated_size(bytes(self.received[:SEGMENT_BYTES])):
            return len(self.received) >= size
        return bool(len(self.received) % SEGMENT_BYTES)

    def take_image(self) -> Profile | None:
        """What has been received, or None if that is invalid."""
        image, self.received = bytes(self.received), bytearray()
        try:
            return read_image(image, self._spec, checks_padding="damage-accepted" not in self._faults)
        except Refused as error:
            self.flaw = str(error)
            return None

    def commit(self, image: Profile, number: int = 0, running: Profile | None = None) -> bool:
        """False if the drive prohibits it. With slot 0, the image replaces the one that runs."""
        if "downgrade-refused" in self._faults and image.revision < self._last_revision:
            return False
        self._revisions, self._ran_from = self.revisions(running or image), self.active
        self.committed = number or self._ran_from
        self.waiting, self._last_revision = image, image.revision
        self.waits_for_power = self.quirk in _ONLY_AT_POWER_ON
        self._turns.append(self._turns.pop(0))
        return True
