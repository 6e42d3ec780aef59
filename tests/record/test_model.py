from ssdgate.analysis.trace import Stall, Trace
from ssdgate.record.model import Metrics, kept_stalls


def test_the_record_keeps_the_longest_stalls_of_each_cause_and_counts_all():
    stalls = [Stall(at, 0.1 + (at % 3 == 0) / 2, "write", "drive") for at in range(3000)]
    stalls.append(Stall(3000, 0.05, "both", "host"))
    assert kept_stalls(stalls) == stalls[::3]
    assert kept_stalls(stalls[:1000]) == stalls[:1000]
    assert Metrics.of(Trace(3001, [1] * 3001, [1] * 3001, stalls)).stall_count == 3001
