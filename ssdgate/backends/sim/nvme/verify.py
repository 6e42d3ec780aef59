"""Verify: a read whose data stays in the drive."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import blocks
from ssdgate.backends.sim.nvme.handlers import handles
from ssdgate.protocol.commands import NvmeCommand


@handles(0x0C, admin=False, advertised_by=(520, 7), has_lba=True)
def _verify(device: Device, command: NvmeCommand) -> None:
    lba, count = blocks.addressed(device, command, reading=True)
    blocks.fetch(device, lba, count, blocks.tags_of(command), counts=False)
