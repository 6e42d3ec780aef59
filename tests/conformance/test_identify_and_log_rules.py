import struct
from dataclasses import astuple, dataclass

import pytest

import ssdgate.suites.conformance.test_nvme_identify
import ssdgate.suites.conformance.test_nvme_logs  # noqa: F401
from ssdgate.errors import Refused, Unsupported
from ssdgate.nvme import ALL_NAMESPACES, Layout
from ssdgate.protocol.nvme import identify, log_pages
from ssdgate.suites.conformance.rules import RULES
from tests.conformance.trying import assert_broken, own_checks, run_rule
from tests.support import SMALL, little, page

CONTROLLER, NAMESPACE = "admin=6/cdw10=1", "admin=6/cdw10=0/nsid=1"


def log(number, mask=0xFF):
    return f"admin=2/cdw10={number}:{mask}"


BINDING = {
    "ID-1": f"{CONTROLLER}/set=63:0",
    "ID-2": f"{CONTROLLER}/set=513:0x34",
    "ID-3": f"{CONTROLLER}/set=268:0:2",
    "ID-4": f"{CONTROLLER}/set=768:0",
    "ID-5": f"{CONTROLLER}/set=525:1",
    "ID-6": f"{CONTROLLER}/flip={2048 + 3 * 32 + 3}:1",  # 0.05 W becomes 5 W
    "ID-7": f"{CONTROLLER}/set=311:1",
    "ID-8": f"{NAMESPACE}/set=23:1",
    "ID-9": f"{NAMESPACE}/set=29:1",
    "ID-10": f"{CONTROLLER}/set=528:7",
    "ID-11": "admin=6/cdw10=0/nsid=5/status=0",
    "ID-12": "admin=6/cdw10=0/nsid=2/set=4095:1",
    "ID-13": "admin=6/cdw10=0/nsid=0xffffffff/status=0xb",
    "ID-14": "admin=6/cdw10=2/nsid=1/set=0:1",
    "ID-15": "admin=6/cdw10=3/flip=4:1",
    "ID-16": "admin=6/cdw10=0xff/status=0",
    "LG-1": f"{log(3)}/status=6",
    "LG-2": f"{log(3)}/set=600:1",
    "LG-3": f"{log(3)}/cdw12=8/set=0:1",
    "LG-4": f"{log(0x6F)}/status=0",
    "LG-5": f"{log(2)}/nsid=5/status=0",
    "LG-8": f"{log(2)}/set=3:101",
    "LG-9": "io=0x0c/skip",
    "LG-10": f"{log(2)}/set=80:7:8",
    "LG-11": f"{log(1)}/set=12:4:2",
    "LG-13": f"{log(5)}/flip=1028:2",
    "TL-1": f"{log(7)}/nth=3/flip=512:1",
    "TL-2": f"{log(7)}/cdw12=256/status=0",
    "TL-3": f"{log(8)}/nth=1/set=382:1",
    "PE-1": f"{log(0x10D, 0x3FF)}/gives=0xc/status=0",
}
ADVISORY = {
    "ID-1": f"{CONTROLLER}/set=24:0x20",
    "ID-2": f"{CONTROLLER}/set=80:0:4",
    "ID-3": f"{CONTROLLER}/set=266:400:2",
    "ID-6": f"{CONTROLLER}/flip=2051:2",
    "ID-8": f"{NAMESPACE}/set=8:1000:8",
    "ID-10": f"{NAMESPACE}/flip=24:2/set=34:1/set=36:7",
    "ID-13": f"{CONTROLLER}/flip=256:8",
    "ID-14": "admin=6/cdw10=2/nsid=0xfffffffe/status=0",
    "LG-3": f"{CONTROLLER}/set=80:0x10300:4+{log(3)}/cdw12=516/status=0",
    "LG-4": f"{log(0x6F)}/status=2",
    "LG-5": f"{CONTROLLER}/flip=261:1",
    "LG-6": f"{log(3)}/nsid=1/status=0",
    "LG-7": f"{log(3)}/flip=8:1",
    "LG-8": f"{log(2)}/set=3:5",
    "LG-9": f"{log(2)}/from=9/set=33:1",
    "LG-10": f"{log(2)}/from=9/set=49:1",
    "LG-11": f"{log(1)}/set=1:1",
    "LG-12": f"{log(5)}/flip={1024 + 4 * 5}:1",
    "LG-13": f"{log(5)}/flip=1032:2",
    "LG-14": "admin=0x0a/cdw10=1/status=2",
    "LG-15": f"{log(2)}/from=4/set=112:9",
    "PE-1": f"{log(0x10D, 0x3FF)}/set=4:9",
    "PE-2": "admin=0x80/skip",
}
OWN = [each for each in RULES.values() if each.id[:2] in ("ID", "LG", "TL", "PE")]


