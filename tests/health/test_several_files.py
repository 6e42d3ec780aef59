"""`ssdgate health` on several files."""

import csv
import os
import subprocess
import sys

import pytest

from ssdgate.cli.main import main
from tests.health.made_up import SMART_LOG, nvme, sata
from tests.health.test_text import NVME

CONTENTS = {"pass": SMART_LOG, "fail": nvme(media_errors=7), "refused": "notes\n"}


@pytest.mark.parametrize(
    ("kinds", "code", "verdict"),
    [
        (["pass", "pass"], 0, "pass"),
        (["refused", "pass"], 3, "inconclusive"),
        (["refused", "fail", "pass"], 1, "fail"),
    ],
)
def test_each_file_has_its_own_verdict(judge, saved, tmp_path, kinds, code, verdict):
    paths = [saved(CONTENTS[kind], f"{at}.txt") for at, kind in enumerate(kinds)]
    got, said = judge(*paths)
    assert (got, said["format"], said["verdict"]) == (code, 1, verdict)
    assert [(row["verdict"], bool(row["error"])) for row in said["reports"]] == [
        (kind, kind == "refused") for kind in kinds
    ]
    saved("", ".hidden")
    os.mkfifo(tmp_path / "pipe")
    assert judge(tmp_path) == (got, said)


def test_the_table_and_the_csv(saved, tmp_path, capsys):
    saved(sata("=cmd\x1b"), "a.json"), saved(CONTENTS["fail"], "b.json"), saved("", "c.txt")
    out = tmp_path / "out.csv"
    for _ in range(2):  # the second time, it lies among the reports
        assert main(["health", str(tmp_path), "--csv", str(out)]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[:4]] == ["verdict", "pass", "fail", "refused"]
    assert lines[-2:] == ["1 fail, 1 pass, 1 refused", "verdict: fail"]
    first, second, third = csv.DictReader(out.read_text().splitlines())
    assert (first["model"], first["wear_used_percent"]) == (r"'=cmd\x1b", "")
    assert (second["host_written_bytes"], second["failures"]) == (str(1234567 * 512_000), "media errors: 7")
    assert "is empty" in third["error"]


def test_slips_are_refused(judge, saved, tmp_path):
    (tmp_path / "empty").mkdir()
    one, two = saved(NVME, "a.txt"), saved(NVME, "b.txt")
    for words, cause in [
        (["--csv", one, two], "a name of its own"),
        ([one, "--csv", tmp_path / "absent/out.csv"], "cannot write"),
        ([tmp_path / "empty"], "has no reports"),
        (["x.txt", "y.txt"], "none of the 2 files"),
    ]:
        code, said = judge(*words)
        assert code == 2
        assert cause in said
    assert one.read_text() == NVME


def test_standard_input():
    line = [sys.executable, "-m", "ssdgate", "health", "-"]
    run = subprocess.run(line, input=NVME.replace("\n", "\r\n"), capture_output=True, text=True)
    assert (run.returncode, run.stdout.splitlines()[0]) == (0, "ACME N1 1TB"), run.stderr
