"""From the record of a run to good, bad or skipped."""

import pytest

from ssdgate.bisect.judge import judge
from ssdgate.bisect.model import Step
from ssdgate.record.model import FLASH_ID, Change, RunComparison
from ssdgate.record.stored import open_run
from tests.suites.running import image_bytes

ONE, OTHER = "trim::test_one_block", "integrity::test_first_and_last_block"


def record_of(project, revision="1.01", **keys):
    (project.folder / "it.img").write_bytes(image_bytes("steady", revision, **keys))
    return open_run(project.gate(ONE, OTHER, "--firmware=it.img").folder).record


@pytest.fixture(scope="module")
def passed(new_project):
    return record_of(new_project())


@pytest.fixture
def record(passed):
    return passed.model_copy(deep=True)


def judged(record, **keywords):
    judge(step := Step(image="it.img", folder="", seed=0), record, **keywords)
    return step


def part(record, name):
    return next(test for test in record.tests if test.id == name)


@pytest.mark.parametrize(
    ("keys", "outcome", "flash", "revision"),
    [
        ({"fault": "hang"}, "bad", "confirmed", "1.01"),
        ({"fault": "update-loses-data"}, "good", "confirmed", "1.01"),
        ({"fault": "no-such-fault"}, "skipped", "failed", "STEADY"),
        ({"fault": "never-returns"}, "skipped", "failed", None),
        ({"fault": "keeps-old-firmware"}, "skipped", "unchanged", "STEADY"),
    ],
)
def test_only_the_named_tests_blame_an_image_and_only_if_it_runs(project, keys, outcome, flash, revision):
    step = judged(record_of(project, **keys))
    assert (step.outcome, step.flash, step.revision) == (outcome, flash, revision), step.reason


@pytest.mark.parametrize(
    ("outcome", "waived", "deciding", "wanted"),
    [
        ("pass", False, [ONE], "good"),
        ("fail", False, [], "bad"),
        ("fail", True, [], "good"),
        ("inconclusive", False, [], "skipped"),
        ("not-run", False, [], "skipped"),
        ("not-run", True, [ONE], "skipped"),
        ("unsupported", False, [], "good"),
        ("unsupported", False, [ONE], "skipped"),
    ],
)
def test_the_outcome_of_a_test(record, outcome, waived, deciding, wanted):
    part(record, ONE).outcome, part(record, ONE).waived = outcome, waived
    step = judged(record, deciding=deciding)
    assert (step.outcome, step.failed) == (wanted, [ONE] if wanted == "bad" else [])


def test_an_unfinished_run_is_not_good(record):
    record.finished = False
    assert judged(record).outcome == "skipped"


def test_the_same_revision_needs_the_drives_answer(record):
    part(record, FLASH_ID).firmware_updates[0] |= {"before": "1.01", "answered": False}
    assert (judged(record).outcome, judged(record, ran_already=True).outcome) == ("skipped", "good")


@pytest.mark.parametrize(
    ("changes", "wanted"),
    [
        ({ONE: "regressed", OTHER: "inconclusive"}, "bad"),
        ({ONE: "unchanged", OTHER: "inconclusive"}, "skipped"),
        ({ONE: "improved", FLASH_ID: "regressed"}, "good"),
        ({FLASH_ID: "unchanged"}, "skipped"),
    ],
)
def test_a_comparison(record, changes, wanted):
    values = {"metric": "mean_iops", "unit": "", "baseline": None, "candidate": None, "change": None}
    listed = [Change(test=test, outcome=outcome, **values) for test, outcome in changes.items()]
    record.comparison = RunComparison(verdict="fail", reason="", baselines=[], changes=listed)
    assert judged(record, compares=True).outcome == wanted
