"""ATA commands and pages, for tests. Send a command with `drive.ata.send`."""

from ssdgate.protocol.commands import AtaCommand

__all__ = ["AtaCommand"]
