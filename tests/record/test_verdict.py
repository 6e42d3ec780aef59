import math

import pytest

from ssdgate.analysis.reading import Reading
from ssdgate.record.checks import judge
from ssdgate.record.model import TestResult
from ssdgate.record.verdict import decide


def result(words):
    outcome, *marks = words.split()
    measured = outcome == "pass" and "empty" not in marks
    return TestResult(id="", suite="", drive="", outcome=outcome, measured=measured, waived="waived" in marks)


@pytest.mark.parametrize(
    ("tests", "finished", "verdict"),
    [
        (["pass", "unsupported", "not-run waived", "pass empty"], True, "pass"),
        (["pass"], False, "inconclusive"),
        (["pass", "inconclusive"], True, "inconclusive"),
        (["pass", "not-run"], True, "inconclusive"),
        (["unsupported", "not-run waived", "pass empty"], True, "inconclusive"),
        ([], True, "inconclusive"),
        (["inconclusive", "fail", "pass"], True, "fail"),
        (["fail", "not-run"], False, "fail"),
    ],
)
def test_verdict(tests, finished, verdict):
    assert decide([result(each) for each in tests], finished=finished)[0] == verdict


@pytest.mark.parametrize(
    ("value", "op", "passed"),
    [
        *((1, "<=", True), (1.001, "<=", False), (1, ">=", True), (0.999, ">=", False), (0, "==", False)),
        *((value, op, None) for value in (None, math.nan, math.inf) for op in ("<=", ">=")),
        (Reading(2, doubt="the host set the pace"), ">=", None),
        (Reading(2, failure_doubt="the host set the pace"), ">=", True),
        (Reading(0, failure_doubt="the host set the pace"), ">=", None),
        (Reading(0, ceiling=0.9, ceiling_doubt="a host gap"), "<=", True),
        (Reading(0, ceiling=3, ceiling_doubt="a host gap"), "<=", None),
        (Reading(2, ceiling=3, ceiling_doubt="a host gap"), "<=", False),
    ],
)
def test_a_value_against_a_limit_of_one(value, op, passed):
    assert judge("name", value, op, 1, "").passed is passed
