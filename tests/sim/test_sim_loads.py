import os
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from ssdgate.backends.sim.backend import open_simulated
from ssdgate.errors import BenchError, DriveLost
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.workload.load import ResolvedWorkload

GB = 10**9
RANDOM = ResolvedWorkload("random", True, 0, 4096, 32, 1, 0, 256 * GB, None, None)
SEQUENTIAL = replace(RANDOM, name="sequential", random=False, block_size=128 * 1024)


def start(drive, load, no_progress_s=60, **changes):
    return drive.start(replace(load, **changes), Path(), no_progress_s)


def run(drive, load, **changes):
    running = start(drive, load, **changes)
    assert running.wait(1e6)
    return running.finish()


def filled(spec, span=256 * GB):
    drive = open_simulated(spec)
    run(drive, SEQUENTIAL, span=span, total_bytes=span)
    return drive


def past_the_cliff():
    drive = filled("sim:lazy-gc")
    run(drive, RANDOM, duration_s=600)
    return drive


@cache
def consistency_test(spec, span=256 * GB):
    return run(filled(spec, span), RANDOM, span=span, duration_s=2000).steady_from(1400)


def block(drive, lba):
    return drive.send(nvme.read(1, lba, 1, 512), 10).data


@pytest.mark.parametrize("options", ["", ",interface=sata,seed=5"])
class TestProfiles:
    def test_steady_falls_to_a_line_that_rises_with_spare(self, options):
        full, spared = (consistency_test(f"sim:steady{options}", span) for span in (256 * GB, 192 * GB))
        assert full.iops[0] > spared.mean_iops > 2 * full.mean_iops
        for trace in (full, spared):
            assert trace.min_iops > 15_000
            assert trace.consistency > 0.95
            assert trace.max_stall == 0
            assert trace.max_latency < 0.05

    @pytest.mark.parametrize(
        ("profile", "low", "high"), [("active-gc", 5000, 20_000), ("bursty-gc", 1500, 70_000)]
    )
    def test_uneven_cleaning_swings_and_never_stops(self, options, profile, low, high):
        trace = consistency_test(f"sim:{profile}{options}")
        assert (trace.min_iops, max(trace.iops[1400:])) == pytest.approx((low, high), rel=0.1)
        assert trace.max_stall == 0

    def test_lazy_gc_stops_without_spare(self, options):
        trace = consistency_test(f"sim:lazy-gc{options}")
        assert trace.stalls[0].start_s == pytest.approx(500, rel=0.05)
        assert trace.cliff == pytest.approx(500, rel=0.05)
        assert trace.mean_iops == pytest.approx(7000, rel=0.1)
        assert trace.iops[1400:].count(0) == pytest.approx(200, rel=0.2)
        assert 1 < trace.max_stall < trace.max_latency < 2
        assert {(s.cause, s.direction, s.in_flight) for s in trace.stalls} == {("drive", "write", 32)}

    def test_lazy_gc_is_a_fair_client_drive_with_spare(self, options):
        trace = consistency_test(f"sim:lazy-gc{options}", 192 * GB)
        assert trace.min_iops > 22_000
        assert 0.1 < trace.max_stall < 0.4


def test_spare_area_gives_bursty_gc_more_bursts_but_no_steady_line():
    full, spared = consistency_test("sim:bursty-gc"), consistency_test("sim:bursty-gc", 192 * GB)
    assert spared.mean_iops > 2 * full.mean_iops
    assert spared.consistency < 0.5


def test_a_map_flush_stops_no_reads_and_keeps_its_time_through_idle():
    drive = open_simulated("sim:hitching")
    assert not run(drive, RANDOM, read_share=1, duration_s=30).stalls
    drive.sleep(65)
    assert [stall.start_s for stall in run(drive, RANDOM, duration_s=30).stalls] == pytest.approx([5, 25])


