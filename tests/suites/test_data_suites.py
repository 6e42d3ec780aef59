"""The integrity, erase, trim and health suites pass a sound drive, and each check fails a faulty one."""

import re
from dataclasses import replace

import pytest

from ssdgate import suite
from ssdgate.backends.sim.faults import FAULTS
from ssdgate.policy.model import Policy
from ssdgate.suites.erase import test_erase as erase_suite
from tests.suites.running import broken, ids_of, open_drive, run_test
from tests.suites.test_firmware_suite import FIRMWARE_FAULTS
from tests.suites.test_lifetime_suites import LIFETIME_FAULTS
from tests.suites.test_performance_suites import PERFORMANCE_FAULTS
from tests.suites.test_stalls_suite import STALL_FAULTS
from tests.suites.test_stress_suites import STRESS_FAULTS
from tests.support import broken_checks

DATA_SUITES = ("integrity", "erase", "trim", "health")
CASES = ids_of(*DATA_SUITES)

SIZES = "integrity::test_transfer_sizes"
OVERWRITE = "integrity::test_overwrite"
TWO_WRITES = "integrity::test_first_and_last_block"
RESET = "integrity::test_flush_and_reset"
AT_DEPTH = "integrity::test_verified_writes_at_depth[4KiB]"
ZEROES = "integrity::test_write_zeroes_clears_its_range_and_no_more"
BLOCK_LAYER = "integrity::test_block_layer_agrees_with_passthrough"
ERASE = "erase::test_erase[secure-erase]"
SANITIZE = "erase::test_erase[sanitize-block]"
UNALIGNED = "trim::test_unaligned_ranges"
WRITTEN = "health::test_counter_moves_by_what_was_sent[written]"
READ = "health::test_counter_moves_by_what_was_sent[read]"
THRESHOLDS = "health::test_within_its_own_thresholds"
LOG = "health::test_advertised_log_can_be_read"
WHOLE_LOG = "health::test_whole_error_log_can_be_read"
UNSUPPORTED = {
    "nvme": {"erase::test_erase[enhanced-erase]", f"{LOG}[device_statistics]"},
    "sata": {
        *(WHOLE_LOG, ZEROES, "erase::test_erase[crypto-erase]", "trim::test_range_past_the_count_is_ignored"),
        *(f"{LOG}[{log}]" for log in ("firmware_slots", "ocp", "telemetry")),
    },
}
# Limits that are off by default, or beyond the fault.
SETTINGS = {
    "erase-slow": ["erase.max_overwrite_time=10min"],
    "throttling": ["health.max_new_throttle_events=0"],
    "error-flood": ["health.max_new_unread_errors=0"],
}