def test_each_part_of_each_rule_has_a_spoil():
    assert len(OWN) == 36
    assert BINDING.keys() == {each.id for each in OWN if each.binding}
    assert ADVISORY.keys() == {each.id for each in OWN if each.advisory}


@pytest.mark.parametrize("rule", BINDING)
def test_a_binding_rule_fails(rule):
    assert_broken(rule, BINDING[rule], advisory=False)


@pytest.mark.parametrize("rule", ADVISORY)
def test_an_advisory_rule_warns(rule):
    assert_broken(rule, ADVISORY[rule], advisory=True)


@pytest.mark.parametrize(
    ("rule", "option"),
    [
        ("LG-9", "quirk=counters-lag"),
        ("LG-2", f"spoil={log(3)}/nth=1/status=0xf"),  # a fabric refuses the longer buffer
        ("ID-6", f"spoil={CONTROLLER}/set=2048:0:2"),  # a power that is not reported
        ("ID-8", f"spoil={NAMESPACE}/flip=24:1/set=8:1000:8"),
        ("LG-11", f"spoil={CONTROLLER}/flip=520:2"),  # without Write Uncorrectable
        ("PE-2", "quirk=frozen"),
    ],
)
def test_what_a_drive_may_do_breaks_nothing(rule, option):
    test = run_rule(rule, option)
    assert test.outcome == "pass" and all(check.passed for check in own_checks(test)), own_checks(test)


@pytest.mark.parametrize(
    ("rule", "spoil"),
    [
        ("LG-9", f"{log(2)}/set=32:0:8"),
        ("ID-4", f"{CONTROLLER}/set=80:0x10200:4"),
        ("ID-12", f"{CONTROLLER}/set=516:1:4"),
        ("LG-12", f"{CONTROLLER}/flip=261:2"),
    ],
)
def test_a_rule_that_cannot_be_tried_is_unsupported(rule, spoil):
    assert run_rule(rule, f"spoil={spoil}").outcome == "unsupported"


def test_a_layout_has_bytes_rows_of_numbers_and_tables():
    @dataclass(frozen=True)
    class Entry(Layout):
        name: bytes = Layout.at(0, 2)
        sizes: tuple[int, ...] = Layout.numbers(2, 2, 2)

    table = b"a \1\0\0\2" + b"\0b\xff\xff\3\0" + b"rest"
    assert Entry.read_all(table, 6) == [Entry(b"a ", (1, 512)), Entry(b"\0b", (0xFFFF, 3))]


def test_a_power_state_has_a_scale_for_each_power():
    second = struct.pack("<HxBII4BHBxHB", 50, 3, 1500, 2_000_000, 1, 2, 3, 4, 25, 0x40, 700, 0x82)
    first, last = identify.controller(
        page(4096, {263: b"\1", 2048: little(825, 2), 2080: second})
    ).power_states
    assert (first.max_watts, first.operational, first.idle_watts) == (8.25, True, None)
    assert astuple(last) == (0.005, False, 0.0015, 2, 1, 2, 3, 4, 0.0025, 7, 2)


def test_descriptors_end_at_a_length_of_zero():
    listed = b"\x09\2\0\0ab" + b"\4\1\0\0\2" + b"\1\0\0\0" + b"\3\1\0\0x"
    assert identify.descriptors(listed.ljust(4096, b"\0")) == [(9, b"ab"), (4, b"\2")]


