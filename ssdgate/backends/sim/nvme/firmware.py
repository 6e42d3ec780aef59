"""Firmware Image Download and Firmware Commit."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.firmware import GRANULE_BYTES, SLOTS
from ssdgate.backends.sim.nvme import pages
from ssdgate.backends.sim.nvme.handlers import Rejected, handles, require
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import PAGE, Admin
from ssdgate.protocol.nvme.status import Status

_RESET_NEEDED = {
    "needs-reset": Status.FIRMWARE_NEEDS_CONTROLLER_RESET,
    "needs-power-cycle": Status.FIRMWARE_NEEDS_CONVENTIONAL_RESET,
    "needs-subsystem-reset": Status.FIRMWARE_NEEDS_SUBSYSTEM_RESET,
}


@handles(Admin.FIRMWARE_DOWNLOAD, admin=True)
def _download(device: Device, command: NvmeCommand) -> None:
    """A short part can only be the last, since the next one's offset would be off the granule."""
    length, offset = 4 * (command.cdw10 + 1), 4 * command.cdw11
    require(length <= PAGE << pages.MAX_TRANSFER_EXPONENT and offset % GRANULE_BYTES == 0)
    require(len(command.payload) >= length, Status.DATA_TRANSFER_ERROR)
    require(length % GRANULE_BYTES == 0 or "whole-parts" not in device.quirks)
    require(device.slot.receive(offset, command.payload[:length]), Status.OVERLAPPING_RANGE)


@handles(Admin.FIRMWARE_COMMIT, admin=True, advertised_by=(256, 2))
def _commit(device: Device, command: NvmeCommand) -> None:
    slot, action = command.cdw10 & 0b111, command.cdw10 >> 3 & 0b111
    quirk = device.slot.quirk
    require(slot <= SLOTS, Status.INVALID_FIRMWARE_SLOT)
    require(action == 1 or (action == 3 and quirk != "activates-at-reset"))
    if not (image := device.slot.take_image()):
        raise Rejected(Status.INVALID_FIRMWARE_IMAGE)
    require(action == 1 or quirk != "activation-too-long", Status.FIRMWARE_ACTIVATION_WOULD_TAKE_TOO_LONG)
    require(device.slot.commit(image, slot, device.profile), Status.FIRMWARE_ACTIVATION_PROHIBITED)
    if quirk in _RESET_NEEDED:
        raise Rejected(_RESET_NEEDED[quirk])
    if action == 3:
        device.activate(waits=quirk != "activation-window")