# The fault, the test, exactly the checks that break, and words of the reason.
FAILURES = [
    ("lost-write", TWO_WRITES, "integrity.read_back", "is zeroed"),
    ("lost-write", OVERWRITE, "integrity.read_back", "is stale (holds generation 1, not 5)"),
    ("lost-write", "integrity::test_boundaries", "integrity.read_back", "LBA 14 is zeroed"),
    ("lost-write", "integrity::test_forced_unit_access", "integrity.read_back", "is zeroed"),
    ("lost-write", RESET, "integrity.after_flush integrity.after_reset", "is zeroed"),
    ("lost-write", BLOCK_LAYER, "integrity.read_back integrity.through_block_layer", "is zeroed"),
    ("lost-write", ERASE, "erase.stamps_confirmed erase.takes_writes", "is zeroed"),
    ("misdirected-write", SIZES, "integrity.read_back", "is misplaced (holds the data of LBA"),
    ("torn-write", OVERWRITE, "integrity.read_back", "is torn"),
    ("corrupt-write", TWO_WRITES, "integrity.read_back", "is corrupt (1 of 512 bytes differ)"),
    ("address-wrap", "integrity::test_past_2_to_the_32_blocks", "integrity.read_back", "of LBA 4294967296"),
    ("lost-at-reset", RESET, "integrity.after_reset", "is zeroed"),
    ("reset-changes-id", RESET, "integrity.identity_kept", "became"),
    ("corrupt-at-depth", AT_DEPTH, "", "wrong data"),
    ("zeroes-miss", ZEROES, "integrity.zeroes", "is not zero"),
    ("zeroes-overrun", ZEROES, "integrity.neighbours", "is zeroed"),
    ("reads-past-end", "integrity::test_read_past_the_end_is_refused", "integrity.past_the_end", "succeeded"),
    ("hang", TWO_WRITES, "", "no answer within 30"),
    ("hang", AT_DEPTH, "", "no I/O completed for"),
    ("erase-does-nothing", ERASE, "erase.stamps_gone", "LBA 0 is still readable"),
    ("erase-does-nothing", "erase::test_erase[sanitize-crypto]", "erase.stamps_gone", "still readable"),
    ("erase-misses-region", ERASE, "erase.stamps_gone", "still readable"),
    ("erase-slow", ERASE, "erase.max_time", ""),
    ("erase-slow", "erase::test_erase[sanitize-overwrite]", "erase.max_overwrite_time", ""),
    ("erase-changes-id", ERASE, "erase.identity_kept", "became"),
    ("erase-changes-format", ERASE, "erase.identity_kept", "layout=1"),
    ("erase-refuses-writes", ERASE, None, "the drive failed 'write 8 at 0'"),
    ("erase-drops-writes", ERASE, "erase.takes_writes", "LBA 0 is zeroed"),
    ("erase-fails", ERASE, None, "erase': "),
    ("erase-keeps-password", ERASE, "", "has kept its password"),
    ("sanitize-never-ends", SANITIZE, "", "stands at 1 % and has not moved"),
    ("sanitize-fails", SANITIZE, "", "the drive reports that the sanitize failed"),
    ("trim-takes-neighbour", "trim::test_one_block", "trim.others_survive", "is zeroed"),
    ("trim-takes-neighbour", "trim::test_most_ranges_allowed", "trim.others_survive", "is zeroed"),
    ("trim-keeps-data", UNALIGNED, "trim.reads_as_claimed", "claims zeroes"),
    ("trim-unstable", UNALIGNED, "trim.reads_the_same", "two reads differ"),
    ("trim-late", "trim::test_whole_drive", "trim.takes_writes", "is zeroed"),
    ("trim-late", "trim::test_write_straight_after_trim", "trim.takes_writes", "is zeroed"),
    ("trim-past-count", "trim::test_range_past_the_count_is_ignored", "trim.others_survive", "is zeroed"),
    ("discard-corrupts", "trim::test_discards_beside_verified_writes", "", "wrong data"),
    ("counters-high", WRITTEN, "health.max_counter_error", "It moved by 67"),
    ("counters-low", READ, "health.max_counter_error", "It moved by 1"),
    ("counters-stale", WRITTEN, "health.max_counter_error", "It moved by 0"),
    ("wear-falls", "health::test_wear_never_falls", "health.wear_never_falls", "[5, 5, 0]"),
    ("low-spare", THRESHOLDS, "health.critical_warnings health.spare_percent", "spare below threshold"),
    ("overheating", THRESHOLDS, None, "health.temperature: 90"),
    ("self-test-fails", "health::test_short_self_test_passes", "health.self_test", "failed"),
    ("self-test-ignored", "health::test_short_self_test_passes", "health.self_test", "never seen to run"),
    ("no-active-slot", f"{LOG}[firmware_slots]", "", "slot"),
    ("wear-falls", RESET, "health.counters_never_fall", "wear_used_percent went from 5 to 0"),
    ("low-spare", TWO_WRITES, "health.critical_warnings", "spare below threshold"),
    ("uncorrectable-reads", TWO_WRITES, "health.max_new_uncorrectable_reads", "from 0 to 2"),
    ("end-to-end-errors", TWO_WRITES, "health.max_new_end_to_end_errors", "from 0 to 2"),
    ("log-refused", f"{LOG}[errors]", "", "the drive failed 'read "),
    ("wear-rises", OVERWRITE, "health.max_new_wear_used_percent", "from 0 to 12"),
    ("spare-falls", TWO_WRITES, "health.max_lost_spare_percent", ""),
    ("throttling", TWO_WRITES, "health.max_new_throttle_events", "from 0 to 2"),
    ("turns-unreliable", TWO_WRITES, "health.max_new_critical_warnings", "New: "),
    ("media-errors", TWO_WRITES, "health.max_new_media_errors", "from 0 to 2"),
    ("reallocated-sectors", TWO_WRITES, "health.max_new_reallocated_sectors", "from 0 to 2"),
    ("pending-sectors", TWO_WRITES, "health.max_new_pending_sectors", "from 0 to 2"),
    ("crc-errors", TWO_WRITES, "health.max_new_crc_errors", "from 0 to 2"),
    ("unsafe-shutdowns", RESET, "health.max_new_unsafe_shutdowns", "from 0 to 1"),
    ("device-errors", TWO_WRITES, "health.max_new_device_errors", "at LBA 124999"),
    ("error-flood", TWO_WRITES, "health.max_new_unread_errors", ""),
    ("kernel-reset", TWO_WRITES, "health.max_new_resets", "resetting"),
]
# The bench's fault: the quirk, the test, the cause and the remedy.
OBSTACLES = [
    ("sata", "frozen+no-switch", ERASE, "is frozen", "Unplug the drive's power"),
    ("sata", "sanitize-frozen+no-switch", SANITIZE, "is frozen", "Unplug the drive's power"),
    ("sata", "no-registers", SANITIZE, "returns no ATA registers", "AHCI"),
    ("sata", "zeroed-registers", SANITIZE, "returns no ATA registers", "AHCI"),
    ("nvme", "frozen+no-switch", ERASE, "refused Format", "power-cycle the drive"),
    ("sata", "locked", TWO_WRITES, "is locked", "ssdgate recover --drive"),
    ("sata", "foreign-password", ERASE, "is locked", "ssdgate recover --drive"),
    ("sata", "leftover-password", ERASE, "has an ATA password set", "ssdgate recover --drive"),
]


