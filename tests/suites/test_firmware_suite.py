"""Flashing and the firmware suite, on simulated drives."""

import hashlib
import inspect
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from ssdgate import suite
from ssdgate.backends.sim.faults import FAULTS
from ssdgate.drive.firmware import Image
from ssdgate.errors import CommandFailed, Forbidden, Refused
from ssdgate.plugins.outcomes import Outcomes
from ssdgate.run.flash import Firmware
from tests.suites.running import broken, ids_of, image_bytes, open_drive, run_test
from tests.support import SERIAL, SMALL

CANDIDATE = Image("1.01.img", image_bytes("steady", "1.01"))
PREVIOUS = Image("1.00.img", image_bytes("steady-slower", "1.00"))
SURVIVE, UNDER_LOAD, DOWN_AND_UP, DAMAGED = FIRMWARE_CASES = ids_of("firmware")
KEEPS_OLD = f"{SMALL},fault=keeps-old-firmware"
WAIVE_ALL = """
[plan]
may_not_run = ["firmware"]

[[waiver]]
reason = "known"
model = "*"
test = "*"
"""

# The fault, the outcome of the flash, the checks that it breaks, its words, and whether tests follow.
FLASH_FAILURES = [
    ("chunk-rejected", "fail", "", "firmware at 32768.*The drive now runs STEADY", False),
    ("never-returns", "fail", "", "did not come back.*now runs cannot be read", False),
    ("keeps-old-firmware", "fail", "firmware.expected_revision", "runs STEADY, not 1.01", False),
    ("update-loses-data", "fail", "firmware.data_survives", "LBA", True),
    ("update-loses-counters", "fail", "firmware.counters_survive", "host_written_bytes went from", True),
]
SUITE_FAILURES = [
    ("update-loses-data", SURVIVE, "firmware.data_survives", "LBA"),
    ("activation-slow", UNDER_LOAD, "firmware.max_activation_stall", "15.0 s"),
    ("activation-past-mtfa", UNDER_LOAD, "firmware.own_activation_time", "3.00 s"),
    ("leaves-bus", UNDER_LOAD, "", "left its bus"),
    ("downgrade-refused", DOWN_AND_UP, "", "rejected.*The drive now runs 1.01"),
    ("keeps-old-firmware", DOWN_AND_UP, "firmware.previous_runs", "still runs STEADY"),
    ("damage-accepted", DAMAGED, "firmware.damage_rejected", "did not refuse a damaged image"),
]
FIRMWARE_FAULTS = {row[0] for row in FLASH_FAILURES + SUITE_FAILURES}


def on_each_interface(rows):
    return [
        pytest.param(interface, *row, id=f"{row[0]}-{interface}")
        for row in rows
        for interface in ("nvme", "sata")
        if FAULTS[row[0]].only in (None, interface)
    ]


@pytest.fixture
def new_station(tmp_path):
    with ExitStack() as stack:

        def build(options, candidate=CANDIDATE, expected=None, policy=None):
            if policy:
                (tmp_path / "policy.toml").write_text(policy)
            name = policy and str(tmp_path / "policy.toml")
            opened = stack.enter_context(open_drive(tmp_path, options, policy=name))
            opened.firmware = Firmware(candidate, PREVIOUS, expected)
            return opened

        yield build


def flash(opened):
    """Whether the tests may follow, and the step's result."""
    results = []
    return Outcomes(opened, lambda _: None, results.append).flash(), results[0]


# What the first update needed, and what becomes of the test under load.
UPDATES = {
    "interface=nvme": ("at-once", None, "pass"),
    "interface=sata": ("deferred", None, "pass"),
    "quirk=activation-window": ("at-once", None, "pass"),
    "quirk=activates-at-reset": ("at-reset", "controller reset", "pass"),
    "quirk=needs-reset": ("at-once", "controller reset", "pass"),
    "quirk=activation-too-long": ("at-reset", "controller reset", "pass"),
    "quirk=needs-power-cycle": ("at-once", "conventional reset", "unsupported"),
    "quirk=needs-subsystem-reset": ("at-once", "subsystem reset", "unsupported"),
    "quirk=activates-at-power-on": ("at-once", "power cycle", "unsupported"),
    "quirk=limits-change": ("at-once", None, "pass"),
    "interface=sata,quirk=activates-at-power-on": ("deferred", "power cycle", "unsupported"),
    "interface=sata,quirk=silent-activation": ("deferred", None, "pass"),
    "interface=sata,quirk=adapter-ends-activation": ("deferred", None, "pass"),
    "interface=sata,quirk=unit-attention": ("deferred", None, "pass"),
    "interface=sata,quirk=download-discarded": ("deferred", None, "pass"),
    "interface=sata,quirk=download-discarded+no-deferred-download": ("segmented", None, "unsupported"),
    "fault=needs-reset": ("at-once", "controller reset", "pass"),
}


