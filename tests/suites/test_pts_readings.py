import pytest

from ssdgate.analysis.reading import Reading
from ssdgate.analysis.trace import Stall, Trace
from ssdgate.record.checks import judge
from ssdgate.suites.pts.readings import mean_of, measure, recovery_time, samples, worst_of


def readings(*values):
    return [None if value is None else Reading(value) for value in values]


def test_samples_leave_out_the_seconds_of_a_host_gap_and_keep_those_of_a_stall():
    iops = [10, 20, 30, 40, 1, 60, 0, 0, 9, 5, 0, 4, 99]
    gaps = [Stall(4.1, 0.8, "write", "host"), Stall(6, 2, "write", "unknown"), Stall(10, 1, "write", "drive")]
    assert samples("min_iops", Trace(13, iops, iops, gaps), 3) == [20, 50, None, 3]


def test_a_host_pause_is_not_the_drives_latency():
    trace = Trace(3, [9] * 3, [9] * 3, [Stall(1, 0.5, "write", "host")], mean_latency_s=0.1)
    value = mean_of([measure("max_mean_latency", trace), Reading(0.1)])
    assert [judge("", value, "<=", limit, "s").passed for limit in (0.05, 0.2)] == [None, True]


def test_rounds_that_were_not_measured():
    assert judge("", mean_of(readings(1, None, 3)), ">=", 2, "").passed is True
    assert judge("", mean_of(readings(None, None, 3)), ">=", 2, "").passed is None
    worst = worst_of(readings(1, None, 3))
    assert [judge("", worst, "<=", limit, "").passed for limit in (2, 4)] == [False, None]


@pytest.mark.parametrize(
    ("after", "limit", "value", "passed"),
    [
        ((50, 94, 95, 20), 180, 180, True),
        ((50, 94, 95, 20), 179, 180, False),
        ((50, None, 95), 120, 180, None),
        ((50, 50), 60, 120, False),
        ((50, 50), 600, 120, None),
    ],
)
def test_recovery_time(after, limit, value, passed):
    check = judge("", recovery_time(Reading(100), 0.95, readings(*after), 60), "<=", limit, "s")
    assert (check.value, check.passed) == (value, passed)
