"""I/O commands beyond read, write and TRIM."""

from ssdgate.drive.nvme.sender import NvmeSender
from ssdgate.protocol.nvme import verify


class Blocks(NvmeSender):
    def verify(self, lba: int, blocks: int = 1) -> None:
        """The drive reads the blocks and checks them, but sends no data."""
        self._require("verify")
        self.send(verify.command(self.nsid, lba, blocks))
