"""Rules of the policy and the record that only a whole command can show."""

from pathlib import Path

import pytest

from tests.plugins.test_lost_output import code_of
from tests.support import SMALL

WAIVER = '[[waiver]]\nmodel = "*"\ntest = "*"\nreason = "bug 1"\n'
TRIM = "stalls.max_whole_trim_time"


@pytest.mark.parametrize("fault", ["erase-fails", "media-errors"])
def test_a_waiver_of_a_test_covers_neither_preparation_nor_health(project, fault):
    project.write("ours.toml", WAIVER)
    short = ("--set=consistency.duration=20s", "--set=consistency.spare=0%")
    run = project.gate("consistency", "--policy=ours.toml", *short, drive=f"{SMALL},fault={fault}")
    run.assert_verdict("fail")
    assert run.record["tests"][0]["waivers"] == []


@pytest.mark.parametrize(("settings", "limit"), [([], 153.6), ([f"--set={TRIM}=30s"], 30)])
def test_a_time_grows_with_the_drive_unless_it_is_set(project, settings, limit):
    project.write("test_it.py", f"def test_it(drive, gate): gate.at_most({TRIM!r}, 30.7)")
    run = project.gate("test_it.py", *settings, drive="sim:steady,capacity=15.36TB")
    run.assert_verdict("fail" if settings else "pass")
    assert run.test("test_it")["checks"][0]["limit"] == pytest.approx(limit, rel=0.001)
    assert run.record["policy"]["stalls"]["max_whole_trim_time"] == 30


def test_the_record_lists_only_the_longest_stalls(project):
    body = "def test_it(drive): drive.run(RandomWrite(duration=4000))"
    project.write("test_it.py", f"from ssdgate import RandomWrite\n{body}")
    test = project.gate("test_it.py", drive="sim:lazy-gc").test("test_it")
    assert len(test["stalls"]) == 1000 < test["metrics"]["stall_count"]


@pytest.mark.parametrize(
    ("way", "words", "code"),
    [
        ("pipe", "compare --baseline=RUN RUN", 0),
        ("closed", "calibrate RUN", 0),
        ("full", "calibrate RUN", 2),
        ("pipe", "report missing", 2),
    ],
)
def test_other_commands_keep_their_exit_code_without_a_reader(project, way, words, code):
    run = Path(__file__).parents[1] / "released/0.1/passed"
    assert (
        code_of(project, way, "ssdgate", *(word.replace("RUN", str(run)) for word in words.split())) == code
    )
