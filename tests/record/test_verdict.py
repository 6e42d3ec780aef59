import math

import pytest

from ssdgate.analysis.reading import Reading
from ssdgate.record.checks import judge
from ssdgate.record.model import Change, DriveResult, RunComparison, RunRecord, TestResult
from ssdgate.record.verdict import decide, settle


def result(words, drive=""):
    outcome, *marks = words.split()
    measured = outcome in ("pass", "fail") and "empty" not in marks
    return TestResult(
        id="", suite="", drive=drive, outcome=outcome, measured=measured, waived="waived" in marks
    )


@pytest.mark.parametrize(
    ("tests", "finished", "verdict", "reason"),
    [
        (
            ["pass", "unsupported", "not-run waived", "pass empty", "pass"],
            *(True, "pass", "3 tests passed, 1 unsupported, 1 waived"),
        ),
        (["fail waived"], True, "pass", "0 tests passed, 1 waived"),
        (["fail waived empty"], True, "inconclusive", "nothing was measured"),
        (["pass"], False, "inconclusive", "the run did not finish"),
        (["pass", "inconclusive"], True, "inconclusive", "1 test gave no answer"),
        (["pass", "not-run"], True, "inconclusive", "1 test gave no answer"),
        (["unsupported", "not-run waived", "pass empty"], True, "inconclusive", "nothing was measured"),
        ([], True, "inconclusive", "nothing was measured"),
        (["inconclusive", "fail", "pass"], True, "fail", "1 test failed"),
        (["fail", "not-run"], False, "fail", "1 test failed"),
    ],
)
def test_verdict(tests, finished, verdict, reason):
    assert decide([result(each) for each in tests], finished=finished) == (verdict, reason)


def compared(verdict, **outcomes):
    facts = {"test": "", "metric": "", "unit": "", "baseline": 1, "candidate": 1, "change": 0}
    changes = [Change(drive=drive, outcome=outcome, **facts) for drive, outcome in outcomes.items()]
    return RunComparison(verdict=verdict, reason="the baseline", baselines=[], changes=changes)


@pytest.mark.parametrize(
    ("tests", "comparison", "verdicts", "reason"),
    [
        ("pass,pass,pass", None, "pass: pass pass pass", "3 tests passed"),
        ("pass,unsupported,pass", None, "inconclusive: pass inconclusive pass", "B: nothing was measured"),
        ("fail,not-run,pass", None, "fail: fail inconclusive pass", "1 test failed, on A"),
        ("pass,fail,fail", None, "fail: pass fail fail", "2 tests failed, on B and 1 more"),
        ("fail,fail,fail", None, "fail: fail fail fail", "3 tests failed"),
        ("pass,pass,pass", compared("pass", A="improved"), "pass: pass pass pass", "3 tests passed"),
        (
            "pass,pass,pass",
            compared("fail", A="unchanged", B="regressed", C="inconclusive"),
            *("fail: pass fail inconclusive", "the baseline"),
        ),
        (
            "pass,pass,pass",
            compared("inconclusive"),
            *("inconclusive: inconclusive inconclusive inconclusive", "the baseline"),
        ),
        (
            "fail,pass,pass",
            compared("inconclusive", A="inconclusive"),
            *("fail: fail pass pass", "1 test failed, on A"),
        ),
    ],
)
def test_the_verdicts_of_a_lot_and_of_its_drives(tests, comparison, verdicts, reason):
    record = RunRecord(
        seed=0,
        started="",
        version="",
        policy={},
        bench={},
        finished=True,
        drives=[DriveResult(serial=name, namespace=1, interface="nvme", simulated=True) for name in "ABC"],
        tests=list(map(result, tests.split(","), "ABC")),
        comparison=comparison,
    )
    settle(record)
    assert f"{record.verdict}: {' '.join(drive.verdict for drive in record.drives)}" == verdicts
    assert record.reason == reason


@pytest.mark.parametrize(
    ("value", "op", "passed"),
    [
        *(
            (1, "<=", True),
            (1.001, "<=", False),
            (1, ">=", True),
            (0.999, ">=", False),
            (0, "==", False),
            (2, "==", False),
        ),
        *((value, op, None) for value in (None, math.nan, math.inf) for op in ("<=", ">=")),
        (Reading(2, doubt="the host set the pace"), ">=", None),
        (Reading(2, failure_doubt="the host set the pace"), ">=", True),
        (Reading(0, failure_doubt="the host set the pace"), ">=", None),
        (Reading(0, ceiling=1, ceiling_doubt="a host gap"), "<=", True),
        (Reading(0, ceiling=3, ceiling_doubt="a host gap"), "<=", None),
        (Reading(2, ceiling=3, ceiling_doubt="a host gap"), "<=", False),
    ],
)
def test_a_value_against_a_limit_of_one(value, op, passed):
    assert judge("name", value, op, 1, "").passed is passed
