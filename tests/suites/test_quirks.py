"""A sound drive passes, however awkward it, its kernel or its adapter is."""

import pytest

from ssdgate.backends.sim.ata import pages as ata_pages
from ssdgate.backends.sim.quirks import PASSING, QUIRKS, UPDATE_QUIRKS
from tests.cli.test_doctor import CONDITIONS
from tests.suites.running import broken, image_bytes, open_drive, run_test
from tests.suites.test_data_suites import (
    ERASE,
    LOG,
    READ,
    RESET,
    SANITIZE,
    THRESHOLDS,
    UNALIGNED,
    WHOLE_LOG,
    WRITTEN,
    ZEROES,
)
from tests.suites.test_firmware_suite import UPDATES
from tests.support import SMALL, ata_text, broken_checks, page

SELF_TEST = "health::test_short_self_test_passes"
PAST_THE_END = "integrity::test_read_past_the_end_is_refused"
# The tests that each quirk bears on.
MET_BY = {
    "frozen": [ERASE],
    "sanitize-frozen": [SANITIZE],
    "capabilities-line": [ERASE],
    "unit-attention": [RESET],
    "partial-trim": ["trim::test_one_block", UNALIGNED, "trim::test_whole_drive"],
    "large-trim-blocks": ["stalls::test_io_during_a_large_trim[writes]"],
    "limits-alone": [UNALIGNED, ZEROES],
    "small-write-zeroes": [ZEROES],
    "late-self-test": [SELF_TEST],
    "long-self-test": [SELF_TEST],
    "counters-lag": [WRITTEN, READ],
    "counters-roll-back": ["powerloss::test_cuts_after_a_flush"],
    "reset-drops-cache": ["stress::test_resets", RESET],
    "counters-wrap": [WRITTEN, READ],
    "statistics-wrap": [WRITTEN, READ],
    "statistics-zero": [WRITTEN, READ],
    "statistics-all-ones": [WRITTEN, READ],
    "statistics-unit": [WRITTEN, READ],
    "wear-255": ["health::test_wear_never_falls"],
    "false-error-statistic": [WRITTEN],
    "advisory-temperature": [THRESHOLDS],
    "old-age-threshold": [THRESHOLDS],
    "harmless-errors": [RESET, SANITIZE],
    "error-log-cleared": [PAST_THE_END, RESET],
    "long-error-log": [f"{LOG}[errors]", PAST_THE_END],
    "extended-error-log": [f"{LOG}[errors]"],
    "other-range-status": [PAST_THE_END],
}
# A quirk must not hide a fault, nor a stricter policy go unheard: the drive, a setting, the test, the check.
STILL_FAILS = [
    ("quirk=late-self-test,fault=self-test-fails", "", SELF_TEST, "health.self_test"),
    ("interface=sata,quirk=late-self-test,fault=self-test-fails", "", SELF_TEST, "health.self_test"),
    ("quirk=error-log-cleared,fault=device-errors", "", RESET, "health.max_new_device_errors"),
    ("quirk=harmless-errors,fault=device-errors", "", RESET, "health.max_new_device_errors"),
    (
        "interface=sata,quirk=extended-error-log,fault=device-errors",
        "",
        RESET,
        "health.max_new_device_errors",
    ),
    ("interface=sata,quirk=counters-wrap,fault=counters-high", "", WRITTEN, "health.max_counter_error"),
    *(
        (
            f"interface=sata,quirk=statistics-{kind},fault=counters-high",
            "",
            WRITTEN,
            "health.max_counter_error",
        )
        for kind in ("wrap", "zero", "all-ones", "unit")
    ),
    (
        "interface=sata,quirk=wear-255,fault=wear-rises",
        "health.max_new_wear_used_percent=0",
        WRITTEN,
        "health.max_new_wear_used_percent",
    ),
    (
        "interface=sata,quirk=false-error-statistic,fault=media-errors",
        "",
        RESET,
        "health.max_new_media_errors",
    ),
    ("interface=sata,quirk=advisory-temperature,fault=overheating", "", THRESHOLDS, "health.temperature"),
    ("quirk=capabilities-line,fault=kernel-reset", "", ERASE, "health.max_new_resets"),
    ("quirk=partial-trim,fault=trim-keeps-data", "", UNALIGNED, "trim.reads_as_claimed"),
    (
        "interface=sata,quirk=partial-trim",
        "integrity.trim_claim=every-block",
        UNALIGNED,
        "trim.reads_as_claimed",
    ),
    ("quirk=long-error-log", "", WHOLE_LOG, ""),
]


