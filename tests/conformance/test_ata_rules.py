import pytest

from ssdgate.suites.conformance import (  # noqa: F401
    test_ata_identify,
    test_ata_logs,
    test_ata_sectors,
    test_ata_security,
    test_ata_settings,
    test_ata_smart,
)
from ssdgate.suites.conformance.rules import RULES
from tests.conformance.trying import assert_broken, own_checks, run_rule


def word(index, value):
    return f"ata=0xec/set={2 * index}:{value}:2"


def accepted(opcode, *words):
    return "/".join((f"ata={opcode}", *words, "status=0"))


BINDING = {
    "AT-1": "ata=0xec/from=3/flip=511:1",
    "AT-2": word(84, 0x8163),
    "AT-5": "ata=0x25/flip=0:1",
    "AT-9": "ata=0x2f/lba=0/set=0:0",
    "AT-11": accepted(0x2F, "lba=0x70"),
    "AT-12": "ata=0x2f/lba=0x230/flip=8:1",
    "AT-13": "ata=0x2f/lba=0x504/set=2:6",
    "AT-15": "ata=0x2f/lba=0x11/flip=511:1",
    "AT-17": "ata=0xb0/lba=0xc24f06/flip=511:1",
    "AT-18": "ata=0xb0/features=0xda/result=0x100",
    "AT-19": accepted(0xB0, "lba=0"),
    "AT-20": accepted(0xB0, "features=0xd0"),
    "AT-21": "ata=0xb0/lba=0xc24f06/set=2:2",
    "AT-23": "ata=0xb0/features=0xd5/lba=0xc24fe0/set=16:0",
    "AT-24": accepted(1),
    "AT-25": accepted(0xEF, "features=0"),
    "AT-26": "ata=0xef/features=0x82/skip",
    "AT-29": "ata=0x25/flip=0:1",
    "AT-30": accepted(0x35, "lba=0xffffffffffff"),
    "AT-31": "ata=0xca/skip",
    "AT-32": "ata=0x42/lba=0/status=4",
    "AT-33": "ata=0x45/skip",
    "AT-35": "ata=6/count=1/status=4",
    "AT-39": "ata=0xb4/features=0/result=0x8000000000000000",
    "AT-40": "ata=0x27/result=1",
}
ADVISORY = {
    "AT-1": "ata=0xec/set=510:0",
    "AT-3": word(46, 0),
    "AT-4": word(60, 1),
    "AT-5": word(209, 0x4001),
    "AT-6": word(108, 0x6000),
    "AT-7": word(79, 0x0048),
    "AT-8": word(217, 7200),
    "AT-10": "ata=0x47/lba=0x80/flip=9:1",
    "AT-11": accepted(0x2F, "count=0"),
    "AT-12": "ata=0x2f/lba=0x130/flip=20:1",
    "AT-13": "ata=0x2f/lba=0x504/set=15:0x40",
    "AT-14": "ata=0x2f/lba=0x104/set=32:7:6",
    "AT-15": "ata=0x2f/lba=0x11/nth=3/flip=6:1",
    "AT-16": "ata=0x3f/skip",
    "AT-20": word(85, 0x4469),
    "AT-21": word(84, 0x4161),
    "AT-22": "ata=0xb0/lba=0xc24f7f/skip",
    "AT-24": accepted(0),
    "AT-27": "ata=0xef/features=5/skip",
    "AT-28": "ata=0xef/features=0x82/skip",
    "AT-29": "ata=0xe0/skip",
    "AT-31": "ata=0x61/skip",
    "AT-32": accepted(0x42),
    "AT-33": "ata=0x25/gives=0x40/result=1",
    "AT-34": "ata=0x60/gives=0x40/status=4",
    "AT-35": accepted(6, "count=9"),
    "AT-36": accepted(0xF6),
    "AT-37": accepted(0xF4),
    "AT-38": accepted(0xB4, "lba=0"),
    "AT-39": accepted(0x25),
    "AT-40": "ata=0x78/result=1",
}
ALL = [f"AT-{number}" for number in range(1, 41)]


def test_each_part_of_each_rule_has_a_spoil():
    assert set(BINDING) == {rule for rule in ALL if RULES[rule].binding}
    assert set(ADVISORY) == {rule for rule in ALL if RULES[rule].advisory}


@pytest.mark.parametrize("rule", BINDING)
def test_a_binding_rule_fails(rule):
    assert_broken(rule, BINDING[rule], advisory=False)


@pytest.mark.parametrize("rule", ADVISORY)
def test_an_advisory_rule_warns(rule):
    assert_broken(rule, ADVISORY[rule], advisory=True)


@pytest.mark.parametrize(
    ("rule", "quirk"),
    [("AT-36", "frozen"), ("AT-37", "frozen"), ("AT-38", "sanitize-frozen"), ("AT-39", "sanitize-frozen")],
)
def test_a_frozen_drive_is_unsupported(rule, quirk):
    test = run_rule(rule, f"quirk={quirk}")
    assert test.outcome == "unsupported" and "frozen" in test.reason


@pytest.mark.parametrize("rule", ["AT-18", "AT-29", "AT-39", "AT-40"])
@pytest.mark.parametrize("quirk", ["no-registers", "zeroed-registers"])
def test_an_adapter_without_registers_is_the_benchs_fault(rule, quirk):
    test = run_rule(rule, f"quirk={quirk}")
    assert test.outcome == "inconclusive" and all(check.passed for check in own_checks(test))


def test_statistics_that_lag_are_waited_for():
    test = run_rule("AT-14", "quirk=counters-lag+counters-wrap")
    assert [check.passed for check in own_checks(test)] == [True]
