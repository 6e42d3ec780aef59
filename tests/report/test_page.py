"""report.html, in headless Chromium."""

from dataclasses import replace
from pathlib import Path

from ssdgate.analysis.trace import LatencyPeak, Stall
from ssdgate.record.model import WaiverUse
from ssdgate.report import manifest
from ssdgate.report.write import write_reports
from tests.report.browsing import Opener, drawn, zoom
from tests.report.made_up import MARKUP, SUSTAINED, comparison, lot, result, stored, trace
from tests.support import Project

DAY = 86400


def test_a_failed_run_leaves_a_report(project: Project, open_report: Opener) -> None:
    run = project.gate(SUSTAINED.format("0%"), drive="sim:lazy-gc")
    run.assert_verdict("fail")
    assert "Report: out/report.html" in run.stdout.splitlines()[-2]
    assert "consistency.max_stall" in (run.folder / "summary.md").read_text()
    sums = manifest.read(run.folder)
    assert (list(sums), manifest.mismatches(run.folder, sums)) == (list(manifest.files(run.folder)), [])

    page = open_report(run.folder)

    assert all(word in page.inner_text("header") for word in ("FAIL", "LAZY-GC", "SIMULATED", "PARTIAL"))
    assert "times the limit" in page.inner_text("#failed")
    for name in ("whole", "steady-log", "steady-linear", "stalls", "latency", "percentiles"):
        assert drawn(page, name)["dots"], name
    assert "limit 1,000 IOPS" in drawn(page, "steady-log")["words"]
    assert "limit 500 ms" in drawn(page, "stalls")["words"]
    assert "read smart log" in page.text_content(".commands")
    assert "consistency.max_stall" in page.inner_text("#policy")


def test_switches_change_the_data_and_keep_the_scales(tmp_path: Path, open_report: Opener) -> None:
    def run(name: str, full: float, spared: float):
        folder, stalls = tmp_path / name, [Stall(2, 0.2, "write", "drive"), Stall(5, 0.3, "write", "host")]
        tests = [
            result(folder, SUSTAINED.format(spare), {"random write": trace([iops] * 10, stalls)}, 6)
            for spare, iops in (("0%", full), ("25%", spared))
        ]
        passes = {"fresh pass": trace([4000] * 4), "pass after TRIM": trace([2000] * 8)}
        return stored(folder, [*tests, result(folder, "stalls::test_trim_restores_speed", passes)])

    write_reports(run("new", 2000, 30000), [run("old", 3000, 40000)])
    page = open_report(tmp_path / "new")
    before = drawn(page, "steady-linear")
    assert before["y"] == [[3000] * 4, [2000] * 4]
    assert drawn(page, "whole")["axis"]["range"] == drawn(page, "steady-log")["axis"]["range"]

    page.check("[name=plots-consistency][value='1']")
    assert drawn(page, "steady-linear")["y"] == [[40000] * 4, [30000] * 4]

    page.uncheck("#runs [value='1']")
    after = drawn(page, "steady-linear")
    assert (after["y"], after["axis"]["range"]) == ([[30000] * 4], before["axis"]["range"])
    assert drawn(page, "stalls")["text"] == [["200 ms stall (drive)"], ["300 ms stall (host)"]]
    assert drawn(page, "lba", "plots-stalls")["y"] == [[16.384] * 4, [8.192] * 4]

    page.select_option("#workloads select", label="stalls::test_trim_restores_speed: fresh pass")
    assert drawn(page, "whole", "workloads")["y"] == [[4000] * 4]
    assert page.is_hidden("#workloads .absent")


def test_markup_stays_text(tmp_path: Path, open_report: Opener) -> None:
    test = result(tmp_path, MARKUP, {MARKUP: trace([500] * 3)})
    test.checks[0].name = MARKUP
    run = stored(
        tmp_path,
        [test],
        MARKUP,
        comparison=comparison("fail", "unchanged", "regressed", text=MARKUP),
        left_out={MARKUP: "--allow-sanitize"},
        waivers=[WaiverUse(drive="S1", reason="known", check=None, test=None, needed=True)],
    )
    write_reports(run, [run])

    page = open_report(tmp_path)

    assert drawn(page, "whole", "workloads")["dots"] == 6
    assert page.locator("img").count() == page.locator("b", has_text="@all").count() == 0
    assert page.evaluate("window.pwned") is None
    for part in ("header", "#failed", "#comparison", "#caveats", "#runs", "select", ".commands", "#bench"):
        assert MARKUP in page.text_content(part), part
    assert "pwned" not in page.text_content("#plot-data")
    assert "-25.0 %" in page.inner_text("#comparison")
    assert "Waived" in page.inner_text("#caveats")


