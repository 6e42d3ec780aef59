"""Several hosts, and the folder of --out."""

import json
import shutil
from pathlib import Path

import pytest

from ssdgate.cli.main import main
from ssdgate.record.stored import open_run
from ssdgate.report.lot_page import gather_by_drive
from tests.fio_logs.test_reports import CASES, forms

TWO = CASES / "two-hosts-folders"
HITCH = Path(__file__).parent / "known-stalls/hitch-per-io"


def verdicts(result: dict) -> dict[str, str]:
    return {host["host"]: host["verdict"] for host in result["hosts"]}


def test_each_folder_is_judged_by_itself(analyze):
    result = analyze(TWO / "hosta", TWO / "hostb")
    assert (verdicts(result), result["code"]) == ({"hosta": "pass", "hostb": "pass"}, 0)
    assert result["hosts"][1]["metrics"] == analyze(TWO / "hostb")["metrics"]
    assert analyze(TWO) == result
    slower = analyze(TWO, "--set", "consistency.min_iops=5010", "--set", "consistency.max_latency=1s")
    assert (verdicts(slower), slower["code"]) == ({"hosta": "fail", "hostb": "inconclusive"}, 1)
    assert analyze(TWO, "--policy", "client")["code"] == 3


def test_a_folder_beside_results_is_named(analyze, tmp_path):
    shutil.copytree(TWO / "hosta", tmp_path / "run")
    shutil.copytree(TWO / "hostb", tmp_path / "run/hostb")
    assert "hostb is not used" in str(analyze(tmp_path / "run")["notes"])
    assert len(analyze(tmp_path / "run", tmp_path / "run/hostb")["hosts"]) == 2


def test_a_run_may_still_lie_in_two_folders(analyze, summary):
    assert analyze(TWO / "hosta", summary(10, 50_000))["passed"]["max_latency"] is True


def test_a_clients_hosts_do_not_cover_for_each_other(analyze, write, tmp_path):
    (tmp_path / "run.json").write_text(forms("client-json")["all"])
    assert verdicts(analyze(tmp_path, "--set", "consistency.min_iops=9000")) == {
        "hosta": "fail",
        "hostb": "fail",
    }
    for host, slowest in (("hosta", 3000), ("hostb", 10)):
        for job in (1, 2):
            rows = [
                (time, slowest if 1000 < time <= 2000 else 3000, 1, 0, 0) for time in range(500, 3001, 500)
            ]
            write(f"run_iops.{job}.log.{host}", rows)
    expected = {"hosta": "pass", "hostb": "fail"}
    assert verdicts(analyze(tmp_path)) == verdicts(analyze(*tmp_path.glob("run_iops*"))) == expected


def test_out_has_a_runs_reports_but_is_no_run(analyze, tmp_path, capsys):
    out = tmp_path / "out"
    result, run = analyze(HITCH, "--out", out), open_run(out, or_imported=True)
    assert (run.record.verdict, run.record.tests[0].model_dump()["checks"]) == ("fail", result["checks"])
    ((series,),) = gather_by_drive([run]).sections["workloads"].positions.values()
    assert (len(series["whole"]["x"]), min(series["whole"]["y"])) == (90, 0)
    assert (len(series["stalls"]["unknown"]["x"]), len(series["latency"]["x"]) > 80) == (6, True)
    assert "They name no drive" in (out / "report.html").read_text()
    assert "(imported)" in (out / "summary.md").read_text()
    assert main(["report", str(out)]) == 0
    for words in (["compare", "--baseline", out, out], ["calibrate", out], ["run", "--resume", out]):
        assert main(list(map(str, words))) == 2
        assert "names no drive" in capsys.readouterr().err
    assert main(["trend", str(out)]) == 2
    assert "names no drive" in capsys.readouterr().err
    before = (out / "result.json").read_bytes()
    assert "is not empty" in analyze(TWO, "--out", out)["error"]
    assert (out / "result.json").read_bytes() == before


@pytest.mark.parametrize("kind", ["bw", "lat"])
def test_out_draws_hosts_whose_logs_have_no_iops(analyze, tmp_path, kind):
    for name in ("<b>a", "b"):
        (tmp_path / name).mkdir()
        rows = (f"{time}000, 90000, 1, 0, 0\n" for time in range(1, 4000) if not 20 < time < 25)
        (tmp_path / name / f"run_{kind}.1.log").write_text("".join(rows))
    assert "is not empty" in analyze(tmp_path, "--out", tmp_path / "b")["error"]
    out = tmp_path / "out"
    assert analyze(tmp_path, "--out", out) == analyze(tmp_path)
    (both,) = gather_by_drive([open_run(out, or_imported=True)]).sections["workloads"].positions.values()
    assert [(len(it["stalls"]["unknown"]["x"]), bool(it["whole"]["x"])) for it in both] == [
        (1, kind == "bw")
    ] * 2
    assert "<b>a" not in (out / "report.html").read_text()
    assert [it["verdict"] for it in json.loads((out / "result.json").read_text())["drives"]] == ["fail"] * 2
