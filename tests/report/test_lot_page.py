"""The page of a lot of six, in headless Chromium. D02 is slow, and D04 has failed."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import Page

from ssdgate.analysis.trace import Stall, Temperature
from ssdgate.record import model
from ssdgate.record.checks import describe, judge
from ssdgate.report.write import write_reports
from tests.report.browsing import drawn, settle, watched, zoom
from tests.report.made_up import MARKUP, SUSTAINED, bare, lot, result, trace

TRIM, PTS = "stalls::test_io_during_a_large_trim[writes]", "pts::test_iops[profile=enterprise]"
PREPARED_S = 500
A4_TEXT_PX = 703


def broken(test: model.TestResult, *checks: model.Check) -> model.TestResult:
    test.checks += checks
    if reasons := [describe(check) for check in test.checks if not check.passed]:
        test.outcome, test.reason = "fail", "\n".join(reasons)
    return test


def trim_test(folder: Path, iops: float, stall_s: float) -> model.TestResult:
    """The logs count from before its preparation."""
    stalls = [Stall(10, stall_s, "write", "drive")] if stall_s else []
    heated = replace(trace([iops] * 20, stalls), temperatures=[Temperature(9, 41, 0), Temperature(14, 55, 1)])
    test = result(folder, TRIM, {"fill": trace([iops] * 3), "random write": heated})
    test.workloads[0].judged, test.repeat = False, "ssdgate run again"
    test.workloads[1].metrics, test.workloads[1].stalls = model.Metrics.of(heated), stalls
    evidence, sent = folder / test.evidence, {"ok": True, "status": "success", "replay": None}
    test.workloads[0].start_s, test.workloads[1].start_s = 0, PREPARED_S
    sent |= {"time_s": PREPARED_S + 10, "duration_s": stall_s or 0.01, "command": "trim 2 GB"}
    (evidence / "commands.jsonl").write_text(json.dumps(sent))
    (evidence / "kernel.log").write_text(f"{PREPARED_S + 11}.000 2026-01-01T00:00:00.000000Z {MARKUP}\n")
    return broken(test, judge("stalls.max_trim_stall", stall_s, "<=", 0.5, "s"))


def pts_test(iops: float, limit: float) -> model.TestResult:
    data = {"test": "iops", "profile": "enterprise", "active_bytes": 1, "jobs": 1, "queue_depth": 1}
    data |= {"finished": True, "cells": {"4k_r0": {"values": {"min_iops": iops}}}}
    data |= {"tracked": [{"cell": "4k_r0", "unit": "IOPS", "rounds": [iops] * 5}]}
    return broken(bare(PTS, pts=data), judge("pts.enterprise.iops.4k_r0.min_iops", iops, ">=", limit, "IOPS"))


def drive(folder: Path, number: int) -> list[model.TestResult]:
    iops, bad = (17800 if number == 2 else 20000) + number, number == 4
    tests = [
        result(folder, SUSTAINED.format("25%"), {"writes": trace([2 * iops] * 8)}, 4),
        result(folder, SUSTAINED.format("0%"), {"writes": trace([iops] * 7 + [900 if bad else iops])}, 4),
        trim_test(folder, iops, 3 if bad else 0),
        pts_test(iops, 30000 if number == 2 else 10000),
        bare("conformance::test_id1_rule", "unsupported", reason=f"finding of {number}"),
    ]
    for test in tests:
        test.suite, test.metrics.mean_iops = test.id.partition("::")[0], iops
    tests[2].health.after = replace(tests[2].health.after, media_errors=700 + number)
    return tests


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory) -> Iterator[Page]:
    folder = tmp_path_factory.mktemp("lot")
    run = lot(folder, [drive(folder, number) for number in range(6)], labels={"commit": "abc123"})
    for each in run.record.drives:
        each.bench = {"kernel": f"kernel of {each.serial}"}
    write_reports(run)
    with watched(browser) as visit:
        yield visit(folder)


def choose(page: Page, serial: str) -> None:
    page.select_option("#drive select", page.get_attribute(f"#drive [data-serial={serial}]", "value"))
    settle(page)


def follow(page: Page, check: str, kind: str) -> None:
    link = page.locator("#failed li", has_text=check).locator(kind).first
    link.evaluate("link => link.closest('details')?.setAttribute('open', '')")
    link.click()
    settle(page)


def is_on_screen(page: Page, selector: str) -> bool:
    box, bar = page.locator(selector).bounding_box(), page.locator(".switches").bounding_box()
    return bar["y"] + bar["height"] <= box["y"] + 1 < page.viewport_size["height"]


def test_the_first_screen_has_the_verdict_and_every_cause(page: Page) -> None:
    assert all(word in page.inner_text("header") for word in ("FAIL", "commit", "abc123", "consistency"))
    assert page.locator("#failed h3 .state").all_inner_texts() == ["I/O stalls", "The drive is too slow"]
    assert page.locator("#failed").evaluate("it => it.offsetTop + it.offsetHeight") < 720
    listed = page.locator("#contents a").evaluate_all("links => links.map(each => each.hash.slice(1))")
    assert listed == page.locator("section").evaluate_all("all => all.map(each => each.id)")


@pytest.mark.parametrize(("number", "iops"), [(0, 20000), (2, 17802), (4, 20004)])
def test_every_section_follows_the_chosen_drive(page: Page, number: int, iops: int) -> None:
    choose(page, serial := f"D{number:02}")
    assert set(re.findall(r"D0\d", " ".join(page.locator("#chosen section").all_inner_texts()))) == {serial}
    assert f"{iops:,}" in page.inner_text("#pts")
    assert page.locator("#pts .plot:visible").evaluate("plot => plot.data[0].y") == [iops] * 5
    assert re.findall(r"finding of \d", page.inner_text("#conformance")) == [f"finding of {number}"]
    assert str(700 + number) in page.inner_text("#health")
    assert f"kernel of {serial}" in page.inner_text("#bench")
    assert drawn(page, "whole", "workloads")["y"][0][0] == iops


def test_the_drives_stand_side_by_side_with_their_limits(page: Page) -> None:
    assert "-11 %" in page.inner_text("#drives [data-of=D02]")
    names = page.locator("#side-by-side .serial").all_inner_texts()
    cells = (
        page.locator("#side-by-side tbody", has_text=PTS).locator("tr").nth(1).locator("td").all_inner_texts()
    )
    assert dict(zip(names, cells[2:], strict=True))["D02"].split() == ["17,802", "fail"]
    assert cells[1] == ">= 10,000 IOPS to 30,000 IOPS"
    assert re.search(r"mean_iops\s*no limit\s*17,802 IOPS\s*D02", page.text_content("#spread"))


def test_each_failure_leads_to_its_plot(page: Page) -> None:
    assert (
        page.locator("#failed li:has(.to-plot):has(.to-test)").count()
        == page.locator("#failed li").count()
        == 3
    )
    choose(page, "D00")
    page.check("[name=plots-consistency][value='0']")
    follow(page, "consistency.min_iops", ".to-plot")
    assert drawn(page, "whole")["y"] == [[20004] * 7 + [900]]
    assert is_on_screen(page, "#plots-consistency")
    follow(page, "4k_r0", ".to-plot")
    assert is_on_screen(page, "#pts [data-drive=D02]")


def test_commands_heat_and_kernel_share_the_clock_of_the_plot(page: Page) -> None:
    page.select_option("#workloads select", index=0)
    follow(page, "max_trim_stall", ".to-plot")
    whole, heat = drawn(page, "whole", "workloads"), drawn(page, "heat", "workloads")
    assert dict(zip(whole["names"][2:], whole["x"][2:], strict=True)) == {
        "commands": [10, 13, None],
        "kernel": [11, 11, None],
    }
    assert (whole["x"][1], heat["x"], heat["seconds"]) == ([10], [[9, 14]], whole["seconds"])
    page.locator("#workloads [data-plot=whole]").evaluate(
        "plot => Plotly.Fx.hover(plot, [{curveNumber: 3, pointNumber: 0}], 'xy2')"
    )
    assert MARKUP[:50] in page.text_content("#workloads .hovertext")
    assert page.evaluate("window.pwned") is None

    page.click("#workloads .to-test")
    test = page.locator("[data-drive=D04] .test", has_text=TRIM)
    assert all(word in test.inner_text() for word in ("ssdgate run again", "kernel.log", "commands.jsonl"))
    assert "10.000 s during random write" in test.locator(".commands").text_content()
    assert "11.000 s during random write" in test.locator(".commands").text_content()


def test_a_zoom_is_shared_stays_and_keeps_its_labels(page: Page) -> None:
    follow(page, "max_trim_stall", ".to-plot")
    page.click("#workloads .to-stall")
    zoom(page, "stalls", "workloads", yaxis=[0.47, 0.48])
    choose(page, "D01")
    for name in ("whole", "heat", "steady-linear", "stalls", "latency"):
        assert drawn(page, name, "workloads")["seconds"] == [5, 18], name
    assert drawn(page, "stalls", "workloads")["labels"] == ["2.96 s", "2.98 s", "3 s"]
    page.click("#workloads .unzoom")
    assert drawn(page, "latency", "workloads")["seconds"][0] < 0


def test_the_controls_and_the_plots_agree_after_back(page: Page) -> None:
    choose(page, "D05")
    page.check("[name=plots-consistency][value='0']")
    page.goto("about:blank")
    page.go_back()
    assert drawn(page, "whole")["y"] == [[40010] * 8]
    assert "D05" in page.inner_text("#drive option:checked")
    follow(page, "consistency.min_iops", ".to-plot")
    page.go_back()
    page.wait_for_function("() => document.querySelector('#drive option:checked').text.includes('D05')")
    assert drawn(page, "whole")["y"] == [[40010] * 8]


def test_no_word_is_broken_at_768_px(page: Page) -> None:
    page.set_viewport_size({"width": 768, "height": 720})
    page.wait_for_function("() => document.querySelector('[data-plot=whole]').layout.width < 768")
    split = page.evaluate(
        """() => [...document.querySelectorAll('#failed, #summary, #side-by-side')].flatMap(section => {
            const texts = document.createTreeWalker(section, NodeFilter.SHOW_TEXT);
            const split = [], range = new Range();
            while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/[\\w.:]+/g)) {
                range.setStart(texts.currentNode, word.index);
                range.setEnd(texts.currentNode, word.index + word[0].length);
                if (range.getClientRects().length > 1) split.push(word[0]);
            }
            return section.scrollWidth > section.clientWidth ? [section.id] : split;
        })"""
    )
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size({"width": 1280, "height": 720})
    assert (split, width) == ([], 768)


def test_paper_has_whole_plots_and_open_folds(page: Page) -> None:
    choose(page, "D04")
    page.evaluate(
        """() => addEventListener('beforeprint', () => window.printed = {
            widths: [...document.querySelectorAll('.plot')].filter(each => each.checkVisibility())
                .map(each => each.querySelector('svg').getBoundingClientRect().right)
                .map(right => right - document.body.getBoundingClientRect().left),
            folded: document.querySelectorAll('details:not([open], .bulk)').length,
        })"""
    )
    folds = page.locator("details[open]").count()
    assert page.pdf(format="A4").startswith(b"%PDF")
    printed = page.evaluate("window.printed")
    assert (printed["folded"], page.locator("details[open]").count()) == (0, folds)
    assert len(printed["widths"]) > 10
    assert max(printed["widths"]) == pytest.approx(A4_TEXT_PX, abs=2)
    page.emulate_media(media="print")
    position = page.locator(".switches").evaluate("bar => getComputedStyle(bar).position")
    page.emulate_media(media="null")
    assert position == "static"
