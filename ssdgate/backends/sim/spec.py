"""The settings of one simulated drive."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ssdgate.backends.base import InterfaceName
from ssdgate.backends.sim.quirks import PASSING, QUIRKS
from ssdgate.backends.sim.spoil import Spoil
from ssdgate.errors import Refused

BLOCK_SIZE = 512
_MIN_SPEED, _MAX_SPEED = 0.01, 10


def read_speed(value: str) -> float:
    if not (re.fullmatch(r"[0-9]*\.?[0-9]+", value) and _MIN_SPEED <= float(value) <= _MAX_SPEED):
        raise Refused(f"{value!r} is not a speed. Give a factor from 0.01 to 10, like 0.98 for 2 % slower.")
    return float(value)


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
    known_faults: Mapping[str, InterfaceName | None] = field(default_factory=dict, repr=False, compare=False)
    """Each with the interface that it needs. The handlers declare some, and the device cannot import them."""

    def require_fitting(self) -> None:
        """A fault that could never show would pass for one that the suites miss."""
        needs = {**self.known_faults, **{name: quirk.only for name, quirk in QUIRKS.items()}}
        for kind, name in (("fault", self.fault), *(("quirk", name) for name in self.quirk)):
            if needs.get(name) not in (None, self.interface):
                raise Refused(f"the {kind} {name} needs interface={needs[name]}.")
        if self.fault == "address-wrap" and self.blocks <= 2**32:
            raise Refused("the fault address-wrap needs more than 2^32 blocks. Give capacity=4TB.")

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
