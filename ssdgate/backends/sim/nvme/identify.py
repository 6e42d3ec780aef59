"""Identify."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import namespaces, pages
from ssdgate.backends.sim.nvme.handlers import (
    ALWAYS,
    IDENTIFY_PAGES,
    handles,
    page,
    require,
    require_namespace,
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
    if number in (Identify.NAMESPACE, Identify.DESCRIPTORS):
        require_namespace(command)
    builders = {
        Identify.CONTROLLER: pages.controller,
        Identify.NAMESPACE: pages.namespace,
        Identify.DESCRIPTORS: pages.descriptors,
        Identify.UUID_LIST: pages.uuid_list,
    }
    require(number in builders)
    return builders[Identify(number)](device)
