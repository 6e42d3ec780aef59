"""A simulated drive's supply, and the volatile cache that a cut empties."""

import math
import random
from collections import deque

from ssdgate.backends.sim.media import Media
from ssdgate.backends.sim.spec import Spec

_WITHOUT_CAPACITOR = ("no-capacitor", "flush-ignored", "cache-stays-on")
_CACHED_WRITES, _CACHED_S = 64, 1.0
_RELAY_S = (2e-3, 10e-3)
_BOOT_S = {"cut-slow-ready": 90.0, "cut-stays-away": math.inf}
_USUAL_BOOT_S = 2.0


class Cache:
    """Reads see a write at once, so this keeps what the flash still holds beneath it."""

    def __init__(self, media: Media, fault: str) -> None:
        self._media = media
        # A capacitor saves the whole cache at a cut, so then there is nothing to keep.
        self._volatile = fault in _WITHOUT_CAPACITOR
        self._beneath: deque[tuple[float, int, bytes]] = deque(maxlen=_CACHED_WRITES)

    def admit(self, lba: int, blocks: int, now_s: float) -> None:
        if self._volatile:
            self._beneath.append((now_s, lba, self._media.read(lba, blocks)))

    def drain(self) -> None:
        self._beneath.clear()

    def lose(self, now_s: float) -> None:
        while self._beneath:
            written_s, lba, old = self._beneath.pop()
            if now_s - written_s < _CACHED_S:
                self._media.write(lba, old)


class Supply:
    def __init__(self, spec: Spec) -> None:
        self._random = random.Random(f"relay {spec.seed}")
        self.boot_s = _BOOT_S.get(spec.fault, _USUAL_BOOT_S)
        self.fails_at_s = math.inf
        self.is_off = False

    def switch_off(self, now_s: float) -> None:
        """The relay takes a moment, so the cut falls within a later command."""
        if not self.is_off:
            self.fails_at_s = now_s + self._random.uniform(*_RELAY_S)
