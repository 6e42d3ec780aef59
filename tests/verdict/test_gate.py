import math

import numpy as np
import pytest

from ssdgate import Gate, Health
from ssdgate.analysis.reading import Reading, StallReading
from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.protocol.commands import Effect
from ssdgate.record.checks import describe
from ssdgate.run.health_check import _check_growth


def test_limits_come_from_the_policy_or_the_test():
    gate = Gate(load())
    gate.at_most("consistency.max_stall", 0.6)
    gate.at_least("consistency.min_consistency", 0)
    gate.at_least("rate", 6e8, limit="500 MB/s")
    gate.at_most("count", 3, limit=2)
    gate.that("unknown", None)
    assert [(check.name, check.limit, check.unit, check.passed) for check in gate._results.checks] == [
        ("consistency.max_stall", 0.5, "s", False),
        ("rate", 5e8, "B/s", True),
        ("count", 2, "", False),
        ("unknown", 1, "", None),
    ]


@pytest.mark.parametrize(
    ("value", "limit", "remedy"),
    [("1 s", None, "Pass a number"), (True, None, "Pass a number"), (1, math.inf, "Pass a finite")],
)
def test_what_is_no_number_is_refused(value, limit, remedy):
    with pytest.raises(Refused, match=remedy):
        Gate(load()).at_most("stalls.max_stall", value, limit=limit)


@pytest.mark.parametrize(
    ("field", "before", "after", "passed"),
    [
        ("media_errors", 7, 7, [True]),
        ("media_errors", 7, 8, [False]),
        ("media_errors", 7, None, [None]),
        ("media_errors", None, None, []),
        ("critical_warnings", ("hot",), ("hot",), [True]),
        ("critical_warnings", ("hot",), ("read-only",), [False]),
    ],
)
def test_only_new_trouble_counts_against_health(field, before, after, passed):
    gate = Gate(load())
    _check_growth(gate, Health(**{field: before}), Health(**{field: after}), ["media_errors"])
    assert [check.passed for check in gate._results.checks] == passed


@pytest.mark.parametrize(
    ("check", "passed", "words"),
    [
        (lambda gate: gate.that("a", True, "unused"), True, "a: holds"),
        (lambda gate: gate.that("a", 2), True, "a: holds"),
        (lambda gate: gate.that("a", np.True_), True, "a: holds"),
        (lambda gate: gate.that("a", np.False_), False, "a: does not hold"),
        (lambda gate: gate.that("a", 0), False, "a: does not hold"),
        (lambda gate: gate.none_of("a", {7}), False, "a: 1, limit 0. Found: 7"),
        (lambda gate: gate.none_of("a", iter([7])), False, "a: 1, limit 0. Found: 7"),
        (
            lambda gate: gate.at_least("min_iops", 5, limit="1M"),
            False,
            "min_iops: 5 IOPS, limit 1,000,000 IOPS.",
        ),
        (lambda gate: gate.that("a", False), False, "a: does not hold"),
        (lambda gate: gate.that("a", False, "LBA 7"), False, "a: LBA 7"),
        (lambda gate: gate.that("a", math.nan), None, "a: not measured"),
        (lambda gate: gate.none_of("a", []), True, "a: 0, limit 0."),
        (lambda gate: gate.none_of("a", None), None, "a: not measured, limit 0."),
        (lambda gate: gate.none_of("a", [7]), False, "a: 1, limit 0. Found: 7"),
        (lambda gate: gate.none_of("a", [1, 2, 3]), False, "a: 3, limit 0. Found: 1; 2; 3"),
        (lambda gate: gate.none_of("a", [1, 2, 3, 4]), False, "a: 4, limit 0. Found: 1; 2; 3; and 1 more"),
        (lambda gate: gate.at_least("a", 1, limit=2, detail="Slow."), False, "a: 1, limit 2. Slow."),
        (lambda gate: gate.at_least("a", 2, limit=2), True, "a: 2, limit 2."),
        (
            lambda gate: gate.at_most("a.min_b", Reading(3, "s", "At 5 s."), limit=2, detail="Slow."),
            False,
            "a.min_b: 3.00 s, limit 2.00 s. Slow. At 5 s.",
        ),
        (
            lambda gate: gate.at_most("a", Reading(3, "s", "At 5 s.", doubt="The host."), limit="4 s"),
            None,
            "a: 3.00 s, limit 4.00 s. The host.",
        ),
    ],
)
def test_what_each_check_records(check, passed, words):
    check(gate := Gate(load()))
    assert [(each.passed, describe(each)) for each in gate._results.checks] == [(passed, words)]


@pytest.mark.parametrize(
    ("check", "remedy"),
    [
        (lambda gate: gate.at_most("consistency.min_iops", 1), r"Use gate\.at_least"),
        (lambda gate: gate.at_least("stalls.max_stall", 1), r"Use gate\.at_most"),
        (lambda gate: gate.at_least("custom.boot.max_time", 1), r"Use gate\.at_most"),
        (lambda gate: gate.at_most("stalls.max_stall", Reading(0, "IOPS")), "Check the metric"),
        (lambda gate: gate.that("a", (each for each in [False])), "not a condition"),
        (lambda gate: gate.that("a", lambda: False), "not a condition"),
        (lambda gate: gate.that("a", "False"), "not a condition"),
        (lambda gate: gate.that("a", Health()), "not a condition"),
        (lambda gate: gate.that("a", Effect.DESTRUCTIVE), "not a condition"),
        (lambda gate: gate.that("a", [False]), "not a condition"),
        (lambda gate: gate.that("a", b"\0"), "not a condition"),
        (lambda gate: gate.that("a", 0.3), "not a condition"),
        (lambda gate: gate.that("a", Reading(1, "s")), "not a condition"),
        (lambda gate: gate.none_of("a", False), "Pass a list"),
    ],
)
def test_the_wrong_side_unit_or_kind_is_refused(check, remedy):
    with pytest.raises(Refused, match=remedy):
        check(Gate(load(None, ["custom.boot.max_time=1s"])))


@pytest.mark.parametrize(
    ("value", "kept"), [(0.5, 0.5), (None, None), (math.nan, None), (Reading(0.5, doubt="the host"), None)]
)
def test_without_a_limit_a_value_is_only_recorded(value, kept):
    gate = Gate(load())
    gate.at_least("consistency.min_consistency", value)
    assert (gate._results.checks, [figure.value for figure in gate._results.figures]) == ([], [kept])


def test_the_gate_remembers_that_a_stall_was_held_to_a_limit():
    gate = Gate(load())
    seen = []
    for value in (1, StallReading(1), 1):
        gate.at_most("a", value, limit=2)
        seen.append(gate._results.saw_stall)
    assert seen == [False, True, True]
