"""The drives that a guest can have."""

from dataclasses import dataclass
from typing import ClassVar, Literal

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
    # "protected" has separate metadata with protection information. "extended" has metadata inside each
    # block, so Linux gives its disk the size 0. The storage holds the metadata too.
    layout: Literal["plain", "zoned", "protected", "extended"] = "plain"
    ocp: bool = False  # log C0h; needs QEMU 10
    takes_bugs: bool = False  # its storage is planted.py


@dataclass(frozen=True, eq=False)
class Sata:
    serial: str
    size: int = 128 * MIB
    trim_delay_s: float = 0
    takes_bugs: bool = False
    namespaces: ClassVar[int] = 1


Drive = Nvme | Sata


def default_drives() -> list[Drive]:
    return [Nvme("GUESTNVME"), Sata("GUESTSATA")]
