"""Abort."""

from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import Admin


def command(queue: int, identifier: int) -> NvmeCommand:
    """Asks the drive to abort a command. Bit 0 of the result is set if it did not."""
    if not (0 <= queue <= 0xFFFF and 0 <= identifier <= 0xFFFF):
        raise ValueError(f"queues and commands have the numbers 0 to 65535, not {queue} and {identifier}")
    name = f"abort command {identifier:#x} of queue {queue}"
    return NvmeCommand(name, True, Admin.ABORT, cdw10=identifier << 16 | queue)
