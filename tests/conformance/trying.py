"""Runs rules on the simulator, in this process."""

from ssdgate.suites.conformance.rules import RULES
from ssdgate.testing import run_suite


def run_rule(rule_id, *options, settings=()):
    """`options` are those of the simulated drive. Import the rule's test module first."""
    rule = RULES[rule_id]
    name = f"conformance::test_{rule_id.replace('-', '').lower()}_{rule.name}"
    interface = "sata" if rule_id.startswith("AT") else "nvme"
    drive = ",".join(("sim:steady,capacity=64MB", f"interface={interface}", *options))
    return run_suite(name, drive=drive, settings=settings).tests[name]


def own_checks(test):
    return [check for check in test.checks if check.name.startswith("conformance.")]


def assert_broken(rule_id, spoil, *, advisory):
    """The spoil breaks that part of the rule, and the failure says what was sent and what was due."""
    test = run_rule(rule_id, f"spoil={spoil}")
    broken = [check for check in own_checks(test) if check.passed is False and check.advisory == advisory]
    assert broken, (test.outcome, test.reason, own_checks(test))
    assert broken[0].requirement == rule_id
    assert all(word in broken[0].detail for word in ("Sent: ", "Came back: ", "Due: "))
    assert advisory or test.outcome == "fail"
