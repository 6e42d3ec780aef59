"""Decoded NVMe pages against nvme-cli's reading of the same drive."""

import json
import re
import signal
from dataclasses import replace
from shlex import quote

import pytest

from ci.guest.host import CHECKOUT
from ci.rigs.fabric_controller import subsystem_name
from ci.rigs.targets import SimulatedTarget
from ssdgate.backends.sim.parse import parse_spec
from ssdgate.health.saved_reports import from_text

pytestmark = pytest.mark.sweep

SPEC = "sim:steady,capacity=64MB,seed=15"
# Most fields of a real page are 0, and would agree at any offset. So while the file `filled` exists,
# this target puts random numbers into them.
FILLING_TARGET = """
import os, random
from dataclasses import replace
from ci.rigs import nvme_tcp
from ssdgate.backends.sim.nvme import controller

SPANS = {
    (6, 0): [(8, 24), (27, 104), (120, 128)],
    (6, 1): [(0, 4), (72, 77), (78, 80), (84, 92), (94, 261), (264, 564), (2048, 3072)],
    (6, 6): [(0, 16)],
    (2, 1): [(0, 42), (64, 106)],
    (2, 2): [(0, 232)],
    (2, 6): [(0, 2), (4, 60)],
    (2, 0x0D): [(20, 56), (372, 378)],
    (2, 0x81): [(0, 32)],
}
honest = controller.answer

def answer(device, command):
    reply = honest(device, command)
    if not (command.admin and reply.data and os.path.exists("filled")):
        return reply
    page, key = bytearray(reply.data), (command.opcode, command.cdw10 & 0xFF)
    noise = random.Random(15).choices(range(1, 256), k=4096)
    for start, end in SPANS.get(key, ()) if not command.cdw12 else ():
        page[start:end] = noise[start:end]
    if key == (2, 6):
        page[0], page[4], page[6], page[32], page[34] = 2, 0x17, 0xF, 0x21, 0xF
    if key == (6, 0):
        page[24] = 0x12
    if key == (6, 1):
        page[256] |= 0x10
        page[328] |= 1
    return replace(reply, data=bytes(page[: len(reply.data)]))

controller.answer = answer
nvme_tcp.main()
"""
READING = """
import dataclasses, json, pathlib, subprocess

def plain(value):
    if dataclasses.is_dataclass(value):
        tables = {{name: getattr(value, name, None) for name in ("power_states", "lba_formats")}}
        return vars(value) | tables
    return value.hex() if isinstance(value, bytes) else list(value)

def test_it(drive):
    found, flag = {{}}, pathlib.Path({folder!r}, "filled")
    if {filled}:
        drive.reset()
        drive.reset()
        flag.touch()
    try:
        for method, words in {commands!r}.items():
            ours = getattr(drive.logs if method == "firmware_slots" else drive.nvme, method)()
            for each in words.split(";"):
                line = ["nvme", each.split()[0], {node!r}, "-o", "json", *each.split()[1:]]
                theirs = subprocess.run(line, capture_output=True, errors="replace").stdout
            found[method] = ours, theirs
    finally:
        flag.unlink(missing_ok=True)
    pathlib.Path(__file__ + ".json").write_text(json.dumps(found, default=plain))
"""
EVERY_DRIVE = {
    "controller": "id-ctrl",
    "namespace": "id-ns",
    "namespaces": "list-ns",
    "descriptors": "ns-descs",
    "command_set_limits": "nvm-id-ctrl",
    "error_log": "error-log",
    "smart_log": "smart-log",
    "firmware_slots": "fw-log",
    "command_effects": "effects-log --csi 0",
}
NOT_IN_QEMU = {
    "self_test_log": "self-test-log",
    "sanitize_log": "sanitize-log",
    "supported_logs": "supported-log-pages -o normal",  # nvme-cli 2.3 prints no JSON for it
    "feature_effects": "fid-support-effects-log",
    "event_log": "persistent-event-log --action 1; persistent-event-log --action 0",
}


def read_both(bench, serial, node, commands, *, filled=False):
    folder = str(bench.guest.shared)
    name = bench.write_test(READING.format(folder=folder, filled=filled, commands=commands, node=node))
    run = bench.gate(serial, name).wait()
    path = bench.guest.shared / f"{name}.json"
    assert path.exists(), run.output
    return json.loads(path.read_text())


