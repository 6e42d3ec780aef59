import math

import pytest

from ssdgate import Gate, Health
from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.station.health_check import hold_health


def test_limits_come_from_the_policy_or_the_test():
    gate = Gate(load())
    gate.at_most("consistency.max_stall", 0.6)
    gate.at_least("consistency.min_consistency", 0)
    gate.at_least("rate", 6e8, limit="500 MB/s")
    gate.at_most("count", 3, limit=2)
    gate.that("unknown", None)
    assert [(check.name, check.limit, check.unit, check.passed) for check in gate._checks] == [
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
    hold_health(gate, Health(**{field: before}), Health(**{field: after}))
    assert [check.passed for check in gate._checks] == passed
