"""What a firmware engineer gets after a failure."""

import csv
import json
import re
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest

from ssdgate.analysis import stamp
from ssdgate.bench.console import Console
from tests.support import SMALL

PAGES = {
    "nvme": "telemetry-controller telemetry-host error-log persistent-event-log smart identify-controller "
    "identify-namespace",
    "sata": "internal-status-saved internal-status-current error-log ncq-error-log phy-event-counters "
    "device-statistics smart identify-device",
}
FAILS = """
import pytest

@pytest.mark.drive_state("any", all_namespaces=True)
def test_fails(drive, gate, stamps):
    drive.set_write_cache(False)
    drive.reset()
    stamps.write(drive.blocks(100, 40))
    drive.write(110, bytes(512 * 20))
    try:
        {failure}
    finally:
        drive.flush()

@pytest.mark.drive_state("any")
def test_next(drive):
    drive.read(0)
"""
BY_CHECK = FAILS.format(failure='gate.none_of("own.data", stamps.mismatches())')
UTC = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z"


def evidence(run, name="test_fails"):
    return run.folder / run.test(name)["evidence"]


def commands(run):
    return [json.loads(line) for line in (evidence(run) / "commands.jsonl").read_text().splitlines()]


def test_the_logs_and_the_blocks_are_kept_before_the_test_goes_on(project, interface):
    project.write("test_it.py", BY_CHECK)
    run = project.gate("test_it.py", drive=f"{SMALL},interface={interface}")
    assert run.outcomes == ["fail", "pass"] and "17 more, at LBAs 110-129" in run.test("test_fails")["reason"]
    failure, names = evidence(run) / "failure", [each["command"] for each in commands(run)]
    assert not (evidence(run, "test_next") / "failure").exists()
    assert [name for name in PAGES[interface].split() if (failure / f"{name}.bin").stat().st_size < 512] == []
    assert json.loads((failure / "state.json").read_text())["missing"] == {}
    long_log, blocks = {"nvme": ("telemetry-host", 4101), "sata": ("internal-status-current", 71)}[interface]
    assert (failure / f"{long_log}.bin").stat().st_size == 512 * blocks
    assert names[names.index("read 40 at 100") + 1].startswith(("read controller telemetry", "read log 37"))
    rows = list(csv.DictReader((failure / "wrong-data.csv").read_text().splitlines()))
    assert [(int(row["lba"]), row["kind"]) for row in rows] == [(lba, "zeroed") for lba in range(110, 130)]
    expected = (failure / "as-expected.bin").read_bytes()[int(rows[3]["offset_in_files"]) :][:512]
    assert (stamp.labels(expected)[0].lba, (failure / "as-read.bin").read_bytes()) == (113, bytes(512 * 20))
    sent = datetime.fromisoformat(commands(run)[0]["utc"].replace("Z", "+00:00"))
    assert abs(sent - datetime.now(timezone.utc)) < timedelta(hours=1)
    assert re.match(rf"[\d.]+ {UTC} \S", (evidence(run) / "kernel.log").read_text())


def test_wrong_data_of_a_workload_is_kept_too(project):
    run = project.gate(
        "integrity::test_verified_writes_at_depth[4KiB]", drive=f"{SMALL},fault=corrupt-at-depth"
    )
    (test,) = run.record["tests"]
    (row,) = (run.folder / test["evidence"] / "failure/wrong-data.csv").read_text().splitlines()[1:]
    assert f"at LBA {row.split(',')[0]}." in test["reason"]


def test_stop_on_failure_sends_nothing_after_the_evidence(project):
    project.write("test_it.py", BY_CHECK)
    run = project.gate("test_it.py", "--stop-on-failure")
    run.assert_verdict("fail")
    assert (run.outcomes, commands(run)[-1]["command"]) == (["fail", "not-run"], "identify namespace")
    assert "stop-on-failure" not in run.test("test_fails")["reason"]
    assert "left as it was" in run.test("test_fails")["notes"][0]


