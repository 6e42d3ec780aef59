"""The `ocp` suite and policy, on simulated drives."""

import re
from pathlib import Path

import pytest

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import handlers
from ssdgate.backends.sim.nvme import pages as nvme_pages
from ssdgate.drive.firmware import Image
from ssdgate.policy.load import load
from ssdgate.run.flash import Firmware
from tests.suites.running import broken, ids_of, image_bytes, open_drive, run_test
from tests.support import SMALL, little, page

CASES = ids_of("ocp")
SHORT = "ocp.duration=3s"
MANUAL = (Path(__file__).parents[2] / "docs/suites/ocp.md").read_text()


@pytest.fixture
def run(tmp_path):
    def run_one(name, options="seed=0", *settings, profile="steady"):
        with open_drive(tmp_path, options, SHORT, *settings, profile=profile, policy="ocp") as opened:
            opened.firmware = Firmware(Image("1.01.img", image_bytes("steady", "1.01")))
            return run_test(opened, name if "::" in name else f"ocp::test_{name}")

    return run_one


def altered(name, fields):
    def alter(monkeypatch):
        original = getattr(nvme_pages, name)
        monkeypatch.setattr(nvme_pages, name, lambda *args: page(4096, fields, original(*args)))

    return alter


def slowed(method, seconds):
    def alter(monkeypatch):
        original = getattr(Device, method)

        def slow(device, *args):
            device.sleep(seconds)
            return original(device, *args)

        monkeypatch.setattr(Device, method, slow)

    return alter


def log_stops_io(number, seconds):
    def alter(monkeypatch):
        original = nvme_pages.LOGS[number]
        monkeypatch.setitem(
            nvme_pages.LOGS, number, lambda device, it: device._stop(seconds) or original(device, it)
        )

    return alter


def frozen_log(version):
    def alter(monkeypatch):
        fixed = nvme_pages.page(512, {494: version, 496: nvme_pages._OCP_GUID})
        monkeypatch.setitem(nvme_pages.LOGS, 0xC0, lambda *_: fixed)

    return alter


def zeroes_ignored(monkeypatch):
    monkeypatch.setattr(handlers.HANDLERS[False, 0x08], "run", lambda device, command: None)


SLOTS, USE = "firmware_slots_and_activation", "namespace_utilization"
# The test, what is wrong with the drive, the checks that it breaks, and words of the reason.
FAILURES = [
    ("erase_methods", altered("controller", {524: b"\0"}), "format_methods", "no crypto-erase"),
    ("erase_methods", altered("controller", {328: b"\5"}), "sanitize_methods", "no sanitize-block"),
    ("temperature_thresholds", altered("controller", {266: little(343, 2)}), "warning_temperature", "70 C"),
    ("temperature_thresholds", altered("controller", {268: little(359, 2)}), "critical_temperature", "86 C"),
    (SLOTS, altered("controller", {260: b"\x15"}), "min_firmware_slots", ": 1, limit 2"),
    (SLOTS, "activates-at-reset", "activates_without_reset", "needs a reset"),
    (SLOTS, altered("controller", {270: b"\x0b"}), "max_activation_time", "1.10 s"),
    ("uuid_list", altered("controller", {97: b"\0"}), "uuid_listed", "does not list"),
    ("uuid_list", altered("uuid_list", {63: b"\0"}), "uuid_listed", "not list the"),
    ("extended_smart_log", frozen_log(2), "log_version", ": 2, limit 3"),
    ("admin_command_time", slowed("read_smart", 11), "max_admin_time", "11.0 s.*read smart log"),
    ("logs_keep_up[smart]", "counters-stale", "max_log_lag", "did not move"),
    ("logs_keep_up[extended]", frozen_log(3), "max_log_lag", "did not move"),
    (USE, altered("namespace", {16: little(250_000, 8)}), "unused_after_erase use_rises use_falls", "250000"),
    (USE, altered("namespace", {16: bytes(8)}), "use_rises use_falls", "from 0 to 0"),
    (USE, "trim-keeps-data", "use_falls", "went from"),
    ("trimmed_blocks", "trim-unstable", "trimmed_blocks", "holds other data"),
    ("block_erase", "erase-misses-region", "blank_after_block_erase", "neither zeroes nor ones"),
    ("reading_smart_does_not_block_io", "smart-blocks-io", "max_log_stall", "300 ms"),
    ("reading_smart_does_not_block_io", log_stops_io(0xC0, 0.06), "max_log_stall", "60.0 ms"),
    ("telemetry_barely_delays_io", log_stops_io(0x07, 0.012), "max_telemetry_delay", "left alone"),
    ("write_zeroes_deallocates_the_drive", zeroes_ignored, "zeroes_after_deallocation", "not zero"),
    ("write_zeroes_deallocates_the_drive", slowed("write_zeroes", 64), "max_deallocation_time", "64.0 s"),
    ("io_time_at_queue_depth_1", slowed("flush", 9), "max_io_time", "9.00 s.*flush"),
]


