"""The page of a trend, in headless Chromium."""

from ssdgate.cli.main import main
from tests.report.browsing import chromium, watched
from tests.report.made_up import MARKUP
from tests.trend.made_up import result, store


def test_what_moved_is_at_the_top_and_text_stays_text(tmp_path):
    for day, iops in enumerate([1000, 1000, 1000, 800, 800, 800]):
        tests = [result(1000, test_id="a::still", serial=MARKUP), result(iops, test_id=MARKUP, serial=MARKUP)]
        store(tmp_path / f"runs/{day}", day, tests, name=MARKUP, labels={"build": f"<b>{day}</b>"})
    assert main(["trend", str(tmp_path / "runs"), f"--out={tmp_path}/report.html"]) == 1
    with chromium() as browser, watched(browser) as visit:
        page = visit(tmp_path)
        assert page.locator("#moved h3").all_inner_texts() == ["Worse: a step at build=<b>3</b>"]
        plot = page.locator("#moved .plot")
        assert plot.evaluate("plot => plot.data[1].y") == [1000, 1000, 1000, 800, 800, 800]
        assert plot.locator(".xtick").all_text_contents() == [f"build=<b>{day}</b>" for day in range(6)]
        assert MARKUP in page.locator("#moved figcaption").inner_text()
        assert page.evaluate("window.pwned") is None and not page.locator("img").count()
