"""Get Log Page: the mandatory logs, the lists of what a drive has, telemetry and persistent events."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ssdgate import Drive, Policy
from ssdgate.nvme import (
    ALL_NAMESPACES,
    Admin,
    Io,
    Log,
    Status,
    formats,
    get_feature,
    get_log,
    io,
    read,
    verify,
    write,
    write_zeroes,
)

from .counting import UNITS, SmartCounter, place
from .rules import Due, needs, rule

_BASE = "NVMe Base Specification 2.1"
_SGL_LENGTH_INVALID = 0x00F
_MANDATORY_LOGS: dict[int, int] = {Log.ERROR: 64, Log.SMART: 512, Log.FIRMWARE_SLOTS: 512}
# The logs and features that take no argument, and that a read leaves as they are.
_PLAIN_LOGS: dict[int, int] = {
    **_MANDATORY_LOGS,
    **dict.fromkeys((Log.SUPPORTED_LOGS, Log.FEATURE_EFFECTS), 1024),
    **dict.fromkeys((Log.CHANGED_NAMESPACES, Log.COMMAND_EFFECTS), 4096),
    **dict.fromkeys((Log.TELEMETRY, Log.CONTROLLER_TELEMETRY, Log.SANITIZE), 512),
    Log.SELF_TEST: 564,
}
_PLAIN_FEATURES = (0x01, 0x02, 0x04, 0x06, 0x07, 0x08, 0x0A, 0x0B, 0x0C, 0x0E, 0x10, 0x11, 0x16)
_NAMESPACE_FEATURES = (0x05, 0x84)
_LIFETIME_COUNTERS = (
    *("data_units_read", "data_units_written", "host_reads", "host_writes", "busy_minutes"),
    *("power_on_hours", "unsafe_shutdowns", "media_errors", "error_log_entries"),
)
_EVENT_REQUEST = 0x0C
_MOST_EVENT_BYTES = 32 * 2**20
_READ, _ESTABLISH, _RELEASE = 0, 1, 2
_RESET, _FORMAT_START, _FORMAT_END = 0x04, 0x07, 0x08


@rule(source="pynvme, test_getlogpage_page_id; tnvme, GrpAdminGetLogPgCmd")
def test_lg1_mandatory_logs(must: Due) -> None:
    """The error, SMART and firmware slot logs can be read."""
    for log, length in _MANDATORY_LOGS.items():
        must.succeed(get_log(log, length))


@rule(source="tnvme, GrpAdminGetLogPgCmd")
def test_lg2_part_of_a_log(drive: Drive, must: Due) -> None:
    """The start of the SMART or firmware slot log can be read alone, and nothing past the count is sent."""
    for log in (Log.SMART, Log.FIRMWARE_SLOTS):
        for length in (4, 8, 12, 36, 64, 132, 256, 508):
            exact = get_log(log, length)
            reply = drive.nvme.send(roomy := replace(exact, read_length=1024), check=False)
            # Over a fabric, the drive sees the length of the buffer and may refuse a longer one.
            if reply.status == _SGL_LENGTH_INVALID:
                must.succeed(exact)
            elif must.have_status(roomy, reply, Status.SUCCESS):
                rest = reply.data[length:]
                must.equal(rest, bytes(len(rest)), f"{exact.name}, the buffer past its {length} bytes")


@rule(source=f"{_BASE}, figure 199; SPDK, nvme_compliance.c")
def test_lg3_offset(drive: Drive, must: Due, should: Due) -> None:
    """A read at an offset gives that part of the log.

    An offset past its end gets 0/02, which is advisory before NVMe 1.4.
    """
    controller = drive.nvme.controller()
    needs(controller.has_log_offsets, "log offsets")
    whole, part = drive.nvme.get_log(Log.FIRMWARE_SLOTS, 512), get_log(Log.FIRMWARE_SLOTS, 504, offset=8)
    if reply := must.succeed(part):
        must.equal(reply.data, whole[8:], f"{part.name} from byte 8")
    due = must if controller.version >= (1, 4) else should
    due.refuse(get_log(Log.FIRMWARE_SLOTS, 4, offset=516), Status.INVALID_FIELD)


@rule(source="pynvme, test_getlogpage_page_id; tnvme, GrpAdminGetLogPgCmd")
def test_lg4_reserved_log_is_refused(must: Due, should: Due) -> None:
    """The reserved log 6Fh gets 1/09 or 0/02. It should be 1/09."""
    command = get_log(0x6F, 512)
    reply = must.refuse(command, Status.INVALID_LOG_PAGE, Status.INVALID_FIELD)
    should.have_status(command, reply, Status.INVALID_LOG_PAGE)


@rule(since=(1, 1), source="tnvme, GrpAdminGetLogPgCmd; pynvme, test_getlogpage_namespace")
def test_lg5_smart_of_a_namespace(drive: Drive, must: Due, should: Due) -> None:
    """A drive that offers SMART for each namespace gives it, and 0/0B for an invalid NSID.

    Any other drive should give 0/02 for an active NSID.
    """
    controller, own = drive.nvme.controller(), get_log(Log.SMART, 512, nsid=drive.nvme.nsid)
    if not controller.has_smart_per_namespace:
        should.refuse(own, Status.INVALID_FIELD)
        return
    must.succeed(own)
    if (invalid := controller.max_namespaces + 1) < ALL_NAMESPACES:
        must.refuse(replace(own, nsid=invalid), Status.INVALID_NAMESPACE_OR_FORMAT)


@rule(since=(1, 4))
def test_lg6_controller_log_takes_no_namespace(drive: Drive, should: Due) -> None:
    """The firmware slot log gets 0/02 when it is asked for one namespace."""
    should.refuse(get_log(Log.FIRMWARE_SLOTS, 512, nsid=drive.nvme.nsid), Status.INVALID_FIELD)


@rule()
def test_lg7_active_firmware_slot(drive: Drive, should: Due) -> None:
    """The active slot is one that the drive has, and it holds the revision that Identify names."""
    controller, page = drive.nvme.controller(), drive.nvme.get_log(Log.FIRMWARE_SLOTS, 512)
    active, slots = page[0] & 0b111, controller.firmware_slot_count
    if should.hold(1 <= active <= slots, "log 03h, the active slot", active, f"1 to {slots}"):
        revision = page[8 * active : 8 * active + 8].decode(errors="backslashreplace").strip(" \0")
        should.equal(revision, controller.firmware, f"log 03h, the revision in slot {active}")


@rule(source="libnvme, struct nvme_smart_log")
def test_lg8_spare(drive: Drive, must: Due, should: Due) -> None:
    """The spare and its threshold are at most 100 %. Their warning should be set just when it is due."""
    log = drive.nvme.smart_log()
    spare, threshold = log.spare_percent, log.spare_threshold_percent
    must.hold(spare <= 100, "log 02h, the available spare", spare, "at most 100")
    must.hold(threshold <= 100, "log 02h, the spare's threshold", threshold, "at most 100")
    sent = f"log 02h, bit 0 of the critical warning, with a spare of {spare} and a threshold of {threshold}"
    should.equal(log.critical_warning & 1, int(spare < threshold), sent)


@rule(source="pynvme, test_getlogpage_data_unit_read; libnvme, struct nvme_smart_log", seconds=5)
def test_lg9_reads_are_counted(drive: Drive, policy: Policy, must: Due, should: Due) -> None:
    """Read, Compare and Verify add to Data Units Read, and the first two to Host Read Commands.

    The data units should not rise by much more than was read.
    """
    nsid, (lba, blocks), size = drive.nvme.nsid, place(drive), drive.block_size
    commands = [read(nsid, lba, blocks, size)]
    if drive.supports("compare") and not drive.nvme.namespace().metadata_bytes:
        commands.append(io.compare(nsid, lba, drive.read(lba, blocks), size))
    if drive.supports("verify"):
        commands.append(verify.command(nsid, lba, blocks))
    counter = SmartCounter(drive, policy, "data_units_read", "host_reads", commands[0])
    for command in commands:
        rise = counter.count(must, command, as_commands=command.opcode != Io.VERIFY)
        counter.at_most(should, command, rise, UNITS)


@rule(changes=True, source="pynvme, test_getlogpage_data_unit_write; libnvme, nvme_smart_log", seconds=5)
def test_lg10_writes_are_counted(drive: Drive, policy: Policy, must: Due, should: Due) -> None:
    """Write adds to Data Units Written and Host Write Commands. Write Uncorrectable adds no data units.

    Nor does Write Zeroes, which is advisory before NVMe 1.4. The data units should not rise by much more
    than was written.
    """
    nsid, (lba, blocks), size = drive.nvme.nsid, place(drive), drive.block_size
    plain = write(nsid, lba, drive.random.randbytes(blocks * size), size)
    counter = SmartCounter(drive, policy, "data_units_written", "host_writes", plain)
    counter.at_most(should, plain, by_writes := counter.count(must, plain), UNITS)
    since_1_4 = must if drive.nvme.controller().version >= (1, 4) else should
    for capability, command, due in (
        ("write-uncorrectable", io.write_uncorrectable(nsid, lba, blocks), must),
        ("write-zeroes", write_zeroes(nsid, lba, blocks), since_1_4),
    ):
        if drive.supports(capability):
            # The writes that follow show when a counter that lags has caught up.
            counter.at_most(due, command, counter.count(must, command, plain) - by_writes, 0)


def has_new_entry(drive: Drive, before: Sequence[object], status: int | None) -> bool:
    return any(each.status == status and each not in before for each in drive.nvme.error_log())


@rule(changes=True, source=f"{_BASE}, section 5.1.12.1.2; pynvme, test_getlogpage_after_error")
def test_lg11_error_log(drive: Drive, must: Due, should: Due) -> None:
    """A failure with the More bit has an entry in the error log, and the newest entry comes first.

    An unreadable block should get an entry even without that bit, and the count should rise by one.
    """
    lba = drive.identity.blocks
    if is_unreadable := drive.supports("write-uncorrectable"):
        lba //= 2  # far from both ends, which udev reads
        drive.nvme.send(io.write_uncorrectable(drive.nvme.nsid, lba, 1))
        drive.expect_media_errors(2)
    failing = read(drive.nvme.nsid, lba, 1, drive.block_size)
    for _ in range(2):
        before = drive.nvme.error_log()
        reply = drive.nvme.send(failing, check=False)
        if reply.ok or not (reply.more or is_unreadable):
            continue

        is_logged = partial(has_new_entry, drive, before, reply.status)
        drive.wait_until(is_logged, "5 s")
        due = must if reply.more else should
        due.hold(is_logged(), f"{failing.name}, then log 01h", "no such entry", f"one for {reply.words}")
        if len(counts := [each.count for each in drive.nvme.error_log()]) > 1:
            sent, shown = f"{failing.name}, then log 01h", f"the counts {counts[:4]}"
            must.hold(counts[0] > counts[1], sent, shown, "the newest first")
            should.hold(counts[0] == counts[1] + 1, sent, shown, "a rise by one")
            if before:
                should.hold(before[0].count in counts[1:], sent, shown, f"{before[0].count} further down")
    needs(must.tried or should.tried, "an error that it must log")


@rule()
def test_lg12_effects_log_agrees_with_identify(drive: Drive, should: Due) -> None:
    """The command effects log lists each mandatory command, and the optional ones that Identify offers."""
    listed, it, limits = (
        drive.nvme.command_effects(),
        drive.nvme.controller(),
        drive.nvme.command_set_limits(),
    )
    by_limit = it.version >= (2, 0)  # from then on, a size limit also shows that the drive has a command
    admin: dict[int, object] = {
        **dict.fromkeys((Admin.GET_LOG, Admin.IDENTIFY, Admin.ABORT, _EVENT_REQUEST), True),
        **dict.fromkeys((Admin.SET_FEATURES, Admin.GET_FEATURES), True),
        **dict.fromkeys((Admin.FIRMWARE_COMMIT, Admin.FIRMWARE_DOWNLOAD), it.can_update_firmware),
        **dict.fromkeys((Admin.NAMESPACE_MANAGEMENT, Admin.NAMESPACE_ATTACHMENT), it.can_manage_namespaces),
        Admin.SELF_TEST: it.can_self_test,
        Admin.FORMAT: it.can_format,
        Admin.SANITIZE: it.sanitize_capabilities & 0b111,
    }
    nvm: dict[int, object] = {
        **dict.fromkeys((Io.FLUSH, Io.WRITE, Io.READ), True),
        Io.WRITE_UNCORRECTABLE: it.can_write_uncorrectable or (by_limit and limits.write_uncorrectable_bytes),
        Io.COMPARE: it.can_compare,
        Io.WRITE_ZEROES: drive.supports("write-zeroes"),
        Io.DATASET_MANAGEMENT: drive.supports("trim"),
        Io.VERIFY: it.can_verify or (by_limit and limits.verify_bytes),
        Io.COPY: it.can_copy,
    }
    words = {True: "supported", False: "not supported"}
    for kind, offered, effects in (("admin", admin, listed.admin), ("I/O", nvm, listed.io)):
        for opcode, due in offered.items():
            sent, found = f"log 05h, {kind} opcode {opcode:02X}h", opcode in effects
            should.hold(found == bool(due), sent, words[found], words[bool(due)])


@rule(source="libnvme, enum nvme_cmd_effects; QEMU, nvme_cse_iocs_nvm; Linux, nvme_command_effects")
def test_lg13_effects_of_commands(drive: Drive, must: Due, should: Due) -> None:
    """The command effects log says that Write, Write Zeroes and Format change data.

    It should not say so of Read, nor ask that an I/O command runs alone.
    """
    listed = drive.nvme.command_effects()
    for due, name, it, changes in (
        (must, "Write", listed.io.get(Io.WRITE), True),
        (must, "Write Zeroes", listed.io.get(Io.WRITE_ZEROES), True),
        (must, "Format", listed.admin.get(Admin.FORMAT), True),
        (should, "Read", listed.io.get(Io.READ), False),
    ):
        if it:
            due.equal(int(it.changes_data), int(changes), f"log 05h, bit 1 of {name}")
    for opcode, it in listed.io.items():
        if opcode < 0x80:
            should.equal(it.runs_alone, 0, f"log 05h, bits 18:16 of I/O opcode {opcode:02X}h")
    should.hold(listed.io, "log 05h", "no I/O command", "at least Read, Write and Flush")


@rule()
def test_lg14_listed_logs_and_features_can_be_read(drive: Drive, should: Due) -> None:
    """Log 00h lists the mandatory logs. Each standard log in it, and each feature in log 12h, can be read.

    Those that take an argument are left out.
    """
    logs = drive.nvme.supported_logs()
    for log in _MANDATORY_LOGS:
        should.hold(log in logs, f"log 00h, the entry of log {log:02X}h", "not supported", "supported")
    for log in (log for log in logs if log in _PLAIN_LOGS):
        should.succeed(get_log(log, _PLAIN_LOGS[log], retain=True))
    for feature in drive.nvme.feature_effects() if Log.FEATURE_EFFECTS in logs else ():
        if feature in (*_PLAIN_FEATURES, *_NAMESPACE_FEATURES):
            should.succeed(get_feature(feature, nsid=drive.nvme.nsid * (feature in _NAMESPACE_FEATURES)))


@rule(changes=True, seconds=5)
def test_lg15_reset_keeps_the_counters(drive: Drive, should: Due) -> None:
    """A reset is not counted as a power cycle, and no lifetime counter falls over it."""
    before = drive.nvme.smart_log()
    drive.reset()
    after = drive.nvme.smart_log()
    should.equal(after.power_cycles, before.power_cycles, "a reset, then log 02h, power_cycles")
    for name in _LIFETIME_COUNTERS:
        old, new = getattr(before, name), getattr(after, name)
        should.hold(new >= old, f"a reset, then log 02h, {name}", new, f"at least {old}")


@rule("telemetry", source=f"{_BASE}, figure 213; libnvme, struct nvme_telemetry_log", seconds=5)
def test_tl1_host_telemetry_holds_still(drive: Drive, must: Due) -> None:
    """A capture has its log's number and nested data areas, and stays as it is until the next one.

    From NVMe 2.0, each capture has a new generation number.
    """
    header = drive.nvme.telemetry_header(create=True)
    must.equal(header.log, Log.TELEMETRY, "log 07h, byte 0")
    ends = [last for last in header.last_blocks if last]
    must.hold(
        ends == sorted(ends), "log 07h, the last blocks", header.last_blocks, "none below the one before"
    )
    length = 512 * min(1 + max(header.last_blocks), 8)
    first, second = (drive.nvme.get_log(Log.TELEMETRY, length) for _ in range(2))
    # The end of the header is about the controller's own capture, which may change at any time.
    must.equal(second[:382], first[:382], "log 07h again without a new capture, the header")
    must.equal(second[512:], first[512:], "log 07h again without a new capture, the data")
    if drive.nvme.controller().version >= (2, 0):
        old, new = header.host_generation, drive.nvme.telemetry_header(create=True).host_generation
        holds = new == old + 1 or (old == 0xFF and new <= 1)
        must.hold(holds, "log 07h with a new capture, the generation", new, f"{(old + 1) % 256}")


@rule("telemetry", source="NVMe Base Specification 2.0a and 2.1, Telemetry Host-Initiated")
def test_tl2_telemetry_is_read_in_blocks(drive: Drive, must: Due) -> None:
    """A length or an offset that is no multiple of 512 bytes gets 0/02."""
    drive.nvme.telemetry_header(create=True)
    must.refuse(get_log(Log.TELEMETRY, 256), Status.INVALID_FIELD)
    if drive.nvme.controller().has_log_offsets:
        must.refuse(get_log(Log.TELEMETRY, 512, offset=256), Status.INVALID_FIELD)


@rule("telemetry", source="libnvme, struct nvme_telemetry_log")
def test_tl3_controller_telemetry_is_retained(drive: Drive, must: Due) -> None:
    """The controller's own telemetry log has its number. A capture in it outlasts a read that retains it."""
    first, second = (drive.nvme.controller_telemetry_header() for _ in range(2))
    must.equal(first.log, Log.CONTROLLER_TELEMETRY, "log 08h, byte 0")
    if first.has_controller_data:
        must.hold(second.has_controller_data, "log 08h twice, with Retain Event", "no data", "the capture")


