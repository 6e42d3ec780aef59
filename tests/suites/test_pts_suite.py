"""The `pts` suite on the simulator."""

import statistics
from dataclasses import replace

import pytest

from ssdgate.analysis.trace import Stall
from ssdgate.backends.sim.backend import SimBackend, SimRunning
from ssdgate.comparison.compare import compare
from ssdgate.drive.drive import Drive
from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.policy.model import resolved
from ssdgate.record.model import RunRecord
from ssdgate.record.stored import StoredRun
from ssdgate.suites.pts.stored import result_of
from tests.suites.pts_runs import SHORT, rows, run, run_on
from tests.suites.running import broken, open_drive

WHOLE_MATRIX = "pts.read_percents=[100,95,65,50,35,5,0]"


@pytest.fixture
def sent(monkeypatch):
    """Each load, with whether the drive's cache was on."""
    loads, start = [], SimBackend.start

    def watched(backend, load, *rest):
        loads.append((load, backend._device.write_cache))
        return start(backend, load, *rest)

    monkeypatch.setattr(SimBackend, "start", watched)
    return loads


def alter_traces(monkeypatch, change):
    snapshot = SimRunning.snapshot
    monkeypatch.setattr(SimRunning, "snapshot", lambda job: change(snapshot(job), job._flow.load.name))


def script_rounds(monkeypatch, rates):
    def change(trace, name):
        if name.startswith("round") and (cell := name.split()[2]) in rates:
            return replace(trace, iops=[rates[cell][int(name.split()[1]) - 1]] * len(trace.iops))
        return trace

    alter_traces(monkeypatch, change)


def passed(result, name):
    return next(check.passed for check in result.checks if check.name == name)


@pytest.mark.parametrize(
    ("profile", "cache", "span", "shape"),
    [("client", True, 0.75, (2, 16)), ("enterprise", False, 1, (4, 32))],
)
def test_the_profile_sets_range_depth_and_cache(tmp_path, sent, profile, cache, span, shape):
    with open_drive(tmp_path, "capacity=256GB", *SHORT) as opened:
        opened.channel.backend._device.write_cache = not cache
        result = run_on(opened, "iops", profile)
        assert opened.channel.backend._device.write_cache is not cache
    (fill, _), *cells = sent
    assert (fill.random, fill.block_size, fill.total_bytes) == (False, 2**17, 25.6e9)
    assert {on for _, on in sent} == {cache} and result_of(result).write_cache is cache
    assert all(load.offset == 0 and 0 <= span * 256e9 - load.span < 2**20 for load, _ in sent)
    assert {(load.jobs, load.queue_depth) for load, _ in cells} == {shape}
    assert result.outcome == "pass" and "Format" in result_of(result).purge and "shortened" in result.notes[0]


def test_the_whole_matrix_runs_in_order_and_stays_out_of_the_record(tmp_path, sent):
    with open_drive(tmp_path, "capacity=256GB", *SHORT, WHOLE_MATRIX) as opened:
        result = run_on(opened, "iops")
        assert result.written_bytes == opened.channel.backend._device.counters.written_bytes
    sizes, reads = (1024, 128, 64, 32, 16, 8, 4, 0.5), (1, 0.95, 0.65, 0.5, 0.35, 0.05, 0)
    one_round = [(True, share, kib * 1024) for share in reads for kib in sizes]
    assert [(load.random, load.read_share, load.block_size) for load, _ in sent[1:]] == 5 * one_round
    assert [each.name for each in result.workloads] == ["precondition"]
    assert len(result.model_dump_json()) < 14_000
    entered = rows(tmp_path, result)
    assert len(entered) == 281
    assert all((tmp_path / result.evidence / row["folder"] / "trace.json").is_file() for row in entered)


def test_all_tracked_cells_must_be_steady_in_one_window_which_gives_the_results(tmp_path, monkeypatch):
    # The first is steady at round 5 and from 11 on; the second, from 7 on.
    rates = {"4k_r0": [100] * 5 + [200, 50, 51, 52, 51, 52], "64k_r65": [9, 9] + [20] * 9}
    script_rounds(monkeypatch, rates)
    pts = result_of(run(tmp_path, "iops"))
    assert (pts.steady, pts.ending) == (True, "Steady in rounds 7 to 11.")
    assert pts.cells["4k_r0"].values == {"min_iops": 51.2}


@pytest.mark.parametrize(("allowed", "outcome"), [("0", "fail"), ("none", "pass")])
def test_a_drive_that_never_settles(tmp_path, allowed, outcome):
    settings = ("pts.cell_duration=40s", "pts.round_interval=40s", "pts.cross_sequential=1h")
    settings += ("pts.cross_random=1h", f"pts.max_unsettled_cells={allowed}")
    result = run(tmp_path, "latency", *settings, firmware="never-steady")
    assert (result.outcome, result_of(result).steady, len(result_of(result).tracked[0].rounds)) == (
        outcome,
        False,
        25,
    )
    assert "Not steady after 25 rounds: 4k_r0" in result.notes[-1]
    assert [it.value for it in (*result.checks, *result.figures) if "unsettled" in it.name] == [1]
    last = [float(row["mean_latency_s"]) for row in rows(tmp_path, result)[-5:]]
    assert result_of(result).cells["4k_r0"].values["max_mean_latency"] == pytest.approx(
        statistics.mean(last), 1e-4
    )


