"""Writing labelled blocks, and checking what has become of them."""

from collections.abc import Iterable, Iterator

from ssdgate.analysis import stamp
from ssdgate.analysis.data_model import DataModel
from ssdgate.analysis.mismatch import Mismatch
from ssdgate.drive.drive import Drive
from ssdgate.errors import Refused
from ssdgate.workload.kinds import Region


class Stamps:
    """Each block carries its LBA, this run and a generation that rises with every write."""

    def __init__(self, drive: Drive) -> None:
        self._drive, self._models = drive, dict[int, DataModel]()

    @property
    def _model(self) -> DataModel:
        """A test may change the LBA format."""
        if (size := self._drive.block_size) not in self._models:
            self._models = {size: DataModel(size)}
        return self._models[size]

    def write(self, *regions: Region, fua: bool = False, block_layer: bool = False) -> None:
        """Writes a new stamp to each block of the regions."""
        for region in regions:
            # The model learns of no flush or reset, so it must take every write as lasting.
            write = self._model.send("write", region.lba, region.blocks, fua=True)
            try:
                if block_layer:
                    self._drive.block_layer.write(region.lba, self._model.data(write))
                else:
                    self._drive.write(region.lba, self._model.data(write), fua=fua)
            except BaseException:
                self._model.fail(write)
                raise
            self._model.acknowledge(write)

    def forget(self, *regions: Region) -> None:
        """After a TRIM or Write Zeroes: these blocks are no longer expected to hold stamps."""
        for region in regions:
            self._model.forget(region.lba, region.blocks)

    def read_back(self, lbas: Iterable[int], *, block_layer: bool = False) -> Iterator[tuple[int, bytes]]:
        """Each block by itself, from as few reads as will do."""
        read, size = self._drive.block_layer.read if block_layer else self._drive.read, self._drive.block_size
        wanted, most = sorted(lbas), self._drive.limits.transfer_blocks
        first, data = 0, b""
        for index, lba in enumerate(wanted):
            if (lba - first + 1) * size > len(data):
                near = enumerate(wanted[index : index + most], lba)
                # Linux checks the protection of each block that it reads, also of those that nobody wrote.
                last = max(
                    later for at, later in near if (later == at if block_layer else later < lba + most)
                )
                first, data = lba, read(lba, last - lba + 1)
            yield lba, data[(lba - first) * size : (lba - first + 1) * size]

    def _stamped(self) -> list[int]:
        if not (lbas := [lba for written in self._model.written() for lba in written]):
            raise Refused("no block is stamped, so there is nothing to check. Call stamps.write first.")
        return lbas

    def mismatches(self, *, block_layer: bool = False) -> list[Mismatch]:
        """The stamped blocks that are stale, misplaced, zeroed, torn or corrupt."""
        blocks = self.read_back(self._stamped(), block_layer=block_layer)
        return [mismatch for lba, data in blocks for mismatch in self._model.compare(lba, data)]

    def survivors(self) -> list[Mismatch]:
        """The stamped blocks that still hold any stamp of this run, or a part of one."""
        return [
            Mismatch(lba, "still readable", found=data)
            for lba, data in self.read_back(self._stamped())
            if any(label and label.run == self._model.run for label in stamp.labels(data))
        ]
