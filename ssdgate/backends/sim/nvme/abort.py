"""Abort, which a drive may always decline."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme.handlers import ALWAYS, handles
from ssdgate.protocol.commands import NvmeCommand


@handles(0x08, admin=True, despite_sanitize=ALWAYS)
def _abort(device: Device, command: NvmeCommand) -> int:
    return 1  # not aborted