@pytest.mark.parametrize(
    ("test", "capacity", "limits"),
    [
        ("iops", "256GB", {"64k_r65.min_iops": (1000, 10**6)}),
        ("throughput", "256GB", {"128k_r0.min_rate": ("900MB/s", "1.1GB/s")}),
        (
            "latency",
            "256GB",
            {f"4k_r0.max_{it}latency": ("1ms", "10us") for it in ("", "mean_", "p99_999_")},
        ),
        ("write_saturation", "1GB", {"fresh.min_iops": (70000, 90000), "saturated.min_iops": (9000, 70000)}),
        ("host_idle_recovery", "1GB", {"idle_5s.min_iops": (1, 10**6), "after_50s.min_iops": (1, 10**6)}),
        (
            "cross_stimulus_recovery",
            "256GB",
            {"random.min_rate": ("1MB/s", "9GB/s"), "recovery.max_time": ("2s", "1s")},
        ),
    ],
)
@pytest.mark.parametrize("kept", [True, False])
def test_limits_on_cells(tmp_path, test, capacity, limits, kept):
    keys = {f"pts.enterprise.{test}.{name}": pair[not kept] for name, pair in limits.items()}
    settings = [f"{key}={value}" for key, value in keys.items()]
    requested = "plan.include=[host-idle-recovery,cross-stimulus-recovery]"
    result = run(tmp_path, test, *settings, requested, capacity=capacity)
    assert [passed(result, key) for key in keys] == [kept] * len(keys)
    assert (result.outcome, broken(result)) == (("pass", set()) if kept else ("fail", set(keys)))


def test_the_longest_stall_of_any_round_is_judged_and_kept(tmp_path):
    settings = ("pts.max_stall=100ms", "pts.max_unsettled_cells=none", "pts.max_rounds=15")
    result = run(tmp_path, "throughput", *settings, "pts.precondition=0.001", firmware="hitching")
    assert broken(result) == {"pts.max_stall"}
    _, kept = result.workloads
    assert kept.stalls and kept.trace.partition("/")[0] in result.reason


def test_a_limit_on_a_cell_that_the_drive_cannot_run_is_not_passed(tmp_path, monkeypatch):
    monkeypatch.setattr(Drive, "block_size", 4096)
    monkeypatch.setattr(Drive, "capacity", 256 * 10**9)
    assert run(tmp_path / "a", "latency", "pts.read_percents=0").outcome == "pass"
    result = run(tmp_path, "latency", "pts.read_percents=0", "pts.enterprise.latency.512_r0.max_latency=1s")
    assert result.outcome == "inconclusive" and "4096-byte blocks" in result.reason


@pytest.mark.parametrize("profile", ["client", "enterprise"])
def test_a_drive_without_a_cache(tmp_path, monkeypatch, profile):
    supports = Drive.supports
    monkeypatch.setattr(Drive, "supports", lambda drive, it: it != "write-cache" and supports(drive, it))
    with open_drive(tmp_path, "capacity=256GB", *SHORT) as opened:
        result = run_on(opened, "latency", profile)
    assert (result.outcome, result_of(result).write_cache) == ("pass", None)


def test_a_host_that_sets_the_pace_shows_no_steady_state_and_breaks_no_floor(tmp_path, monkeypatch):
    alter_traces(monkeypatch, lambda trace, _: replace(trace, host_paced=True))
    low, high = "pts.enterprise.iops.4k_r0.min_iops", "pts.enterprise.iops.64k_r65.min_iops"
    result = run(tmp_path, "iops", f"{low}=1", f"{high}=1000000")
    assert [passed(result, key) for key in (low, high, "pts.max_unsettled_cells")] == [True, None, None]
    assert (result.outcome, result_of(result).steady) == ("inconclusive", None)


@pytest.mark.parametrize(("rounds", "steady"), [(5, None), (7, True)])
def test_a_round_that_the_host_hid_is_in_no_window(tmp_path, monkeypatch, rounds, steady):
    gap = [Stall(0.9, 0.2, "write", "host")]
    alter_traces(monkeypatch, lambda it, name: replace(it, stalls=gap) if name == "round 2 4k_r0" else it)
    result = run(tmp_path, "iops", f"pts.max_rounds={rounds}")
    assert (result_of(result).steady, len(result_of(result).tracked[0].rounds)) == (steady, rounds)
    assert result.outcome == ("pass" if steady else "inconclusive")


@pytest.mark.parametrize("test", ["iops", "write_saturation"])
def test_an_interrupted_test_keeps_what_it_measured(tmp_path, monkeypatch, test):
    wait = SimRunning.wait

    def interrupted(job, seconds):
        name = job._flow.load.name
        if name.startswith("round 4") or (name == "saturation" and job.progress.elapsed_s > 6.5):
            raise KeyboardInterrupt
        return wait(job, seconds)

    monkeypatch.setattr(SimRunning, "wait", interrupted)
    with open_drive(tmp_path, "capacity=256GB", *SHORT) as opened:
        pts = result_of(run_on(opened, test))
        assert opened.channel.backend._device.write_cache
    assert (pts.finished, pts.steady) == (False, None)
    assert len(pts.tracked[0].rounds if test == "iops" else pts.phases[0].points) == 3


