"""`ssdgate compare`, and `ssdgate run --baseline`."""

import json

import pytest

from ssdgate.cli.main import main
from tests.comparison.made_up_runs import Runs, flat, saved, trace


@pytest.fixture
def run(tmp_path):
    return Runs(tmp_path)


@pytest.mark.parametrize("line", ["-b A B C", "-b A -b B C", "C -b A B", "-b A B --json C"])
def test_the_candidate_is_told_from_the_baselines(run, capsys, line):
    words = {name: saved(run(trace(flat(18_000 if name == "C" else 20_000)))) for name in "ABC"}
    words["-b"] = "--baseline"
    assert main(["compare", "--json", *(words.get(word, word) for word in line.split())]) == 1
    found = json.loads(capsys.readouterr().out)
    assert (found["format"], found["verdict"], found["simulated"]) == (1, "fail", True)
    assert (found["baselines"], found["candidate"]) == ([words["A"], words["B"]], words["C"])


@pytest.mark.parametrize(
    ("words", "code"),
    [("", 0), ("--set compare.stall=1%", 0), ("--set compare.rate=5%", 1), ("--policy client", 1)],
)
def test_tolerances_are_the_candidates_unless_given(run, words, code):
    baseline, candidate = run(trace()), run(trace(flat(18_000)))
    candidate.record.policy["compare"]["rate"] = 0.2
    assert main(["compare", "--baseline", saved(baseline), saved(candidate), *words.split()]) == code


def test_the_exit_code_is_about_the_change_alone(run, capsys):
    assert main(["compare", "--baseline", saved(run(outcome="fail")), saved(run(outcome="fail"))]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "fails its own limits" in said
    assert "(simulated)" in said


def test_an_unfinished_candidate_never_passes(run, capsys):
    baseline, candidate = run(trace()), run(trace())
    candidate.record.finished = False
    assert main(["compare", "--baseline", saved(baseline), saved(candidate)]) == 3
    assert "did not finish" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("A", "name the candidate"),
        ("A nowhere", "holds no result.json"),
        ("A A --set consistency.min_iops=1", "no effect"),
        ("A damaged", "are damaged"),
    ],
)
def test_refusals(run, capsys, line, words):
    damaged = run()
    damaged.record.policy["compare"]["rate"] = "much"
    named = {"A": saved(run()), "damaged": saved(damaged)}
    assert main(["compare", "--baseline", *(named.get(word, word) for word in line.split())]) == 2
    assert words in capsys.readouterr().err


def test_a_slower_firmware_within_its_limits_fails_against_a_baseline(project):
    words = ("consistency", "--set=consistency.spare=0%")
    project.gate(*words, drive="sim:steady,seed=1", out="old").assert_verdict("pass")
    slower = project.gate(*words, "--baseline=old", drive="sim:steady-slower,seed=2")
    slower.assert_verdict("fail")
    assert slower.outcomes == ["pass"]
    changes = slower.record["comparison"]["changes"]
    assert [change["metric"] for change in changes if change["outcome"] == "regressed"] == ["mean_iops"]
