"""What is judged, and what a log is not allowed to claim."""

import pytest

from ssdgate.cli.main import main


def flat(seconds: int, value: int = 5000, interval: int = 1000) -> list[tuple[int, ...]]:
    return [(time, value, 1, 0) for time in range(interval, seconds * 1000 + 1, interval)]


def test_a_coarse_log_leaves_a_built_in_limit_open_but_not_the_users_own(analyze, write, tmp_path):
    log = write("run_iops.1.log", flat(30))
    result = analyze(log)
    assert (result["code"], result["passed"]["max_stall"], result["passed"]["max_latency"]) == (0, None, None)
    assert analyze(log, "--policy", "datacenter")["code"] == 3
    assert analyze(log, "--policy", "client")["code"] == 3
    assert analyze(log, "--set", "consistency.max_stall=500ms")["code"] == 3
    assert analyze(log, "--set", "consistency.max_stall=2s")["code"] == 0
    (tmp_path / "base.toml").write_text('[consistency]\nmax_latency = "1 s"\n')
    (tmp_path / "own.toml").write_text('extends = "base.toml"\n')
    assert analyze(log, "--policy", tmp_path / "own.toml")["code"] == 3


def test_a_pass_on_the_json_alone_names_what_was_not_judged(analyze, summary, capsys):
    open_limits = ["consistency.min_iops", "consistency.max_stall", "stalls.max_recurring_stall"]
    assert analyze(path := summary(30, 150_000))["not_judged"] == open_limits
    assert main(["analyze", str(path)]) == 0
    verdict = f"Verdict: pass: only on consistency.max_latency. Not judged: {', '.join(open_limits)}.\n"
    assert capsys.readouterr().out.endswith(verdict)
    assert analyze(summary(0.01, 50))["code"] == 3


def test_rates_are_judged_from_steady_from_where_the_log_reaches_it(analyze, write):
    rows = [(1000, 10, 1, 0), *flat(1500)[1:]]
    assert analyze(write("run_iops.1.log", rows))["metrics"]["min_iops"] == 5000
    short = write("run_iops.1.log", rows[:100])
    assert analyze(short)["metrics"]["min_iops"] == 10
    assert analyze(short, "--set", "consistency.steady_from=50s")["code"] == 0
    result = analyze(short, "--set", "consistency.steady_from=200s", "--set", "consistency.max_stall=5s")
    assert (result["code"], result["passed"]["min_iops"]) == (3, None)


def test_rows_longer_than_a_second_can_fail_a_floor_but_not_pass_it(analyze, write):
    assert analyze(write("run_iops.1.log", flat(60, 5000, 5000)))["passed"]["min_iops"] is None
    assert analyze(write("run_iops.1.log", flat(60, 500, 5000)))["passed"]["min_iops"] is False


def test_the_json_reveals_a_stall_at_the_end(analyze, write, summary, tmp_path):
    write("run_iops.1.log", flat(30))
    summary(36, 150_000, latency_s=6)
    result = analyze(tmp_path)
    assert [(stall["start_s"], stall["length_s"]) for stall in result["stalls"]] == [(30, 5)]
    assert (result["metrics"]["min_iops"], result["code"]) == (0, 1)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("run_iops.1.log", flat(30)),
        ("run_lat.1.log", flat(30, 90_000)),
        ("run_lat.1.log", [(time, 90_000, 1, 4096) for time in range(30_000)]),
    ],
)
def test_a_log_that_lacks_io_of_its_json_is_cut_off(analyze, write, summary, tmp_path, name, rows):
    write(name, rows)
    summary(60, 300_000)
    assert "the log is cut off" in analyze(tmp_path)["error"]


@pytest.mark.parametrize("key", ["jobs", "client_stats"])
def test_bandwidth_gives_iops_by_the_block_size_in_the_json(analyze, write, summary, tmp_path, key):
    write("run_bw.1.log", flat(30, 20_000))
    assert analyze(tmp_path)["code"] == 3
    summary(30, 150_000, key=key)
    assert analyze(tmp_path)["metrics"]["min_iops"] == 5000


def test_directions_add_up_and_short_rows_are_rates(analyze, write):
    rows = [(time, 700, way, 0) for time in range(250, 10_001, 250) for way in (0, 1)]
    assert analyze(write("run_iops.1.log", rows))["metrics"]["min_iops"] == 1400


def test_stalls_with_one_completion_between_them_both_count(analyze, write):
    times = [*range(1001), 1200, *range(1500, 3000)]
    stalls = analyze(write("run_lat.1.log", [(time, 90_000, 1, 4096) for time in times]))["stalls"]
    assert [(stall["start_s"], stall["length_s"]) for stall in stalls] == [(1, 0.2), (1.2, 0.3)]


def test_unaveraged_iops_rows_are_counted(analyze, write):
    rows = [(time // 2, 1, 1, 4096) for time in range(10_000)]
    assert analyze(write("run_iops.1.log", rows))["metrics"]["mean_iops"] == 2000


def test_mean_latencies_can_fail_a_limit_but_not_pass_it(analyze, write):
    assert analyze(write("run_lat.1.log", flat(9, 10**6)))["passed"]["max_latency"] is None
    assert analyze(write("run_lat.1.log", flat(9, 3 * 10**9)))["passed"]["max_latency"] is False
    both = [(time, 10**6, 10**8, 1, 0, 0) for time, *_ in flat(9)]
    assert analyze(write("run_lat.1.log", both))["metrics"]["max_latency_s"] == pytest.approx(0.1)


@pytest.mark.parametrize(("version", "latency_s"), [("2.2.10", 50), ("3.33", 0.05)])
def test_the_version_gives_the_latency_unit(analyze, write, summary, tmp_path, version, latency_s):
    write("run_clat.1.log", [(time, 50_000_000, 1, 4096) for time in range(3000)])
    summary(3, 3000, version=version)
    assert analyze(tmp_path)["metrics"]["max_latency_s"] == pytest.approx(latency_s)


def test_a_shared_log_whose_last_job_is_cut_off_is_refused(analyze, write, summary, tmp_path):
    summary(30, 150_000, options=({}, {}))
    write("run_iops.log", flat(30) + flat(30))
    assert analyze(tmp_path)["metrics"]["min_iops"] == 10_000
    write("run_iops.log", flat(30) + flat(10))
    assert "the log is cut off" in analyze(tmp_path)["error"]
