from array import array

from ssdgate.analysis.series import LatencyPeak, each_second, peaks_of, worst_peaks
from ssdgate.analysis.trace import Trace

WEEK = 7 * 86400


def test_a_usual_trace_holds_lists():
    assert each_second([1, 2]) == [1.0, 2.0]
    assert peaks_of(array("d", [0, 1, 0.5])) == [LatencyPeak(0, 1, 0.5)]


def test_a_week_is_packed_and_gives_the_same_metrics():
    iops = each_second(0 if second == 1234 else 1000 for second in range(WEEK))
    packed = array("d", (it for at in range(90_000) for it in (at, at + 1, 3 if at == 777 else 0.01)))
    trace = Trace(WEEK, iops, iops, latency_peaks=peaks_of(packed))
    assert isinstance(iops, array)
    assert (trace.min_iops, trace.max_latency) == (0, 3)
    assert trace.latency_peaks[-1] == LatencyPeak(89_999, 90_000, 0.01)
    kept = worst_peaks(trace.latency_peaks, 100)
    assert len(kept) == 100
    assert kept[0] == LatencyPeak(777, 778, 3)
