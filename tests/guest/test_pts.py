"""A shortened PTS through fio. It proves the plumbing: QEMU's drives have no flash to settle."""

import csv
import json

import pytest

SHORT = (
    *("pts.cell_duration=1s", "pts.max_rounds=5", "pts.read_percents=[]", "pts.idle_cycles=1"),
    *("pts.round_interval=1s", "pts.saturation_time=3s", "pts.cross_sequential=2s", "pts.cross_random=2s"),
    "pts.precondition=0.05",
    "pts.max_unsettled_cells=none",  # rounds of a second, on a shared machine
)


def rows(run, part_of_id):
    with (run.evidence(part_of_id) / "pts.csv").open() as file:
        return list(csv.DictReader(file))


def test_latency_rounds_run_through_fio_and_the_cache_is_restored(bench):
    limit = "pts.enterprise.latency.4k_r0.max_mean_latency=1s"
    run = bench.gate("GUESTSATA", "pts::test_latency", "pts.profiles=enterprise", limit, *SHORT).wait()
    assert run.code == 0, run.output
    test, (drive,) = run.test(), run.record["drives"]
    pts = test["pts"]
    assert "TRIM" in pts["purge"] and pts["write_cache"] is False and pts["shortened"] and pts["finished"]
    assert test["workloads"][0]["written_bytes"] == pytest.approx(drive["capacity_bytes"] / 20, abs=2**17)
    assert len(pts["tracked"][0]["rounds"]) == 5

    means = []
    for row in rows(run, "latency")[1:]:
        (job,) = json.loads((run.evidence() / row["folder"] / "fio.json").read_text())["jobs"]
        assert [job["job options"][key] for key in ("rw", "bs", "iodepth")] == ["randwrite", "4096", "1"]
        means.append(job["write"]["lat_ns"]["mean"] / 1e9)
    assert pts["cells"]["4k_r0"]["values"]["max_mean_latency"] == pytest.approx(sum(means) / 5, rel=1e-3)
    commands = [json.loads(line) for line in (run.evidence() / "commands.jsonl").read_text().splitlines()]
    assert (commands[-1]["command"], commands[-1]["ok"]) == ("put a setting back", True)
    assert "1 (on)" in bench.guest.run(f"hdparm -W {bench.guest.node('GUESTSATA')}").output


@pytest.mark.sweep
@pytest.mark.parametrize(("serial", "profile"), [("GUESTNVME", "enterprise"), ("GUESTSATA", "client")])
def test_every_test_runs_through_fio(bench, serial, profile):
    include = "plan.include=[host-idle-recovery,cross-stimulus-recovery]"
    run = bench.gate(serial, "pts", f"pts.profiles={profile}", include, *SHORT).wait(1200)
    assert run.code == 0, run.output
    assert [test["pts"]["finished"] for test in run.record["tests"]] == [True] * 6
    assert all(any(row["iops"] for row in rows(run, test["id"])) for test in run.record["tests"])


@pytest.mark.sweep
def test_preconditioning_writes_twice_the_capacity_into_the_active_range(bench):
    run = bench.gate("GUESTNVME", "pts::test_latency", "pts.profiles=client", *SHORT, "pts.precondition=2")
    assert run.wait().code == 0, run.output
    fill, capacity = run.test()["workloads"][0], run.record["drives"][0]["capacity_bytes"]
    assert (fill["written_bytes"], fill["load"]["span"]) == (2 * capacity, 0.75 * capacity)


@pytest.mark.sweep
def test_a_limit_on_a_cell_smaller_than_a_block_is_not_passed(bench):
    settings = ("pts.read_percents=0", "pts.block_sizes=512B", "pts.client.latency.512_r0.max_latency=1s")
    run = bench.gate("ODDNVME", "pts::test_latency", "pts.profiles=client", *SHORT, *settings).wait()
    assert run.code == 3, run.output
    assert "4096-byte blocks" in run.test()["reason"]