@rule("event-log", source=f"{_BASE}, figure 225", seconds=5)
def test_pe1_reporting_context(drive: Drive, must: Due, should: Due) -> None:
    """A read of the persistent event log without a context gets 0/0C, and so does a second context.

    The header should name the drive, and its count and length should be those of the events.
    """
    release, plain, establish = (
        get_log(Log.PERSISTENT_EVENTS, 512, specific=action) for action in (_RELEASE, _READ, _ESTABLISH)
    )
    drive.nvme.undo_with(release)
    must.succeed(release)
    must.refuse(plain, Status.COMMAND_SEQUENCE_ERROR)
    must.succeed(establish)
    must.succeed(plain)
    must.refuse(establish, Status.COMMAND_SEQUENCE_ERROR)

    log, controller = drive.nvme.event_log(), drive.nvme.controller()
    should.equal(log.log, Log.PERSISTENT_EVENTS, "log 0Dh, byte 0")
    should.equal((log.serial, log.model), (controller.serial, controller.model), "log 0Dh, SN and MN")
    if log.total_bytes > _MOST_EVENT_BYTES:
        drive.note("The event log is too long to be read whole, so its events were not counted.")
        return
    should.equal(len(log.events), log.event_count, "log 0Dh, the number of whole events")
    end = 512 + sum(each.header_bytes + each.body_bytes for each in log.events)
    should.hold(0 <= log.total_bytes - end < 4, "log 0Dh, the total length", log.total_bytes, str(end))


