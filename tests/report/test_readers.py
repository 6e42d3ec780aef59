"""What the page tells a release manager, an engineer and a customer, as text."""

import html
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from ssdgate.analysis.trace import Stall, Temperature
from ssdgate.health.snapshot import Health
from ssdgate.policy.load import load
from ssdgate.policy.model import resolved
from ssdgate.record import model
from ssdgate.record.checks import describe, judge
from ssdgate.record.stored import open_run
from ssdgate.report import details, lot_page, overview, page, policy_table, qualification, table
from ssdgate.report.links import Links
from tests.report.made_up import bare, comparison, lot, result, stored, trace

RELEASED = Path(__file__).parents[1] / "released/0.1/failed"


@pytest.fixture(autouse=True)
def small_plotly(monkeypatch, tmp_path):
    (tmp_path / "plotly.js").write_text("// plotly")
    monkeypatch.setattr(page.templates, "plotly_script", lambda: tmp_path / "plotly.js")


def checked(test_id: str, *checks: model.Check, **fields) -> model.TestResult:
    reason = "\n".join(describe(check) for check in checks if not check.passed)
    test = bare(test_id, "fail" if reason else "pass", checks=list(checks), reason=reason, **fields)
    return test.model_copy(update={"suite": test_id.partition("::")[0]})


def section(run, name: str) -> str:
    [found] = re.findall(rf'<section id="{name}".*?</section>', page.render(run), re.DOTALL)
    return html.unescape(" ".join(re.sub("<[^>]*>", " ", found).split()))


def started_with(*words: str) -> model.Invocation:
    return model.Invocation(
        folder="", options=[], pytest_words=words, autoload=False, images=[], baselines=[]
    )


def test_failures_are_grouped_by_cause_with_the_worst_first(tmp_path):
    def stall(seconds):
        return judge("stalls.max_stall", seconds, "<=", 0.5, "s")

    tests = [
        checked("a::slow", judge("a.min_iops", 900, ">=", 1000, "IOPS")),
        checked("a::short", judge("a.min_iops", 0, ">=", 1000, "IOPS"), stall(0.6)),
        checked("a::long", stall(5)),
        *(bare(f"a::{at}", "fail", reason=f"read of LBA {at} failed: no answer") for at in (7, 8)),
        bare("a::fio", "fail", reason="random write: wrong data was read back at LBA 5."),
        bare("a::assert", "fail", reason="assert 1 == 2"),
        checked("a::lost", judge("powerloss.flushed_data_survives", 1, "<=", 0, "")),
    ]
    causes = overview.failures_by_cause(stored(tmp_path, tests).record)
    assert [(title, [rows[0].test for rows in own]) for title, own in causes.items()] == [
        ("Data is wrong or lost", ["a::fio", "a::lost"]),
        ("The drive hung or vanished", ["a::7", "a::8"]),
        ("A command or an assertion failed", ["a::assert"]),
        ("I/O stalls", ["a::long", "a::short", "a::short"]),
        ("The drive is too slow", ["a::slow"]),
    ]


def test_the_comparison_names_the_firmware_and_links_to_the_workload(tmp_path):
    test = result(tmp_path, "a::b", {"first": trace([1500] * 3), "second": trace([1100] * 3)})
    for workload, iops in zip(test.workloads, (1500, 1100), strict=True):
        workload.metrics = model.Metrics(mean_iops=iops, min_iops=iops)
    compared = comparison("fail", "improved", "regressed")
    compared.baseline_firmware = {"old": ["0.9"]}
    run = stored(tmp_path, [test], comparison=compared)
    assert re.search(
        r"firmware 0\.9 \(old\).*down by up to 25 %.*regressed_iops.*improved_iops",
        section(run, "comparison"),
    )
    links = Links(run.record, lot_page.gather_by_drive([run]), {})
    assert [links.plot(None, "a::b", "mean_iops", value).position for value in (1500, None)] == [0, 1]


def test_wrong_data_does_not_link_to_the_preconditioning(tmp_path):
    test = result(tmp_path, "a::b", {"fill": trace([2000])})
    test.workloads[0].judged = False
    test.checks = [judge(name, 1, "<=", 0, "") for name in ("a.read_back", "health.max_new_resets")]
    run = stored(tmp_path, [test])
    links = Links(run.record, lot_page.gather_by_drive([run]), {})
    assert [bool(links.plot("S1", "a::b", check.name)) for check in test.checks] == [False, True]


