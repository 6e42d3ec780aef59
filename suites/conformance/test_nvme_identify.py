"""Identify: the fields of its pages, and the NSIDs and pages that it refuses."""

import struct
from itertools import count, pairwise

from ssdgate import Drive
from ssdgate.nvme import ALL_NAMESPACES, Identify, Status, identify

from .rules import Due, needs, rule

_BASE = "NVMe Base Specification 2.1"
_CONTROLLER, _NAMESPACE, _DESCRIPTORS = "Identify Controller", "Identify Namespace", "Identify 03h"
_EUI64, _NGUID, _UUID, _COMMAND_SET = 1, 2, 3, 4


@rule(source="NVMe Boot Specification 1.2, the family's convention for ASCII strings")
def test_id1_strings_are_ascii(drive: Drive, must: Due, should: Due) -> None:
    """The serial number, model and firmware revision have only the characters 20h to 7Eh.

    They should begin at the left, with the spaces on the right.
    """
    page = drive.nvme.controller().page
    for name, text in (("SN", page[4:24]), ("MN", page[24:64]), ("FR", page[64:72])):
        sent = f"{_CONTROLLER}, {name}"
        must.hold(all(0x20 <= byte <= 0x7E for byte in text), sent, repr(text), "only 20h to 7Eh")
        should.hold(not text.startswith(b" "), sent, repr(text), "text that begins at the left")


@rule(source=f"QEMU, nvme_init_ctrl; Linux, nvmet_execute_identify_ctrl; {_BASE}, figure 312")
def test_id2_entry_sizes_and_version(drive: Drive, must: Due, should: Due) -> None:
    """Queue entries have a required size of 64 and 16 bytes, and no maximum is smaller.

    A drive with commands of NVMe 1.2 or later should state its version.
    """
    it = drive.nvme.controller()
    for name, (required, most), due in (
        ("SQES", it.submission_entry_bytes, 64),
        ("CQES", it.completion_entry_bytes, 16),
    ):
        must.equal(required, due, f"{_CONTROLLER}, the required size in {name}")
        must.hold(most >= due, f"{_CONTROLLER}, the maximum in {name}", most, f"at least {due}")
    # The version register is out of reach, so only what the drive offers tells its age.
    if it.can_manage_namespaces or it.can_self_test or it.has_telemetry or it.version >= (1, 2):
        should.hold(it.version >= (1, 2), f"{_CONTROLLER}, VER", it.version, "1.2 or later")


@rule(since=(1, 2), source=f"{_BASE}, figure 312")
def test_id3_temperature_thresholds(drive: Drive, must: Due, should: Due) -> None:
    """The warning and critical temperatures are stated. The warning should not be the higher one."""
    it = drive.nvme.controller()
    warning, critical = it.warning_temperature_kelvin, it.critical_temperature_kelvin
    must.hold(warning, f"{_CONTROLLER}, WCTEMP", warning, "not 0")
    if must.hold(critical, f"{_CONTROLLER}, CCTEMP", critical, "not 0"):
        should.hold(warning <= critical, f"{_CONTROLLER}, WCTEMP", warning, f"at most CCTEMP, {critical}")


@rule(since=(1, 2), source=f"{_BASE}, figure 312; Linux, nvme_init_subnqn")
def test_id4_subsystem_name(drive: Drive, must: Due) -> None:
    """From NVMe 1.2.1, the subsystem has a name that starts with `nqn.` and has at most 223 bytes."""
    it = drive.nvme.controller()
    needs((*it.version, it.tertiary_version) >= (1, 2, 1), "NVMe 1.2.1")
    holds = it.subsystem_nqn.startswith("nqn.") and 0 in it.page[768 : 768 + 224]
    must.hold(holds, f"{_CONTROLLER}, SUBNQN", repr(it.subsystem_nqn), "nqn. and a zero within 224 bytes")


@rule(since=(1, 4), source=f"{_BASE}, figure 312 and the Flush command")
def test_id5_flush_behaviour_and_controller_type(drive: Drive, must: Due) -> None:
    """The drive says whether Flush takes all namespaces, and what type of controller it is."""
    it = drive.nvme.controller()
    must.hold(it.flush_to_all, f"{_CONTROLLER}, bits 2:1 of VWC", it.flush_to_all, "not 0")
    must.hold(it.controller_type, f"{_CONTROLLER}, CNTRLTYPE", it.controller_type, "not 0")