@pytest.mark.parametrize(("count", "cut", "kept"), [(2, 0, 2), (1, 0, 1), (9, 0, 2), (2, 1, 1), (2, 20, 1)])
def test_events_follow_their_own_lengths(count, cut, kept):
    first = page(28, {0: b"\4\1\x19", 6: little(2**40, 6), 20: b"\2\0\5\0"}) + b"VVabc"
    whole = (
        page(512, {4: little(count, 4), 480: b"\x90\1"})
        + first
        + page(24, {0: b"\7\1\x15", 22: b"\1"})
        + b"z"
    )
    found = log_pages.event_log(whole[: len(whole) - cut])
    events = [(each.type, each.timestamp_ms, each.data) for each in found.events]
    assert events == [(4, 2**40, b"abc"), (7, 0, b"z")][:kept]
    assert found.supported_types == {4, 7, 8}


@pytest.mark.parametrize(
    ("method", "arguments", "name", "nsid", "cdw10"),
    [
        ("namespace", {}, "identify namespace", 1, 0),
        ("descriptors", {}, "identify descriptors", 1, 3),
        ("command_set_limits", {}, "identify command set limits", 0, 6),
        ("supported_logs", {}, "read supported logs log", ALL_NAMESPACES, 0x00FF_0000),
        ("error_log", {}, "read error log", ALL_NAMESPACES, 0x03FF_0001),
        ("smart_log", {}, "read smart log", ALL_NAMESPACES, 0x007F_0002),
        ("smart_log", {"nsid": 1}, "read smart log", 1, 0x007F_0002),
        ("changed_namespaces", {}, "read changed namespaces log", ALL_NAMESPACES, 0x03FF_8004),
        ("command_effects", {}, "read command effects log", ALL_NAMESPACES, 0x03FF_0005),
        ("self_test_log", {}, "read self test log", ALL_NAMESPACES, 0x008C_0006),
        ("telemetry_header", {}, "read telemetry log", 0, 0x007F_0007),
        ("telemetry_header", {"create": True}, "read telemetry log", 0, 0x007F_0107),
        ("controller_telemetry_header", {}, "read controller telemetry log", 0, 0x007F_8008),
        ("event_log", {}, "read persistent events log", ALL_NAMESPACES, 0x007F_020D),
        ("feature_effects", {}, "read feature effects log", ALL_NAMESPACES, 0x00FF_0012),
        ("sanitize_log", {}, "read sanitize log", ALL_NAMESPACES, 0x007F_0081),
        (
            "get_log",
            {"log": 0xC0, "length": 8, "nsid": 0, "specific": 0x7F, "retain": True},
            "read ocp smart log",
            0,
            0x0001_FFC0,
        ),
    ],
)
def test_the_words_of_a_typed_page(new_rig, method, arguments, name, nsid, cdw10):
    rig = new_rig(SMALL, erase=())
    rig.drive._interface.capabilities |= {"self-test"}  # which the rig hides
    getattr(rig.drive.nvme, method)(**arguments)
    last = rig.backend.received[-1]
    assert (last.name, last.nsid, *last.words.values()) == (name, nsid, cdw10, 0, 0, 0, 0, 0)


@pytest.mark.parametrize(
    "method",
    [
        *("descriptors", "supported_logs", "changed_namespaces", "command_effects", "self_test_log"),
        *("telemetry_header", "controller_telemetry_header", "event_log", "feature_effects", "sanitize_log"),
    ],
)
@pytest.mark.parametrize(
    "option", ["interface=sata", f"spoil={CONTROLLER}/set=80:0:4/set=92:0:4/set=256:0:8/set=328:0"]
)
def test_a_page_that_the_drive_lacks_is_unsupported(new_rig, method, option):
    with pytest.raises(Unsupported):
        getattr(new_rig(f"{SMALL},{option}").drive.nvme, method)()


def test_a_wrong_argument_is_not_blamed_on_the_drive(new_rig):
    nvme = new_rig(SMALL).drive.nvme
    with pytest.raises(Refused, match="namespace 2 is not active"):
        nvme.namespace(2)
    with pytest.raises(Refused, match="7 bits"):
        nvme.get_log(2, 512, specific=0x80)
