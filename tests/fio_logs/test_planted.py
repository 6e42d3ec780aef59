"""Stalls planted in random logs come back."""

import numpy as np
import pytest

from ssdgate.fio.logs import source
from ssdgate.fio.logs.run import read_runs


def completions(random, jobs: int):
    """Each job also pauses alone, which is no stall."""
    planted = [(at + random.integers(1000), random.integers(60, 4000)) for at in range(3000, 35000, 10000)]
    logs = []
    for job in range(jobs):
        times = np.cumsum(random.integers(1, 5, 18000))
        alone = [(9000 + 10000 * job, 3000)] if jobs > 1 else []
        for start, length in planted + alone:
            times = times[(times <= start) | (times >= start + length)]
        logs.append(times[times < 42000])
    return planted, logs


@pytest.mark.parametrize("seed", range(12))
def test_per_io_logs(write, tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(source, "BLOCK_BYTES", int(random.integers(20_000, 90_000)))
    planted, logs = completions(random, 1 + seed % 3)
    epoch = 1_700_000_000_000 * (seed % 2)
    rows = [[(epoch + time, 90_000, 1, 4096, 0) for time in times.tolist()] for times in logs]
    if seed < 6:
        write("run_clat.log", [row for job in rows for row in job])
    else:
        for job, own in enumerate(rows, 1):
            write(f"run_clat.{job}.log", own)
    trace = next(read_runs([tmp_path])).trace
    found = [(stall.start_s, stall.length_s) for stall in trace.stalls]
    assert np.array(found) == pytest.approx(np.array(planted) / 1000, abs=0.01)
    assert sum(trace.iops) == pytest.approx(sum((times < 41000).sum() for times in logs), abs=10)


@pytest.mark.parametrize("seed", range(18))
def test_averaged_logs_never_overstate_a_stall(write, tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(source, "BLOCK_BYTES", 700)
    planted, logs = completions(random, 1 + seed % 3)
    interval, rows = (100, 250, 1000)[seed // 6], []
    for times in logs:
        edges = np.r_[0, np.cumsum(interval + random.integers(-1, 2, 41000 // interval))]
        rates = np.histogram(times, edges)[0] * 1000 // np.diff(edges)
        rows.append([(time, rate, 1, 0) for time, rate in zip(edges[1:], rates, strict=True) if rate])
    if seed % 2:
        write("run_iops.log", [row for job in rows for row in job])
    else:
        for job, own in enumerate(rows, 1):
            write(f"run_iops.{job}.log", own)
    trace = next(read_runs([tmp_path])).trace
    assert trace.resolution_s == interval / 1000
    matched = 0
    for start, length in planted:
        found = [stall for stall in trace.stalls if start - 10 <= stall.start_s * 1000 <= start + length]
        matched += len(found)
        assert length - 2 * interval - 10 <= sum(stall.length_s for stall in found) * 1000 <= length + 10
    assert matched == len(trace.stalls)
    assert np.percentile(trace.iops, 85) == pytest.approx(400 * len(logs), rel=0.1)
