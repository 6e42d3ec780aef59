"""`drive.ata`: commands from `ssdgate.ata`, and decoded pages."""

from ssdgate.drive.raw import Sender
from ssdgate.errors import Refused
from ssdgate.protocol.commands import AtaCommand, Reply
from ssdgate.units import Quantity


class Ata(Sender):
    """ATA commands, under the guard. On an NVMe drive, each ends the test as `unsupported`."""

    def send(self, command: AtaCommand, *, timeout: Quantity | None = None, check: bool = True) -> Reply:
        """With `check=False`, a failure is returned and not raised."""
        self._require("sata")
        if not isinstance(command, AtaCommand):
            raise Refused(f"{command!r} is not an ATA command. Make one with ssdgate.ata.")
        return self._send(command, timeout, check)