@rule("event-log", erases=True, seconds=30)
def test_pe2_reset_and_format_are_logged(drive: Drive, should: Due) -> None:
    """A reset, and the start and end of a Format, each add an event, where the drive lists that type."""
    seen = drive.nvme.event_log()
    needs(seen.supported_types & {_RESET, _FORMAT_START, _FORMAT_END}, "events for a reset or a Format")

    def adds(sent: str, *kinds: int) -> None:
        def missing() -> frozenset[int]:
            new = Counter(drive.nvme.event_log().events) - Counter(seen.events)
            return seen.supported_types.intersection(kinds) - {each.type for each in new}

        drive.wait_until(lambda: not missing(), "30 s")
        lacking = missing()
        for kind in seen.supported_types.intersection(kinds):
            should.hold(kind not in lacking, f"{sent}, then log 0Dh", "none", f"an event of type {kind:02X}h")

    drive.reset()
    adds("a reset", _RESET)
    if drive.supports("format") and seen.supported_types & {_FORMAT_START, _FORMAT_END}:
        it = drive.nvme.namespace()
        layout = {"extended": it.extended_metadata, "first": it.protection_first}
        same = formats.command(drive.nvme.nsid, it.format_index, protection=it.protection_type, **layout)
        if reply := drive.nvme.send(same, check=False):
            adds(same.name, _FORMAT_START, _FORMAT_END)
        else:
            drive.note(f"The drive refused the Format with {reply.words}, so its events were not tried.")
