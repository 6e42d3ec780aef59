import pytest

from ssdgate.analysis.steady import is_steady
from ssdgate.analysis.trace import LatencyPeak, Stall, Trace
from ssdgate.record.checks import judge


def trace(iops, *stalls, **fields):
    return Trace(len(iops), iops, [4096 * each for each in iops], stalls, **fields)


def stall(start, length, cause="drive"):
    return Stall(start, length, "write", cause, 32)


def stall_passes(found, limit=0.5):
    return judge("", found.max_stall, "<=", limit, "s").passed


def test_rates_count_from_the_steady_window_and_stalls_over_the_whole_run():
    found = trace([0, 900, 100, 300], stall(0, 1.1)).steady_from(2)
    assert (found.min_iops, found.mean_iops, found.consistency, found.max_stall) == (100, 200, 0.5, 1.1)


@pytest.mark.parametrize(("seconds", "slow"), [(1000, 1), (1001, 2), (3600, 4)])
def test_consistency_ignores_one_second_in_a_thousand(seconds, slow):
    found = trace([1, 2, 3, 4, 5] + [100] * (seconds - 5))
    assert found.consistency * found.mean_iops == pytest.approx(slow)


@pytest.mark.parametrize("cause", ["host", "unknown"])
def test_seconds_that_a_foreign_gap_touches_are_left_out(cause):
    peaks = [LatencyPeak(second, second + 1, 0.4 if second == 2 else 0.01) for second in range(6)]
    found = trace([100, 60, 70, 100, 100, 100], stall(1.8, 0.4, cause), latency_peaks=peaks)
    assert (found.min_iops, found.max_stall, found.max_latency) == (100, 0, 0.01)
    assert (stall_passes(found, 0.5), stall_passes(found, 0.3)) == (True, None)


def test_a_drive_stall_fails_in_spite_of_a_host_gap_elsewhere():
    assert stall_passes(trace([1] * 9, stall(1, 2, "host"), stall(5, 0.6))) is False


def test_a_stall_within_a_second_left_out_is_not_cleared():
    assert stall_passes(trace([1] * 9, stall(1.0, 0.06, "host"), stall(1.2, 0.7))) is None


def test_an_unknown_gap_and_the_stall_beside_it_may_be_one():
    assert stall_passes(trace([1] * 9, stall(1.7, 0.3, "unknown"), stall(2.0, 0.3))) is None


def test_a_slow_io_beside_a_short_host_gap_is_not_cleared():
    peaks = [LatencyPeak(0, 1, 0.01), LatencyPeak(5, 6, 3)]
    found = trace([1] * 9, stall(4, 0.1, "host"), latency_peaks=peaks)
    assert judge("", found.max_latency, "<=", 2, "s").passed is None


def test_a_window_that_is_mostly_left_out_is_not_measured():
    found = trace([100] * 5, *(stall(second + 0.1, 0.1, "host") for second in range(3)))
    assert (found.min_iops, found.mean_iops, found.consistency) == (None, None, None)


def test_an_empty_trace_measures_nothing():
    found = trace([])
    assert (found.min_iops, found.max_stall, found.max_latency) == (None, None, None)


def test_where_the_host_set_the_pace_only_a_met_floor_or_a_stall_counts():
    slow = trace([500] * 4, host_paced=True)
    assert [judge("", slow.min_iops, ">=", floor, "").passed for floor in (400, 600)] == [True, None]
    assert judge("", slow.consistency, ">=", 0.5, "").passed is None
    stalled = trace([500, 0, 500], stall(0.9, 1.2), host_paced=True)
    assert judge("", stalled.min_iops, ">=", 400, "").passed is False


@pytest.mark.parametrize(
    ("rounds", "steady"),
    [
        ([100] * 4, False),
        ([500, 100, 109, 91, 109, 91], True),
        ([100, 111, 89, 111, 89], False),  # 22 % apart
        ([95.2, 97.6, 100, 102.4, 104.8], True),
        ([94.8, 97.4, 100, 102.6, 105.2], False),  # drifts 10.4 %
        ([0] * 5, False),
    ],
)
def test_steady_state(rounds, steady):
    assert is_steady(rounds) is steady


@pytest.mark.parametrize(
    ("seconds", "stalls", "passed"),
    [
        (30, [stall(20, 0.3)], None),
        (50, [stall(15, 0.3), stall(35, 0.3)], None),
        (90, [stall(20 * count, 0.1 + 0.1 * count) for count in (1, 2, 3, 4)], None),
        (30, [*(stall(second, 0.06) for second in range(20)), stall(20.5, 0.3)], None),
        (200, [stall(60, 0.3), stall(130, 0.3)], None),
        (30, [stall(20, 0.09)], True),
        (30, [stall(20, 0.3, "host"), stall(25, 0.3, "unknown")], True),
        (100, [stall(15, 0.3), stall(17, 0.3), stall(50, 0.06), stall(81, 0.06)], True),
        (200, [stall(100, 0.3)], True),
    ],
)
def test_a_run_too_short_to_show_a_period_does_not_clear_a_stall(seconds, stalls, passed):
    found = trace([1] * seconds, *stalls)
    assert judge("", found.max_recurring_stall, "<=", 0.1, "s").passed is passed


@pytest.mark.parametrize(
    ("host", "passed"),
    [
        ({}, False),
        ({"stalls": [stall(1, 0.38, "host")]}, None),
        ({"stalls": [stall(1, 0.38, "unknown")]}, None),
        ({"stalls": [stall(1, 0.06, "host")]}, False),
        ({"host_paced": True}, False),
    ],
)
def test_fios_own_latencies_fail_only_beyond_what_the_host_explains(host, passed):
    found = Trace(9, [1] * 9, [1] * 9, mean_latency_s=0.4, latency_percentiles={99.999: 0.4}, **host)
    for value in (found.mean_latency_s, found.steady_from(1).latency_percentiles[99.999]):
        assert [judge("", value, "<=", limit, "s").passed for limit in (0.2, 0.5)] == [passed, True]


def test_a_slow_host_explains_a_long_workload_and_a_cliff():
    found = trace([900] * 50 + [100] * 50, host_paced=True)
    assert judge("", found.duration_s, "<=", 10, "s").passed is None
    assert (found.cliff, judge("", found.cliff, ">=", 60, "s").passed) == (50, None)
