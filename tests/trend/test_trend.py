"""`ssdgate trend` on histories whose right answer is known."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from ssdgate.cli.main import main
from tests.trend.made_up import TEST, history, result, store, worn

RELEASED = Path(__file__).parents[1] / "released/0.1"


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ssdgate.report.templates.plotly_script", lambda: None)  # it is megabytes
    return Path("runs")


@pytest.fixture
def trend(runs, capsys):
    def call(builds=(), *words, **fields):
        history(runs, builds, **fields)
        code = main(["trend", str(runs), "--json", *words])
        found = json.loads(capsys.readouterr().out)
        assert found["format"] == 1 and code == {"pass": 0, "fail": 1, "inconclusive": 3}[found["verdict"]]
        return code, found

    return call


def value(found, metric="mean_iops"):
    (one,) = (each for each in found["values"] if each["metric"] == metric)
    return one


def moves(found, metric="mean_iops"):
    return [(move["kind"], move["build"]) for move in value(found, metric)["moves"]]


@pytest.mark.parametrize(
    ("speeds", "code", "moved", "outliers"),
    [
        ([1] * 10, 0, [], []),
        ([1, 1], 0, [], []),
        ([1] * 5 + [0.7] + [1] * 4, 0, [], [5]),
        ([1] * 8 + [0.7, 1], 0, [], [8]),
        ([0.7] + [1] * 9, 0, [], [0]),
        ([1] * 9 + [1.3], 0, [], [9]),
        ([1] * 5 + [0.97] * 5, 0, [], []),
        ([1] * 5 + [1.2] * 5, 0, [("step", 5)], []),
        ([1] * 4 + [0.8] * 3 + [1] * 4, 0, [("step", 4), ("step", 7)], []),
        ([1] * 6 + [0.93] * 4, 1, [("step", 6)], []),
        ([1, 1, 0.9, 0.9], 1, [("step", 2)], []),
        ([1] * 8 + [0.9, 0.8], 1, [("step", 8)], [9]),
        ([1, 1, 0.7, 1, 1, 1, 0.9, 0.9, 0.9], 1, [("step", 6)], [2]),
        ([1] * 7 + [0.9] * 7 + [0.8] * 7, 1, [("step", 7), ("step", 14)], []),
        ([0.98**build for build in range(10)], 1, [("drift", 1)], []),
        ([1, 0.8, 0.64], 1, [("drift", 1)], []),
        ([1] * 9 + [0.8], 3, [], [9]),
        ([1.3] + [1] * 9, 3, [], [0]),
        ([1] * 5 + [0.8] * 4 + [1], 3, [("step", 5)], [9]),
        ([1, 1, 0.7, 1, 1, 1] * 4 + [0.7, 0.7], 3, [], [2, 8, 14, 20]),
        ([1, 0.8], 3, [], [0, 1]),
    ],
)
def test_shapes(trend, speeds, code, moved, outliers):
    got, found = trend(speeds)
    assert (got, moves(found), value(found)["outliers"]) == (code, moved, outliers), found["reason"]


def test_small_steps_add_up(trend):
    code, found = trend([[result(iops)] for iops in [1000] * 9 + [960] * 9 + [920] * 9])
    assert (code, [kind for kind, _ in moves(found)]) == (1, ["drift"])
    assert value(found)["change"] == pytest.approx(-0.08, abs=0.02)


def test_a_noisy_drift_blames_no_single_build(trend):
    code, found = trend([[result(iops)] for iops in (1000, 995, 998, 945, 938, 925, 915, 905, 885)])
    assert (code, [kind for kind, _ in moves(found)]) == (1, ["drift"])


def test_outliers_upwards_cast_no_doubt_on_a_step_down(trend):
    assert trend([1, 1, 1.3, 1, 1, 1] * 4 + [0.7, 0.7])[0] == 1


def test_a_history_that_the_host_paced_throughout_does_not_pass(trend):
    code, found = trend([[result(1000, paced=True)]] * 3)
    assert code == 3 and "the host set the pace in 1.00 and 2 more" in found["warnings"][0]


def test_the_build_at_which_most_has_moved_comes_first(trend):
    def tests(day):
        alike = [result(900 if day >= 3 else 1000, test_id=f"a.py::test_{name}") for name in "abc"]
        return [result(850 if day >= 6 else 1000), *alike]

    assert "a step at 1.03" in trend([tests(day) for day in range(9)])[1]["reason"]


def test_many_values_that_never_move_pass(trend):
    code, found = trend([[result(1000, test_id=f"a.py::test_{number}") for number in range(50)]] * 4)
    assert (code, [each for each in found["values"] if each["moves"]]) == (0, [])


def test_a_rate_with_only_host_paced_builds_before_it_does_not_pass(trend):
    code, found = trend([[result(1000, paced=True)]] * 3 + [[result(600)]])
    assert code == 3 and "every earlier build" in found["reason"]


def test_a_value_that_stays_missing_does_not_pass(trend):
    blank = result(1000, checks=[])
    blank.workloads[0].metrics.mean_iops = None
    assert trend([1, 1, 1, [blank], [blank]])[0] == 3


def test_noise_beyond_the_tolerance_is_no_step(trend):
    code, found = trend([1.1, 0.9, 1.05, 0.85, 1.15, 1, 0.9, 1.1, 0.95, 1.12, 0.88, 0.92])
    assert (code, moves(found)) == (0, [])


def test_the_tolerance_can_be_set(trend):
    assert trend([1] * 5 + [0.9] * 5, "--set", "compare.rate=20%")[0] == 0


def test_a_stall_is_placed_at_its_build(trend):
    code, found = trend([[result(1000, stall)] for stall in [0] * 5 + [0.3] * 3])
    assert (code, moves(found, "max_stall_s")) == (1, [("step", 5)])
    assert "0 s to 300 ms, a step at 1.05" in found["reason"]


def test_one_run_is_no_trend(trend):
    assert trend([1])[0] == 3


@pytest.mark.parametrize(
    ("passes", "code", "first", "since"),
    [("yyynn", 1, 3, 3), ("yyyyn", 1, 4, 4), ("ynyyn", 1, 1, 4), ("ynyyy", 0, 1, None), ("nnnnn", 0, 0, 0)],
)
def test_the_first_failing_build(trend, passes, code, first, since):
    failed = {"outcome": "fail", "reason": "assert False"}
    got, found = trend([[result(1000, **failed if each == "n" else {})] for each in passes])
    (test,) = found["tests"]
    assert (got, test["first_failing"], test["failing_since"]) == (code, first, since)


@pytest.mark.parametrize(
    "latest",
    [
        [result(1000, outcome="inconclusive")],
        [result(1000, outcome="unsupported")],
        [result(1000, paced=True)],
        [result(1000, depth=1)],
        [result(1000, test_id="other.py::test_load")],
    ],
)
def test_a_latest_build_that_was_not_measured_does_not_pass(trend, latest):
    assert trend([1, 1, 1, latest])[0] == 3


def test_an_unfinished_latest_run_does_not_pass(trend, runs):
    store(runs / "last", 9, [result(1000)], finished=False)
    assert trend([1, 1, 1])[0] == 3


@pytest.mark.parametrize(("later", "code"), [(1000, 0), (800, 3)])
def test_a_test_that_the_latest_build_left_out(trend, later, code):
    other = result(1000, test_id="other.py::test_load")
    got, found = trend([[result(iops), other] for iops in [1000] * 3 + [later] * 3] + [[other]])
    assert (got, found["warnings"]) == (code, [f"1.06 did not run {TEST}"])


def test_rates_that_the_host_set_are_no_step(trend):
    assert trend([1, 1, [result(600, paced=True)], [result(600, paced=True)], 1, 1])[1]["reason"].endswith(
        "1.00"
    )


def test_a_lot_counts_by_its_median_and_its_worst_outcome(trend):
    def lot(*rates):
        return [result(iops, serial=f"S{number}") for number, iops in enumerate(rates)]

    code, found = trend([lot(1000, 1010, 990), lot(1000, 1010, 400)])
    assert (code, value(found)["values"], found["tests"][0]["failing_since"]) == (1, [1000, 1000], 1)


def test_a_new_workload_begins_a_new_history(trend):
    code, found = trend([1, 1, 1, [result(600, depth=1)], [result(600, depth=1)]])
    assert (code, len(found["builds"]), len(found["left_out"])) == (0, 2, 3)


def test_damaged_and_foreign_folders_are_named_and_left_out(trend, runs):
    history(runs, [1] * 4)
    store(runs / "model", 20, [result(600)], name="Other")
    for name, text in {"cut": '{"format": 1, "verd', "later": '{"format": 99}', "list": "[]"}.items():
        (runs / name).mkdir()
        (runs / name / "result.json").write_text(text)
    (runs / "photos").mkdir()
    (runs / "notes.txt").touch()
    shutil.copytree(runs / "run-99", runs / "spare")
    shutil.copytree(runs / "run-99", runs / "undated")
    record = runs / "undated/result.json"
    record.write_text(record.read_text().replace("2026-01-01T", "yesterday"))
    code, found = trend()
    named = {Path(each["folder"]).name: each["reason"] for each in found["left_out"]}
    assert (code, len(found["builds"])) == (0, 4)
    assert named.keys() == {"model", "cut", "later", "list", "photos", "spare", "undated"}
    assert "'Other' in this run" in named["model"] and "a copy of" in named["spare"]


@pytest.mark.parametrize(("day", "code"), [(2, 0), (9, 3)])
def test_a_damaged_latest_run_leaves_no_verdict(trend, runs, day, code):
    store(runs / "cut", day, [result(600)])
    record = runs / "cut/result.json"
    record.write_text(record.read_text()[:-50])
    got, found = trend([1] * 4)
    assert (got, "runs/cut, is left out" in found["reason"]) == (code, bool(code))


def test_a_later_analysis_of_fio_logs_is_no_build(trend, runs, capsys):
    Path("a_iops.1.log").write_text("".join(f"{1000 * second}, 50000, 1, 0\n" for second in range(1, 30)))
    main(["analyze", "a_iops.1.log", f"--out={runs / 'analysis'}"])
    capsys.readouterr()
    code, found = trend([1] * 4)
    assert code == 0 and "imported fio results" in found["left_out"][0]["reason"]


def test_a_value_that_only_the_first_build_measured(trend):
    later = result(1000)
    later.workloads[0].metrics.mean_iops = None
    code, found = trend([1, [later]])
    assert (code, found["reason"]) == (3, f"only 1.00 measured mean_iops in {TEST}")


def test_many_runs_are_read_in_parts(trend, monkeypatch):
    monkeypatch.setattr("ssdgate.trend.runs._RUNS_A_PROCESS", 3)
    code, found = trend([1] * 6 + [0.9] * 4)
    assert (code, moves(found), found["left_out"]) == (1, [("step", 6)], [])


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nowhere"], "cannot read nowhere"),
        (["runs/run-99/empty"], "no run was found"),
        (["runs", "--out", "trend.txt"], "End it with .html"),
        (["runs", "--out", "runs/run-99/report.html"], "would replace a file of that run"),
        (["runs", "--out", "runs/run-99/result.json/x.html"], "cannot write"),
    ],
)
def test_refusals(runs, capsys, words, said):
    history(runs, [1, 1])
    (runs / "run-99/empty").mkdir()
    assert main(["trend", *words]) == 2
    assert said in capsys.readouterr().err


def test_a_step_of_the_bench_is_said(trend, runs):
    for day in (4, 5, 6):
        store(runs / str(day), day, [result(800)], bench={"kernel": "6.12"})
    (warning,) = trend([1] * 4)[1]["warnings"]
    assert "at 1.04 may not be the firmware's: kernel changed there too, from 6.1 to 6.12" in warning


def test_builds_are_named_by_what_tells_them_apart(trend, runs):
    for day, labels in enumerate([{"commit": "a1"}, {"commit": "b2"}, {}, {}]):
        store(runs / f"d{day}", day, [result(1000)], firmware="1.0", labels={"rack": "3"} | labels)
    assert [each["name"] for each in trend()[1]["builds"]] == [
        "commit=a1",
        "commit=b2",
        "1.0 (d2)",
        "1.0 (d3)",
    ]


def test_the_wear_of_each_sample_is_held_to_its_rating(trend):
    builds = [[worn(80 + 5 * day, (50 + day) * 10**12), worn(1, None, serial="S2")] for day in range(3)]
    code, found = trend(builds, policy={"endurance": {"rated_tbw": 100 * 10**12}})
    old, new = found["wear"]
    assert (old["serial"], old["wear_used_percent"]) == ("S1", [80, 85, 90])
    assert (old["rating_used"], old["runs_left"], old["rating_assumed"]) == (0.52, 2, False)
    assert (new["rating_used"], new["runs_left"]) == (0.03, 97)
    assert code == 0 and [text[:27] for text in found["warnings"]] == ["S1 has used 90 % of its end"]


def test_the_table_has_each_value_and_no_formula(trend):
    trend([1] * 3 + [0.8] * 3, "--out", "site/nights.html", firmware="=1+1")
    with Path("site/nights.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["name"] == "mean_iops"]
    assert [row["mark"] for row in rows] == ["", "", "", "step", "", ""]
    assert float(rows[3]["value"]) == pytest.approx(800, rel=0.011) and rows[0]["firmware"] == "'=1+1"


def test_runs_of_release_0_1_count(runs, capsys):
    shutil.copytree(RELEASED / "passed", runs / "old")
    shutil.copytree(RELEASED / "passed", runs / "new")
    record = json.loads((runs / "new/result.json").read_text())
    (runs / "new/result.json").write_text(json.dumps(record | {"started": "2099-01-01T00:00:00+00:00"}))
    assert main(["trend", "runs"]) == 0
    assert "2 builds" in capsys.readouterr().out


def test_a_run_keeps_its_labels(project):
    words = "health::test_wear_never_falls", "--label", "commit=3f=2a", "--label", "build = 812"
    assert project.gate(*words).record["labels"] == {"commit": "3f=2a", "build": "812"}


@pytest.mark.parametrize("labels", [["build"], ["build="], ["=1"], ["a=1", "a=2"], ["a=\x1b[2J"]])
def test_a_bad_label_is_refused(project, labels):
    project.gate("health", *(f"--label={label}" for label in labels)).assert_refused("label")