def test_a_prepared_test_has_one_clock(project):
    trim = "stalls::test_io_during_a_large_trim[writes]"
    ended = project.gate(trim, "--set=host.sample_every=2s", drive="sim:slow-trim,capacity=16GB")
    run = open_run(ended.folder)
    [test], plots = run.record.tests, lot_page.gather_by_drive([run])
    [series] = plots.sections["workloads"].positions[plots.sections["workloads"].opens_at]
    [sent] = [event for event in series["commands"] if event.text.startswith("trim")]
    assert [sent.start_s, sent.start_s + sent.length_s] == pytest.approx(series["longestStall"], abs=0.01)
    row = next(row for row in details.command_log(run, test).rows if row.name.startswith("trim"))
    assert (row.time, row.workload[:19]) == (f"{sent.start_s:.3f} s", "during random write")
    assert row.time_s > sent.start_s + 10
    excerpt = "\n".join(details.excerpts(run, test)[0][2])
    assert f"{sent.start_s:.3f}  command: trim" in excerpt
    assert "temperature: " in excerpt


def test_a_long_log_keeps_the_commands_at_the_stall(tmp_path):
    test = result(tmp_path, "a::b", {"writes": trace([2000] * 1000)})
    test.workloads[0].stalls, test.workloads[0].start_s = [Stall(400, 2, "write", "drive")], 100
    entry = {"duration_s": 0.001, "command": "poll", "ok": True, "status": "", "replay": None}
    lines = (json.dumps({"time_s": 100 + at, **entry}) for at in range(1000))
    (tmp_path / "test-0/commands.jsonl").write_text("\n".join(lines))
    run = stored(tmp_path, [test])
    assert {"399.000 s", "400.000 s", "401.000 s"} < {row.time for row in details.command_log(run, test).rows}
    [[series]] = lot_page.gather_by_drive([run]).groups()["workloads"]
    assert (len(series["commands"]), series["thinned"]) == (500, True)


def test_a_later_workload_marks_only_new_throttling_and_keeps_its_percentiles(tmp_path):
    samples = [Temperature(1, 50, 2), Temperature(2, 70, 3)]
    later = replace(trace([2000] * 3), temperatures=samples, latency_percentiles={99.9999: 0.01})
    test = result(tmp_path, "a::b", {"first": trace([2000]), "later": later})
    test.workloads[0].throttle_events = 2
    _, [series] = lot_page.gather_by_drive([stored(tmp_path, [test])]).groups()["workloads"]
    assert (series["throttled"], series["percentiles"]["x"]) == ([2], [99.9999])


def test_a_run_of_release_0_1_shows_its_excerpt_and_says_which_clock(tmp_path):
    run = open_run(shutil.copytree(RELEASED, tmp_path / "failed"))
    tests = section(run, "tests")
    assert "STALL ends" in tests
    assert "Times count from the start of the test, and not from the first I/O" in tests
    assert "Plan consistency, pts::test_latency, powerloss::test_cuts_after_a_flush" in section(
        run, "summary"
    )
    assert "only some tests were selected: pts, powerloss" in section(run, "caveats")


def test_a_page_elsewhere_links_to_the_evidence(tmp_path):
    run = stored(tmp_path / "run", [result(tmp_path / "run", "a::b", {"writes": trace([1])})])
    assert 'href="./test-0/commands.jsonl"' in page.render(run)
    assert 'href="./../run/test-0/commands.jsonl"' in page.render(run, out=tmp_path / "pages/a.html")


def test_a_lot_with_two_revisions_says_so(tmp_path):
    run = lot(tmp_path, [[bare()]] * 2)
    run.record.drives[1].firmware = "2.0"
    assert "Firmware 1.0 (on D00) Firmware 2.0 (on D01)" in section(run, "summary")
    assert "2.0" in section(run, "warnings")


def test_a_small_lot_says_that_outliers_were_not_sought(tmp_path):
    tests = [[bare(metrics=model.Metrics(mean_iops=iops))] for iops in (1000, 1000, 890, 1000)]
    run = lot(tmp_path, tests)
    assert "Not sought." in section(run, "outliers")
    assert re.search(r"D02 [^%]* -11 % not sought", section(run, "summary"))
    assert "None." in section(lot(tmp_path, [tests[0]] * 5), "outliers")


@pytest.mark.parametrize(
    ("words", "plan", "narrowed"),
    [
        (["-p", "ssdgate", "nightly"], "nightly", True),
        (["-k", "nightly", "qualification"], "qualification", False),
        (["stalls::test_it", "mine.py"], "stalls::test_it, mine.py", True),
        ([], "stalls", False),
    ],
)
def test_the_plan_and_what_it_leaves_out_are_named(tmp_path, words, plan, narrowed):
    record = stored(tmp_path, [checked("stalls::test_it")], invocation=started_with(*words)).record
    outside, *partly = qualification.outside_the_run(record)
    assert (qualification.plan(record), bool(partly)) == (plan, narrowed)
    assert "powerloss" in outside and "stalls" not in outside


