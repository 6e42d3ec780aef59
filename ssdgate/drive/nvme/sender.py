"""Sends the commands of `ssdgate.nvme`."""

from collections.abc import Iterable, Iterator

from ssdgate.drive.raw import Sender
from ssdgate.errors import Refused
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.units import Quantity


class NvmeSender(Sender):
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
