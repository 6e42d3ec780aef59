"""Sends the commands of `ssdgate.nvme`."""

from collections.abc import Callable, Iterable, Iterator

from ssdgate.drive.raw import Sender
from ssdgate.errors import CommandFailed, Refused, Unsupported
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme.status import Status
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

    def _built(self, capability: str, build: Callable[[], NvmeCommand]) -> NvmeCommand:
        self._require(capability)
        try:
            return build()
        except ValueError as error:
            raise Refused(f"{error}. Check the arguments.") from None

    def _send_optional(self, command: NvmeCommand, what: str | None) -> Reply:
        """`what` names a log or a feature that Identify says nothing of, so that a drive may lack it."""
        try:
            return self.send(command)
        except CommandFailed as error:
            if what and error.reply.status in (Status.INVALID_FIELD, Status.INVALID_LOG_PAGE):
                raise Unsupported(what) from None
            raise