@pytest.fixture(scope="module")
def of_qemu(bench):
    return read_both(bench, "GUESTNVME", bench.guest.node("GUESTNVME"), EVERY_DRIVE)


@pytest.fixture(scope="module")
def of_simulator(bench):
    guest, spec = bench.guest, parse_spec(SPEC)
    (guest.shared / "filling_target.py").write_text(FILLING_TARGET)
    process = guest.start(f"PYTHONPATH={quote(str(CHECKOUT))} exec python filling_target.py {SPEC}")
    try:
        guest.modprobe("nvme-tcp")
        target = SimulatedTarget(guest, {subsystem_name(spec): process.wait_for("^nvme connect .*$")[0]})
        with target.connected(SPEC) as node:
            return read_both(bench, spec.serial, node, EVERY_DRIVE | NOT_IN_QEMU, filled=True)
    finally:
        process.signal(signal.SIGKILL)


@pytest.fixture(params=["of_qemu", "of_simulator"])
def pages(request):
    return request.getfixturevalue(request.param)


def unsigned(text):
    """nvme-cli 2.3 prints many fields of 32 bits with a sign."""
    return int(text) % 2**32 if text.startswith("-") else int(text)


def both(pages, method):
    ours, theirs = pages[method]
    return ours, json.loads(
        theirs[theirs.index("{") :], strict=False, parse_int=unsigned, parse_float=lambda n: int(float(n))
    )


def assert_agree(ours, theirs, pairs):
    """Each of `pairs` is FIELD=KEY, or FIELD=KEY:HOW with a conversion of `HOW` or the bits to take."""
    due = {}
    for name, key, how in re.findall(r"(\w+)=([\w.]+):?(\S*)", pairs):
        value = theirs[key.replace(".", " ")]
        if how in HOW:
            value = HOW[how](value)
        elif how:
            first, last = int(how.partition("-")[0]), int(how.rpartition("-")[2])
            value = value % 2 ** (last + 1) >> first
        # nvme-cli prints a number of 128 bits as text.
        due[name] = int(value) if isinstance(ours[name], int) else value
    assert {name: ours[name] for name in due} == due


