"""Namespace Management and Attachment. The namespace under test stays, so they need free capacity."""

from dataclasses import replace

from ssdgate import Drive
from ssdgate.nvme import LbaFormat, NvmeCommand, Status, formats, namespaces, read, write

from .rules import Due, needs, rule

_SMALL_BYTES = 2**18
_MOST_CREATED = 128
_MANAGEMENT = "namespace-management"


def small(drive: Drive) -> tuple[NvmeCommand, LbaFormat]:
    """The command for a small namespace without metadata. The drive may round its size up."""
    plain = [each for each in drive.nvme.formats() if not each.metadata_bytes and each.block_size <= 4096]
    needs(plain, "an LBA format without metadata")
    chosen = next((each for each in plain if each.block_size == drive.block_size), plain[0])
    return namespaces.create(_SMALL_BYTES // chosen.block_size, chosen.index), chosen


def created(drive: Drive, due: Due) -> int | None:
    command = small(drive)[0]
    reply = drive.nvme.send(command, check=False, timeout="10 min")
    no_room = (Status.NAMESPACE_INSUFFICIENT_CAPACITY, Status.NAMESPACE_IDENTIFIER_UNAVAILABLE)
    needs(reply.status not in no_room, "one more namespace: it has no room for one")
    return reply.result if due.have_status(command, reply, Status.SUCCESS) else None


def mark(drive: Drive, nsid: int) -> bytes:
    size = small(drive)[1].block_size
    data = drive.random.randbytes(size)
    drive.nvme.send(write(nsid, 0, data, size, fua=True))
    return data


def first_block(drive: Drive, nsid: int) -> bytes:
    return drive.nvme.send(read(nsid, 0, 1, small(drive)[1].block_size)).data


@rule(
    _MANAGEMENT,
    since=(1, 2),
    changes=True,
    opt_in="reformat",
    source="nvme-cli, attach_detach_ns test; tnvme",
)
def test_ns1_life_of_a_namespace(drive: Drive, must: Due, should: Due) -> None:
    """A namespace can be created, attached, used, detached and deleted, and the lists follow each step.

    The unallocated capacity should fall and come back.
    """
    room = drive.nvme.controller().unallocated_bytes
    if not (nsid := created(drive, must)):
        return

    def listed(step: str, allocated: bool, attached: bool) -> None:
        lists = (drive.nvme.namespaces(attached=False), drive.nvme.namespaces())
        must.equal(
            [nsid in each for each in lists], [allocated, attached], f"Identify 10h and 02h after {step}"
        )

    listed("the create", True, False)
    left = drive.nvme.controller().unallocated_bytes
    should.hold(left < room, "Identify Controller after the create", left, f"UNVMCAP below {room}")
    drive.nvme.attach(nsid)
    listed("the attach", True, True)
    data = mark(drive, nsid)
    must.equal(first_block(drive, nsid), data, "a read of the new namespace")
    drive.nvme.detach(nsid)
    listed("the detach", True, False)
    drive.nvme.delete_namespace(nsid)
    listed("the delete", False, False)
    drive.wait_until(lambda: drive.nvme.controller().unallocated_bytes == room, "30 s")
    should.equal(
        drive.nvme.controller().unallocated_bytes, room, "Identify Controller after the delete, UNVMCAP"
    )


@rule(_MANAGEMENT, since=(1, 2), changes=True, opt_in="reformat")
def test_ns2_impossible_namespace_is_refused(drive: Drive, should: Due) -> None:
    """A namespace that is too large, thin without support for that, or in an unlisted format is refused."""
    controller, namespace, (_, plain) = drive.nvme.controller(), drive.nvme.namespace(), small(drive)
    blocks = _SMALL_BYTES // plain.block_size
    # A drive without room may name that first.
    full = (Status.NAMESPACE_INSUFFICIENT_CAPACITY, Status.NAMESPACE_IDENTIFIER_UNAVAILABLE)
    too_many = controller.unallocated_bytes // plain.block_size + blocks
    should.refuse(namespaces.create(too_many, plain.index), *full)
    if not namespace.page[24] & 1:
        thin = namespaces.create(2 * blocks, plain.index, capacity=blocks)
        should.refuse(replace(thin, name=f"{thin.name}, thin"), Status.THIN_PROVISIONING_NOT_SUPPORTED, *full)
    if (unlisted := namespace.page[25] + 1) < 16:
        should.refuse(namespaces.create(blocks, unlisted), Status.INVALID_FORMAT, *full)


@rule(
    _MANAGEMENT,
    since=(1, 2),
    changes=True,
    opt_in="reformat",
    source="nvme-cli, create_max_ns test",
    seconds=30,
)
def test_ns3_most_namespaces(drive: Drive, must: Due, should: Due) -> None:
    """As many namespaces as the drive allows each keep their own data. One more should get 1/16."""
    controller = drive.nvme.controller()
    most = int.from_bytes(controller.page[540:544], "little") or controller.max_namespaces
    wanted, data = most - len(drive.nvme.namespaces(attached=False)), {}
    needs(wanted > 0, "one more namespace")
    if not (first := created(drive, must)):
        return
    command, nsids = small(drive)[0], [first]
    for _ in range(min(wanted, _MOST_CREATED)):
        reply = drive.nvme.send(command, check=False, timeout="10 min")
        if reply.status == Status.NAMESPACE_INSUFFICIENT_CAPACITY:
            break
        if len(nsids) == wanted:
            should.have_status(command, reply, Status.NAMESPACE_IDENTIFIER_UNAVAILABLE)
        elif must.have_status(command, reply, Status.SUCCESS):
            nsids.append(reply.result)
    must.hold(len(set(nsids)) == len(nsids), "several creates", f"the NSIDs {nsids}", "a new NSID for each")
    for nsid in set(nsids):
        drive.nvme.attach(nsid)
        data[nsid] = mark(drive, nsid)
    for nsid, written in data.items():
        must.equal(first_block(drive, nsid), written, f"a read of namespace {nsid}")


@rule(_MANAGEMENT, since=(1, 2), changes=True, opt_in="reformat", source="QEMU, nvme_ns_attachment")
def test_ns4_attachment_errors(drive: Drive, must: Due) -> None:
    """A second attach gets 1/18, a second detach 1/1A, and an unknown controller 1/1C."""
    controller = drive.nvme.controller().controller_id
    must.refuse(namespaces.attach(drive.nvme.nsid, controller), Status.NAMESPACE_ALREADY_ATTACHED)
    nsid = next(iter(set(drive.nvme.namespaces(attached=False)) - {drive.nvme.nsid}), None)
    reply = drive.nvme.send(small(drive)[0], check=False, timeout="10 min") if nsid is None else None
    if not (nsid := nsid or (reply.result if reply else None)):
        drive.note("The drive has no second namespace, so only the second attach was tried.")
        return
    if nsid in drive.nvme.namespaces():
        drive.nvme.detach(nsid)
    must.refuse(namespaces.detach(nsid, controller), Status.NAMESPACE_NOT_ATTACHED)
    must.refuse(namespaces.attach(nsid, 0xFFEE), Status.CONTROLLER_LIST_INVALID)


@rule(_MANAGEMENT, since=(1, 2), erases=True, opt_in="reformat", seconds=10)
def test_ns5_namespaces_are_apart(drive: Drive, should: Due) -> None:
    """A namespace keeps its data and identifiers over a detach and a reset, and over another one's Format."""
    if not (nsid := created(drive, should)):
        return
    drive.nvme.attach(nsid)
    data, own, identity = mark(drive, nsid), drive.random.randbytes(drive.block_size), drive.identity
    drive.write(0, own, fua=True)
    drive.nvme.detach(nsid)
    drive.reset()
    drive.nvme.attach(nsid)
    should.equal(first_block(drive, nsid), data, "a read after a detach, a reset and an attach")
    if drive.supports("format") and not drive.nvme.controller().erase_reaches_all_namespaces:
        should.succeed(formats.command(nsid, small(drive)[1].index))
    should.equal(drive.read(0), own, "a read of the first namespace")
    should.equal(
        drive.identify().unique_id, identity.unique_id, "Identify of the first namespace, NGUID and EUI64"
    )