@pytest.mark.parametrize("capacity", ["64MB", "4TB"])
def test_a_sound_drive_passes(tmp_path, monkeypatch, interface, capacity):
    # A thousand stamps for each erase would take most of this file's time.
    monkeypatch.setattr(erase_suite, "ONE_STAMP_IN", 2**40)
    options = f"interface={interface},capacity={capacity}"
    with open_drive(tmp_path, options, "integrity.verify_size=16MiB") as opened:
        results = [run_test(opened, name) for name in CASES]
    lacking = UNSUPPORTED[interface] | {name for name in CASES if "2_to_the_32" in name and capacity != "4TB"}
    assert {result.id for result in results if result.outcome == "unsupported"} == lacking
    assert [
        result.reason for result in results if result.id not in lacking and result.outcome != "pass"
    ] == []
    assert all(result.measured for result in results if result.id not in lacking)


@pytest.mark.parametrize(
    ("interface", "fault", "name", "checks", "words"),
    [
        pytest.param(interface, *row, id=f"{interface}-{row[0]}-{row[1].partition('::')[2]}")
        for row in FAILURES
        for interface in ("nvme", "sata")
        if FAULTS[row[0]].only in (None, interface)
    ],
)
def test_a_fault_fails_the_drive(tmp_path, interface, fault, name, checks, words):
    options = f"interface={interface},fault={fault}" + (",capacity=4TB" if fault == "address-wrap" else "")
    with open_drive(tmp_path, options, *SETTINGS.get(fault, ())) as opened:
        result = run_test(opened, name)
    assert result.outcome == "fail", result.reason
    assert words in result.reason
    assert checks is None or broken(result) == set(checks.split())


@pytest.mark.parametrize(
    ("interface", "log"), [("nvme", "firmware_slots"), ("nvme", "telemetry"), ("sata", "device_statistics")]
)
def test_each_refused_log_fails(tmp_path, interface, log):
    with open_drive(tmp_path, f"interface={interface},fault=log-refused") as opened:
        result = run_test(opened, f"{LOG}[{log}]")
    assert result.outcome == "fail"
    assert re.match("the drive failed 'read (firmware slots log|telemetry log|log 4 page 1)'", result.reason)


