"""The reports as files and text, and the command that rebuilds them."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ssdgate.cli.main import main
from ssdgate.report import details, junit, markdown, overview, page
from ssdgate.report.console import open_console
from ssdgate.report.plots import thin
from ssdgate.report.summary import print_summary
from tests.report.made_up import MARKUP, bare, comparison, lot, result, stored, trace


def passing(folder: Path, name: str = "Model", **fields):
    return stored(folder, [result(folder, "a::b", {"writes": trace([2000] * 3)})], name, **fields)


@pytest.mark.parametrize("at", [0, 43201, 86399])
@pytest.mark.parametrize("value", [0, 99999])
def test_thinning_keeps_one_second_of_a_day(at: int, value: int) -> None:
    kept = thin([(second, value if second == at else 5000 + second % 7) for second in range(86400)])
    assert (at, value) in kept
    assert len(kept) <= 3000
    assert kept == sorted(kept)


@pytest.mark.parametrize("damage", [None, "{", "[]"])
def test_a_lost_trace_is_named_and_plotly_is_left_out(tmp_path: Path, damage: str | None) -> None:
    run = passing(tmp_path)
    if damage:
        (tmp_path / "test-0/0.json").write_text(damage)
    else:
        shutil.rmtree(tmp_path / "test-0")
    html = page.render(run)
    assert "Run 1, a::b: writes" in html
    assert "<script" not in html


def test_the_command_log_is_capped_and_keeps_failures(tmp_path: Path) -> None:
    run = stored(tmp_path, [result(tmp_path, "a::b", {})])
    entry = {"time_s": 0, "duration_s": 1, "command": "read", "status": "", "replay": None}
    lines = [json.dumps({**entry, "ok": number != 500}) for number in range(1, 1000)]
    (tmp_path / "test-0/commands.jsonl").write_text("\n".join([*lines, '{"cut sh']))
    log = details.command_log(run, run.record.tests[0])
    assert [command.number for command in log.shown if not command.ok] == [500, 1000]
    assert "Only 51 of 1000 commands" in page.render(run)


def test_smart_shows_the_change(tmp_path: Path) -> None:
    assert details.health_over_run(passing(tmp_path).record, "S1") == [("media errors", "1", "4", "+3")]


def test_a_failure_that_no_check_tells_is_shown(tmp_path: Path) -> None:
    test = result(tmp_path, "a::b", {"writes": trace([750])})
    test.reason += "\nThe drive is gone."
    found = overview.failures(stored(tmp_path, [test]).record)
    assert [(each.margin, each.detail) for each in found] == [("25 % under", ""), ("", "The drive is gone.")]


def test_markup_stays_text_in_markdown(tmp_path: Path) -> None:
    test = result(tmp_path, f"{MARKUP}\n# heading", {"writes": trace([1])})
    compared = comparison("fail", "regressed", text=MARKUP)
    run = stored(tmp_path, [test], MARKUP, comparison=compared, left_out={MARKUP: "``"})
    blocks = MarkdownIt().parse(markdown.render(run.record))
    spans = [span for block in blocks for span in block.children or ()]
    assert {span.type for span in spans if "pwned" in span.content or "@" in span.content} == {"code_inline"}
    assert sum(MARKUP in span.content for span in spans) == 6


@pytest.mark.parametrize(
    ("verdict", "outcome", "tags"),
    [
        ("fail", "regressed", ["failure"]),
        ("inconclusive", "inconclusive", ["error"]),
        ("pass", "improved", []),
    ],
)
def test_junit_shows_the_comparison(tmp_path: Path, verdict: str, outcome: str, tags: list[str]) -> None:
    record = passing(tmp_path, comparison=comparison(verdict, outcome)).record
    red = [
        each
        for each in ElementTree.fromstring(junit.render(record)).iter()
        if each.tag in ("failure", "error")
    ]
    assert (record.verdict, [each.tag for each in red]) == (verdict, tags)
    assert all("2,000 IOPS to 1,500 IOPS (-25.0 %)" in each.text for each in red)


def test_each_drive_of_a_lot_has_only_its_own_changes_in_junit(tmp_path: Path) -> None:
    compared = comparison("fail", "regressed", "unchanged", "inconclusive")
    for change, serial in zip(compared.changes, ("D00", "D01", "D02"), strict=True):
        change.drive = serial
    record = lot(tmp_path, [[bare()]] * 3, comparison=compared).record
    suites = ElementTree.fromstring(junit.render(record))
    red = [[each for each in suite.iter() if each.tag in ("failure", "error")] for suite in suites]
    assert [[each.tag for each in own] for own in red] == [["failure"], [], ["error"]]
    assert "regressed" in red[0][0].text
    assert "regressed" not in red[2][0].text


def test_the_terminal_has_regressions_first_and_counts_the_unchanged(tmp_path: Path) -> None:
    run = passing(tmp_path, comparison=comparison("fail", "unchanged", "improved", "regressed"))
    print_summary(open_console(stream := io.StringIO()), run.record, tmp_path)
    said = stream.getvalue()
    assert said.index("regressed_iops") < said.index("improved_iops") < said.index("Warning: kernel")
    assert "1 unchanged" in said
    assert "unchanged_iops" not in said


def test_rebuilding_loads_no_heavy_library(tmp_path: Path) -> None:
    passing(tmp_path)
    code = "import sys; from ssdgate.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, "report", tmp_path], text=True).split()
    assert not {"plotly", "numpy", "polars", "scipy"} & set(loaded)
    assert "plotly.js" in (tmp_path / "report.html").read_text()
    assert (tmp_path / "summary.md").read_text().startswith("## ssdgate: pass (simulated)")


def test_an_overlay_is_about_the_last_run(tmp_path: Path) -> None:
    folders = [str(passing(tmp_path / name, name).folder) for name in ("old", "new")]
    assert main(["report", *folders, "--out", str(tmp_path / "both.html")]) == 0
    html = (tmp_path / "both.html").read_text()
    assert "<title>pass: S1: new" in html
    assert "S1: old" in html
    assert not (tmp_path / "new/report.html").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nowhere"], "holds no result.json"),
        ([".", "--out=result.json"], "End it with .html"),
        ([".", "--out=result.json/a.html"], "cannot write"),
    ],
)
def test_refusals(tmp_path: Path, monkeypatch, capsys, words: list[str], cause: str) -> None:
    monkeypatch.chdir(passing(tmp_path).folder)
    assert main(["report", *words]) == 2
    assert cause in capsys.readouterr().err
