"""The engine, the jobs and the CPUs of a load."""

from dataclasses import replace
from pathlib import Path

import pytest

from ssdgate import RandomWrite, SequentialWrite
from ssdgate.backends.sim.backend import SimRunning
from ssdgate.drive.host import Host
from ssdgate.errors import Refused
from ssdgate.policy import load
from ssdgate.record.stored import open_run
from ssdgate.report import wording
from ssdgate.run.earlier_runs import with_loads_of
from tests.suites.running import open_drive, run_test
from tests.support import SMALL

RELEASED = Path(__file__).parents[1] / "released/0.1/passed"


def made(rig, work, *settings, cores=16, place=(0, 1)):
    rig.channel.backend.cores, rig.channel.backend.has_io_uring = lambda: list(range(cores)), lambda: True
    host = Host(rig.channel, load.load(None, settings).host, place)
    host.count_jobs(rig.drive.region())
    return host.made(work.resolve(rig.drive.region(), 1, open_ended=False))


def with_traces(monkeypatch, change):
    snapshot = SimRunning.snapshot
    monkeypatch.setattr(SimRunning, "snapshot", lambda it: replace(snapshot(it), **change(it._flow.load)))


@pytest.mark.parametrize(
    ("work", "jobs"),
    [
        (RandomWrite(queue_depth=128), 4),
        (RandomWrite(queue_depth=8), 2),
        (RandomWrite(queue_depth=1), 1),
        (RandomWrite(queue_depth=31), 1),
        (RandomWrite(queue_depth=4, jobs=8), 8),
        (RandomWrite(verify=True), 1),
        (SequentialWrite(queue_depth=128), 1),
    ],
)
def test_the_trial_adds_jobs_until_each_has_time_to_spare(new_rig, monkeypatch, work, jobs):
    with_traces(monkeypatch, lambda load: {"cpu_share": min(1, 2 / load.fio_jobs)})
    result = made(new_rig(SMALL), work)
    assert (result.fio_jobs, result.host.engine, result.queue_depth) == (jobs, "io_uring", work.queue_depth)


@pytest.mark.parametrize(
    ("cpus", "place", "pinned"),
    [
        ("auto", (0, 4), (1, 2, 3)),
        ("auto", (3, 4), (13, 14, 15)),
        ("auto", (0, 8), ()),
        ("any", (0, 1), ()),
        ("2-4,8", (1, 2), (4, 8)),
        ("[5]", (1, 2), (5,)),
    ],
)
def test_the_drives_of_a_lot_get_different_cores(new_rig, monkeypatch, cpus, place, pinned):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(16)))
    assert made(new_rig(SMALL), RandomWrite(), f"host.cpus={cpus}", place=place).host.cpus == pinned


def test_a_cpu_that_the_host_lacks_is_refused(new_rig):
    with pytest.raises(Refused, match="CPU 9999"):
        made(new_rig(SMALL), RandomWrite(), "host.cpus=9999")


@pytest.mark.parametrize(
    "setting", ["cpus=5-2", "cpus=all", "jobs=0", "jobs=many", "engine=sync", "sample_every=0"]
)
def test_a_wrong_key_is_refused(setting):
    with pytest.raises(Refused, match=f"host.{setting.partition('=')[0]}"):
        load.load(None, [f"host.{setting}"])


def test_a_baseline_of_release_0_1_is_followed_unless_the_user_says_otherwise():
    host = with_loads_of([open_run(RELEASED).record], load.load(None, ["host.jobs=4"]), {"host.jobs"}).host
    assert (host.engine, host.jobs, host.refill_buffers) == ("libaio", 4, True)


def test_a_run_makes_its_loads_as_its_baseline_did(project):
    test, short = "datasheet::test_corner[mixed]", "--set=datasheet.duration=6s"
    project.gate(test, short, "--set=host.jobs=4", "--set=host.engine=io_uring", out="old").assert_verdict(
        "pass"
    )
    run = project.gate(test, short, "--baseline=old")
    run.assert_verdict("pass")
    host = run.record["tests"][0]["workloads"][-1]["load"]["host"]
    assert host == {"engine": "io_uring", "jobs": 4, "cpus": [], "refill_buffers": False}


@pytest.mark.parametrize(("required", "outcome"), [("false", "pass"), ("true", "inconclusive")])
def test_a_stall_check_under_a_slow_host(tmp_path, monkeypatch, required, outcome):
    with_traces(monkeypatch, lambda _: {"host_paced": True, "cpu_share": 1.0})
    with open_drive(tmp_path, "seed=0", f"host.require_full_load={required}", "stalls.duration=5s") as opened:
        result = run_test(opened, "stalls::test_recurring_stalls[random]")
    record = open_run(RELEASED).record.model_copy(update={"tests": [result]})
    assert result.outcome == outcome and any("not fully loaded" in line for line in wording.warnings(record))
