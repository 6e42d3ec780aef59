"""The LBA format of a simulated drive. Beneath it, the drive counts in sectors of 512 bytes."""

from typing import NamedTuple

from ssdgate.backends.sim.spec import BLOCK_SIZE

# The block size and the metadata bytes. Format 1 is where the fault `erase-changes-format` ends up.
FORMATS = ((512, 0), (512, 0), (512, 8), (512, 16), (4096, 0), (4096, 8), (4096, 16))


class LbaFormat(NamedTuple):
    number: int = 0
    extended: bool = False
    protection: int = 0
    protection_first: bool = False

    @property
    def block_size(self) -> int:
        return FORMATS[self.number][0]

    @property
    def metadata_bytes(self) -> int:
        return FORMATS[self.number][1]

    @property
    def sectors(self) -> int:
        """In one block."""
        return self.block_size // BLOCK_SIZE
