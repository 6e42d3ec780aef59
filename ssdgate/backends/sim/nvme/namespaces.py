"""Namespace Management and Attachment. The drive has a little room for small namespaces beside its first."""

import struct
from dataclasses import dataclass, field

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme.handlers import (
    BEFORE_EACH,
    IDENTIFY_PAGES,
    NAMESPACE,
    Fields,
    adds_to,
    answers,
    handles,
    page,
    require,
    state,
)
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES, PAGE, Admin, Identify, Io
from ssdgate.protocol.nvme.status import Status

MOST_NAMESPACES, CONTROLLER = 4, 1
_ROOM_BYTES = 2**21


@dataclass
class _Namespace:
    """It has the first LBA format, and takes only reads, writes and Format."""

    blocks: int
    attached: bool = False
    data: dict[int, bytes] = field(default_factory=dict)


class _Others(dict[int, _Namespace]):
    def on_sanitize(self, _: Device) -> None:
        for each in self.values():
            each.data.clear()


def _room(device: Device) -> int:
    return _ROOM_BYTES - BLOCK_SIZE * sum(each.blocks for each in state(device, _Others).values())


def attached(device: Device) -> list[int]:
    return sorted([NAMESPACE, *(nsid for nsid, each in state(device, _Others).items() if each.attached)])


@adds_to("controller")
def _capacities(device: Device) -> Fields:
    total = device.spec.capacity * (2 if "small-namespace" in device.quirks else 1) + _ROOM_BYTES
    return {78: CONTROLLER, 280: total, 296: _room(device), 516: MOST_NAMESPACES}


@answers(IDENTIFY_PAGES, Identify.ALLOCATED_NAMESPACES)
def _allocated(device: Device, command: NvmeCommand) -> bytes:
    nsids = (nsid for nsid in sorted([NAMESPACE, *state(device, _Others)]) if nsid > command.nsid)
    return page(PAGE, {4 * at: nsid for at, nsid in enumerate(nsids)})


@handles(Admin.NAMESPACE_MANAGEMENT, admin=True, advertised_by=(256, 3))
def _manage(device: Device, command: NvmeCommand) -> int:
    others = state(device, _Others)
    require(command.cdw10 & 0xF <= 1)
    if command.cdw10 & 0xF:
        require(others.pop(command.nsid, None), Status.INVALID_NAMESPACE_OR_FORMAT)
        return 0
    require(len(command.payload) >= PAGE, Status.DATA_TRANSFER_ERROR)
    blocks, capacity, index = struct.unpack_from("<QQ10xB", command.payload)
    require(index == 0, Status.INVALID_FORMAT)
    require(capacity >= blocks, Status.THIN_PROVISIONING_NOT_SUPPORTED)
    require(capacity == blocks > 0)
    require(blocks * BLOCK_SIZE <= _room(device), Status.NAMESPACE_INSUFFICIENT_CAPACITY)
    free = set(range(NAMESPACE + 1, MOST_NAMESPACES + 1)) - others.keys()
    require(free, Status.NAMESPACE_IDENTIFIER_UNAVAILABLE)
    others[min(free)] = _Namespace(blocks)
    return min(free)


@handles(Admin.NAMESPACE_ATTACHMENT, admin=True)
def _attach(device: Device, command: NvmeCommand) -> None:
    others, attaches = state(device, _Others), not command.cdw10 & 0xF
    require(command.cdw10 & 0xF <= 1 and 0 < command.nsid < ALL_NAMESPACES)
    require(len(command.payload) >= PAGE, Status.DATA_TRANSFER_ERROR)
    require(struct.unpack_from("<HH", command.payload) == (1, CONTROLLER), Status.CONTROLLER_LIST_INVALID)
    status = Status.NAMESPACE_ALREADY_ATTACHED if attaches else Status.NAMESPACE_NOT_ATTACHED
    require((command.nsid in attached(device)) != attaches, status)
    require(command.nsid in others)
    others[command.nsid].attached = attaches


def _for_another_namespace(device: Device, command: NvmeCommand) -> bytes | None:
    if command.nsid == NAMESPACE or not (it := state(device, _Others).get(command.nsid)) or not it.attached:
        return None
    if command.admin and command.opcode == Admin.IDENTIFY and command.cdw10 & 0xFF == Identify.NAMESPACE:
        return page(PAGE, {0: it.blocks, 8: it.blocks, 104: bytes([command.nsid]) * 16, 130: 9})
    if command.admin and command.opcode == Admin.FORMAT:
        require(not command.cdw10 & 0x31FF, Status.INVALID_FORMAT)
        it.data.clear()
        return b""
    if command.admin or command.opcode not in (Io.READ, Io.WRITE):
        return None
    first = command.cdw10 | command.cdw11 << 32
    lbas = range(first, first + (command.cdw12 & 0xFFFF) + 1)
    require(lbas.stop <= it.blocks, Status.LBA_OUT_OF_RANGE)
    if command.opcode == Io.WRITE:
        it.data |= {lba: command.payload[at * BLOCK_SIZE :][:BLOCK_SIZE] for at, lba in enumerate(lbas)}
    return b"".join(it.data.get(lba, bytes(BLOCK_SIZE)) for lba in lbas)


BEFORE_EACH.insert(0, _for_another_namespace)
