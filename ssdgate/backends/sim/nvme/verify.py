"""Verify: a read whose data stays in the drive."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme.handlers import handles, require, require_namespace
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.status import Status


@handles(0x0C, admin=False, advertised_by=(520, 7), has_lba=True)
def _verify(device: Device, command: NvmeCommand) -> None:
    require_namespace(command)
    lba, blocks = command.cdw10 | command.cdw11 << 32, (command.cdw12 & 0xFFFF) + 1
    require(device.holds(lba, blocks, reading=True), Status.LBA_OUT_OF_RANGE)
    device.read(lba, blocks)
