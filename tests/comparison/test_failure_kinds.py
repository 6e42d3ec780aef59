"""A failure of another kind is new."""

import pytest

from ssdgate.comparison.change import failure_kinds
from ssdgate.comparison.compare import compare
from ssdgate.record.checks import describe
from ssdgate.testing import run_suite
from tests.comparison.made_up_runs import POLICY, Runs, at_most

KINDS = [
    ("the drive hung: no answer to 'format' within 30.0 s", "random write: no I/O completed for 1 min."),
    ("the drive vanished: the kernel has dropped /dev/sdb", "the drive vanished, and did not come back"),
    ("fill: wrong data was read back at LBA 7.", "fill: wrong data was read back at LBAs 8-15, 40."),
    ("the drive failed 'format': Internal Error", "the drive failed 'format': Internal Error (0/06)"),
    ("the drive failed 'write': Write Fault",) * 2,
    ("I/O failed at t=3.0 s during fill: EIO", "I/O failed at t=71.5 s during fill: EIO"),
    ("the drive reports that the sanitize failed",) * 2,
    ("a self-test still runs after 600 s", "a self-test still runs after 601 s"),
    ("assert 3 > 5\n +  where 3 = f() (test_a.py:7)", "assert 4.5 > 5\n +  where 4.5 = f() (test_a.py:7)"),
    ("assert 3 > 5 (test_a.py:8)",) * 2,
    ("block 5 took 900 ms\nassert False (test_a.py:7)", "block 9 took 1.20 s\nassert False (test_a.py:9)"),
    ("the log is empty\nassert False (test_a.py:7)",) * 2,
]
"""Two messages of each kind."""


@pytest.fixture
def run(tmp_path):
    return Runs(tmp_path)


def verdict(old, new):
    return compare([old], new, POLICY.compare).verdict


@pytest.mark.parametrize("release", ["0.1", "later"])
def test_only_a_failure_of_the_same_kind_is_known(run, release):
    olds = [run(outcome="fail", reason=it, errors=None if release == "0.1" else [it]) for it, _ in KINDS]
    news = [run(outcome="fail", reason=it, errors=[it]) for _, it in KINDS]
    known = [[at for at, old in enumerate(olds) if verdict(old, new) == "pass"] for new in news]
    assert known == [[at] for at in range(len(KINDS))]


@pytest.mark.parametrize("errors", [None, ["the drive hung"]])
def test_a_known_broken_check_does_not_excuse_a_hang(run, errors):
    check = at_most("a.max_time", 2, 1).model_copy(update={"detail": "Two\nlines."})
    old = run(outcome="fail", checks=[check], reason=describe(check))
    new = run(outcome="fail", checks=[check], reason=f"the drive hung\n{describe(check)}", errors=errors)
    assert failure_kinds(old.record.tests[0]) == {"a.max_time"}
    assert failure_kinds(new.record.tests[0]) == {"a.max_time", "a hang"}
    assert (verdict(old, new), verdict(new, old)) == ("fail", "pass")


def test_a_waived_failure_is_known_and_has_no_kind(run):
    old = run(outcome="fail", waived=True, reason="assert 1 > 2 (test_a.py:7) (waived: bug 4)", errors=[])
    assert failure_kinds(old.record.tests[0]) == set()
    assert verdict(old, run(outcome="fail", reason="assert 0 > 2 (test_a.py:7)")) == "pass"


def test_the_simulators_faults_differ_in_kind():
    def kinds(fault):
        tests = run_suite("erase", drive=f"sim:steady,capacity=1GB,fault={fault}").tests
        failed = next(test for test in tests.values() if test.outcome == "fail")
        assert failure_kinds(failed) == failure_kinds(failed.model_copy(update={"errors": None}))
        return failure_kinds(failed)

    assert kinds("hang") == {"a hang"}
    assert [kind[:20] for kind in kinds("erase-fails")] == ["the refused command "]
