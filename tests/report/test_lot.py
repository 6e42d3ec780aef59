"""The reports of a lot as text, and results.csv."""

import csv
import io
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ssdgate.record.checks import describe, judge
from ssdgate.record.model import Figure, Interruption, Metrics, TestResult
from ssdgate.record.stored import StoredRun
from ssdgate.report import junit, lot_page, markdown, page, table
from ssdgate.report.console import open_console
from ssdgate.report.summary import print_summary
from tests.report.made_up import MARKUP, bare, comparison, lot, result, stored, trace


def rated(iops: float) -> TestResult:
    check = judge("a.min_iops", iops, ">=", 1000, "IOPS")
    check.requirement = "CTO-3"
    return (
        bare(checks=[check]) if check.passed else bare("a::b", "fail", checks=[check], reason=describe(check))
    )


def terminal(run: StoredRun) -> str:
    print_summary(open_console(stream := io.StringIO()), run.record, run.folder)
    return stream.getvalue()


def texts(run: StoredRun) -> list[str]:
    return [terminal(run), markdown.render(run.record), page.render(run)]


def rows(run: StoredRun) -> list[dict]:
    return list(csv.DictReader(io.StringIO(table.render(run.record)), quoting=csv.QUOTE_NONNUMERIC))


@pytest.mark.parametrize("size", [6, 32])
def test_a_lot_names_the_odd_drive_and_repeats_nothing(tmp_path: Path, size: int) -> None:
    lacking = bare("a::c", "unsupported", reason="no TRIM")
    run = lot(tmp_path, [[rated(500 if number == 3 else 2000 + number), lacking] for number in range(size)])
    said, summary, html = texts(run)
    assert all(text.count(f"Unsupported: a::c: no TRIM (on all {size} drives)") == 1 for text in texts(run))
    assert "FAIL a::b on D03" in said
    assert "D03 is an outlier in 1 value" in said
    assert "fail         D03: Model, firmware 1.0, NVMe (simulated); host rack1; slot=3" in said
    assert len(said.splitlines()) < size + 20
    assert "- `a::b` on `D03`" in summary
    assert "- `D03`: `a::b: a.min_iops (CTO-3): 500 IOPS, median" in summary
    assert html.count('<details class="test') == 2 * size
    assert [row["drive"] for row in rows(run) if row["outlier"]] == ["D03"]
    suites = ElementTree.fromstring(junit.render(run.record))
    assert [suite.get("name") for suite in suites if suite.get("failures") != "0"] == ["D03"]
    assert suites[3].find("properties/property[@name='label.slot']").get("value") == "3"


def test_a_lot_that_fails_throughout_stays_short_and_names_every_drive(tmp_path: Path) -> None:
    run = lot(tmp_path, [[rated(500 + number)] for number in range(32)])
    said, summary, _ = texts(run)
    assert (said.count("FAIL a::b on"), said.count("FAIL also on")) == (3, 29)
    [item] = [line for line in summary.splitlines() if line.startswith("- ")]
    assert all(drive.serial in item for drive in run.record.drives)


def test_a_lost_host_takes_one_line(tmp_path: Path) -> None:
    done = [bare(f"a::{number}") for number in range(9)]
    lost = [bare(test.id, "not-run", reason="host lost") for test in done]
    for text in texts(lot(tmp_path, [done, lost, done, lost])):
        assert text.count("Not run: 9 tests: host lost (on D01, D03)") == 1


@pytest.mark.parametrize("size", [1, 2])
def test_interruptions_requirements_and_whereabouts_show(tmp_path: Path, size: int) -> None:
    breaks = [Interruption(last_written=f"T{n}", resumed=f"R{n}.", during={"D00": "a::b"}) for n in range(12)]
    run = lot(tmp_path, [[rated(500)]] * size, interruptions=breaks)
    run.record.drives[0].bench = {"kernel": "its own"}
    for text in texts(run):
        assert all(f"resumed {each.resumed}" in text for each in breaks)
        assert all(word in text for word in ("a.min_iops (CTO-3)", "rack0", "slot=0"))
    assert "its own" in page.render(run)
    assert ("<dt>kernel</dt><dd>Model" in page.render(run)) == (size > 1)
    case = ElementTree.fromstring(junit.render(run.record)).find(".//testcase")
    assert case.find(".//property[@name='a.min_iops.requirement']").get("value") == "CTO-3"
    assert case.find("failure").text.count("CTO-3") == 1
    assert rows(run)[0]["requirement"] == "CTO-3"


def test_markup_stays_in_its_cell(tmp_path: Path) -> None:
    run = lot(tmp_path, [[rated(500)]] * 2)
    run.record.drives[0].host, run.record.drives[0].labels = MARKUP, {"a": "\\|@all"}
    blocks = MarkdownIt().enable("table").parse(markdown.render(run.record))
    spans = [span for block in blocks for span in block.children or ()]
    assert [span.type for span in spans if "@" in span.content] == ["code_inline"] * 2
    assert "<img" not in page.render(run)


def test_the_summary_names_the_baseline(tmp_path: Path) -> None:
    run = stored(tmp_path, [bare()], comparison=comparison("pass"))
    assert "baseline: `old`" in markdown.render(run.record)


def test_plots_of_many_drives_are_thinned_and_keep_their_dips(tmp_path: Path) -> None:
    iops = [1000 if second == 777 else 2000 + second % 7 for second in range(1000)]
    test = result(tmp_path, "a::b", {"writes": trace(iops)})
    run = lot(tmp_path, [[test]] * 31 + [[test.model_copy(update={"outcome": "fail"})]])
    [[*others, failed]] = lot_page.gather_by_drive([run]).sections["workloads"].positions.values()
    assert len(failed["whole"]["y"]) == 1000
    assert all(len(it["whole"]["y"]) < 300 and 1000 in it["whole"]["y"] and it["thinned"] for it in others)


def test_the_table_has_every_value_and_every_test(tmp_path: Path) -> None:
    test = bare(
        checks=[judge("a.gap", None, "<=", 0.5, "s")],
        figures=[Figure(name="a.cold", value=-5.25, op="<=", unit="C")],
        metrics=Metrics(min_iops=0),
    )
    found = rows(stored(tmp_path, [test, bare("a::c", "not-run", reason="no switch")]))
    assert [[row[key] for key in ("test", "kind", "name", "value", "limit", "reason")] for row in found] == [
        ["a::b", "check", "a.gap", "", 0.5, ""],
        ["a::b", "figure", "a.cold", -5.25, "", ""],
        ["a::b", "metric", "min_iops", 0, "", ""],
        ["a::c", "", "", "", "", "no switch"],
    ]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+1", "-1", "@SUM(A1)", " =1")),
        ("\t=1\r\n=2\0", r"\t=1\r\n=2\x00"),
        ('a","=1', 'a","=1'),
    ],
)
def test_text_in_the_table_is_no_formula(tmp_path: Path, text: str, cell: str) -> None:
    [row] = rows(stored(tmp_path, [bare(text, reason=text)], text))
    assert (row["model"], row["test"], row["reason"]) == (cell,) * 3
