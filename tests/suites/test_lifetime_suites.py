"""The powerloss and endurance suites pass a sound drive, and each check fails a faulty one."""

import re
from dataclasses import replace

import pytest

from ssdgate.backends.sim.faults import FAULTS
from ssdgate.errors import Refused
from ssdgate.policy import load
from ssdgate.suites.endurance import test_endurance as endurance_suite
from tests.suites.running import broken, ids_of, open_drive, run_test, source_of

WRITES = "powerloss::test_cuts_during_writes"
CACHE_OFF = "powerloss::test_cuts_with_the_write_cache_off"
IDLE = "powerloss::test_cuts_after_a_flush"
ACKNOWLEDGED = "powerloss::test_cuts_after_an_acknowledgement"
COUNTED = "powerloss::test_cuts_are_counted"
ENDURANCE = "endurance::test_wear_and_data_over_many_writes"
SHORT = ("powerloss.span=256KiB", "powerloss.cuts=2", "endurance.rounds=2")
PROTECTED = "powerloss.protected=true"

# The fault, the test, a setting, the check that breaks, and words of the reason.
FAILURES = [
    ("flush-ignored", IDLE, "", "powerloss.flushed_data_survives", "is stale"),
    ("flush-ignored", WRITES, "", "powerloss.flushed_data_survives", "before the power cut"),
    ("flush-ends-early", IDLE, "", "powerloss.flushed_data_survives", "before the power cut"),
    ("no-capacitor", ACKNOWLEDGED, PROTECTED, "powerloss.acknowledged_data_survives", "was acknowledged"),
    ("no-capacitor", WRITES, PROTECTED, "powerloss.acknowledged_data_survives", "is stale"),
    ("cache-stays-on", CACHE_OFF, "", "powerloss.acknowledged_data_survives", "is stale"),
    ("cut-tears-write", WRITES, "", "powerloss.unflushed_data_is_old_or_new", "is torn"),
    ("cut-damages-rest", IDLE, "", "powerloss.data_at_rest_survives", "LBA 124999 is corrupt"),
    ("cut-slow-ready", IDLE, "", "powerloss.max_time_to_ready", "limit 30"),
    ("cut-stays-away", IDLE, "", "", "did not come back within"),
    ("cut-not-counted", COUNTED, "", "powerloss.max_uncounted_cuts", "from 0 to 0"),
    ("cut-counted-twice", COUNTED, "", "health.max_new_unsafe_shutdowns", "accounts for up to 2"),
    ("cut-incomplete", IDLE, "", "health.max_new_incomplete_shutdowns", "from 0 to 2"),
    ("wears-fast", ENDURANCE, "", "endurance.max_wear_ratio health.max_new_wear_used_percent", "2 % of a"),
    ("data-rots", ENDURANCE, "", "endurance.data_at_rest_survives", "is corrupt"),
    ("corrupt-at-depth", ENDURANCE, "", "", "wrong data was read back"),
]
LIFETIME_FAULTS = {row[0] for row in FAILURES}


@pytest.fixture
def run(tmp_path):
    """With a vendor table that gives the SATA drive its unsafe-shutdown counter."""
    table = tmp_path / "vendor.toml"
    table.write_text('format = 1\n[[drives]]\nmodel = "ssdgate *"\nunsafe_shutdowns = { attribute = 174 }\n')

    def run(name, options="seed=0", *settings):
        settings = (*SHORT, f"health.attribute_tables=['{table}']", *filter(None, settings))
        with open_drive(tmp_path, options, *settings) as opened:
            return run_test(opened, name)

    return run


@pytest.mark.parametrize("seed", range(5))
def test_one_cut_finds_a_cache_that_stays_on(run, interface, seed):
    result = run(CACHE_OFF, f"interface={interface},fault=cache-stays-on,seed={seed}", "powerloss.cuts=1")
    assert broken(result) == {"powerloss.acknowledged_data_survives"}


BOTH = pytest.mark.parametrize("interface", ["nvme", pytest.param("sata", marks=pytest.mark.sweep)])


@pytest.mark.parametrize("name", ids_of("powerloss", "endurance"))
def test_a_sound_drive_passes(run, interface, name):
    result = run(name, f"interface={interface}", PROTECTED)
    assert (result.outcome, result.measured) == ("pass", True), result.reason


@BOTH
@pytest.mark.parametrize(("fault", "name", "setting", "checks", "words"), FAILURES)
def test_a_faulty_drive_fails(run, interface, fault, name, setting, checks, words):
    result = run(name, f"interface={FAULTS[fault].only or interface},fault={fault}", setting)
    assert (result.outcome, broken(result)) == ("fail", set(checks.split())), result.reason
    assert words in result.reason


