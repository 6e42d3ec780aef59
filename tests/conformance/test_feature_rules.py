"""Features, temperature, power, self-tests, Sanitize and firmware."""

import pytest

import ssdgate.suites.conformance.test_nvme_features
import ssdgate.suites.conformance.test_nvme_firmware
import ssdgate.suites.conformance.test_nvme_power
import ssdgate.suites.conformance.test_nvme_sanitize
import ssdgate.suites.conformance.test_nvme_self_test  # noqa: F401
from ssdgate.nvme import Log, features, get_log
from ssdgate.suites.conformance.rules import RULES
from tests.conformance.trying import assert_broken, own_checks, run_rule
from tests.suites.running import open_drive, run_test

GET, SET, CONTROLLER = "admin=0x0a", "admin=9", "admin=6/cdw10=1"
SELF_TESTS, SANITIZE_LOG = "admin=2/cdw10=6:0xff", "admin=2/cdw10=0x81:0xff"
BINDING = {
    "FT-1": f"{GET}/cdw10=9/status=2",
    "FT-2": f"{GET}/cdw10=0/status=0",
    "FT-3": f"{GET}/cdw10=0x301/result=4",
    "FT-4": f"{GET}/cdw10=0x704/status=0",
    "FT-5": f"{GET}/cdw10=0x204/nth=2/result=1",
    "FT-6": f"{SET}/gives=0x10d/status=0",
    "FT-7": f"{GET}/cdw10=4/from=4/result=1",
    "FT-8": f"{GET}/cdw10=4/from=3/result=1",
    "FT-9": f"{SET}/gives=0x10f/status=2",
    "FT-10": f"{SET}/cdw10=8/skip",
    "FT-11": f"{SET}/cdw10=6/skip",
    "FT-12": f"{SET}/cdw10=7/status=0",
    "FT-13": f"{SET}/cdw10=0x0e/skip",
    "NS-6": "io=1/gives=0x20/status=0",
    "TP-1": f"{GET}/cdw10=0x104/result=1",
    "TP-2": f"{SET}/cdw10=4/skip",
    "TP-3": f"{SET}/cdw10=4/skip",
    "TP-4": f"{SET}/cdw10=4/gives=2/status=0",
    "TP-5": f"{SET}/cdw10=0x0b/cdw11=0:2/skip",
    "TP-6": f"{SET}/cdw10=2/cdw11=2/skip",
    "TP-7": f"{SET}/cdw10=2/cdw11=5/status=0",
    "TP-8": "io=2/from=6/flip=0:1",
    "TP-9": f"{GET}/cdw10=0x0c/from=2/flip=1:1",
    "TP-10": f"{SET}/cdw10=0x10/gives=2/status=0",
    "ST-1": f"{SELF_TESTS}/set=536:0",
    "ST-2": "admin=0x14/gives=0x11d/status=0",
    "ST-3": "admin=0x14/cdw10=0xf/nth=2/skip",
    "ST-4": f"{SELF_TESTS}/flip=4:3",
    "ST-5": "admin=0x80/skip",
    "ST-6": "admin=0x14/gives=0x0b/status=2",
    "SN-1": f"{SANITIZE_LOG}/flip=4:8",
    "SN-2": "io=1/gives=0x1d/status=0",
    "SN-3": f"{SANITIZE_LOG}/from=4/set=2:3",
    "SN-4": f"{SANITIZE_LOG}/set=3:1",
    "SN-5": "admin=0x84/gives=2/status=0",
    "SN-6": "io=2/flip=511:1",
    "FW-1": "admin=0x10/gives=0x106/status=0",
}
ADVISORY = {
    "FT-4": f"{GET}/cdw10=0x704/status=1",
    "FT-10": f"{SET}/cdw10=8/status=0x10e",
    "FT-11": f"{CONTROLLER}/set=525:6/set=81:0x104:2",
    "TP-4": f"{SET}/cdw10=4/gives=2/status=1",
    "TP-5": f"{SET}/cdw10=0x0b/skip",
    "TP-7": f"{SET}/cdw10=2/cdw11=5/status=0x10e",
    "TP-8": f"{CONTROLLER}/set=2184:1:4",
    "TP-9": f"{SET}/cdw10=0x0c/gives=2/status=0",
    "ST-1": "+".join(f"{SELF_TESTS}/nth={n}/set=0:1" for n in range(5, 40)),
    "ST-3": f"{SELF_TESTS}/nth=5/set=4:0x10",
    "ST-4": f"{SELF_TESTS}/nth=5/set=4:0x10",
    "ST-6": "admin=0x14/cdw10=0/status=1",
    "SN-1": f"{SANITIZE_LOG}/nth=8/set=0:0:2",
    "SN-5": "admin=0x84/gives=2/status=1",
    "FW-2": "admin=0x11/status=0",
}
NOTHING_SAVED = f"{GET}/cdw10=0x304/result=1"
# What a sound drive may do, with the outcome of the rule.
LEGAL = [
    ("FT-1", f"{CONTROLLER}/set=1792:4+{GET}/cdw10=8/status=2", "pass"),  # on a fabric
    ("FT-3", f"{GET}/cdw10=0x301/result=4+{SET}/cdw10=1/status=0x10e", "pass"),
    ("FT-5", f"{SET}/cdw10=4/skip/status=0x10e", "unsupported"),
    ("FT-7", NOTHING_SAVED, "pass"),  # by feature 10h
    ("FT-7", f"{NOTHING_SAVED}+{GET}/cdw10=0x310/result=1", "unsupported"),
    ("FT-8", f"{CONTROLLER}/flip=520:0x10", "pass"),  # without Select
    ("FT-11", f"{CONTROLLER}/set=525:6+{GET}/cdw10=6/status=2+{SET}/cdw10=6/skip/status=2", "pass"),
    ("TP-5", f"{CONTROLLER}/set=92:0:4", "unsupported"),
    ("TP-6", f"{CONTROLLER}/set=263:0+{SET}/cdw10=2/status=0x10e", "pass"),
    ("SN-2", f"{SANITIZE_LOG}/nth=2/set=2:1", "unsupported"),  # it ended first
    ("SN-4", "admin=0x84/skip/status=0x286", "unsupported"),
    ("SN-6", f"{CONTROLLER}/set=331:0x20", "unsupported"),
]


@pytest.mark.parametrize("rule", BINDING)
def test_a_binding_rule_fails(rule):
    assert_broken(rule, BINDING[rule], advisory=False)


@pytest.mark.parametrize("rule", ADVISORY)
def test_an_advisory_rule_warns(rule):
    assert_broken(rule, ADVISORY[rule], advisory=True)


@pytest.mark.parametrize(("rule", "spoil", "outcome"), LEGAL)
def test_what_a_drive_may_do_breaks_no_rule(rule, spoil, outcome):
    test = run_rule(rule, f"spoil={spoil}")
    assert (test.outcome, [check for check in own_checks(test) if not check.passed]) == (outcome, [])


def test_the_rules_leave_the_drive_as_they_found_it(tmp_path):
    def settings():
        send = opened.channel.send
        asked = (
            features.get(it, select, nsid=1) for it in features.Feature if it != 0x0E for select in (0, 2)
        )
        replies = [send(command) for command in asked]
        return [(each.result, each.data) for each in replies], send(get_log(Log.SELF_TEST, 4)).data

    with open_drive(tmp_path, "seed=0") as opened:
        before = settings()
        for rule in (RULES[each] for each in BINDING):
            name = f"conformance::test_{rule.id.replace('-', '').lower()}_{rule.name}"
            assert (run_test(opened, name).outcome, settings()) == ("pass", before), rule.id
