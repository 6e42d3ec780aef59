"""Input past a limit is refused, without the memory that it asks for."""

import gzip
import os

import pytest

from ci.bench.analyze import run_python
from ssdgate.fio.logs import limits

DAY = limits.DAY_MS
EACH = """
import contextlib, sys
from ssdgate.cli.main import main
with contextlib.redirect_stderr(sys.stdout):
    assert all(main(["analyze", folder]) == 2 for folder in sys.argv[1:])
"""


def rows(times) -> bytes:
    return "".join(f"{time}, 5000, 1, 0\n" for time in times).encode()


def packed(text: bytes, mebibytes: int) -> bytes:
    return gzip.compress(text * (2**20 // len(text)), 1) * mebibytes


def test_small_files_that_stand_for_years_or_gigabytes(tmp_path):
    log, epoch = "a_iops.1.log", 1_700_000_000_000
    cases = {
        "the time jumps": {log: rows([1000, 2000, 3650 * DAY])},
        "over 720 h into the run": {log: rows(range(0, 3650 * DAY, DAY))},
        "is from another run": {log: rows([epoch]), "a_iops.2.log": rows([epoch + 3650 * DAY])},
        "into the run": {f"a_iops.{job}.log": rows([1000, DAY, 2 * DAY]) for job in range(300)},
        "cover too much time": {"a_iops.log": rows([0, DAY] * 50_000)},
        "no line this long": {log: packed(b"7", 1024)},
        "not text": {log: packed(b"\0", 1024)},
        "lines are blank": {log: packed(b"\n", 1024)},
        "have the same time": {log: packed(rows([1000]), 1024)},
        "holds over 268 MB": {"a.json": packed(b" " * 63 + b"\n", 1024)},
        "over 10,000,000 values": {"a.json": packed(b"[],[],[],\n", 1024)},
        "nested too deeply": {"a.json": b'{"jobs":' + b"[" * 10**6},
        "over 30 days": {"a.json": b'{"jobs": [{"write": {"runtime": 1e12, "iops": 1}}]}'},
    }
    for at, files in enumerate(cases.values()):
        (tmp_path / str(at)).mkdir()
        for name, data in files.items():
            (tmp_path / str(at) / name).write_bytes(data)
    cost, said = run_python("-c", EACH, *(tmp_path / str(at) for at in range(len(cases))))
    for words, line in zip(cases, said.splitlines(), strict=True):
        assert words in line
    assert cost.peak_mib < 600


@pytest.mark.parametrize(
    ("limit", "words"), [("FILES", "the limit is 1"), ("GAPS", "gaps by here"), ("STALLS", "over 1 stalls")]
)
def test_counts(analyze, write, tmp_path, monkeypatch, limit, words):
    for job in (1, 2):
        write(f"run_lat.{job}.log", [(time * time, 90_000, 1, 4096) for time in range(60)])
    monkeypatch.setattr(limits, limit, 1)
    assert words in analyze(tmp_path)["error"]


def test_a_pipe_is_refused_without_waiting_for_it(analyze, tmp_path):
    os.mkfifo(tmp_path / "run_iops.1.log")
    assert "not a regular file" in analyze(tmp_path)["error"]
