"""The report's PTS section, in headless Chromium."""

from ssdgate.record.model import RunRecord
from ssdgate.record.stored import StoredRun
from ssdgate.report.page import render
from tests.suites.pts_runs import run


def test_a_lot_opens_at_its_failure_and_draws_the_rest_on_demand(tmp_path, open_report):
    good = run(tmp_path, "cross_stimulus_recovery")
    bad = run(tmp_path, "iops", "pts.enterprise.iops.4k_r0.min_iops=1000000")
    track = bad.pts["tracked"][0]
    bad.pts["purge"] = track["cell"] = track["unit"] = "'><img src=x onerror=alert(1)>"
    tests = [test.model_copy(update={"drive": f"D{n}"}) for n, test in enumerate([good] * 31 + [bad])]
    drives = [{"serial": it.drive, "namespace": 1, "interface": "nvme", "simulated": True} for it in tests]
    drives[-1]["verdict"] = "fail"
    record = RunRecord(seed=1, started="", version="", policy={}, bench={}, drives=drives, tests=tests)
    (tmp_path / "report.html").write_text(render(StoredRun(tmp_path, record)), encoding="utf-8")

    page = open_report(tmp_path)

    shown = page.inner_text("#pts details:visible")
    assert all(words in shown for words in ("D31: IOPS, enterprise", "3 of 56 cells", "1,000,000 IOPS: fail"))
    assert page.locator("#pts .point").count() == 3 * 5
    assert not page.locator("#workloads, #pts img").count()

    page.select_option("#drive select", index=1)
    page.wait_for_function("() => document.querySelectorAll('#pts .point').length === 15 + 3 + 2 + 3")
