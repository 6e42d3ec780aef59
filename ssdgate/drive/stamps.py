"""Writing labelled blocks, and checking what has become of them."""

import itertools
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ssdgate.analysis import stamp
from ssdgate.analysis.stamp import Label
from ssdgate.drive.drive import Drive
from ssdgate.errors import Refused
from ssdgate.workload.kinds import Region


@dataclass(frozen=True)
class Mismatch:
    lba: int
    kind: str
    detail: str = ""

    def __str__(self) -> str:
        return f"LBA {self.lba} is {self.kind}{f' ({self.detail})' if self.detail else ''}"


class Stamps:
    """Each block carries its LBA, this run and a generation that rises with every write."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        # Not from the seed: a repeated run must not take the last one's blocks for its own.
        self._run = secrets.randbits(64)
        self._generations = itertools.count(1)
        self._written: dict[int, int] = {}

    def write(self, *regions: Region, fua: bool = False, block_layer: bool = False) -> None:
        """Writes a new stamp to each block of the regions."""
        for region in regions:
            generation = next(self._generations)
            data = b"".join(
                stamp.block(Label(self._run, lba, generation), region.block_size) for lba in region.lbas
            )
            if block_layer:
                self._drive.block_layer.write(region.lba, data)
            else:
                self._drive.write(region.lba, data, fua=fua)
            self._written |= dict.fromkeys(region.lbas, generation)

    def forget(self, *regions: Region) -> None:
        """After a TRIM or Write Zeroes: these blocks are no longer expected to hold stamps."""
        for region in regions:
            known = region.lbas if region.blocks < len(self._written) else list(self._written)
            for lba in known:
                if lba in region.lbas:
                    self._written.pop(lba, None)

    def read_back(self, lbas: Iterable[int], *, block_layer: bool = False) -> Iterator[tuple[int, bytes]]:
        """Each block by itself, from as few reads as will do."""
        read, size = self._drive.block_layer.read if block_layer else self._drive.read, self._drive.block_size
        wanted, most = sorted(lbas), self._drive.limits.transfer_blocks
        first, data = 0, b""
        for index, lba in enumerate(wanted):
            if (lba - first + 1) * size > len(data):
                last = max(later for later in wanted[index : index + most] if later < lba + most)
                first, data = lba, read(lba, last - lba + 1)
            yield lba, data[(lba - first) * size : (lba - first + 1) * size]

    def _stamped(self) -> Iterable[int]:
        if not self._written:
            raise Refused("no block is stamped, so there is nothing to check. Call stamps.write first.")
        return self._written

    def mismatches(self, *, block_layer: bool = False) -> list[Mismatch]:
        """The stamped blocks that are stale, misplaced, zeroed, torn or corrupt."""
        found = []
        for lba, data in self.read_back(self._stamped(), block_layer=block_layer):
            if damage := stamp.diagnose(data, Label(self._run, lba, self._written[lba])):
                found.append(Mismatch(lba, *damage))
        return found

    def survivors(self) -> list[Mismatch]:
        """The stamped blocks that still hold any stamp of this run, or a part of one."""
        return [
            Mismatch(lba, "still readable")
            for lba, data in self.read_back(self._stamped())
            if any(label and label.run == self._run for label in stamp.labels(data))
        ]
