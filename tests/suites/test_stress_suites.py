"""The stress and sequences suites pass a sound drive, and each check fails a faulty one."""

import json
import re

import pytest

from ci.bench import data_faults
from ssdgate.backends.sim.bugs import BUGS
from ssdgate.backends.sim.nvme import controller
from ssdgate.plugins.in_process import run_tests
from ssdgate.protocol.nvme.status import Status, reply
from tests.suites.running import broken, ids_of, open_drive, run_test, source_of

OVERWRITES, RACES, RESETS, EVERY_BLOCK = ids_of("stress")
SEQUENCE = "sequences::test_random_commands"
SHORT = ("stress.duration=3s", "stress.span=1MiB", "sequences.commands=400")
# The fault, the test, the check that breaks, and words of the reason.
FAILURES = [
    ("read-cancels-write", OVERWRITES, "stress.read_back", "is stale"),
    ("flush-drops-write", OVERWRITES, "stress.read_back", "is stale"),
    ("rare-lost-overwrite", OVERWRITES, "stress.read_back", "is stale"),
    ("gc-revives-old-data", OVERWRITES, "stress.read_back", "LBA "),
    ("neighbours-collide", RACES, "stress.read_back", "LBA "),
    ("reset-loses-map-entry", RESETS, "stress.after_reset", "before the reset"),
    ("reset-misplaces-write", RESETS, "stress.after_reset", "before the reset"),
    ("reset-changes-id", RESETS, "stress.identity_kept", "became"),
    ("gc-misplaces-block", EVERY_BLOCK, "stress.every_block", "at LBAs "),
    ("gc-drops-block", EVERY_BLOCK, "stress.every_block", "is zeroed"),
    ("data-rots", EVERY_BLOCK, "stress.every_block", "is corrupt"),
]
STRESS_FAULTS = {row[0] for row in FAILURES} | set(data_faults.SEQUENCE_BUGS)
BOTH = pytest.mark.parametrize("interface", ["nvme", pytest.param("sata", marks=pytest.mark.sweep)])


@pytest.mark.parametrize("quirk", ["", ",quirk=all"])
def test_a_sound_drive_passes_and_is_prepared_once(tmp_path, interface, quirk):
    with open_drive(tmp_path, f"interface={interface},capacity=1GB{quirk}", *SHORT) as opened:
        results = run_tests(opened, ["sequences", "stress"])
    assert [(each.outcome, each.reason, each.measured) for each in results] == [("pass", "", True)] * 5
    assert [each.written_bytes > 1e9 for each in results] == [False, True, False, False, False]
    assert sum(each.read_bytes for each in results[-1].workloads) == 10**9 // 4096 * 4096
    summary = json.loads((tmp_path / results[2].evidence / "queue.jsonl").read_text().partition("\n")[0])
    assert summary["most_in_flight"] == 32 and summary["totals"].keys() >= {"read", "write", "trim", "flush"}


@BOTH
@pytest.mark.parametrize(("fault", "name", "check", "words"), FAILURES)
def test_a_faulty_drive_fails(tmp_path, interface, fault, name, check, words):
    with open_drive(tmp_path, f"interface={interface},fault={fault}", "stress.span=1MiB") as opened:
        result = run_test(opened, name)
    assert (result.outcome, broken(result)) == ("fail", {check}), result.reason
    assert words in result.reason


def test_every_check_and_every_bug_has_a_case():
    assert set(re.findall(r'"(stress\.\w+)"', source_of("stress"))) == {row[2] for row in FAILURES}
    assert BUGS.keys() <= STRESS_FAULTS


@pytest.mark.parametrize("lost", [40, 41, 42, 300, 301, 500])
def test_one_lost_write_is_seen_whichever_it_is(tmp_path, lost):
    with open_drive(tmp_path, "seed=0", *SHORT) as opened:
        firmware, writes = opened.channel.backend._device.media.firmware, iter(range(10**6))
        store = firmware.write
        firmware.write = lambda *write: next(writes) == lost or store(*write)
        assert broken(run_test(opened, OVERWRITES)) == {"stress.read_back"}


def test_with_its_cache_protected_a_drive_must_keep_every_write_through_a_reset(tmp_path):
    with open_drive(
        tmp_path, "quirk=reset-drops-cache", "stress.span=1MiB", "powerloss.protected=true"
    ) as opened:
        assert broken(run_test(opened, RESETS)) == {"stress.after_reset"}


@BOTH
@pytest.mark.parametrize("fault", data_faults.SEQUENCE_BUGS)
def test_a_sequence_bug_shrinks_to_a_test_that_fails_on_it_alone(interface, fault):
    caught, shrunk_to, written_test_holds = data_faults.catch((fault, interface, 1))
    assert caught and shrunk_to <= 8 and written_test_holds


def test_a_refused_command_shrinks_too(tmp_path, monkeypatch):
    answer = controller.answer

    def refusing(device, command):
        return (
            reply(Status.INVALID_FIELD) if command.name.startswith("write 3 at") else answer(device, command)
        )

    monkeypatch.setattr(controller, "answer", refusing)
    with open_drive(tmp_path, "seed=0", *SHORT) as opened:
        result = run_test(opened, SEQUENCE)
    assert broken(result) == {"sequences.read_back"} and "the drive failed 'write 3 at" in result.reason
    assert "shrank to 1:" in result.notes[0]


def test_a_failure_that_does_not_come_back_is_still_a_failure(tmp_path):
    with open_drive(tmp_path, "fault=flush-undoes-trim", "sequences.replays=0") as opened:
        result = run_test(opened, SEQUENCE)
    assert result.outcome == "fail" and "did not come back" in result.notes[0]
    assert not (tmp_path / result.evidence / "test_shrunk.py").exists()


OWN_COMMAND = """
import pytest

def spoil(checked, region):
    checked.drive.write(region.lba, bytes(512))

@pytest.mark.drive_state("any", all_namespaces=True)
def test_mix(sequence):
    sequence.add(spoil, weight=10)
    sequence.run(300, check="mine.read_back")
"""


def test_an_own_command_is_in_the_written_test(project):
    project.write("test_mine.py", OWN_COMMAND)
    run = project.gate("test_mine.py", "--seed=1")
    run.assert_verdict("fail")
    written = (run.folder / run.test("test_mix")["evidence"] / "test_shrunk.py").read_text()
    assert "spoil(checked, drive.blocks(" in written
    project.write("test_shrunk.py", written)
    again = project.gate("test_shrunk.py", out="again")
    again.assert_verdict("fail")
    assert "mine.read_back" in again.stdout


def test_a_drive_with_unchecked_writes_is_prepared_again_for_the_read_back(project):
    project.write(
        "test_small.py",
        """
        import pytest
        from ssdgate import RandomWrite

        @pytest.mark.drive_state("steady")
        def test_small_writes(drive):
            drive.run(RandomWrite(512, duration=1))
            drive.read_back()
        """,
    )
    run = project.gate("test_small.py", EVERY_BLOCK)
    assert run.outcomes == ["inconclusive", "pass"] and "not every block can be checked" in run.stdout
    assert run.record["tests"][1]["erase_method"]
