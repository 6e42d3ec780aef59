"""The built-in suite from the command line to the record, on simulated drives."""

import re

import pytest

from tests.suites.running import broken, open_drive, run_test
from tests.support import broken_checks

FULL, SPARE = (f"test_sustained_random_write[spare={spare}%]" for spare in (0, 25))
METRICS = {"min_iops", "mean_iops", "consistency", "max_stall_s", "stall_period_s", "max_latency_s"}
HEALTH = {"wear_used_percent", "host_written_bytes", "media_errors", "temperature_c", "power_on_hours"}


@pytest.fixture(scope="module", params=[("nvme", "ssdgate"), ("sata", "pytest")], ids="-".join)
def lazy(request, new_project):
    interface, through = request.param
    return new_project().gate("consistency", drive=f"sim:lazy-gc,interface={interface}", through=through)


@pytest.mark.parametrize(
    ("interface", "through", "method"),
    [("nvme", "pytest", "NVMe Format"), ("sata", "ssdgate", "Security Erase")],
)
def test_steady_passes(project, interface, through, method):
    run = project.gate("consistency", drive=f"sim:steady,interface={interface}", through=through)
    run.assert_verdict("pass")
    assert (run.outcomes, run.record["partial"]) == (["pass", "pass"], False)
    assert run.record["drives"][0]["interface"] == interface
    assert method in run.test(FULL)["erase_method"]
    assert "Verdict: pass (simulated)" in run.stdout


def test_lazy_gc_fails_only_without_spare_area(lazy):
    lazy.assert_verdict("fail")
    assert lazy.outcomes == ["fail", "pass"]
    assert broken_checks(lazy.test(FULL)) == ["consistency.min_iops", "consistency.max_stall"]
    assert {check["passed"] for check in lazy.test(SPARE)["checks"]} == {True}


@pytest.mark.parametrize(("name", "span"), [(FULL, 256e9), (SPARE, 192e9)])
def test_the_method(lazy, name, span):
    fill, *_, writes = lazy.test(name)["workloads"]
    assert (fill["name"], fill["judged"], fill["load"]["random"]) == ("fill", False, False)
    assert 0 <= span - fill["written_bytes"] < 128 * 1024
    expected = {"random": True, "read_share": 0, "block_size": 4096, "queue_depth": 32, "span": span}
    assert {key: writes["load"][key] for key in expected} == expected
    assert writes["steady_from_s"] >= 1400
    assert int(writes["duration_s"] - writes["steady_from_s"]) in range(600, 603)
    assert lazy.test(name)["metrics"] == writes["metrics"]


def test_the_record_has_every_name_of_the_contract(lazy):
    record, test = lazy.record, lazy.test(FULL)
    (drive,) = record["drives"]
    for found, names in (
        (record, {"format", "verdict", "partial", "seed", "policy", "bench", "drives", "tests"}),
        (record["bench"], {"kernel", "tools", "link", "settings"}),
        (drive, {"serial", "namespace", "model", "firmware", "interface", "simulated", "verdict"}),
        (test, {"id", "suite", "drive", "outcome", "reason", "checks", "workloads", "metrics", "stalls"}),
        *((check, {"name", "value", "op", "limit", "unit", "passed"}) for check in test["checks"]),
        *((workload, {"name", "metrics", "stalls"}) for workload in test["workloads"]),
        *((each["metrics"], METRICS) for each in (test, *test["workloads"])),
        (test["stalls"][0], {"start_s", "length_s", "direction", "cause"}),
        *((test["health"][when], HEALTH) for when in ("before", "after")),
    ):
        assert names <= found.keys()
    assert (record["format"], record["policy"]["consistency"]["max_stall"]) == (1, 0.5)
    assert (drive["simulated"], test["drive"], test["suite"]) == (True, drive["serial"], "consistency")
    assert {(stall["direction"], stall["cause"]) for stall in test["stalls"]} == {("write", "drive")}
    assert test["metrics"]["max_stall_s"] == max(stall["length_s"] for stall in test["stalls"])
    written = test["health"]["after"]["host_written_bytes"] - test["health"]["before"]["host_written_bytes"]
    assert written == pytest.approx(test["written_bytes"], abs=512_000)


def test_junit(lazy):
    (suite,) = lazy.junit
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["2", "1", "0", "0"]
    assert suite.find("properties/property[@name='simulated']").get("value") == "True"
    failed, passed = suite.iter("testcase")
    assert (failed.get("name"), passed.get("name")) == (f"consistency::{FULL}", f"consistency::{SPARE}")
    assert failed.find("failure").text == lazy.test(FULL)["reason"]
    assert failed.find(".//property[@name='consistency.max_stall.limit']").get("value") == "0.5"


def test_a_failure_says_what_how_much_when_and_where(lazy):
    what = (
        r"consistency\.max_stall: \d\.\d\d s, limit 500 ms\. Writes stopped at t=[\d.]+ s with 32 in flight"
    )
    assert re.search(what, lazy.stdout)
    assert re.search(r"^ +random write, [\d,]+ IOPS, \d:\d\d:\d\d left$", lazy.stdout, re.MULTILINE)
    assert "\x1b" not in lazy.stdout
    evidence = lazy.folder.parent / re.search(r"Evidence: (\S+)", lazy.stdout)[1]
    kept = {path.stem for path in evidence.iterdir()}
    assert {"commands", "kernel", "smart-before", "smart-after"} <= kept
    assert (evidence / lazy.test(FULL)["workloads"][1]["trace"]).is_file()


def test_every_limit_can_break_and_the_same_seed_gives_the_same_result(project):
    def run(seed, through, out):
        words = ["--policy=datacenter", "--set=consistency.duration=60s", "--set=consistency.spare=0%"]
        words += ["consistency", f"--seed={seed}"]
        found = project.gate(*words, drive="sim:lazy-gc,capacity=8GB", through=through, out=out)
        found.assert_verdict("fail")
        return found.record | {"started": None, "invocation": None}

    first = run(7, "ssdgate", "first")
    limits = ("min_iops", "min_consistency", "max_stall", "max_latency")
    assert broken_checks(first["tests"][0]) == [f"consistency.{name}" for name in limits]
    assert first["seed"] == 7
    assert run(7, "pytest", "again") == first
    assert run(8, "ssdgate", "other")["tests"] != first["tests"]


def test_a_waived_stall_does_not_spare_the_drive_its_steady_window(tmp_path):
    """The floor lies between the drive's rates before and after its cliff."""
    policy = tmp_path / "policy.toml"
    policy.write_text('[[waiver]]\nreason = "known"\nmodel = "*"\ncheck = "consistency.max_stall"\n')
    settings = ("duration=25s", "steady_from=22s", "max_stall=100ms", "min_iops=40000")
    settings = [f"consistency.{each}" for each in settings]
    with open_drive(tmp_path, "capacity=128GB", *settings, profile="hitching", policy=str(policy)) as opened:
        result = run_test(opened, f"consistency::{FULL}")
    assert broken(result) == {"consistency.max_stall", "consistency.min_iops"}
    assert not result.waived
