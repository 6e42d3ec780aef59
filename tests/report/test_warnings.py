"""What the terminal, summary.md and the page say about the bench and the method."""

import io
import re

import pytest

from ssdgate.conditions import Condition
from ssdgate.policy.load import load
from ssdgate.policy.model import resolved
from ssdgate.report import junit, markdown, page
from ssdgate.report.console import open_console
from ssdgate.report.shortened import shortened
from ssdgate.report.summary import print_summary
from tests.report.made_up import bare, stored


def outputs(run):
    print_summary(open_console(terminal := io.StringIO()), run.record, run.folder)
    return terminal.getvalue(), markdown.render(run.record), page.render(run)


def test_conditions_and_a_shortened_method_are_shown_as_text(tmp_path):
    run = stored(tmp_path, [bare("stalls::test_it", notes=["TRIM stood in"])])
    run.record.policy = resolved(load(None, ["stalls.duration=30s"]))
    (drive,) = run.record.drives
    drive.conditions = [Condition("frozen", "It is frozen \x1b<frost>", "Cycle its power")]
    drive.identify = {"controller": "c0ffee"}
    for text in (shown := outputs(run)):
        assert "Warning: It is frozen \\x1b" in text and "Cycle its power." in text
        assert "Shortened: stalls: stalls.duration is 30.0 s, not 200 s" in text
    assert "<frost>" not in shown[2] and re.search(r"TRIM stood in</span>\s*</summary>", shown[2])
    xml = junit.render(run.record)
    assert 'name="condition.frozen"' in xml and "c0ffee" not in xml


@pytest.mark.parametrize(
    ("test", "policy", "setting", "words"),
    [
        ("stalls::a", None, "stalls.duration=1h", None),
        ("stalls::a", None, "consistency.duration=20s", None),
        ("test_stalls.py::a", None, "stalls.duration=20s", None),
        ("stalls::a", None, "stalls.idle_gaps=1s", "is 1.00 s, not 15.0 s"),
        ("consistency::a", "datacenter", "consistency.min_drive_writes=1", "is 1, not 2"),
        ("powerloss::a", None, "powerloss.cuts=2", "is 2, not 10"),
        ("endurance::a", None, "endurance.amount=1%", "is 3.00 TB, not 6.00 TB"),
        ("endurance::a", None, "endurance.amount=1TB", "is 1.00 TB, not 6.00 TB"),
    ],
)
def test_only_less_than_the_method_of_a_suite_that_ran_is_shortened(tmp_path, test, policy, setting, words):
    record = stored(tmp_path, [bare(test)]).record
    record.policy, record.drives[0].capacity_bytes = resolved(load(policy, [setting])), 10**12
    assert [line.endswith(words) for line in shortened(record)] == ([True] if words else [])


def test_tests_that_did_not_run_give_their_one_reason_once(tmp_path):
    run = stored(tmp_path, [bare(f"a::{number}", "not-run", reason="it hung") for number in range(25)])
    terminal, summary, _ = outputs(run)
    for text in (terminal, summary):
        assert text.count("it hung") == 1 and "a::0 and 24 more" in text
