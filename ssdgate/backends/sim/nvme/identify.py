"""Identify."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import pages
from ssdgate.backends.sim.nvme.handlers import (
    ALWAYS,
    NAMESPACE,
    Rejected,
    handles,
    require,
    require_namespace,
)
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES, PAGE, Admin, Identify
from ssdgate.protocol.nvme.status import Status


@handles(Admin.IDENTIFY, admin=True, despite_sanitize=ALWAYS)
def _identify(device: Device, command: NvmeCommand) -> bytes:
    match command.cdw10 & 0xFF:
        case Identify.CONTROLLER:
            return pages.controller(device)
        case Identify.NAMESPACE:
            require_namespace(command)
            return pages.namespace(device)
        case Identify.ACTIVE_NAMESPACES:
            require(command.nsid < ALL_NAMESPACES - 1, Status.INVALID_NAMESPACE_OR_FORMAT)
            return pages.page(PAGE, {0: NAMESPACE} if command.nsid < NAMESPACE else {})
        case Identify.DESCRIPTORS:
            require_namespace(command)
            return pages.descriptors(device)
        case Identify.COMMAND_SET_LIMITS:
            return pages.command_set_limits(device)
        case Identify.UUID_LIST:
            return pages.uuid_list()
    raise Rejected(Status.INVALID_FIELD)
