"""Identify."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import namespaces, pages
from ssdgate.backends.sim.nvme.handlers import (
    ALWAYS,
    IDENTIFY_PAGES,
    NAMESPACE,
    answers,
    handles,
    page,
    require,
)
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES, PAGE, Admin, Identify
from ssdgate.protocol.nvme.status import Status


@handles(Admin.IDENTIFY, admin=True, despite_sanitize=ALWAYS)
def _identify(device: Device, command: NvmeCommand) -> bytes:
    number = command.cdw10 & 0xFF
    if number == Identify.ACTIVE_NAMESPACES:
        require(command.nsid < ALL_NAMESPACES - 1, Status.INVALID_NAMESPACE_OR_FORMAT)
        later = (nsid for nsid in namespaces.attached(device) if nsid > command.nsid)
        return page(PAGE, {4 * at: nsid for at, nsid in enumerate(later)})
    if number in IDENTIFY_PAGES:
        return IDENTIFY_PAGES[number](device, command)
    require(number in (Identify.CONTROLLER, Identify.UUID_LIST))
    return pages.controller(device) if number == Identify.CONTROLLER else pages.uuid_list(device)


def is_active(device: Device, nsid: int) -> bool:
    """Rejects an NSID that no namespace can have."""
    require(0 < nsid <= namespaces.MOST_NAMESPACES, Status.INVALID_NAMESPACE_OR_FORMAT)
    return nsid in namespaces.attached(device)


@answers(IDENTIFY_PAGES, Identify.NAMESPACE)
def _namespace(device: Device, command: NvmeCommand) -> bytes:
    own = pages.namespace(device)
    if command.nsid == ALL_NAMESPACES:  # what any namespace can have: formats, metadata and protection
        return page(PAGE, {25: own[25], 27: own[27:29], 128: own[128:384]})
    return own if is_active(device, command.nsid) else bytes(PAGE)


@answers(IDENTIFY_PAGES, Identify.DESCRIPTORS)
def _descriptors(device: Device, command: NvmeCommand) -> bytes:
    require(is_active(device, command.nsid))
    nguid = device.unique_id if command.nsid == NAMESPACE else bytes([command.nsid]) * 16
    return pages.descriptors(device, nguid)