def test_every_check_has_a_fault_that_breaks_it():
    text = source_of("powerloss", "endurance")
    named = set(re.findall(r'"((?:powerloss|endurance)\.\w+)"', text))
    assert named - {check for row in FAILURES for check in row[3].split()} == set()


@BOTH
@pytest.mark.parametrize("name", [WRITES, CACHE_OFF])
def test_an_unprotected_drive_may_lose_its_cache(run, interface, name):
    result = run(name, f"interface={interface},fault=no-capacitor", "powerloss.cuts=3")
    assert result.outcome == "pass", result.reason


@BOTH
@pytest.mark.parametrize("name", [WRITES, CACHE_OFF, IDLE, COUNTED])
def test_a_switch_that_shuts_the_drive_down_first_proves_nothing(run, interface, name):
    result = run(name, f"interface={interface},quirk=orderly-switch,fault=flush-ignored")
    assert (result.outcome, broken(result)) == ("inconclusive", set())
    assert "without removing the drive first" in result.reason


@BOTH
@pytest.mark.parametrize("quirk", ["counters-roll-back", "counters-lag"])
def test_counters_may_be_behind_after_a_cut(run, interface, quirk):
    results = [run(name, f"interface={interface},quirk={quirk}") for name in (WRITES, COUNTED)]
    assert [(result.outcome, result.reason) for result in results] == [("pass", "")] * 2


def test_verified_writes_go_in_slices_that_fio_can_remember(run, monkeypatch):
    monkeypatch.setattr(endurance_suite, "MOST_VERIFIED_BLOCKS", 1000)
    result = run(ENDURANCE, "seed=0", "endurance.workload=random", "endurance.amount=20MB")
    verified = [each.written_bytes for each in result.workloads if each.load["verify"]]
    assert (max(verified), sum(verified)) == (1000 * 4096, pytest.approx(20e6, rel=0.001))


def test_the_counter_check_can_be_switched_off(run):
    result = run(COUNTED, "fault=cut-not-counted", "powerloss.max_uncounted_cuts=none")
    assert (result.outcome, result.measured, result.figures[0].value) == ("pass", False, 2)


@pytest.mark.parametrize(
    ("name", "field"), [(COUNTED, "unsafe_shutdowns"), (ENDURANCE, "wear_used_percent")], ids=["cuts", "wear"]
)
def test_a_missing_counter_is_unsupported(tmp_path, monkeypatch, name, field):
    with open_drive(tmp_path, "seed=0", *SHORT) as opened:
        read = opened.interface.health
        monkeypatch.setattr(opened.interface, "health", lambda label: replace(read(label), **{field: None}))
        assert run_test(opened, name).outcome == "unsupported"


def test_the_seed_decides_the_moments(tmp_path, run):
    def journal():
        return (tmp_path / run(WRITES).evidence / "journal.jsonl").read_text().splitlines()[1:]

    assert journal() == journal()


@pytest.mark.parametrize(("rating", "outcome"), [("4.2GB", "pass"), ("4.3GB", "fail")])
def test_wear_is_judged_with_a_step_of_rounding(run, rating, outcome):
    """The flash lasts for 3.84 GB. The fill leaves the counter at 1, and 384 MB more at 11: over 9 %."""
    result = run(ENDURANCE, "fault=wears-fast", "endurance.amount=384MB", f"endurance.rated_tbw={rating}")
    assert (result.health.before.wear_used_percent, result.health.after.wear_used_percent) == (0, 11)
    assert result.outcome == outcome, result.reason


def test_an_amount_that_the_counter_cannot_resolve_does_not_pass(run):
    result = run(ENDURANCE, "seed=0", "endurance.amount=1 %")
    assert result.outcome == "inconclusive" and "Raise endurance.amount" in result.reason


def test_a_counter_at_its_end_does_not_pass(tmp_path):
    with open_drive(tmp_path, "seed=0", *SHORT) as opened:
        opened.channel.backend._device.counters.extra_wear_percent = 255
        result = run_test(opened, ENDURANCE)
    assert result.outcome == "inconclusive" and "at its end" in result.reason


def test_random_writes_add_up_to_the_amount(run):
    settings = ("endurance.workload=random", "endurance.amount=100MB", "endurance.max_wear_ratio=none")
    result = run(ENDURANCE, "seed=0", *settings)
    assert result.outcome == "pass", result.reason
    written = sum(each.written_bytes for each in result.workloads if "random" in each.name)
    assert written == pytest.approx(100e6, rel=0.001)


@pytest.mark.parametrize(
    "setting",
    [
        *("endurance.amount=0 %", "endurance.amount=150 %", "endurance.amount=2", "endurance.rated_tbw=600"),
        *("powerloss.cuts=0", "powerloss.protected=1", "powerloss.span=4KiB"),
    ],
)
def test_a_senseless_setting_is_refused(setting):
    with pytest.raises(Refused, match=setting.partition("=")[0]):
        load.load(None, [setting])