@rule(source="NVMe Base Specification, Power Management; Linux, nvme_configure_apst")
def test_id6_power_states_descend(drive: Drive, must: Due, should: Due) -> None:
    """No power state has a higher maximum power than the one before. State 0 should be operational."""
    states = drive.nvme.controller().power_states
    should.hold(states[0].operational, f"{_CONTROLLER}, power state 0", "not operational", "operational")
    reported = [(number, each.max_watts) for number, each in enumerate(states) if each.max_watts]
    for (_, before), (number, watts) in pairwise(reported):
        must.hold(
            watts <= before, f"{_CONTROLLER}, power state {number}", f"{watts} W", f"at most {before} W"
        )


@rule("namespace-management", source=f"{_BASE}, figure 312")
def test_id7_total_capacity(drive: Drive, must: Due) -> None:
    """A drive that manages namespaces states its total capacity, and the unallocated part is within it."""
    it = drive.nvme.controller()
    total, free = it.total_bytes, it.unallocated_bytes
    must.hold(total, f"{_CONTROLLER}, TNVMCAP", total, "not 0")
    must.hold(free <= total, f"{_CONTROLLER}, UNVMCAP", free, f"at most TNVMCAP, {total}")


@rule(source="pynvme, test_identify_nsze_ncap_nuse")
def test_id8_size_capacity_and_use(drive: Drive, must: Due, should: Due) -> None:
    """A namespace's use is within its capacity, and that is within its size.

    Without thin provisioning, the capacity should equal the size.
    """
    it = drive.nvme.namespace()
    size, capacity, used = it.blocks, it.capacity_blocks, it.blocks_in_use
    must.hold(capacity <= size, f"{_NAMESPACE}, NCAP", capacity, f"at most NSZE, {size}")
    must.hold(used <= capacity, f"{_NAMESPACE}, NUSE", used, f"at most NCAP, {capacity}")
    if not it.is_thin:
        should.equal(capacity, size, f"{_NAMESPACE}, NCAP without thin provisioning")


@rule(source="QEMU, nvme_format_check; libnvme, struct nvme_id_ns")
def test_id9_format_is_one_of_those_listed(drive: Drive, must: Due) -> None:
    """The LBA format and the protection type in use are on offer. No format has blocks under 512 bytes."""
    it = drive.nvme.namespace()
    listed, kind = it.lba_formats, it.protection_type
    must.hold(it.format_index < len(listed), f"{_NAMESPACE}, FLBAS", it.format_index, f"below {len(listed)}")
    for index, size in enumerate(each.block_size for each in listed):
        must.hold(not 0 < size < 512, f"{_NAMESPACE}, LBA format {index}", f"{size} bytes", "512 or more")
    if kind:
        offered = kind <= 3 and it.protection_capabilities >> kind - 1 & 1
        must.hold(offered, f"{_NAMESPACE}, DPS", f"type {kind}", "a type that DPC offers")
        metadata = it.metadata_bytes
        must.hold(metadata >= 8, f"{_NAMESPACE}, the metadata with protection", metadata, "8 bytes or more")


@rule(since=(1, 2), source="NVMe Base Specification, Identify Controller, AWUPF")
def test_id10_atomic_sizes(drive: Drive, must: Due, should: Due) -> None:
    """What is atomic over a power failure is no larger than what is atomic otherwise.

    The same should hold for a namespace's own sizes.
    """
    it, namespace = drive.nvme.controller(), drive.nvme.namespace()
    normal, failing = it.atomic_blocks, it.power_fail_atomic_blocks
    must.hold(failing <= normal, f"{_CONTROLLER}, AWUPF", f"{failing} blocks", f"at most AWUN, {normal}")
    if namespace.has_own_atomic_sizes and (normal := namespace.atomic_blocks or 0):
        failing = namespace.power_fail_atomic_blocks or failing
        should.hold(
            failing <= normal, f"{_NAMESPACE}, NAWUPF", f"{failing} blocks", f"at most NAWUN, {normal}"
        )


@rule(source="tnvme, GrpAdminIdentifyCmd; pynvme, test_identify_all_nsid; SPDK, nvme_compliance.c")
def test_id11_invalid_nsid_is_refused(drive: Drive, must: Due) -> None:
    """Identify Namespace gets 0/0B for NSID 0, and for an NSID above the drive's highest."""
    highest = drive.nvme.controller().max_namespaces
    above = {nsid for nsid in (highest + 1, ALL_NAMESPACES - 1) if highest < nsid < ALL_NAMESPACES}
    for nsid in (0, *sorted(above)):
        must.refuse(identify(Identify.NAMESPACE, nsid), Status.INVALID_NAMESPACE_OR_FORMAT)


