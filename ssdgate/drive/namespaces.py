"""Which namespaces a drive has, and going back to an earlier set of them."""

from ssdgate.access.channel import Channel
from ssdgate.access.journal import Namespaces
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import identify, namespaces


def now(channel: Channel) -> Namespaces:
    def listed(page: nvme.Identify) -> list[int]:
        with channel.watching():
            return identify.namespace_list(channel.probe(nvme.identify(page)) or bytes(nvme.PAGE))

    attached = listed(nvme.Identify.ACTIVE_NAMESPACES)
    allocated = {*attached, *listed(nvme.Identify.ALLOCATED_NAMESPACES)}
    return Namespaces(allocated=sorted(allocated), attached=attached)


def note(channel: Channel, first: Namespaces, command: NvmeCommand, reply: Reply) -> None:
    """After a management or attachment command."""
    creates = command.opcode == nvme.Admin.NAMESPACE_MANAGEMENT and not command.cdw10 & 0xF
    # A drive that names one of its old namespaces does not make that one ours.
    if creates and reply.ok and reply.result not in (*first.allocated, 0, nvme.ALL_NAMESPACES):
        first.created.append(reply.result)
        channel.guard.created.add(reply.result)
    if command.opcode == nvme.Admin.NAMESPACE_ATTACHMENT and reply.ok:
        channel.rescan_namespaces()


def put_back(channel: Channel, first: Namespaces) -> None:
    found = now(channel)
    with channel.watching():
        controller = identify.controller(channel.confirm_serial()).controller_id
    for nsid in sorted(set(found.attached) - set(first.attached)):
        if nsid in first.allocated or nsid in first.created:
            channel.send(namespaces.detach(nsid, controller))
    for nsid in sorted(set(found.allocated) - set(first.allocated)):
        if nsid in first.created:
            channel.send(namespaces.delete(nsid), channel.deadlines.erase)
        else:
            channel.evidence.note(f"Namespace {nsid} is new, and may be the test's. It was not deleted.")
    for nsid in sorted(set(first.attached) - set(found.attached)):
        channel.send(namespaces.attach(nsid, controller))
    channel.guard.created -= set(first.created)
    channel.rescan_namespaces()
