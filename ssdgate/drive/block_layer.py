"""`drive.block_layer`: direct I/O through the kernel, as a program would do it."""

from collections.abc import Callable

from ssdgate.access.channel import Channel
from ssdgate.interfaces.base import Interface, whole_blocks
from ssdgate.protocol.commands import BlockRequest
from ssdgate.workload.kinds import Region


class BlockLayer:
    def __init__(self, channel: Channel, interface: Interface, require: Callable[[str], None]) -> None:
        self._channel, self._interface, self._require = channel, interface, require

    def read(self, lba: int, blocks: int = 1) -> bytes:
        """Reads blocks through the kernel's block layer."""
        size = self._interface.identity.block_size
        return self._channel.request(BlockRequest("read", lba * size, blocks * size)).data

    def time_read(self, lba: int) -> float:
        """The seconds that a read of one block takes."""
        size = self._interface.identity.block_size
        return self._channel.request(BlockRequest("read", lba * size, size)).duration_s

    def write(self, lba: int, data: bytes) -> None:
        """Writes whole blocks through the kernel's block layer."""
        size = self._interface.identity.block_size
        self._channel.request(BlockRequest("write", lba * size, whole_blocks(data, size) * size, bytes(data)))
        self._channel.evidence.written_bytes += len(data)

    def discard(self, region: Region) -> float:
        """Returns the seconds. On SATA, the kernel sends queued TRIM where it trusts the drive."""
        self._require("discard")
        return self._channel.request(BlockRequest("discard", region.offset, region.size)).duration_s