@pytest.mark.parametrize("options", UPDATES)
def test_a_sound_drive_passes(new_station, options):
    opened, (action, reset, under_load) = new_station(options, expected="1.01"), UPDATES[options]
    runs, step = flash(opened)
    results = [step, *(run_test(opened, name) for name in FIRMWARE_CASES)]
    outcomes = [result.outcome for result in results]
    assert outcomes == ["pass", "pass", under_load, "pass", "pass"], [result.reason for result in results]
    assert runs
    assert opened.revision == "1.01"
    assert step.firmware_updates[0]["sha256"] == hashlib.sha256(CANDIDATE.data).hexdigest()
    assert (step.firmware_updates[0]["action"], step.firmware_updates[0]["reset"]) == (action, reset)


@pytest.mark.parametrize("quirk", ["needs-power-cycle", "needs-subsystem-reset", "activates-at-power-on"])
def test_an_image_that_waits_for_a_power_cycle_needs_a_switch(new_station, quirk):
    runs, step = flash(new_station(f"quirk={quirk}+no-switch", expected="1.01"))
    assert (runs, step.outcome, broken(step)) == (False, "not-run", set())
    assert re.search("reset required.*may run STEADY until a.*power switch", step.reason)


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ("quirk=activation-window", "fail"),
        ("quirk=activation-too-long", "fail"),
        ("interface=sata,quirk=silent-activation", "inconclusive"),
        ("interface=sata,quirk=adapter-ends-activation", "inconclusive"),
    ],
)
def test_only_the_drives_own_refusal_is_a_rejection(new_station, options, outcome):
    opened = new_station(f"{options},fault=damage-accepted")
    flash(opened)
    assert run_test(opened, DAMAGED).outcome == outcome


def test_the_limits_and_logs_are_those_of_the_new_firmware(new_station):
    opened = new_station("quirk=limits-change")
    before = opened.interface.limits
    assert "ocp" not in opened.interface.capabilities
    flash(opened)
    assert "ocp" in opened.interface.capabilities
    assert opened.interface.limits.trim_range_blocks < before.trim_range_blocks
    assert run_test(opened, "trim::test_whole_drive").outcome == "pass"


@pytest.mark.parametrize(
    ("options", "choice", "action", "slot"),
    [
        ("seed=0", 'slot = 2\naction = "at-reset"', "at-reset", 2),
        ("quirk=whole-parts", "pad = true", "at-once", 1),
        ("interface=sata", 'action = "segmented"', "segmented", 1),
        ("interface=sata", 'action = "whole"', "whole", 1),
    ],
)
def test_the_policy_chooses_how_to_update(new_station, options, choice, action, slot):
    opened = new_station(options, policy=f"[firmware]\n{choice}")
    runs, step = flash(opened)
    assert (runs, step.firmware_updates[0]["action"]) == (True, action), step.reason
    assert opened.channel.backend._device.slot.active == slot


@pytest.mark.parametrize(
    ("options", "choice", "remedy"),
    [
        ("seed=0", "slot = 3", "Choose among 0, 1, 2"),
        ("seed=0", 'action = "deferred"', "Choose among auto, at-once, at-reset"),
        ("interface=sata,quirk=no-deferred-download", 'action = "deferred"', "auto, segmented, whole"),
    ],
)
def test_a_choice_that_the_drive_lacks_is_refused_beforehand(new_station, options, choice, remedy):
    with pytest.raises(Refused, match=remedy):
        new_station(options, policy=f"[firmware]\n{choice}").require_right_firmware(flashes=True)