HOW = {
    "+1": lambda n: n + 1,
    "own": lambda n: n + 1 if n else None,
    "limit": lambda n: n or None,
    "pages": lambda n: 4096 << n if n else None,
    "power": lambda n: 2**n,
    "sizes": lambda n: [2 ** (n % 16), 2 ** (n // 16)],
    "4KiB": lambda n: 4096 * n,
    "64KiB": lambda n: 65536 * n,
    "us": lambda n: n / 1e6,
    "tenths": lambda n: n / 10,
    "minutes": lambda n: 60 * n,
    "text": str.strip,
    "hex": lambda text: text.replace("-", ""),
}
CONTROLLER = """
    vendor_id=vid subsystem_vendor_id=ssvid serial=sn:text model=mn:text firmware=fr:text
    arbitration_burst=rab:power ieee_oui=ieee multipath_capabilities=cmic max_transfer_bytes=mdts:pages
    controller_id=cntlid tertiary_version=ver:0-7 rtd3_resume_s=rtd3r:us rtd3_entry_s=rtd3e:us
    optional_events=oaes attributes=ctratt has_uuid_list=ctratt:9 read_recovery_levels=rrls
    controller_type=cntrltype fru_guid=fguid:hex subsystem_report=nvmsr vpd_write_cycles=vwci
    management_endpoints=mec optional_admin_commands=oacs abort_limit=acl:+1 event_request_limit=aerl:+1
    firmware_slot_count=frmw:1-3 has_smart_per_namespace=lpa:0 has_command_effects=lpa:1 has_log_offsets=lpa:2
    error_log_entries=elpe:+1 power_state_count=npss:+1 has_standard_vendor_admin_format=avscc:0
    has_autonomous_power_states=apsta:0 warning_temperature_kelvin=wctemp critical_temperature_kelvin=cctemp
    host_memory_preferred_bytes=hmpre:4KiB host_memory_least_bytes=hmmin:4KiB total_bytes=tnvmcap
    unallocated_bytes=unvmcap replay_protected_memory=rpmbs extended_self_test_s=edstt:minutes
    self_test_options=dsto keep_alive_granule_s=kas:tenths has_thermal_management=hctma:0
    least_thermal_limit_kelvin=mntmt most_thermal_limit_kelvin=mxtmt sanitize_capabilities=sanicap
    host_memory_least_entry_bytes=hmminds:4KiB host_memory_most_entries=hmmaxd last_nvm_set=nsetidmax
    last_endurance_group=endgidmax ana_transition_s=anatt ana_capabilities=anacap last_ana_group=anagrpmax
    ana_groups=nanagrpid event_log_bytes=pels:64KiB domain=domainid max_endurance_group_bytes=megcap
    submission_entry_bytes=sqes:sizes completion_entry_bytes=cqes:sizes max_outstanding_commands=maxcmd
    max_namespaces=nn optional_io_commands=oncs fused_operations=fuses format_attributes=fna
    has_write_cache=vwc:0 flush_to_all=vwc:1-2 atomic_blocks=awun:+1 power_fail_atomic_blocks=awupf:+1
    has_standard_vendor_io_format=icsvscc:0 write_protection_capabilities=nwpc
    compare_and_write_blocks=acwu:+1 copy_formats=ocfs sgl_support=sgls max_allowed_namespaces=mnan
    max_domain_attachments=maxdna max_controller_attachments=maxcna subsystem_nqn=subnqn
"""
POWER_STATE = """
    entry_latency_s=entry_lat:us exit_latency_s=exit_lat:us active_workload=active_power_work
    read_throughput_rank=read_tput:0-4 read_latency_rank=read_lat:0-4
    write_throughput_rank=write_tput:0-4 write_latency_rank=write_lat:0-4
"""
NAMESPACE = """
    blocks=nsze capacity_blocks=ncap blocks_in_use=nuse is_thin=nsfeat:0 has_own_atomic_sizes=nsfeat:1
    format_count=nlbaf:+1 format_index=flbas:0-3 metadata_capabilities=mc protection_capabilities=dpc
    protection_type=dps:0-2 is_shared=nmic:0 reservation_capabilities=rescap format_left_percent=fpi:0-6
    deallocation_features=dlfeat atomic_blocks=nawun:own power_fail_atomic_blocks=nawupf:own
    compare_and_write_blocks=nacwu:own atomic_boundary_blocks=nabsn:own atomic_boundary_offset=nabo
    power_fail_boundary_blocks=nabspf:own optimal_boundary_blocks=noiob capacity_bytes=nvmcap
    is_write_protected=nsattr:0 nvm_set=nvmsetid max_copy_range_blocks=mssrl max_copy_blocks=mcl
    max_copy_ranges=msrc:+1 unique_format_count=nulbaf ana_group=anagrpid endurance_group=endgid
    eui64=eui64 nguid=nguid
"""
PREFERRED = """
    preferred_write_blocks=npwg:+1 preferred_write_alignment=npwa:+1 preferred_trim_blocks=npdg:+1
    preferred_trim_alignment=npda:+1 optimal_write_blocks=nows:+1
"""
LIMITS = """
    verify_bytes=vsl:pages write_zeroes_bytes=wzsl:pages write_uncorrectable_bytes=wusl:pages
    trim_ranges=dmrl:limit trim_range_blocks=dmrsl:limit trim_blocks=dmsl:limit
"""
ERROR = """
    count=error_count queue=sqid command_id=cmdid status=status_field:0-10 more=status_field:13
    do_not_retry=status_field:14 parameter_location=parm_error_location lba=lba nsid=nsid vendor_log=vs
    transport_type=trtype command_specific=cs transport_specific=trtype_spec_info
"""
SMART = """
    critical_warning=critical_warning temperature_kelvin=temperature spare_percent=avail_spare
    spare_threshold_percent=spare_thresh percentage_used=percent_used
    endurance_group_warning=endurance_grp_critical_warning_summary data_units_read=data_units_read
    data_units_written=data_units_written host_reads=host_read_commands host_writes=host_write_commands
    busy_minutes=controller_busy_time power_cycles=power_cycles power_on_hours=power_on_hours
    unsafe_shutdowns=unsafe_shutdowns media_errors=media_errors error_log_entries=num_err_log_entries
    warning_temperature_minutes=warning_temp_time critical_temperature_minutes=critical_comp_time
"""
SELF_TEST = """
    outcome=Self.test.result code=Self.test.code valid_fields=Valid.Diagnostic.Information
    power_on_hours=Power.on.hours nsid=Namespace.Identifier failing_lba=Failing.LBA
    status_code_type=Status.Code.Type:0-2 status_code=Status.Code vendor_specific=Vendor.Specific
"""
EVENT_LOG = """
    log=log_id event_count=total_num_of_events total_bytes=total_log_len revision=log_revision
    timestamp_ms=timestamp:0-47 power_on_hours=power_on_hours power_cycles=power_cycle_count vendor_id=pci_vid
    subsystem_vendor_id=pci_ssvid generation=gen_number
    reporting_context=rci
"""
# Without ctrl_id, which nvme-cli overwrites with the one in a reset event's data.
EVENT = """
    revision=event_type_rev timestamp_ms=event_time_stamp:0-47 port=port_id
    vendor_bytes=vu_info_len body_bytes=event_len
"""


def test_identify_controller(pages):
    ours, theirs = both(pages, "controller")
    assert_agree(ours, theirs, CONTROLLER)
    assert ours["version"] == [theirs["ver"] >> 16, theirs["ver"] >> 8 & 0xFF]
    assert ours["retry_delays"] == [theirs[f"crdt{n}"] for n in (1, 2, 3)]
    for state, it in zip(ours["power_states"], theirs["psds"], strict=True):
        assert_agree(state, it, POWER_STATE)
        flags = it["flags"] if "flags" in it else it["max_power_scale"] | it["non-operational_state"] << 1
        assert state["max_watts"] == it["max_power"] / (10_000 if flags & 1 else 100)
        assert state["operational"] == (not flags & 2)
        for kind in ("idle", "active"):
            scale = {1: 10_000, 2: 100}.get(it[f"{kind}_scale"])
            assert state[f"{kind}_watts"] == (scale and it[f"{kind}_power"] / scale)


def test_identify_namespace(pages):
    ours, theirs = both(pages, "namespace")
    assert_agree(ours, theirs, NAMESPACE + PREFERRED * ours["has_preferred_sizes"])
    formats = [list(each.values())[:3] for each in ours["lba_formats"][: ours["format_count"]]]
    assert formats == [[it["ms"], 2 ** it["ds"], it["rp"]] for it in theirs["lbafs"][: theirs["nlbaf"] + 1]]


def test_namespace_list_descriptors_and_limits(pages):
    ours, theirs = both(pages, "namespaces")
    assert ours == [it["nsid"] for it in theirs["nsid_list"]]
    ours, theirs = both(pages, "descriptors")
    assert [(kind, len(value) // 2) for kind, value in ours] == [
        (it["nidt"], it["nidl"]) for it in theirs["ns-descs"]
    ]
    for (_, value), it in zip(ours, theirs["ns-descs"], strict=True):
        assert int(value, 16) == int(str(it[it["type"]]).replace("-", ""), 16)
    assert_agree(*both(pages, "command_set_limits"), LIMITS)


def test_error_log(pages):
    ours, theirs = both(pages, "error_log")
    for entry, it in zip(ours, [it for it in theirs["errors"] if it["error_count"]], strict=True):
        assert_agree(entry, it, ERROR)


def test_smart_log(pages):
    ours, theirs = both(pages, "smart_log")
    assert_agree(ours, theirs, SMART)
    assert ours["sensors_kelvin"] == [theirs.get(f"temperature_sensor_{n}", 0) for n in range(1, 9)]
    assert ours["thermal_transitions"] == [theirs[f"thm_temp{n}_trans_count"] for n in (1, 2)]
    assert ours["thermal_seconds"] == [theirs[f"thm_temp{n}_total_time"] for n in (1, 2)]


def test_firmware_slots(pages):
    ours, theirs = both(pages, "firmware_slots")
    (slots,) = theirs.values()
    assert ours["active"] == slots.pop("Active Firmware Slot (afi)") & 0b111
    revisions = {key[-1]: int(text.split()[0]).to_bytes(8, "little") for key, text in slots.items()}
    assert ours["revisions"] == {slot: raw.decode().strip() for slot, raw in revisions.items()}


def as_dword(effects):
    shifts = {"supported": 0, "changes_data": 1, "changes_namespace": 2, "changes_inventory": 3}
    shifts |= {"changes_controller": 4, "runs_alone": 16, "takes_uuid": 19, "scope": 20}
    return sum(effects[name] << shift for name, shift in shifts.items())


def test_command_effects(pages):
    ours, theirs = pages["command_effects"]
    for kind, prefix in (("admin", "ACS"), ("io", "IOCS")):
        listed = {
            opcode: int(bits) for opcode, bits in re.findall(rf'"{prefix}_(\d+)[^"]*":\s*(\d+)', theirs)
        }
        assert {opcode: as_dword(each) for opcode, each in ours[kind].items()} == listed


def test_supported_logs_and_features(of_simulator):
    ours, theirs = of_simulator["supported_logs"]
    assert ours == [int(number, 16) for number in re.findall(r"LID 0x(\w+)", theirs)]
    ours, theirs = both(of_simulator, "feature_effects")
    listed = {key[4:]: bits for it in theirs["fid_support"] for key, bits in it.items()}
    assert {feature: as_dword(each) for feature, each in ours.items()} == listed


def test_self_test_log(of_simulator):
    ours, theirs = both(of_simulator, "self_test_log")
    assert ours["running"] == theirs["Current Device Self-Test Operation"]
    assert ours["done_percent"] == theirs["Current Device Self-Test Completion"] & 0x7F
    used = [it for it in theirs["List of Valid Reports"] if it["Self test result"] != 0xF]
    for result, it in zip(ours["results"], used, strict=True):
        assert_agree(result, it, SELF_TEST)
    assert ours["results"][0]["segment"] == used[0]["Segment number"]


def test_sanitize_log(of_simulator):
    ours, theirs = both(of_simulator, "sanitize_log")
    (log,) = theirs.values()
    assert (ours["progress"] * 0x10000, ours["cdw10"]) == (log["sprog"], log["cdw10_info"])
    assert_agree(ours, log["sstat"], "all_data_erased=global_erased overwrite_passes=no_cmplted_passes")
    assert log["sstat"]["status"].startswith(f"({ours['status']})")
    assert ours["estimates_s"] == [seconds for key, seconds in log.items() if key.startswith("time_")]


def test_persistent_event_log(of_simulator):
    ours, theirs = both(of_simulator, "event_log")
    assert_agree(ours, theirs, EVENT_LOG)
    # nvme-cli 2.3 may print other bytes after these.
    for name, key in (("serial", "sn"), ("model", "mn"), ("subsystem_nqn", "subnqn")):
        assert ours[name] and theirs[key].startswith(ours[name])
    assert len(ours["events"]) == 2
    # nvme-cli leaves out an event that ends where the log does.
    for event, it in zip(ours["events"], theirs["list_of_event_entries"], strict=False):
        assert_agree(event, it, EVENT)
        assert event["header_bytes"] == it["event_header_len"] + 3
    assert theirs["list_of_event_entries"]


@pytest.mark.parametrize(
    ("command", "as_json"),
    [("nvme smart-log", "-o json"), ("nvme smart-log -H", "-o json"), ("smartctl -x", "--json")],
)
def test_the_text_of_a_tool_gives_the_health_of_its_json(bench, command, as_json):
    node = bench.guest.node("GUESTNVME")
    lines = (f"{command} {node}", f"{command.removesuffix(' -H')} {as_json} {node}")
    text, document = (from_text(bench.guest.run(line).output).health for line in lines)
    assert text.host_written_bytes is not None
    # The kernel may read in between, and only newer JSON has the limit.
    unlike = dict.fromkeys(("host_read_bytes", "temperature_limit_c"))
    assert replace(text, **unlike) == replace(document, **unlike)