def test_one_second_without_io_shows_in_a_day(tmp_path: Path, open_report: Opener) -> None:
    iops = [0 if second == 54321 else 20000 + second % 97 for second in range(DAY)]
    write_reports(stored(tmp_path, [result(tmp_path, SUSTAINED.format("0%"), {"writes": trace(iops)}, 1400)]))

    page = open_report(tmp_path)

    for name in ("whole", "steady-log"):
        plot = drawn(page, name)
        zero = plot["y"][0][plot["text"][0].index("0 IOPS")]
        assert plot["dots"] == len(plot["y"][0]) <= 3000
        assert zero > 10 ** plot["axis"]["range"][0]
        assert plot["axis"]["ticktext"][plot["axis"]["tickvals"].index(zero)] == "0"
    assert page.is_visible(".thinned")


def test_the_plots_of_a_lot_follow_the_chosen_drive(tmp_path: Path, open_report: Opener) -> None:
    def tests(folder: Path, iops: float):
        return [result(folder, SUSTAINED.format("0%"), {"writes": trace([iops] * 2)})]

    new, old = tmp_path / "new", tmp_path / "old"
    run = lot(new, [tests(new, 2000), tests(new, 500), []])
    write_reports(run, [stored(old, tests(old, 3000))])
    page = open_report(new)
    failed = drawn(page, "steady-linear")
    assert failed["y"] == [[3000] * 2, [500] * 2]

    page.select_option("#drive select", index=2)
    passed = drawn(page, "steady-linear")
    assert (passed["y"], passed["axis"]["range"]) == ([[3000] * 2, [2000] * 2], failed["axis"]["range"])
    assert page.inner_text("#drive option:checked").startswith("pass: D00")


def test_twelve_runs_can_be_told_apart_and_keep_the_zoom(tmp_path: Path, open_report: Opener) -> None:
    def run(folder: Path):
        writes = trace([2000] * 4, [Stall(2, 0.2, "write", "drive")])
        return stored(folder, [result(folder, SUSTAINED.format("0%"), {"writes": writes})])

    write_reports(run(tmp_path), [run(tmp_path / str(number)) for number in range(11)])
    page = open_report(tmp_path)

    *others, own = drawn(page, "steady-linear")["markers"]
    assert len({each["color"] for each in (*others, own)}) == 12
    assert all(each["symbol"].endswith("-open") and each["size"] > own["size"] + 2 for each in others)
    keys = page.locator(".swatch").evaluate_all("all => all.map(each => getComputedStyle(each).color)")
    key = page.locator("[data-cause=drive]").evaluate("key => getComputedStyle(key).color")
    mark = page.locator("[data-plot=stalls] .point").last.evaluate("mark => mark.style.fill")
    assert (len(set(keys)), key) == (12, mark)

    page.hover("#runs [value='11']")
    drawn(page, "whole")
    opacities = page.locator("[data-plot=latency]").evaluate("plot => plot.data.map(each => each.opacity)")
    assert opacities == [1] + [0.08] * 11

    zoom(page, "whole", xaxis=[1, 3])
    page.uncheck("#runs [value='3']")
    assert drawn(page, "whole")["seconds"] == drawn(page, "latency")["seconds"] == [1, 3]


def test_a_sequential_load_is_in_bytes_and_any_thinning_is_said(tmp_path: Path, open_report: Opener) -> None:
    peaks = [LatencyPeak(at / 1000, at / 1000, 0.0002) for at in range(4000)]
    test = result(tmp_path, "a::b", {"reads": replace(trace([2000] * 4), latency_peaks=peaks)})
    test.workloads[0].load = {"random": False}
    write_reports(stored(tmp_path, [test]))

    page = open_report(tmp_path)

    whole = drawn(page, "whole", "workloads")
    assert (whole["text"], page.inner_text(".unit")) == ([["8.192 MB/s"] * 4], "MB/s")
    assert page.locator("[data-plot=whole]").evaluate("plot => plot.layout.shapes[0].y0") == 4.096
    assert page.is_visible(".thinned")
    assert "200 us" in drawn(page, "latency", "workloads")["text"][0]
