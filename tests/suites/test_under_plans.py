"""Every fault is caught by the plan that a user would run, with what the manual says that it needs."""

from pathlib import Path

import pytest

from ssdgate.backends.sim.faults import FAULTS
from tests.suites.running import image_bytes
from tests.suites.test_firmware_suite import FIRMWARE_FAULTS
from tests.suites.test_lifetime_suites import LIFETIME_FAULTS
from tests.suites.test_stress_suites import STRESS_FAULTS

NEEDS = {
    "no-idle-cleaning": "--set stalls.min_recovered_iops=30000",
    "no-capacitor": "--set powerloss.protected=true",
    "throttling": "--set health.max_new_throttle_events=0",
    "error-flood": "--set health.max_new_unread_errors=0",
    "keeps-old-firmware": "--expect-firmware 1.01",
    "downgrade-refused": "--previous-firmware 1.00.img",
}
IN_CI = [("wear-falls", "nvme")]


@pytest.mark.parametrize(
    ("fault", "interface"),
    [
        pytest.param(name, each, marks=[] if (name, each) in IN_CI else pytest.mark.sweep)
        for name, fault in FAULTS.items()
        for each in ("nvme", "sata")
        if fault.only in (None, each)
    ],
)
def test_the_plan_fails_the_drive(project, fault, interface):
    for revision in ("1.00", "1.01"):
        (project.folder / f"{revision}.img").write_bytes(image_bytes("steady", revision))
    words = [
        "qualification" if fault in LIFETIME_FAULTS - STRESS_FAULTS else "release",
        *NEEDS.get(fault, "").split(),
    ]
    words += ["--firmware=1.01.img"] if fault in FIRMWARE_FAULTS else []
    if fault not in STRESS_FAULTS:  # these two suites would take most of the time
        words += ["--set=sequences.commands=100", "--set=stress.duration=1s", "--set=stress.span=1MiB"]
    capacity = {"address-wrap": "4TB", "slc-never-recovers": "64GB"}.get(fault, "16GB")
    drive = f"sim:steady,interface={interface},capacity={capacity},fault={fault}"
    # The first failure settles the verdict. PTS would take most of the time, and no fault is aimed at it.
    project.gate(*words, "--", "-x", "-k", "not test_pts", drive=drive).assert_verdict("fail")


@pytest.mark.sweep
@pytest.mark.parametrize(("words", "interface"), [("qualification", "nvme"), ("release", "sata")])
def test_the_same_plan_passes_without_a_fault(project, interface, words):
    (project.folder / "1.01.img").write_bytes(image_bytes("steady", "1.01"))
    drive = f"sim:steady,interface={interface},capacity=16GB"
    project.gate(words, "--firmware=1.01.img", drive=drive).assert_verdict("pass")


def test_the_manual_says_what_each_needs():
    manual = (Path(__file__).parents[2] / "docs/reference/simulator.md").read_text()
    assert [fault for fault, words in NEEDS.items() if f"| `{fault}` | `{words}` |" not in manual] == []


@pytest.mark.parametrize(
    ("drive", "verdict"),
    [
        pytest.param(drive, verdict, marks=[] if drive == "slow-trim" else pytest.mark.sweep)
        for drive, verdict in {
            **dict.fromkeys(("lazy-gc", "hitching", "slow-trim"), "fail"),
            **dict.fromkeys(
                (f"steady,fault={fault}" for fault in ("gc-drops-block", "flush-drops-write")), "fail"
            ),
            "slc-cache": "pass",
        }.items()
    ],
)
def test_nightly(project, drive, verdict):
    project.gate("nightly", "--", "-x", drive=f"sim:{drive}").assert_verdict(verdict)


@pytest.mark.sweep
def test_release_passes_a_drive_with_an_slc_cache(project):
    project.gate(drive="sim:slc-cache").assert_verdict("pass")


@pytest.mark.sweep
@pytest.mark.parametrize(("plan", "most"), [("release", 6), ("nightly", 2.5)])
def test_the_drive_writes_of_a_plan(project, plan, most):
    run = project.gate(plan, drive="sim:steady,capacity=2TB")
    assert run.code == 0 and sum(test["written_bytes"] for test in run.record["tests"]) <= most * 2e12
