"""The settings of one simulated drive."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from ssdgate.backends.base import InterfaceName
from ssdgate.backends.sim.quirks import PASSING, QUIRKS
from ssdgate.backends.sim.spoil import Spoil

BLOCK_SIZE = 512


@dataclass(frozen=True)
class Spec:
    profile: str
    interface: InterfaceName = "nvme"
    capacity: int = 256 * 10**9
    seed: int = 0
    fault: str = ""
    quirk: tuple[str, ...] = field(default=(), repr=False)
    spoil: tuple[Spoil, ...] = field(default=(), repr=False)
    speed: float = field(default=1.0, repr=False)

    @cached_property
    def quirks(self) -> frozenset[str]:
        named = {*self.quirk, self.fault} & QUIRKS.keys()
        fitting = {name for name, quirk in PASSING.items() if quirk.only in (None, self.interface)}
        return frozenset(named | fitting if "all" in self.quirk else named)

    @property
    def blocks(self) -> int:
        return self.capacity // BLOCK_SIZE

    @property
    def serial(self) -> str:
        """Two spellings of one drive share it."""
        words = [repr(self), *self.quirk, *map(repr, self.spoil)]
        words += [f"speed={self.speed}"] if self.speed != 1 else []
        return "SIM" + hashlib.sha256("+".join(words).encode()).hexdigest()[:12].upper()
