"""I/O commands beyond read, write and TRIM."""

from collections.abc import Sequence

from ssdgate.access.channel import failure
from ssdgate.drive.nvme.sender import NvmeSender
from ssdgate.interfaces.base import split, whole_blocks
from ssdgate.protocol.nvme import abort, io, verify
from ssdgate.protocol.nvme.status import Status


class Blocks(NvmeSender):
    def verify(self, lba: int, blocks: int = 1) -> None:
        """The drive reads the blocks and checks them, but sends no data."""
        self.send(self._built("verify", lambda: verify.command(self.nsid, lba, blocks)))

    def compare(self, lba: int, data: bytes) -> bool:
        """Whether the blocks from `lba` on hold `data`, as the drive judges it with Compare."""
        self._require("nvme")
        self._require("compare")
        size = self._interface.identity.block_size
        for first, count in split(lba, whole_blocks(data, size), self._interface.limits.transfer_blocks):
            at = (first - lba) * size
            command = io.compare(self.nsid, first, bytes(data[at : at + count * size]), size)
            if (reply := self.send(command, check=False)).status == Status.COMPARE_FAILURE:
                return False
            if not reply.ok:
                raise failure(command, reply)
        return True

    def copy(self, ranges: Sequence[tuple[int, int]], to: int) -> None:
        """Copies ranges (first LBA, blocks) within the drive, one after the other from the LBA `to` on."""
        protected = bool(self._channel.namespace and self._channel.namespace.protection_type)
        self.send(self._built("copy", lambda: io.copy(self.nsid, ranges, to, protected=protected)))

    def write_uncorrectable(self, lba: int, blocks: int = 1) -> None:
        """Makes blocks unreadable. When the test ends, ssdgate writes zeroes to each 4 KiB that has one."""
        self.send(self._built("write-uncorrectable", lambda: io.write_uncorrectable(self.nsid, lba, blocks)))

    def abort(self, queue: int, identifier: int) -> bool:
        """Asks the drive to abort the command of that identifier in a submission queue. True if it did."""
        return not self.send(self._built("abort", lambda: abort.command(queue, identifier))).result & 1
