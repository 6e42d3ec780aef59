"""Results of other loads than a run's own: old logs, large blocks and flushes."""

import json
from dataclasses import replace

import pytest

from ci.bench._loop import loop_device
from ssdgate import RandomWrite, Region
from ssdgate.fio.output import read_summary
from tests.fio_logs.test_reports import CASES, forms

TIMES = [at * 560 + at * 37 % 55 for at in range(1, 60)]


def changed(tmp_path, case: str, options: dict, **fields):
    document = json.loads((CASES / case / "run.json").read_text())
    job = document["jobs"][0]
    job["job options"] |= options
    for name, more in fields.items():
        job[name] |= more
    (tmp_path / "run.json").write_text(json.dumps(document))
    return tmp_path / "run.json"


def test_an_old_bandwidth_log_is_averaged(analyze):
    result = analyze(CASES / "old-bandwidth-log")
    assert (result["code"], result["stalls"]) == (0, [])
    assert result["metrics"]["mean_bytes_per_s"] == pytest.approx(260e6, rel=0.02)
    assert result["metrics"]["min_iops"] == pytest.approx(2000, rel=0.03)


@pytest.mark.parametrize(("kind", "value"), [("bw", 20_000), ("iops", 5000), ("lat", 900), ("clat", 90_000)])
def test_old_averages_with_a_block_size_show_only_a_real_stall(analyze, write, kind, value):
    rows = [(time, value, 1, 4096) for time in TIMES]
    assert analyze(write(f"old_{kind}.log", rows))["stalls"] == []
    (stall,) = analyze(write(f"old_{kind}.log", rows[:20] + rows[25:]))["stalls"]
    assert stall["length_s"] == pytest.approx(2.8, abs=0.1)


@pytest.mark.parametrize(("kind", "value"), [("bw", 7), ("lat", 560_000), ("lat", 560_000_000)])
def test_single_ios_that_are_as_slow_as_their_rows_are_no_averages(analyze, write, kind, value):
    result = analyze(write(f"old_{kind}.log", [(time, value, 1, 4096) for time in TIMES]))
    assert (result["code"], result["metrics"]["min_iops"]) == (1, 1)


def test_a_unit_that_decides_the_verdict_is_asked_for(analyze):
    log = CASES / "old-latency-unit/old_lat.log"
    assert (analyze(log)["code"], "--latency-unit" in analyze(log)["error"]) == (2, True)
    old = analyze(log, "--latency-unit", "us")
    assert (old["passed"]["max_latency"], old["checks"][2]["value"]) == (False, pytest.approx(3.2, abs=0.05))
    assert analyze(log, "--latency-unit", "ns")["code"] == 0
    either = analyze(log, "--set", "consistency.max_latency=10s")
    assert (either["code"], "same verdict" in either["notes"][-1]) == (3, True)


def test_what_settles_the_unit(analyze, write, summary, tmp_path):
    def code(*columns, value=15_000, slowest=3_200_000):
        rows = [(time, slowest if time == 5000 else value, 1, 4096, *columns) for time in range(0, 6000, 1)]
        return analyze(write("run_lat.1.log", rows))["code"]

    assert (code(), code(0), code(8192)) == (2, 0, 2)  # a priority, and an offset
    assert (code(value=300), code(slowest=30_000_000), code(value=3_000_000)) == (1, 0, 0)
    code()
    summary(6, 6000, latency_s=3.2, version="")
    assert analyze(tmp_path)["metrics"]["max_latency_s"] == pytest.approx(3.2)
    summary(6, 6000)
    assert "contradicts" in analyze(tmp_path, "--latency-unit", "us")["error"]


def test_the_floor_for_4_kib_is_not_held_against_large_blocks(analyze, tmp_path):
    report = CASES / "large-blocks-fail-iops-floor/run.json"
    result = analyze(report)
    assert (result["code"], result["passed"]["min_iops"]) == (0, None)
    assert "meant for 4 KiB" in result["checks"][0]["detail"]
    assert analyze(report, "--policy", "datacenter")["code"] == 3
    assert analyze(report, "--set", "consistency.min_iops=600")["code"] == 1
    slow = changed(
        tmp_path,
        "large-blocks-fail-iops-floor",
        {},
        write={"iops": 2, "total_ios": 120, "io_kbytes": 122_880},
    )
    assert analyze(slow)["passed"]["min_iops"] is False


@pytest.mark.parametrize(("iops", "passed"), [(500, None), (2, False), (1500, True)])
def test_two_averaged_logs_give_the_block_size(analyze, write, tmp_path, iops, passed):
    for kind, value in (("iops", iops), ("bw", iops * 1024)):
        write(f"run_{kind}.1.log", [(time, value, 1, 0, 0) for time in range(1000, 9001, 1000)])
    result = analyze(tmp_path)
    assert (result["passed"]["min_iops"], "4 KiB" in result["checks"][0]["detail"]) == (passed, True)


@pytest.mark.parametrize(
    ("options", "sync", "passed"),
    [
        ({}, {}, False),
        ({"ioengine": "libaio", "iodepth": "32", "rate_iops": "2000"}, {}, False),
        ({"direct": "1"}, {"total_ios": 2}, False),
        ({}, {"total_ios": 2}, None),
        ({"ioengine": "libaio", "thinktime": "6s"}, {}, None),
    ],
)
def test_a_slow_flush_fails_unless_it_may_be_the_hosts(analyze, tmp_path, options, sync, passed):
    result = analyze(changed(tmp_path, "flush-latency-ignored", options, sync=sync))
    assert (result["passed"]["max_latency"], result["metrics"]["max_latency_s"]) == (passed, 6)


def test_the_flush_that_libaio_times_from_fios_start_fails_no_drive(analyze, tmp_path):
    for form in ("json", "normal"):
        (tmp_path / "fio.out").write_text(forms("libaio")[form])
        result = analyze(tmp_path / "fio.out")
        assert (result["code"], result["metrics"]["max_latency_s"]) == (3, pytest.approx(3.174, abs=0.001))


def test_a_live_runs_summary_has_the_flushes_that_are_the_drives(tmp_path):
    (report := tmp_path / "fio.json").write_text(forms("flushes")["json"])
    summary = read_summary(report)
    assert summary.max_flush_s == summary.directions["flush"].max_latency == pytest.approx(0.007473, abs=1e-6)
    assert summary.directions["flush"].count == pytest.approx(summary.ios / 8, abs=1)
    report.write_text(forms("libaio")["json"])
    assert read_summary(report).max_flush_s == 0


def test_a_live_loads_slowest_io_may_be_a_flush(monkeypatch):
    monkeypatch.setattr(
        "ssdgate.fio.run.read_summary", lambda path, **how: replace(read_summary(path, **how), max_flush_s=6)
    )
    load = RandomWrite("4 KiB", amount="400 KiB", flush_every=8).resolve(
        Region(0, 2**16, 512), 1, open_ended=False
    )
    with loop_device() as loop, loop.running(load) as (running, _):
        assert running.wait(120)
        assert max(peak.latency_s for peak in running.finish().latency_peaks) == 6
