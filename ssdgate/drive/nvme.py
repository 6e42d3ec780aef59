"""`drive.nvme`: commands from `ssdgate.nvme`, and decoded pages."""

from collections.abc import Iterable, Iterator

from ssdgate.drive.raw import Sender
from ssdgate.errors import Refused
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme import commands, identify
from ssdgate.units import Quantity


class Nvme(Sender):
    """NVMe commands, under the guard. On a SATA drive, each ends the test as `unsupported`."""

    @property
    def nsid(self) -> int:
        """The number of the namespace under test."""
        self._require("nvme")
        return self._interface.identity.namespace or 1

    def send(self, command: NvmeCommand, *, timeout: Quantity | None = None, check: bool = True) -> Reply:
        """With `check=False`, a failure is returned and not raised."""
        self._require_sendable(command)
        return self._send(command, timeout, check)

    def send_all(self, name: str, each: Iterable[NvmeCommand]) -> tuple[float, float]:
        """Sends I/O commands without data, and logs them as one. Returns their total and longest time."""

        def checked() -> Iterator[NvmeCommand]:
            for command in each:
                self._require_sendable(command)
                if command.admin or command.opcode & 0b11:  # these bits give the data's direction
                    raise Refused(f"{command.name} is an admin command, or moves data. Use drive.nvme.send.")
                yield command

        return self._channel.send_all(name, checked())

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

    def get_feature(self, feature: int, *, nsid: int = 0, cdw11: int = 0) -> int:
        """Returns the feature's current value."""
        return self.send(commands.get_feature(feature, nsid=nsid, cdw11=cdw11)).result

    def set_feature(self, feature: int, value: int, *, nsid: int = 0, data: bytes = b"") -> None:
        """Sets a feature. ssdgate puts a standard feature back when the test ends."""
        self.send(commands.set_feature(feature, value, nsid=nsid, data=data))
