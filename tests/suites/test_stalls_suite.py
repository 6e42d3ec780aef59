"""Every check of the stalls suite fails on some drive, and every profile fails where it should."""

import re
from dataclasses import replace

import pytest

from ci.bench.profiles import CELLS, LARGE_TRIM, RECURRING
from ssdgate.analysis.trace import Stall
from ssdgate.drive.drive import Drive
from tests.suites.running import broken, open_drive, run_test, source_of

POLLING = "stalls::test_polling_under_load"
RECOVERY = "stalls::test_recovery_after_idle"
WAKE = "stalls::test_first_io_after_idle"
COPY = "stalls::test_file_copy_after_a_large_delete"
WHOLE_TRIM = "stalls::test_whole_drive_trim"
RESTORES = "stalls::test_trim_restores_speed"

# The default limit for recovery asks only that the drive writes at all.
BRIEF = ("stalls.duration=8 s", "stalls.wear_down=60 s", "stalls.min_recovered_iops=40000")
STALL_FAULTS = [
    ("slow-flush", "stalls::test_flush_under_load", "max_flush_time", "3.00 s"),
    ("slow-wake", WAKE, "max_wake_latency", "It followed 15.0 s of idle"),
    ("smart-blocks-io", POLLING, "polling_margin", "Without polling the longest was 0 s"),
    ("trim-frees-nothing", RESTORES, "min_restored_rate", "MB/s; fresh, "),
    ("no-idle-cleaning", RECOVERY, "min_recovered_iops", "IOPS"),
]
BLOCKED = "blocked for as long as the TRIM"
PROFILE_FAILURES = [
    ("hitching", "2TB", RECURRING, "max_stall max_recurring_stall max_latency", "stops every 20.0 s"),
    ("hitching", "2TB", WHOLE_TRIM, "max_trim_stall max_latency", "stopped at"),
    ("slow-trim", "80GB", LARGE_TRIM.replace("writes", "reads"), "max_trim_stall min_trim_rate", BLOCKED),
    ("slow-trim", "32GB", COPY, "max_trim_stall", BLOCKED),
    ("slow-trim", "240GB", WHOLE_TRIM, "max_whole_trim_time", "60.0 s"),
]
both_interfaces = pytest.mark.parametrize("interface", ["nvme", "sata"])


def run(folder, profile, options, name, *settings, policy=None):
    with open_drive(folder, options, *settings, profile=profile, policy=policy) as opened:
        return run_test(opened, name)


def value(result, name):
    (found,) = (each.value for each in (*result.checks, *result.figures) if each.name == f"stalls.{name}")
    return found


@pytest.mark.parametrize("cell", CELLS, ids=lambda cell: f"{cell.profile}-{cell.policy}")
def test_the_deciding_test_of_each_verdict(tmp_path, cell):
    interface = "sata" if cell.policy == "client" else "nvme"
    options = f"capacity=256GB,interface={interface}"
    result = run(tmp_path, cell.profile, options, cell.test, policy=cell.policy)
    assert result.outcome == ("fail" if cell.check else "pass"), result.reason
    assert cell.check in (broken(result) or {None})


@both_interfaces
@pytest.mark.parametrize(("fault", "name", "check", "words"), STALL_FAULTS)
def test_a_fault_fails_its_check(tmp_path, interface, fault, name, check, words):
    result = run(tmp_path, "steady", f"capacity=16GB,interface={interface},fault={fault}", name, *BRIEF)
    assert (result.outcome, broken(result)) == ("fail", {f"stalls.{check}"})
    assert words in result.reason


@pytest.mark.parametrize("name", [row[1] for row in STALL_FAULTS])
def test_the_same_drive_passes_without_the_fault(tmp_path, name):
    result = run(tmp_path, "steady", "capacity=16GB", name, *BRIEF)
    assert result.outcome == "pass", result.reason


@pytest.mark.parametrize(("profile", "capacity", "name", "checks", "words"), PROFILE_FAILURES)
def test_a_profile_fails_its_checks(tmp_path, profile, capacity, name, checks, words):
    result = run(tmp_path, profile, f"capacity={capacity}", name, "stalls.min_trim_rate=10 GB/s")
    assert (result.outcome, broken(result)) == ("fail", {f"stalls.{check}" for check in checks.split()})
    assert words in result.reason


def test_polling_is_not_blamed_where_the_host_hid_the_run_without_it(tmp_path, monkeypatch):
    unhidden = Drive.run

    def hidden(drive, workload, *, judged=True):
        trace = unhidden(drive, workload, judged=judged)
        return replace(trace, stalls=[Stall(0, trace.duration_s, "write", "unknown")]) if judged else trace

    monkeypatch.setattr(Drive, "run", hidden)
    result = run(tmp_path, "steady", "capacity=16GB,fault=smart-blocks-io", POLLING, *BRIEF)
    assert (result.outcome, broken(result)) == ("inconclusive", set())


def test_every_check_fails_somewhere():
    source = source_of("stalls")
    caught = {row[2] for row in STALL_FAULTS} | {name for row in PROFILE_FAILURES for name in row[3].split()}
    assert set(re.findall(r'"stalls\.(\w+)"', source)) == caught


@pytest.mark.parametrize("load", ["random", "mixed"])
def test_hitching_stops_under_any_load(tmp_path, load):
    result = run(tmp_path, "hitching", "capacity=120GB", RECURRING.replace("sequential", load))
    assert broken(result) == {"stalls.max_recurring_stall"}
    assert "stops every 20.0 s" in result.reason


@both_interfaces
def test_the_hitch_doubles_with_the_capacity(tmp_path, interface):
    pauses = []
    for size in ("240GB", "480GB", "960GB"):
        result = run(tmp_path / size, "hitching", f"capacity={size},interface={interface}", RECURRING)
        assert result.metrics.stall_period_s == pytest.approx(20, rel=0.02)
        pauses.append(value(result, "max_recurring_stall"))
    assert pauses == pytest.approx([0.3, 0.6, 1.2], rel=0.05)


@both_interfaces
def test_a_slow_trim_is_one_stall_with_its_evidence(tmp_path, interface):
    """SATA needs two commands for 20 GB."""
    result = run(tmp_path, "slow-trim", f"capacity=80GB,interface={interface}", LARGE_TRIM)
    assert [stall.length_s for stall in result.stalls] == pytest.approx([5], rel=0.02)
    assert value(result, "min_trim_rate") == pytest.approx(4e9, rel=0.02)
    assert BLOCKED in result.reason
    (excerpt,) = (tmp_path / result.evidence).glob("*/stall-1.txt")
    assert "trim " in excerpt.read_text()