@pytest.mark.parametrize(
    ("interface", "quirk"),
    [(each, quirk) for quirk in MET_BY for each in ("nvme", "sata") if PASSING[quirk].only in (None, each)],
)
def test_a_quirk_fails_nothing(tmp_path, interface, quirk):
    capacity = "16GB" if quirk == "large-trim-blocks" else "64MB"
    with open_drive(tmp_path, f"interface={interface},quirk={quirk},capacity={capacity}") as opened:
        results = [run_test(opened, name) for name in MET_BY[quirk]]
    assert {(result.outcome, result.reason) for result in results} == {("pass", "")}


@pytest.mark.parametrize(("options", "setting", "name", "check"), STILL_FAILS)
def test_a_quirk_hides_no_fault(tmp_path, options, setting, name, check):
    with open_drive(tmp_path, options, *setting.split()) as opened:
        result = run_test(opened, name)
    assert (result.outcome, broken(result)) == ("fail", set(check.split())), result.reason


def test_a_doubtful_statistic_is_noted_once_in_a_run(tmp_path):
    with open_drive(tmp_path, "interface=sata,quirk=false-error-statistic") as opened:
        notes = [note for name in (WRITTEN, READ) for note in run_test(opened, name).notes]
    assert sum(note.startswith("SMART: media errors: the statistic says") for note in notes) == 1


def test_trim_may_be_taken_as_mere_advice(tmp_path):
    with open_drive(tmp_path, "fault=trim-keeps-data", "integrity.trim_claim=advisory") as opened:
        assert run_test(opened, UNALIGNED).outcome == "pass"


def test_every_quirk_is_tried():
    updates = {name for options in UPDATES for name in options.partition("quirk=")[2].split("+")}
    assert updates > set(UPDATE_QUIRKS)
    elsewhere = {"no-switch", "orderly-switch", "whole-parts", "metadata"}
    assert set(QUIRKS) - updates - set(MET_BY) - {row[0] for row in CONDITIONS} == elsewhere


def test_release_with_firmware_passes_on_all_quirks_at_once(project, interface):
    for revision in ("1.00", "1.01"):
        (project.folder / revision).write_bytes(image_bytes("steady", revision))
    images = ("--firmware=1.01", "--previous-firmware=1.00", "--expect-firmware=1.01")
    run = project.gate("release", *images, drive=f"sim:steady,interface={interface},quirk=all")
    run.assert_verdict("pass")
    assert [
        test["id"] for test in run.record["tests"] if "firmware::" in test["id"] and test["outcome"] == "pass"
    ][:2] == [
        "firmware::flash",
        "firmware::test_data_and_counters_survive",
    ]


def test_an_error_that_smart_shows_late_is_waited_for(project):
    drive = f"{SMALL},quirk=counters-lag,fault=media-errors"
    run = project.gate("integrity::test_verified_writes_at_depth[4KiB]", drive=drive)
    run.assert_verdict("fail")
    assert broken_checks(run.record["tests"][0]) == ["health.max_new_media_errors"]


def test_errors_that_the_log_has_lost_are_noted(tmp_path):
    with open_drive(tmp_path, "quirk=error-log-cleared,fault=error-flood") as opened:
        assert "its log no longer held" in run_test(opened, RESET).notes[0]


def test_a_small_write_zeroes_limit_does_not_fail_the_ocp_time(project):
    words = ("ocp::test_write_zeroes_deallocates_the_drive", "--set=ocp.max_deallocation_time=100ms")
    run = project.gate(*words, drive=f"{SMALL},quirk=small-write-zeroes")
    assert (run.code, "one at a time" in run.stdout) == (3, True)


@pytest.mark.parametrize(("model", "most"), [("SanDisk SD8SB8U256G", 2**27), ("SanDisk SDSSDH3", 2**31)])
def test_no_trim_is_larger_than_linux_would_send(new_rig, monkeypatch, model, most):
    identify = ata_pages.identify
    monkeypatch.setattr(
        ata_pages, "identify", lambda device: page(512, {54: ata_text(model, 40)}, identify(device))
    )
    assert new_rig(f"{SMALL},interface=sata").drive.limits.trim_blocks * 512 == most


def test_a_trim_in_place_of_an_erase_is_in_the_summary(project):
    drive = "sim:steady,capacity=64MB,interface=sata,quirk=frozen+sanitize-frozen+no-switch"
    run = project.gate("consistency", "--set=consistency.duration=10s", drive=drive)
    for text in (run.stdout, (run.folder / "summary.md").read_text()):
        assert text.count("Prepared by whole-drive TRIM") == 1
