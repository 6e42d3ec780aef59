"""The datasheet, slc and thermal suites pass a sound drive, and each check fails a faulty one."""

import re

import pytest

from ssdgate.errors import Refused
from ssdgate.plugins.in_process import run_tests
from ssdgate.policy import load
from tests.suites.running import broken, open_drive, run_test

SLC, THERMAL = "slc::test_cache", "thermal::test_throttling"
FAILURES = [
    ("slc-never-recovers", SLC, "slc.min_recovered"),
    ("throttle-sticks", THERMAL, "thermal.min_restored_rate"),
    ("throttle-stalls", THERMAL, "thermal.max_stall"),
]
PERFORMANCE_FAULTS = {row[0] for row in FAILURES}
CLAIM = """
[[datasheet.claim]]
name = "mixed"
pattern = "random"
writes = "30 %"
block_size = "4 KiB"
queue_depth = 32
state = "steady"
"""


def figures(result):
    return {each.name: each.value for each in result.figures}


@pytest.mark.parametrize(("fault", "name", "check"), FAILURES)
def test_a_faulty_drive_fails(tmp_path, fault, name, check):
    with open_drive(tmp_path, f"capacity={'64GB' if name == SLC else '1GB'},fault={fault}") as opened:
        assert broken(run_test(opened, name)) == {check}


def test_the_cache_is_measured(tmp_path):
    with open_drive(tmp_path, "capacity=64GB", profile="slc-cache") as opened:
        result = run_test(opened, SLC)
        assert opened.channel.fill_state.state == "filled"
    assert result.outcome == "pass"
    assert figures(result)["slc.cache_size"] == pytest.approx(0.12 * 64e9, rel=0.05)
    assert figures(result)["slc.cache_rate"] == pytest.approx(2.5e9, rel=0.05)
    rate, recovered = (each.value for each in result.checks[:2])
    assert (rate, recovered) == pytest.approx((1e9, 0.7), rel=0.05)


def test_no_cache_is_no_failure_but_a_slow_drive_is(tmp_path, interface):
    with open_drive(tmp_path, f"capacity=32GB,interface={interface}") as opened:
        result = run_test(opened, SLC)
    assert (result.outcome, result.measured, result.notes) == ("pass", True, ["No cache was seen."])
    with open_drive(tmp_path, "capacity=32GB", "slc.min_rate=2GB/s") as opened:
        assert broken(run_test(opened, SLC)) == {"slc.min_rate"}


def test_a_cache_that_comes_back_smaller_has_its_speed_restored(tmp_path):
    with open_drive(tmp_path, "capacity=256GB", "stalls.wear_down=1min", profile="slc-cache") as opened:
        assert run_test(opened, "stalls::test_trim_restores_speed").outcome == "pass"


def test_provoked_throttling_fails_no_health_check_and_is_undone(tmp_path):
    with open_drive(tmp_path, "capacity=1GB", "health.max_new_throttle_events=0") as opened:
        result = run_test(opened, THERMAL)
        assert opened.channel.backend._device.features[0x10] == 0
    assert result.outcome == "pass" and figures(result)["thermal.throttled_rate"] == pytest.approx(
        0.4, abs=0.03
    )
    assert [each.throttle_events for each in result.workloads if each.judged] == [0, 1, 1]


def test_without_claims_the_corners_are_recorded(tmp_path, interface):
    with open_drive(tmp_path, f"capacity=1GB,interface={interface}", "datasheet.duration=5s") as opened:
        results = {each.id: each for each in run_tests(opened, ["datasheet"])}
    assert {(each.outcome, each.measured) for each in results.values()} == {("pass", True)}
    alone = figures(results["datasheet::test_latency_at_depth_1[random_read]"])
    beside = figures(results["datasheet::test_read_latency_beside_a_writer"])
    assert 80e-6 < alone["datasheet.read_latency"] < 100e-6 < beside["datasheet.read_latency"]
    assert beside["datasheet.write_iops"] > 0 and not any("claim" in name for name in results)
    assert len(results["datasheet::test_depth_sweep[mixed]"].details[1].rows) == (
        9 if interface == "nvme" else 6
    )