@pytest.mark.parametrize(("interface", "quirk", "name", "cause", "remedy"), OBSTACLES)
def test_an_obstacle_is_the_benchs_fault(tmp_path, interface, quirk, name, cause, remedy):
    with open_drive(tmp_path, f"interface={interface},quirk={quirk}") as opened:
        result = run_test(opened, name)
    assert (result.outcome, broken(result)) == ("inconclusive", set())
    assert remedy in result.reason
    assert {row[3] for row in OBSTACLES if row[3] in result.reason} == {cause}


def test_counters_may_lag_within_the_policy(tmp_path, interface):
    with open_drive(tmp_path, f"interface={interface},quirk=counters-lag") as opened:
        results = [run_test(opened, name) for name in (SIZES, WRITTEN, READ)]
    assert [result.outcome for result in results] == ["pass"] * 3
    assert results[-1].duration_s > 200


def test_invalid_commands_in_the_error_log_fail_nothing(tmp_path, interface):
    with open_drive(tmp_path, f"interface={interface},fault=error-flood") as opened:
        result = run_test(opened, TWO_WRITES)
    assert result.outcome == "pass"
    assert result.health.after.error_log_entries == 130


def test_a_status_that_goes_missing_does_not_pass(tmp_path, monkeypatch):
    with open_drive(tmp_path, "seed=0") as opened:
        read = opened.interface.health

        def health(label):
            return replace(read(label), critical_warnings=None) if label == "after" else read(label)

        monkeypatch.setattr(opened.interface, "health", health)
        result = run_test(opened, TWO_WRITES)
    assert result.outcome == "inconclusive"
    assert "health.max_new_critical_warnings" in result.reason


@pytest.mark.parametrize(
    ("earlier", "checks"),
    [
        ({}, ""),
        ({"unsafe_shutdowns": -1}, ""),
        ({"media_errors": -1}, "health.max_new_media_errors"),
        ({"wear_used_percent": 9}, "health.counters_never_fall"),
    ],
)
def test_a_resumed_run_holds_smart_against_its_last_reading(tmp_path, earlier, checks):
    with open_drive(tmp_path, "seed=0") as opened:
        opened.health.before_resume = replace(opened.interface.health("first"), **earlier)
        assert broken(run_test(opened, TWO_WRITES)) == set(checks.split())


def test_every_fault_is_tried():
    tried = {row[0] for row in FAILURES + STALL_FAULTS}
    assert tried | FIRMWARE_FAULTS | LIFETIME_FAULTS | STRESS_FAULTS | PERFORMANCE_FAULTS == set(FAULTS)


def test_every_check_has_a_fault_that_breaks_it():
    sources = {path for name in DATA_SUITES for path in suite.test_files(name)}
    text = "".join(source.read_text() for source in sources)
    named = set(re.findall(r'"((?:integrity|erase|trim|health)\.\w+)"', text))
    limits = Policy.model_fields["health"].annotation.model_fields
    named |= {f"health.{key}" for key in limits if key.startswith("max_")}
    caught = {check for row in FAILURES for check in (row[2] or row[3].partition(":")[0]).split()}
    assert named - caught - {"integrity.formats"} == {
        "health.max_new_incomplete_shutdowns"
    }  # which takes a power cut


def test_the_four_suites_end_to_end(project):
    run = project.gate(
        "integrity", "erase", "trim", "health", drive="sim:steady,interface=sata,capacity=64MB"
    )
    run.assert_verdict("pass")
    assert [test["id"] for test in run.record["tests"]] == [name for name in CASES if name != WHOLE_LOG]
    assert {test["id"] for test in run.record["tests"] if test["outcome"] != "pass"} == {
        *UNSUPPORTED["sata"] - {WHOLE_LOG},
        "integrity::test_past_2_to_the_32_blocks",
    }
    assert "logical evidence only" in run.test("test_erase[secure-erase]")["notes"][0]


def test_a_fault_end_to_end(project):
    run = project.gate("trim::test_one_block", drive="sim:steady,fault=trim-takes-neighbour")
    run.assert_verdict("fail")
    assert broken_checks(run.test("test_one_block")) == ["trim.others_survive"]


def test_a_frozen_drive_end_to_end(project):
    run = project.gate(ERASE, drive="sim:steady,interface=sata,capacity=64MB,quirk=frozen+no-switch")
    run.assert_verdict("inconclusive")
    assert "is frozen" in run.stdout