def test_a_refused_short_part_names_the_key_that_pads_it(new_station):
    assert "--set firmware.pad=true" in flash(new_station("quirk=whole-parts"))[1].reason


def test_a_drive_that_leaves_its_bus_is_waited_for(new_station, interface):
    runs, step = flash(new_station(f"interface={interface},fault=leaves-bus", expected="1.01"))
    assert (runs, step.outcome) == (True, "pass")
    assert "The drive left its bus and came back." in step.notes


@pytest.mark.parametrize(
    ("interface", "fault", "outcome", "check", "words", "goes_on"), on_each_interface(FLASH_FAILURES)
)
def test_the_flash_names_the_cause(new_station, interface, fault, outcome, check, words, goes_on):
    runs, step = flash(new_station(f"interface={interface},fault={fault}", expected="1.01"))
    assert (step.outcome, runs) == (outcome, goes_on)
    assert {name for name in broken(step) if name.startswith("firmware.")} == set(check.split())
    assert re.search(words, step.reason)
    assert CANDIDATE.sha256 in step.notes[0]


@pytest.mark.parametrize(("interface", "fault", "name", "check", "words"), on_each_interface(SUITE_FAILURES))
def test_a_fault_fails_its_test(new_station, interface, fault, name, check, words):
    opened = new_station(f"interface={interface},fault={fault}")
    flash(opened)
    result = run_test(opened, name)
    assert (result.outcome, broken(result)) == ("fail", set(check.split()))
    assert re.search(words, result.reason)


@pytest.mark.parametrize("name", [SURVIVE, UNDER_LOAD, DOWN_AND_UP])
def test_an_update_that_ends_on_another_revision_fails(new_station, name):
    assert broken(run_test(new_station("seed=0"), name)) == {"firmware.candidate_runs"}


def test_every_check_is_broken_by_some_test():
    sources = (inspect.getfile(Firmware), *suite.test_files("firmware"))
    named = {name for each in sources for name in re.findall(r'"(firmware\.\w+)"', Path(each).read_text())}
    caught = {row[2] for row in FLASH_FAILURES + SUITE_FAILURES} - {""}
    assert named == caught | {"firmware.candidate_runs"}


@pytest.mark.parametrize("policy", [None, WAIVE_ALL], ids=["plain", "waived"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        *(("fault=keeps-old-firmware", expected) for expected in (None, "1.01")),
        *(("quirk=needs-power-cycle+no-switch", expected) for expected in (None, "1.01", "STEADY")),
        ("fault=chunk-rejected", None),
    ],
)
def test_the_old_firmware_never_passes(new_station, options, expected, policy):
    runs, step = flash(new_station(options, expected=expected, policy=policy))
    assert (runs, step.waived) == (False, False)
    assert step.outcome != "pass"
    assert "waived" not in step.reason


def test_the_same_revision_passes_where_it_is_expected(new_station):
    runs, step = flash(new_station("seed=0", Image("same", image_bytes("steady", "STEADY")), "STEADY"))
    assert (runs, step.outcome) == (True, "pass")


def test_no_test_measures_the_firmware_that_a_failed_upgrade_left(new_station):
    opened = new_station("seed=0")
    flash(opened)
    opened.firmware = Firmware(CANDIDATE.damaged(), PREVIOUS)
    assert run_test(opened, DOWN_AND_UP).outcome == "fail"
    following = run_test(opened, UNDER_LOAD)
    assert following.outcome == "inconclusive"
    assert "left firmware 1.00 running, not 1.01" in following.reason


def test_an_image_that_is_cut_short_says_so(new_station):
    runs, step = flash(
        new_station("interface=sata,quirk=no-deferred-download", Image("short", CANDIDATE.data[: 64 * 1024]))
    )
    assert not runs
    assert "cut short. The drive now runs STEADY" in step.reason


@pytest.mark.parametrize(("size", "words"), [(0, "is empty"), (4097, "not a multiple of")])
def test_an_unfit_image_is_refused(new_station, interface, size, words):
    opened = new_station(f"interface={interface}", Image("bad", CANDIDATE.data[:size]))
    with pytest.raises(Refused, match=f"{words}.*still runs STEADY"):
        opened.require_right_firmware(flashes=True)