def test_the_summary_has_the_dates_and_the_bench(tmp_path):
    run = stored(tmp_path, [bare()], "6.1", invocation=started_with("qualification"))
    ended = model.WallTimes(started="", ended="2026-01-03T04:05:06.700000Z")
    run.record.invocation.test_times = {"S1": {"a::b": ended, "a::c": model.WallTimes(started="")}}
    text = section(run, "summary")
    assert text.startswith("Qualification summary Product")
    assert (
        "Bench kernel 6.1 Started 2026-01-01T00:00:00+00:00 Last test ended 2026-01-03T04:05:06+00:00" in text
    )


def test_a_suite_shows_its_worst_test_and_hides_no_waiver(tmp_path):
    drives = [
        [bare(), bare("a::c", "unsupported")],
        [bare(), bare("a::c", "fail", waived=True)],
        [bare("a::b", "not-run"), bare("a::c", "fail", waived=True)],
    ]
    cells = qualification.suites_by_drives(lot(tmp_path, drives).record)["a"].values()
    assert [(it.state, it.passed, it.applicable) for it in cells] == [
        ("pass", 1, 1),
        ("waived", 1, 2),
        ("not-run", 0, 2),
    ]


def test_endurance_and_power_cuts_are_told_with_their_limits(tmp_path):
    def drive(ratio: float, lost: int):
        cuts = model.HealthReadings(before=Health(unsafe_shutdowns=2), after=Health(unsafe_shutdowns=12))
        ready = judge("powerloss.max_time_to_ready", 2, "<=", 30, "s")
        return [
            checked("endurance::a", judge("endurance.max_wear_ratio", ratio, "<=", 1, "", "It wore.")),
            checked(
                "powerloss::a",
                judge("powerloss.flushed_data_survives", lost, "<=", 0, ""),
                ready,
                health=cuts,
            ),
        ]

    absent = [bare(name, "not-run", reason="no switch") for name in ("endurance::a", "powerloss::a")]
    run = lot(tmp_path, [drive(0.5, 0), drive(3, 2), absent])
    run.record.policy = resolved(load(None, ["endurance.rated_tbw=600TB"], ["endurance"]))
    wear, cuts = section(run, "endurance"), section(run, "powerloss")
    assert all(
        it in wear for it in ("rated for 600 TB", "D01 fail It wore. 3, limit 1", "D02 not-run no switch")
    )
    assert "counted them 10 unknown 10 Data that was flushed is still there fail not checked pass" in cuts
    assert all(it in cuts for it in ("limit of 30.0 s pass, 2.00 s", "not held to power-loss protection"))


def test_a_claim_is_told_with_its_load(tmp_path):
    claim = {
        "name": "mixed",
        "pattern": "random",
        "writes": 0.3,
        "block_size": 4096,
        "queue_depth": 8,
        "jobs": 2,
    }
    test_id = "datasheet::test_claim[claim=mixed]"
    measured = checked(test_id, judge("datasheet.max_read_latency[99.9]", 0.004, "<=", 0.005, "s"))
    run = lot(tmp_path, [[measured], [bare(test_id, "not-run")]])
    run.record.policy["datasheet"] = {
        "duration": 60,
        "claim": [claim | {"state": "filled", "duration": None}],
    }
    text = section(run, "datasheet")
    assert (
        "99.9 % of reads take at most 5.00 ms, under random I/O with 30 % writes of 4 KiB at queue depth 16, "
        "for 60.0 s on a full drive D00 5.00 ms 4.00 ms +20.0 % pass"
    ) in text
    assert "D01 not-run" in text


def test_the_policy_has_units_and_only_what_bore_on_the_run(tmp_path):
    record = stored(tmp_path, [checked("powerloss::a", judge("stalls.max_stall", 0, "<=", 0.5, "s"))]).record
    record.policy = resolved(load())
    shown = dict(policy_table.rows(record))
    assert (shown["powerloss.span"], shown["stalls.max_stall"]) == ("16 MiB", "500 ms")
    assert not [key for key in shown if key.startswith(("consistency.", "compare.", "stalls.duration"))]


def test_the_table_has_every_pts_cell_once(tmp_path):
    cells = {name: {"values": {"min_iops": 5.0}} for name in ("4k_r0", "8k_r65")}
    data = {
        "test": "iops",
        "profile": "client",
        "active_bytes": 1,
        "jobs": 1,
        "queue_depth": 1,
        "cells": cells,
    }
    check = judge("pts.client.iops.4k_r0.min_iops", 5, ">=", 1, "IOPS")
    text = table.render(stored(tmp_path, [checked("pts::a", check, pts=data | {"finished": True})]).record)
    assert text.count("4k_r0") == text.count('"figure","pts.client.iops.8k_r65.min_iops","",5,"IOPS"') == 1