def test_a_trace_agrees_with_itself():
    trace = consistency_test("sim:lazy-gc")
    assert len(trace.iops) == 2000
    assert sum(trace.bytes_per_s) == trace.written_bytes
    assert trace.mean_depth == pytest.approx(32)
    assert list(trace.latency_percentiles) == [50, 90, 95, 99, 99.5, 99.9, 99.95, 99.99, 99.999, 99.9999]
    assert trace.latency_percentiles[50] < trace.mean_latency_s < 1 < trace.latency_percentiles[99.99]
    for stall in trace.stalls:
        assert not any(trace.iops[int(stall.start_s) + 1 : int(stall.end_s)])


def test_idle_time_restores_speed():
    drive = past_the_cliff()
    assert run(drive, RANDOM, duration_s=10).stalls
    drive.sleep(300)
    assert not run(drive, RANDOM, duration_s=10).stalls


def test_trim_restores_speed():
    drive = past_the_cliff()
    assert drive.send(nvme.deallocate(1, [(0, 500_000_000)]), 10).ok
    assert run(drive, SEQUENTIAL, total_bytes=256 * GB).min_iops > 7000


def test_finish_waits_out_a_stop_and_a_long_one_loses_the_drive():
    drive = past_the_cliff()
    running = start(drive, RANDOM)
    running.wait(1)
    assert running.snapshot().duration_s == 1 < running.finish().duration_s
    with pytest.raises(DriveLost, match="no I/O completed"):
        start(drive, RANDOM, no_progress_s=1).wait(10)


def test_a_load_runs_on_during_sleep_and_commands():
    drive = open_simulated("sim:steady")
    running = start(drive, RANDOM, rate_iops=1000, read_share=0.75)
    drive.sleep(3)
    drive.send(nvme.deallocate(1, [(0, 500_000_000)]), 10)
    assert running.progress.elapsed_s == pytest.approx(drive.now())
    assert running.progress.iops == 1000
    trace = running.finish()
    assert trace.read_bytes == pytest.approx(3 * trace.written_bytes, rel=0.01)
    log = nvme_logs.smart(drive.send(nvme.get_log(nvme.Log.SMART, 512), 10).data)
    assert log.data_units_written == -(-trace.written_bytes // 512_000)


def test_depth_and_link_bound_the_rate():
    def rate(spec, load, **changes):
        return run(open_simulated(spec), load, duration_s=2, **changes).mean_rate

    alone = rate("sim:steady", RANDOM, read_share=1, queue_depth=1)
    assert rate("sim:steady", RANDOM, read_share=1, queue_depth=1, jobs=2) == pytest.approx(2 * alone, 1e-3)
    assert rate("sim:steady,interface=sata", SEQUENTIAL) < 550e6 < rate("sim:steady", SEQUENTIAL)


def test_a_load_replaces_data_where_it_wrote():
    drive, stamp = open_simulated("sim:steady"), b"\x07" * 512
    for lba in (255, 256, 767, 768):
        drive.send(nvme.write(1, lba, stamp, 512), 10)
    trace = run(drive, SEQUENTIAL, offset=256 * 512, span=GB, total_bytes=512 * 512)
    assert trace.written_bytes == 512 * 512
    assert block(drive, 255) == block(drive, 768) == stamp
    assert len({stamp, bytes(512), block(drive, 256), block(drive, 767), block(drive, 767)}) == 4


def test_loads_that_cannot_run_are_the_benchs_fault():
    drive = open_simulated("sim:steady")
    with pytest.raises(BenchError, match="does not fit"):
        start(drive, RANDOM, offset=4096)
    first = start(drive, RANDOM)
    with pytest.raises(BenchError, match="still runs"):
        start(drive, RANDOM)
    first.abort()
    second = start(drive, RANDOM)
    first.abort()
    assert not second.wait(1)


def fingerprint(seed):
    drive = filled(f"sim:lazy-gc,capacity=1GB,seed={seed}", GB)
    trace = run(drive, RANDOM, span=GB, duration_s=10, seed=9)
    return repr((trace.iops, trace.stalls, block(drive, 5)))


def test_the_seed_alone_decides_the_result():
    script = f"import runpy; print(runpy.run_path({__file__!r})['fingerprint'](1))"
    environment = {**os.environ, "PYTHONHASHSEED": "123"}
    elsewhere = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert elsewhere.strip() == fingerprint(1) != fingerprint(2)