def test_saturation_ends_at_its_amount_its_time_or_steady_state(tmp_path):
    by_amount = run(tmp_path / "a", "write_saturation", "pts.round_interval=1h", capacity="2GB")
    assert 8e9 <= by_amount.written_bytes < 8.7e9 and not result_of(by_amount).steady

    settled = run(tmp_path / "b", "write_saturation", "pts.saturation_writes=99", capacity="2GB")
    assert result_of(settled).steady and settled.written_bytes < 20e9

    # Its line is flat, but only because the cliff is still to come.
    limit = "pts.enterprise.write_saturation.saturated.min_iops"
    by_time = run(tmp_path / "c", "write_saturation", "pts.saturation_time=60s", f"{limit}=1")
    assert by_time.workloads[0].duration_s == pytest.approx(60, abs=0.2)
    assert (result_of(by_time).steady, passed(by_time, limit)) == (None, None)


def test_idle_time_shows_whether_the_firmware_cleans_in_it(tmp_path):
    def gain(options):
        with open_drive(
            tmp_path / options, f"capacity=16GB,{options}", *SHORT, "pts.idle_cycles=8"
        ) as opened:
            cells = result_of(run_on(opened, "host_idle_recovery")).cells
        return cells["idle_50s"].values["min_iops"] / cells["after_50s"].values["min_iops"]

    assert gain("seed=1") > 1.15 > 1.05 > gain("fault=no-idle-cleaning")


def test_sequential_writes_recover_from_random_ones_in_time(tmp_path):
    settings = ("pts.cross_sequential=40s", "pts.cross_random=20s")
    pts = result_of(run(tmp_path, "cross_stimulus_recovery", *settings, capacity="500MB"))
    took, (before, _, after) = pts.cells["recovery"].values["max_time"], pts.phases
    back = [rate >= 0.95 * statistics.mean(before.points) for rate in after.points]
    assert 2 < took == 2 * (back.index(True) + 1)


def test_wear_beyond_the_rating_fails(tmp_path, monkeypatch):
    monkeypatch.setattr("ssdgate.backends.sim.device._RATED_CYCLES", 1)
    assert run(tmp_path / "a", "latency", "endurance.rated_tbw=256GB").outcome == "pass"
    assert broken(run(tmp_path / "b", "latency")) == {"health.max_new_wear_used_percent"}


def test_comparison_with_a_baseline(tmp_path, monkeypatch):
    def stored(name, *settings, firmware="steady"):
        tests = [run(tmp_path / name, test, *settings, firmware=firmware) for test in ("iops", "latency")]
        drive = {"serial": tests[0].drive, "namespace": 1, "interface": "nvme", "simulated": True}
        policy = resolved(load(None, (*SHORT, *settings)))
        facts = {"seed": 1, "started": "", "version": "", "bench": {}}
        return StoredRun(tmp_path / name, RunRecord(policy=policy, drives=[drive], tests=tests, **facts))

    def outcomes(candidate):
        return {it.metric: it.outcome for it in compare([baseline], candidate, load().compare).changes}

    baseline, writes = stored("a"), "pts.enterprise.iops.4k_r0.min_iops"
    assert set(outcomes(stored("b")).values()) == {"unchanged"}
    assert outcomes(stored("c", firmware="steady-slower"))[writes] == "regressed"
    with pytest.raises(Refused, match=r"pts\.cell_duration"):
        outcomes(stored("d", "pts.cell_duration=3s"))
    alter_traces(monkeypatch, lambda it, _: replace(it, mean_latency_s=it.mean_latency_s * 1.5))
    assert outcomes(stored("e"))["pts.enterprise.latency.4k_r0.max_mean_latency"] == "regressed"
    alter_traces(monkeypatch, lambda it, _: replace(it, host_paced=True))
    assert outcomes(stored("f", "pts.max_unsettled_cells=none"))[writes] == "inconclusive"


def test_the_command_runs_the_chosen_profile_and_reports_a_drive_that_does_not_settle(project):
    settings = ("profiles=client", "max_rounds=5", "read_percents=[]", "precondition=0.1")
    words = ("pts::test_latency", *(f"--set=pts.{each}" for each in settings))
    done = project.gate(*words, drive="sim:never-steady")
    done.assert_verdict("fail")
    assert "Not steady after 5 rounds" in done.stdout and "method was shortened" in done.stdout
    assert "[profile=enterprise]" not in done.stdout


@pytest.mark.sweep
@pytest.mark.parametrize(("firmware", "verdict"), [("steady", "pass"), ("never-steady", "fail")])
def test_the_whole_method(project, firmware, verdict):
    include = "--set=plan.include=[host-idle-recovery,cross-stimulus-recovery]"
    project.gate("pts", include, drive=f"sim:{firmware}").assert_verdict(verdict)