@pytest.mark.parametrize(
    ("limit", "outcome", "check"),
    [
        ('min_iops = "30k"', "pass", "min_iops"),
        ('min_iops = "1M"', "fail", "min_iops"),
        ('min_rate = "7000 MB/s"', "fail", "min_rate"),
        ('max_read_latency = { "99.99" = "200 us" }', "fail", "max_read_latency[99.99]"),
        ('max_read_latency = { 99.99 = "20 ms" }', "pass", "max_read_latency[99.99]"),
        ('max_write_latency = { mean = "1 us" }', "fail", "max_write_latency[mean]"),
        ('max_write_latency = { "99.9999" = "1 s" }', "inconclusive", "max_write_latency[99.9999]"),
    ],
)
def test_a_claim(tmp_path, limit, outcome, check):
    (path := tmp_path / "claims.toml").write_text(CLAIM + limit)
    with open_drive(tmp_path, "capacity=1GB", policy=str(path)) as opened:
        result = run_test(opened, "datasheet::test_claim")
    assert (result.id, result.outcome) == ("datasheet::test_claim[claim=mixed]", outcome)
    assert result.checks[0].name == f"datasheet.{check}"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLAIM, "has no limit"),
        (f"{CLAIM}min_iops = 1\n{CLAIM}min_iops = 'many'", "min_iops.*It is in entry 2"),
        (CLAIM.replace("4 KiB", "128 KB") + "min_iops = 1", 'Write "KiB"'),
        (2 * (CLAIM + "min_iops = 1"), "two claims"),
        (CLAIM.replace("[[", "[").replace("]]", "]"), "double brackets"),
        (CLAIM + "min_iop = 1", "Did you mean 'min_iops'"),
        (CLAIM + 'max_read_latency = { "98" = "1 ms" }', "99.9999"),
        (CLAIM.replace("steady", "erased") + "min_iops = 1", "reads an erased drive"),
        (CLAIM.replace("mixed", "a::b") + "min_iops = 1", "test's id"),
    ],
)
def test_a_wrong_claim_is_refused(tmp_path, text, words):
    (path := tmp_path / "claims.toml").write_text(text)
    with pytest.raises(Refused, match=words):
        load.load(str(path))


def test_the_report_has_the_margin_and_a_missed_rate_its_temperature(project):
    project.write("claims.toml", CLAIM + 'min_iops = "1M"')
    run = project.gate("datasheet::test_claim", "--policy=claims.toml")
    assert run.code == 1 and re.search(r"It was at up to \d\d C", run.record["tests"][0]["reason"])
    assert re.search(
        r"<td>1,000,000 IOPS</td><td>[\d,]+ IOPS</td><td>-9\d.\d %", (run.folder / "report.html").read_text()
    )


def test_a_dry_run_takes_its_rates_from_the_baseline_or_the_claims(project):
    project.write("claims.toml", CLAIM.replace("30 %", "100 %") + 'min_iops = "100k"')
    said = project.gate(
        "nightly", "--dry-run", "--policy=claims.toml", "--set=endurance.rated_tbw=1TB"
    ).stdout
    assert "100,000 IOPS random, from the data sheet" in said
    assert re.search(r"That is [\d.]+ drive writes, and [\d.]+ % of the rated endurance", said)
    project.gate("slc", out="old").assert_verdict("pass")
    assert "random, from the baseline" in project.gate("slc", "--dry-run", "--baseline=old").stdout


@pytest.mark.parametrize("workload", ["jesd219"])
def test_endurance_takes_the_enterprise_workload(tmp_path, workload):
    settings = (f"endurance.workload={workload}", "endurance.rounds=2")
    with open_drive(tmp_path, "capacity=1GB", *settings) as opened:
        result = run_test(opened, "endurance")
    spread = [each.written_bytes for each in result.workloads if each.load["spread"]]
    assert result.outcome == "pass" and sum(spread) == pytest.approx(6e9, rel=0.02)


def test_a_stall_of_our_own_sample_is_left_out(tmp_path):
    with open_drive(tmp_path, "capacity=1GB,fault=smart-blocks-io", "host.sample_every=10s") as opened:
        result = run_test(opened, "stalls::test_recurring_stalls[random]")
    assert (result.outcome, result.stalls) == ("pass", []) and result.workloads[-1].max_temperature_c > 50


def test_a_policy_with_claims_can_be_printed_and_calibrated(project):
    project.write("claims.toml", CLAIM + 'min_iops = "30k"\nmax_read_latency = { "99.9" = "5 ms" }')
    project.write("again.toml", project.ssdgate("policy", "--policy=claims.toml").stdout)
    assert (
        load.load(str(project.folder / "again.toml")).datasheet
        == load.load(str(project.folder / "claims.toml")).datasheet
    )
    project.gate("datasheet", "--policy=again.toml", out="old").assert_verdict("pass")
    project.write("calibrated.toml", project.ssdgate("calibrate", "old").stdout)
    project.gate("datasheet::test_claim", "--policy=calibrated.toml").assert_verdict("pass")


def test_a_claim_that_cannot_be_tested_says_why(project):
    project.write("claims.toml", CLAIM.replace("32", "256") + "min_iops = 1")
    run = project.gate(
        "datasheet::test_claim", "--policy=claims.toml", drive="sim:steady,capacity=1GB,interface=sata"
    )
    assert run.code == 3 and "Lower the depth" in run.stdout