def test_it_stops_at_an_assertion_and_does_not_shrink(project):
    project.write("test_it.py", FAILS.format(failure="assert not stamps.mismatches()"))
    assert project.gate("test_it.py", "--stop-on-failure").outcomes == ["fail", "not-run"]
    run = project.gate("sequences", "--stop-on-failure", drive=f"{SMALL},fault=lost-write", out="second")
    assert run.code == 1 and not list(run.folder.rglob("test_shrunk.py"))


def test_a_waived_failure_does_not_stop(project):
    project.write("test_it.py", BY_CHECK)
    project.write(
        "own.toml",
        'extends = "client"\n[[waiver]]\ntest = "test_it.py::test_fails"\nreason = "known"\nmodel = "*"',
    )
    assert project.gate("test_it.py", "--stop-on-failure", "--policy=own.toml").outcomes == ["fail", "pass"]


def with_bench(project, lines, *words, drive=SMALL):
    project.write("test_it.py", BY_CHECK)
    project.write("bench.toml", f'{lines}\n[[drive]]\nserial = "{drive}"')
    return project.gate("test_it.py", "--bench=bench.toml", *words, drive=drive)


@pytest.mark.parametrize("fault", ["seed=0", "fault=hang"])
def test_the_benchs_commands_run_also_for_a_hung_drive(project, fault):
    lines = r"""
on_failure = ["sh", "-c", "ls $SSDGATE_EVIDENCE; echo $SSDGATE_TEST"]
console = ["sh", "-c", 'printf "boot $SSDGATE_SERIAL \377\033[2J\r\n"; exec sleep 600']
"""
    run = with_bench(project, lines, drive=f"{SMALL},{fault}")
    said = (evidence(run) / "failure/on-failure.log").read_text().split()
    assert "state.json" in said and said[-1] == "test_it.py::test_fails"
    assert ("smart.bin" in said) == (fault == "seed=0")
    console = "".join(path.read_text() for path in run.folder.rglob("console.log"))
    assert re.fullmatch(rf"{UTC} boot SIM\w+ \\xff[^\x1b\r]*\n", console), console


@pytest.mark.parametrize(
    ("command", "words"), [("false", "exited with 1"), ("sleep 600", "did not end within")]
)
def test_a_broken_on_failure_command_changes_no_outcome(project, command, words):
    run = with_bench(project, f'on_failure = "{command}"', "--set=deadlines.on_failure=1s")
    assert run.outcomes == ["fail", "pass"] and words in run.test("test_fails")["notes"][0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('console = "no-such-tool"', "not a program"),
        ('on_failure = "a | b"', "no shell"),
        ("console = 3", "like ["),
    ],
)
def test_a_wrong_command_is_refused_before_the_run(project, line, words):
    with_bench(project, line).assert_refused(words)


@pytest.mark.parametrize("body", ["checked.write(drive.blocks(0))", "pass"])
def test_a_test_that_reads_nothing_back_does_not_pass(project, body):
    project.write("test_it.py", f"def test_it(drive, checked, sequence):\n    {body}")
    run = project.gate("test_it.py")
    assert run.outcomes == ["inconclusive"] and "nothing was read back" in run.stdout


def test_a_sequence_that_wrote_nothing_does_not_pass(project):
    project.write(
        "test_it.py", "def rest(*_): pass\ndef test_it(sequence): sequence.add(rest, 1e9); sequence.run(1)"
    )
    assert project.gate("test_it.py").outcomes == ["inconclusive"]


def test_the_console_keeps_a_line_without_its_end():
    with closing(Console(["sh", "-c", r"printf 'boot\r\nprompt> '; sleep 600"], "S")) as console:
        console.start()
        said = []
        while len(said) < 2:
            said += [text for _, text in console.take()]
    assert said == ["boot", "prompt> "]
