"""What would spoil a run is known before the first write, to `doctor` and to the run alike."""

import json

import pytest

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.faults import FAULTS
from ssdgate.cli.main import main
from tests.support import SMALL

# The quirk or fault, the interface, the condition, whether it blocks, and words of the remedy.
CONDITIONS = [
    ("zoned", "nvme", "zoned", True, "NVM command set"),
    ("sanitizing", "nvme", "sanitizing", True, "Wait"),
    ("sanitizing", "sata", "sanitizing", True, "Wait"),
    ("sanitize-failed", "nvme", "sanitize-failed", True, "ssdgate recover"),
    ("sanitize-failed", "sata", "sanitize-failed", True, "ssdgate recover"),
    ("locked", "sata", "locked", True, "ssdgate recover"),
    ("foreign-password", "sata", "locked", True, "ssdgate recover"),
    ("leftover-password", "sata", "password", True, "ssdgate recover"),
    ("frozen", "sata", "frozen", False, "Unplug"),
    ("sanitize-frozen", "sata", "sanitize-frozen", False, "Unplug"),
    ("no-registers", "sata", "no-registers", False, "AHCI"),
    ("zeroed-registers", "sata", "no-registers", False, "AHCI"),
    ("slow-link", "sata", "link", False, ""),
    ("small-namespace", "nvme", "small-namespace", False, "plan.allow_small_namespace"),
    ("low-spare", "nvme", "critical-warning", False, "waive health.critical_warnings"),
]


@pytest.fixture
def doctor(capsys, monkeypatch):
    for act in ("write", "trim", "erase"):
        monkeypatch.setattr(Device, act, lambda *_, **__: pytest.fail("the doctor changed the drive"))

    def examine(drive, *words):
        return main(["doctor", f"--drive={drive}", *words]), capsys.readouterr().out

    return examine


def test_a_sound_bench_is_ready(doctor, interface):
    code, text = doctor(f"{SMALL},interface={interface}")
    assert (code, text.splitlines()[-1]) == (0, "A run can give a verdict.")
    assert "(simulated)" in text


@pytest.mark.parametrize(("flaw", "interface", "name", "blocks", "remedy"), CONDITIONS)
def test_each_condition_is_named_with_its_remedy(doctor, flaw, interface, name, blocks, remedy):
    drive = f"{SMALL},interface={interface},{'fault' if flaw in FAULTS else 'quirk'}={flaw}"
    code, text = doctor(drive, "--json")
    answer = json.loads(text)
    (found,) = answer["conditions"]
    assert (code, answer["ready"], found["name"], found["blocks"]) == (2 * blocks, not blocks, name, blocks)
    assert remedy in found["remedy"]
    code, text = doctor(drive)
    assert (code, f"{'refused' if blocks else 'warning'} [{name}]" in text) == (2 * blocks, True)


def test_a_drive_that_cannot_be_opened_is_an_answer_too(doctor):
    code, text = doctor("sim:stedy", "--json")
    assert (code, [each["name"] for each in json.loads(text)["conditions"]]) == (2, ["cannot-open"])


def test_a_run_is_refused_for_what_blocks(project):
    run = project.gate("smoke", drive=f"{SMALL},quirk=zoned+sanitizing")
    run.assert_refused("zoned", "sanitize")
    assert not list(run.folder.glob("*/*/commands.jsonl"))


def test_a_run_warns_and_keeps_the_conditions_and_the_raw_pages(project):
    run = project.gate("trim::test_one_block", drive=f"{SMALL},interface=sata,quirk=frozen")
    run.assert_verdict("pass")
    (drive,) = run.record["drives"]
    assert [each["name"] for each in drive["conditions"]] == ["frozen"]
    assert len(bytes.fromhex(drive["identify"]["device"])) == 512
    assert "the drive is frozen" in run.stdout


@pytest.mark.parametrize(("allowed", "verdict"), [("false", "inconclusive"), ("true", "pass")])
def test_a_small_namespace_does_not_pass_as_a_full_drive(project, allowed, verdict):
    words = ("consistency", f"--set=plan.allow_small_namespace={allowed}")
    project.gate(*words, drive="sim:steady,capacity=16GB,quirk=small-namespace").assert_verdict(verdict)


def test_recover_ends_a_sanitize_failure(capsys, interface):
    assert main(["recover", f"--drive={SMALL},interface={interface},quirk=sanitize-failed"]) == 0
    assert "the sanitize failure is cleared" in capsys.readouterr().out
