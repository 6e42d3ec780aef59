"""The drives that a guest can have."""

from dataclasses import dataclass
from typing import ClassVar

MIB = 1024 * 1024


# Compared by identity, which tells two drives with one serial apart.
@dataclass(frozen=True, eq=False)
class Nvme:
    serial: str
    size: int = 128 * MIB  # of each namespace
    trim_delay_s: float = 0
    namespaces: int = 1
    block_size: int = 512
    multipath: bool = False


@dataclass(frozen=True, eq=False)
class Sata:
    serial: str
    size: int = 128 * MIB
    trim_delay_s: float = 0
    namespaces: ClassVar[int] = 1


Drive = Nvme | Sata


def default_drives() -> list[Drive]:
    return [Nvme("GUESTNVME"), Sata("GUESTSATA")]
