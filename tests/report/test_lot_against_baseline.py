"""A lot in which one drive fails a test, and another only regresses."""

from ssdgate.report import markdown, page
from tests.report.made_up import SUSTAINED, comparison, lot, result, trace


def test_the_drive_that_only_regressed_is_named_and_linked(tmp_path):
    test_id = SUSTAINED.format("0%")
    drives = [[result(tmp_path, test_id, {"random write": trace([iops] * 10)})] for iops in (500, 1500, 2000)]
    found = comparison("fail", "regressed", text=f"{test_id} on D01")
    found.changes[0].drive = "D01"
    run = lot(tmp_path, drives, comparison=found)
    assert run.record.reason == "1 test failed, on D00; D01 regressed against the baseline"
    assert "1 pass; regressed against the baseline" in markdown.render(run.record)
    changes = page.render(run).partition('id="comparison"')[2].partition("</section>")[0]
    assert "to-plot" in changes and 'href="#test-1"' in changes
