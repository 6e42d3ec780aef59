"""Errors that look like a failed assertion, and whose they are."""

import pytest

TESTS = """
import pytest, helper, pytest_alarm
from ssdgate.run.current_test import _workload_result

@pytest.fixture(scope="module")
def prepared(drive): pass

class NoTrace: trace = None

def test_helper(drive): helper.check(drive)
def test_fail(drive): pytest.fail("wrong data")
def test_raises(drive):
    with pytest.raises(KeyError): drive.flush()
def test_in_a_block(drive):
    with drive._channel.watching(): assert 0, "inside"
def test_own_assert(drive): _workload_result(NoTrace, 0)
def test_timeout(drive): pytest_alarm.ring()
def test_wide_fixture(prepared): pass
"""


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    project.write("test_it.py", TESTS)
    project.write("helper.py", "def check(drive): assert not drive.read(0), 'not empty'")
    project.write("pytest_alarm.py", "import pytest\ndef ring(): pytest.fail('Timeout')")
    return project.gate("test_it.py")


@pytest.mark.parametrize(
    ("name", "outcome", "reason"),
    [
        ("helper", "fail", "not empty"),
        ("fail", "fail", "wrong data"),
        ("raises", "fail", "DID NOT RAISE"),
        ("in_a_block", "fail", "inside"),
        ("own_assert", "inconclusive", "ssdgate broke a rule of its own"),
        ("timeout", "inconclusive", "the plugin pytest_alarm stopped the test: Timeout"),
        ("wide_fixture", "inconclusive", "a module-scoped fixture asks for `drive`"),
    ],
)
def test_outcome(run, name, outcome, reason):
    test = run.test(f"test_{name}")
    assert (test["outcome"], reason in test["reason"]) == (outcome, True), test["reason"]
