"""Logs that fio wrote: with pauses of known length, and from real drives."""

import re
from pathlib import Path

import pytest

from ssdgate.cli.main import main
from tests.support import sample

KNOWN = Path(__file__).parent / "known-stalls"


@pytest.mark.parametrize(
    ("name", "files", "tolerance_s"),
    [
        ("clean-250ms", "*.gz", 0.25),
        ("hitch-averaged", "*.gz", 1),
        ("hitch-averaged", "*iops*", 1),
        ("hitch-averaged", "*clat*", 1),
        ("hitch-per-io", "*.gz", 0.01),
        ("irregular-two-jobs-epoch", "*.gz", 0.01),
    ],
)
def test_known_pauses_are_found(analyze, name, files, tolerance_s):
    truth = (KNOWN / name / "truth.txt").read_text()
    pauses = re.findall(r"about_start_s=(\S+) length_s=(\S+)", truth)
    result = analyze(*(KNOWN / name).glob(files))
    # The rate cap adds a gap in the last second.
    stalls = [stall for stall in result["stalls"] if stall["start_s"] < result["duration_s"] - 1]
    assert [s["length_s"] for s in stalls] == pytest.approx([float(p[1]) for p in pauses], abs=tolerance_s)
    assert [s["start_s"] for s in stalls] == pytest.approx([float(p[0]) for p in pauses], abs=0.1)
    assert all(stall["cause"] == "unknown" for stall in stalls)
    period = pytest.approx(20, rel=0.02) if "period_s=20" in truth else None
    assert result["metrics"]["stall_period_s"] == period


def test_the_terminal_has_the_pattern_the_resolution_and_the_assumption(capsys):
    assert main(["analyze", str(KNOWN / "hitch-averaged")]) == 1
    said = capsys.readouterr().out
    for words in ("0 IOPS", "every 20.0 s", "resolution 1.00 s", "judged as the drive's", "Verdict: fail"):
        assert words in said


@pytest.mark.parametrize("policy", ["client", "datacenter"])
def test_only_the_gap_that_all_jobs_share_is_a_stall(analyze, policy):
    result = analyze(sample("fio-field/nvme-gc-stalls-90min"), "--policy", policy)
    assert [stall["start_s"] for stall in result["stalls"]] == [pytest.approx(810, abs=1)]
    assert (result["code"], result["passed"]["max_stall"], result["passed"]["min_iops"]) == (1, False, None)


def test_a_collapse_fails_without_a_stall(analyze):
    result = analyze(sample("fio-field/nvme-gc-collapse-20min"))
    assert (result["stalls"], result["passed"]["min_iops"], result["code"]) == ([], False, 1)
    assert result["metrics"]["max_latency_s"] == pytest.approx(14.4, abs=0.05)


def test_a_flat_drive_passes_and_its_three_logs_count_once(analyze):
    result = analyze(sample("fio-field/intel-s4610-randwrite-qd32-flat"), "--policy", "datacenter")
    assert (result["stalls"], result["not_judged"], result["code"]) == ([], [], 0)
    assert result["metrics"]["mean_iops"] == pytest.approx(45526, rel=0.001)


def test_coarse_bandwidth_alone_measures_nothing(analyze):
    result = analyze(sample("fio-field/nvme-zns-stable-20min"))
    assert (result["stalls"], set(result["passed"].values()), result["code"]) == ([], {None}, 3)


def test_an_io_error_fails(analyze):
    result = analyze(sample("fio-field/json/io-error-lines-before-json.json"))
    assert (result["passed"]["io_errors"], result["passed"]["max_latency"], result["code"]) == (
        False,
        True,
        1,
    )


def test_the_json_of_fio_2_is_in_microseconds(analyze):
    result = analyze(sample("fio-field/json/pkb-7fb0c9d8-0_fio.json"))
    assert result["metrics"]["max_latency_s"] == pytest.approx(0.049029)
