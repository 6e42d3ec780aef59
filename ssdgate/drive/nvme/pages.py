"""Identify pages and logs, decoded."""

from ssdgate.drive.nvme.sender import NvmeSender
from ssdgate.errors import Refused
from ssdgate.protocol.nvme import commands, identify


class Pages(NvmeSender):
    def controller(self) -> identify.Controller:
        """Reads Identify Controller."""
        self._require("nvme")
        with self._channel.watching():
            return identify.controller(self._channel.confirm_serial())

    def namespace(self) -> identify.Namespace:
        """Reads Identify Namespace."""
        page = self.send(commands.identify(commands.Identify.NAMESPACE, self.nsid)).data
        with self._channel.watching():
            return identify.namespace(page)

    def get_log(self, log: int, length: int, *, offset: int = 0) -> bytes:
        """Reads `length` bytes of a log page. Both `length` and `offset` are multiples of 4."""
        if length < 4 or length % 4 or offset % 4 or not 0 <= log <= 0xFF:
            raise Refused("a log has a number up to FFh, and is read in whole dwords. Check the arguments.")
        return self.send(commands.get_log(log, length, offset=offset)).data