def downloads_and_commits(rig):
    return [
        len(each.payload)
        for each in rig.backend.received
        if "firmware" in each.name and "log" not in each.name
    ]


def test_the_last_part_is_short(new_rig, interface):
    rig = new_rig(f"{SMALL},interface={interface}", firmware=[SERIAL])
    assert rig.drive.update_firmware(CANDIDATE).after == "1.01"
    assert downloads_and_commits(rig) == [32768, 32768, 8192, 0]


def test_nothing_follows_a_rejected_part(new_rig, interface):
    rig = new_rig(f"{SMALL},interface={interface},fault=chunk-rejected", firmware=[SERIAL])
    with pytest.raises(CommandFailed, match="at 32768"):
        rig.drive.update_firmware(CANDIDATE)
    assert downloads_and_commits(rig) == [32768, 32768]


def test_a_real_drive_needs_permission(new_rig, interface):
    rig = new_rig(f"{SMALL},interface={interface}")
    with pytest.raises(Forbidden, match=f"--allow-firmware {SERIAL}"):
        rig.drive.update_firmware(CANDIDATE)
    assert rig.backend.received == []


def flashing_run(project, image, *words, **keywords):
    (project.folder / "new.img").write_bytes(image)
    return project.gate("--firmware=new.img", *words, **keywords)


def test_a_run_records_the_image_and_the_new_revision(project):
    run = flashing_run(project, CANDIDATE.data, "firmware")
    run.assert_verdict("pass")
    (drive,) = run.record["drives"]
    assert drive["firmware"] == "1.01"
    assert drive["firmware_sha256"] == hashlib.sha256(CANDIDATE.data).hexdigest()


def test_an_empty_image_ends_the_run_before_it_starts(project):
    flashing_run(project, b"", "firmware").assert_refused("is empty", "still runs STEADY")


def test_no_selection_leaves_the_flash_out(project):
    run = flashing_run(project, CANDIDATE.data, "health", "--", "-k", "self_test", drive=KEEPS_OLD)
    run.assert_verdict("inconclusive")
    assert "still reports STEADY" in run.test("flash")["reason"]
    assert "pass" not in run.outcomes
    assert run.record["drives"][0]["firmware_sha256"] is None


def test_a_drive_that_does_not_come_back_fails_the_run(project):
    run = flashing_run(project, CANDIDATE.data, "firmware", drive=f"{SMALL},fault=never-returns")
    run.assert_verdict("fail")
    assert "did not come back" in run.stdout


def changes_of(run, test):
    return {c["metric"]: c for c in run.record["comparison"]["changes"] if c["test"].endswith(test)}


def test_the_vector_180s_update_mends_trim_and_keeps_the_pause(project):
    pause, trim = "test_recurring_stalls[sequential]", "test_io_during_a_large_trim[writes]"
    tests, drive = (f"stalls::{pause}", f"stalls::{trim}"), "sim:hitching-slow-trim,capacity=240GB"
    project.gate(*tests, drive=drive, out="1.00").assert_verdict("fail")

    run = flashing_run(project, image_bytes("hitching", "1.01"), *tests, "--baseline=1.00", drive=drive)

    run.assert_verdict("fail")
    assert (run.test(trim)["outcome"], run.test(pause)["outcome"]) == ("pass", "fail")
    assert changes_of(run, trim)["max_stall_s"]["outcome"] == "improved"
    assert {change["outcome"] for change in changes_of(run, pause).values()} == {"unchanged"}


def test_the_m5_pros_update_keeps_the_mean_and_is_a_regression(project):
    test, drive = "test_sustained_random_write[spare=25%]", "sim:steady,capacity=16GB"
    project.gate(f"consistency::{test}", drive=drive, out="1.00").assert_verdict("pass")

    image = image_bytes("swinging-gc", "1.02")
    run = flashing_run(project, image, f"consistency::{test}", "--baseline=1.00", drive=drive)

    assert (run.code, run.record["verdict"], set(run.outcomes)) == (1, "fail", {"pass"})
    changes = changes_of(run, test)
    assert changes["mean_iops"]["outcome"] == "unchanged"
    assert abs(changes["mean_iops"]["change"]) < 0.03
    assert changes["consistency"]["outcome"] == "regressed"