@pytest.mark.parametrize(
    ("name", "flaw", "checks", "words"), FAILURES, ids=[f"{row[2]}-{n}" for n, row in enumerate(FAILURES)]
)
def test_each_check_can_fail(run, monkeypatch, name, flaw, checks, words):
    if callable(flaw):
        flaw(monkeypatch)
    result = run(name, "capacity=128MB" + ("" if callable(flaw) else f",fault={flaw}"))
    assert (result.outcome, broken(result)) == ("fail", {f"ocp.{check}" for check in checks.split()})
    assert re.search(words, result.reason), result.reason
    assert all(f"[{check.requirement}]:" in result.reason for check in result.checks if not check.passed)


@pytest.mark.parametrize(("each_s", "outcome"), [(0, "pass"), (16, "inconclusive")])
def test_a_sum_of_commands_sent_one_at_a_time_fails_no_drive(run, monkeypatch, tmp_path, each_s, outcome):
    altered("controller", {521: b"\0"})(monkeypatch)  # no Write Zeroes for the whole namespace
    slowed("write_zeroes", each_s)(monkeypatch)
    result = run("write_zeroes_deallocates_the_drive", "capacity=128MB")
    assert result.outcome == outcome, result.reason
    assert (tmp_path / result.evidence / "commands.jsonl").read_text().count('"write zeroes') == 1


def test_a_trim_that_blocks_reads_fails(run):
    result = run("read_latency_during_trim", "capacity=4GB", profile="slow-trim")
    assert result.reason.startswith("ocp.max_trim_slowdown [TRIM-6]: ")
    assert result.outcome == "fail"


@pytest.mark.parametrize(
    ("name", "fault"), [("logs_keep_up[smart]", "counters-lag"), ("trimmed_blocks", "trim-keeps-data")]
)
def test_what_the_specification_allows_passes(run, name, fault):
    assert run(name, f"fault={fault}").outcome == "pass"


def test_an_activation_that_client_allows_fails(run):
    result = run("firmware::test_activation_under_load", "fault=activation-past-mtfa")
    assert "firmware.max_activation_stall [FWUP-7]: 3.00 s, limit 1.00 s" in result.reason


def test_a_drive_without_power_loss_protection_fails(run):
    result = run("powerloss::test_cuts_during_writes", "fault=no-capacitor", "powerloss.span=1MiB")
    assert "powerloss.acknowledged_data_survives [PLP-1]: " in result.reason


def test_a_sata_drive_fails(run):
    for name in CASES:
        result = run(name, "interface=sata")
        assert (result.outcome, "which the policy requires" in result.reason) == ("fail", True)


@pytest.fixture(scope="module")
def passed(new_project):
    """The suite, and one test for each check of another suite that has an ID."""
    project = new_project()
    (project.folder / "1.01.img").write_bytes(image_bytes("steady", "1.01"))
    others = ["erase", "health::test_wear_never_falls", "consistency", "stalls::test_whole_drive_trim"]
    others += ["firmware::test_activation_under_load", "powerloss::test_cuts_during_writes"]
    settings = [SHORT, "consistency.duration=10s", "consistency.spare=25%", "stalls.after_trim=2s"]
    settings += ["powerloss.cuts=1", "powerloss.span=1MiB"]
    options = ["--policy=ocp", "--firmware=1.01.img", *(f"--set={each}" for each in settings)]
    return project.gate("ocp", *others, *options, drive=SMALL)


def test_the_steady_drive_passes_with_an_id_on_every_check_of_the_suite(passed):
    passed.assert_verdict("pass")
    own = [test for test in passed.record["tests"] if test["suite"] == "ocp"]
    assert {test["outcome"] for test in own} == {"pass"}
    checks = [check for test in own for check in test["checks"] if check["name"].startswith("ocp.")]
    assert all(check["requirement"] for check in checks)
    failed = {f"ocp.{name}" for row in FAILURES for name in row[2].split()} | {"ocp.max_trim_slowdown"}
    assert {check["name"] for check in checks} == failed


def test_every_id_is_on_a_check_that_is_made(passed):
    made = [(test["id"], check) for test in passed.record["tests"] for check in test["checks"]]
    for each in load("ocp").requirement:
        own = [check for test_id, check in made if each.covers(test_id, check["name"])]
        assert own, each
        assert all(each.is_shown_by(check["op"], check["limit"], check["unit"]) for check in own), each


def test_a_calibrated_policy_keeps_the_ids_and_the_specifications_limits(passed, project):
    assert project.ssdgate("calibrate", str(passed.folder), "--out=ours.toml").code == 0
    ours, ocp = load(str(project.folder / "ours.toml")), load("ocp", [SHORT])
    assert (ours.requirement, ours.ocp, ours.powerloss.protected) == (ocp.requirement, ocp.ocp, True)


def test_the_manual_lists_every_id_beside_its_check():
    for each in load("ocp").requirement:
        row = rf"^\| {re.escape(each.id)} \|.*`{re.escape(each.check)}`"
        assert re.search(row, MANUAL, re.MULTILINE), each


def test_a_sata_drive_passes_no_suite_under_the_ocp_policy(project):
    run = project.gate("trim", "--policy=ocp", drive="sim:steady,capacity=1GB,interface=sata")
    run.assert_verdict("fail")
    assert set(run.outcomes) == {"fail"}