def active_above(drive: Drive, nsid: int) -> list[int]:
    """All 1,024 places of the list."""
    return list(struct.unpack("<1024I", drive.nvme.send(identify(Identify.ACTIVE_NAMESPACES, nsid)).data))


@rule(since=(1, 1), source="SPDK, nvme_compliance.c; QEMU, nvme_identify_ns")
def test_id12_inactive_namespace_is_zeroes(drive: Drive, must: Due) -> None:
    """Identify Namespace of an inactive NSID succeeds, and every byte is zero."""
    active = active_above(drive, 0)
    inactive = next(nsid for nsid in count(1) if nsid not in active)
    needs(inactive <= min(drive.nvme.controller().max_namespaces, len(active)), "an inactive NSID")
    if reply := must.succeed(identify(Identify.NAMESPACE, inactive)):
        must.equal(reply.data, bytes(4096), f"{_NAMESPACE} of the inactive NSID {inactive}")


@rule(since=(1, 2), source="SPDK, nvme_compliance.c; pynvme, test_identify_global_namespace")
def test_id13_common_namespace_page(drive: Drive, must: Due, should: Due) -> None:
    """A drive that manages namespaces answers Identify Namespace for NSID FFFFFFFFh.

    Any other drive should give 0/0B.
    """
    command = identify(Identify.NAMESPACE, ALL_NAMESPACES)
    if drive.supports("namespace-management"):
        must.succeed(command)
    else:
        should.refuse(command, Status.INVALID_NAMESPACE_OR_FORMAT)


@rule(since=(1, 1), source=f"{_BASE}, section 5.1.13.2.2")
def test_id14_active_namespace_list(drive: Drive, must: Due, should: Due) -> None:
    """The list has the active NSIDs above the one given, in rising order, and then zeroes.

    NSID FFFFFFFEh gets 0/0B, which is advisory before NVMe 2.1.
    """
    own, places = drive.nvme.nsid, active_above(drive, 0)
    nsids = sorted(set(places) - {0})
    in_order = places[: len(nsids)] == nsids and not any(places[len(nsids) :])
    must.hold(in_order, "Identify 02h", str(places[: len(nsids) + 2]), "rising NSIDs, then zeroes")
    must.equal(active_above(drive, own - 1)[0], own, f"Identify 02h with NSID {own - 1}, the first entry")
    later = [nsid for nsid in active_above(drive, own) if nsid]
    if len(nsids) < len(places):
        must.equal(later, [nsid for nsid in nsids if nsid > own], f"Identify 02h with NSID {own}")
    due = must if drive.nvme.controller().version >= (2, 1) else should
    due.refuse(identify(Identify.ACTIVE_NAMESPACES, ALL_NAMESPACES - 1), Status.INVALID_NAMESPACE_OR_FORMAT)


@rule(since=(1, 3), source=f"{_BASE}, section 5.1.13.2.3; pynvme, identify_test.py")
def test_id15_namespace_identifiers(drive: Drive, must: Due) -> None:
    """A namespace has an EUI64, an NGUID or a UUID. Each descriptor comes once, with its own length.

    EUI64 and NGUID are as in Identify Namespace, and NSID 0 gets 0/0B.
    """
    found, namespace = drive.nvme.descriptors(), drive.nvme.namespace()
    lengths = {_EUI64: 8, _NGUID: 16, _UUID: 16, _COMMAND_SET: 1}
    copies = {_EUI64: namespace.eui64, _NGUID: namespace.nguid}
    kinds = [kind for kind, _ in found]
    must.hold(len(set(kinds)) == len(kinds), _DESCRIPTORS, f"the types {kinds}", "each type once")
    for kind, value in found:
        if kind in lengths:
            must.equal(len(value), lengths[kind], f"{_DESCRIPTORS}, the length of type {kind}")
        if kind in copies:
            must.equal(value, copies[kind], f"{_DESCRIPTORS}, type {kind} against {_NAMESPACE}")
    is_named = any(kind in (_EUI64, _NGUID, _UUID) and any(value) for kind, value in found)
    must.hold(is_named, _DESCRIPTORS, f"the types {kinds}", "one of the types 1 to 3 that is not zero")
    must.refuse(identify(Identify.DESCRIPTORS, 0), Status.INVALID_NAMESPACE_OR_FORMAT)


@rule(since=(1, 2), source="pynvme, test_identify_reserved_cns")
def test_id16_reserved_page_is_refused(drive: Drive, must: Due) -> None:
    """Identify with CNS FFh gets 0/02.

    Before NVMe 1.2 the field had only one or two bits.
    """
    must.refuse(identify(0xFF), Status.INVALID_FIELD)
