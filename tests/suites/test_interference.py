import pytest

from ssdgate.analysis.trace import CommandSpan, LatencyPeak, Stall, Trace
from ssdgate.record.checks import judge
from ssdgate.suites.ocp.probes import added_delay, slowdown, stall_during

HOST_GAP = [Stall(1, 0.5, "read", "host")]


def trace(**fields):
    return Trace(10, [1000] * 10, [4096e3] * 10, **fields)


@pytest.mark.parametrize(
    ("alone", "disturbed", "stalls", "passed"),
    [
        ((100, 100), 104, [], True),
        ((100, 100), 106, [], False),
        ((100, 100), 106, HOST_GAP, None),
        ((90, 110), 100, [], None),
        ((90, 110), 150, [], False),
        ((100, None), 100, [], None),
    ],
)
def test_a_slowdown_within_the_noise_of_its_limit_decides_nothing(alone, disturbed, stalls, passed):
    found = slowdown(
        [trace(mean_latency_s=it) for it in alone], trace(mean_latency_s=disturbed, stalls=stalls), 0.05
    )
    assert judge("", found, "<=", 0.05, "fraction").passed is passed


def test_the_delay_is_counted_from_the_slowest_io_left_alone():
    alone, disturbed = (trace(latency_peaks=[LatencyPeak(2, 3, it)]) for it in (0.004, 0.013))
    assert added_delay(alone, disturbed) == pytest.approx(0.009)
    assert added_delay(trace(), disturbed) is None


@pytest.mark.parametrize(("start_s", "blamed"), [(5.0, 0.3), (4.8, 0), (6.0, 0)])
def test_only_a_stall_that_begins_with_a_command_is_its_doing(start_s, blamed):
    stalled = trace(stalls=[Stall(start_s, 0.3, "read", "drive")])
    assert stall_during(stalled, [CommandSpan("read smart log", 5.0, 5.3)]) == blamed
