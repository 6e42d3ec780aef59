"""A simulated drive's supply, and the volatile cache that a cut empties."""

import math
import random
from collections import deque

from ssdgate.backends.sim.active_faults import Faults
from ssdgate.backends.sim.media import Media
from ssdgate.backends.sim.spec import Spec

_WITHOUT_CAPACITOR = ("no-capacitor", "flush-ignored", "cache-stays-on", "flush-ends-early")
_CACHED_WRITES, _CACHED_S = 64, 1.0
_LATE_FLUSH_S = 0.2
_RELAY_S = (2e-3, 10e-3)
_BOOT_S = {"cut-slow-ready": 90.0, "cut-stays-away": math.inf}
_USUAL_BOOT_S = 2.0


class Cache:
    """Reads see a write at once, so this keeps what the flash still holds beneath it."""

    def __init__(self, media: Media, spec: Spec, faults: Faults) -> None:
        self._media, self._faults = media, faults
        self._lost_at_reset = "reset-drops-cache" in spec.quirks
        self._beneath: deque[tuple[float, int, bytes]] = deque(maxlen=_CACHED_WRITES)

    @property
    def _lost_at_cut(self) -> bool:
        """A capacitor saves the whole cache at a cut, so then there is nothing to keep."""
        return not self._faults.isdisjoint(_WITHOUT_CAPACITOR)

    def admit(self, lba: int, blocks: int, now_s: float) -> None:
        if self._lost_at_cut or self._lost_at_reset:
            self._beneath.append((now_s + _CACHED_S, lba, self._media.contents.read(lba, blocks)))

    def flush(self, now_s: float) -> None:
        late = [(min(until_s, now_s + _LATE_FLUSH_S), lba, old) for until_s, lba, old in self._beneath]
        self._beneath.clear()
        self._beneath += late if "flush-ends-early" in self._faults else ()

    def reset(self) -> None:
        while self._lost_at_reset and self._beneath:
            self._media.contents.write(*self._beneath.pop()[1:])

    def drain(self) -> None:
        self._beneath.clear()

    def lose(self, now_s: float) -> None:
        while self._beneath:
            until_s, lba, old = self._beneath.pop()
            if now_s < until_s and self._lost_at_cut:
                self._media.contents.write(lba, old)


class Supply:
    def __init__(self, spec: Spec, faults: Faults) -> None:
        self._random, self._faults = random.Random(f"relay {spec.seed}"), faults
        self.fails_at_s = math.inf
        self.is_off = False

    @property
    def boot_s(self) -> float:
        return self._faults.choose(_BOOT_S, _USUAL_BOOT_S)

    def switch_off(self, now_s: float) -> None:
        """The relay takes a moment, so the cut falls within a later command."""
        if not self.is_off:
            self.fails_at_s = now_s + self._random.uniform(*_RELAY_S)
