"""The forms that a log comes in, and the files that are refused."""

import gzip
import re

import pytest

from ssdgate.fio.logs import source

TEXT = "".join(f"{second}000, {5000 + second}, 1, 0, 0\n" for second in range(1, 41) if second != 20)
FORMS = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": TEXT.encode("utf-16-le"),
    "utf-16, big end first": f"\ufeff{TEXT}".encode("utf-16-be"),
    "banner in cp1252": f"Run at 70 °C\n{TEXT}".encode("cp1252"),
    "banner in Chinese": f"{'固件测试' * 400}\n{TEXT}".encode(),
    "blank lines": ("\n" + TEXT.replace("\n", "\n \n")).encode(),
    "banner": f"Run of 3 May\n\ntime, iops, direction, size, priority\n{TEXT}".encode(),
    "semicolons": TEXT.replace(", ", ";").encode(),
    "tabs": TEXT.replace(", ", "\t").encode(),
    "quotes": re.sub(r"( ?\d+)", r'"\1"', TEXT).encode(),
    "rows in one cell": re.sub(r"(.+)", r'"\1"', TEXT).encode(),
    "decimal commas": re.sub(r"(\d+)", r"\1,00", TEXT.replace(", ", ";")).encode(),
    "decimal commas and tabs": re.sub(r"(\d+)", r"\1,0", TEXT.replace(", ", "\t")).encode(),
    "scientific notation": re.sub(r"\d+", lambda found: f"{int(found[0]):.5E}", TEXT).encode(),
    "empty cells": (TEXT.replace(", ", ";").replace("\n", ";;\n") + ";;;;;;\n").encode(),
    "cr cr lf": TEXT.replace("\n", "\r\r\n").encode(),
    "gzip": gzip.compress(TEXT.encode(), mtime=0),
    "no last line end": TEXT.strip().encode(),
    "priority in hex": TEXT.replace("0\n", "0x4000\n").encode(),
    "mean and maximum": TEXT.replace(", 1, ", ", 9000, 1, ").encode(),
    "a row of zero": TEXT.replace("21000,", "20000, 0, 1, 0, 0\n21000,").encode(),
}


@pytest.mark.parametrize("block_bytes", [201, 2**20])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(analyze, tmp_path, monkeypatch, form, block_bytes):
    (log := tmp_path / "run_iops.1.log").write_text(TEXT)
    expected = analyze(log)
    assert [(stall["start_s"], stall["length_s"]) for stall in expected["stalls"]] == [(19, 1)]
    monkeypatch.setattr(source, "BLOCK_BYTES", block_bytes)
    log.write_bytes(FORMS[form])
    assert analyze(log) == expected


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a_iops.1.log", "", "line 1: the file is empty"),
        ("a_iops.1.log", "\nDear all,\n", "line 2: 'Dear all,' is not a row"),
        ("a_iops.1.log", "1000, 50", "line 1: this row has 2 columns"),
        ("a_iops.1.log", b"\x89PNG\0\0\0", "line 1: this is not text"),
        ("a_iops.1.log", "x" * 2**21, "line 1: fio writes no line this long"),
        ("a_iops.1.log", TEXT.replace("5003, 1, 0, 0", "50"), "line 3: '3000, 50' is not a row"),
        ("a_iops.1.log", TEXT.replace("5003, 1, 0, 0\n", "5003, 1, 0, 0"), "line 3:"),
        ("a_iops.1.log", TEXT.replace("5003", "-5003"), "line 3:"),
        ("a_iops.1.log", TEXT.replace("5003", "9" * 30), "line 3:"),
        ("a_iops.1.log", TEXT.replace("5003, 1", "5003, 7"), "line 3: 7 is no direction"),
        ("a_iops.1.log", TEXT + "99999999999999, 5, 1, 0, 0\n", "line 40: the time jumps"),
        ("a_iops.1.log.gz", gzip.compress(TEXT.encode(), mtime=0)[:-30], "line 1: the gzip data is cut off"),
        ("a_iops.1.log", TEXT.replace("1000,", "n/a,", 1), "line 1: 'n/a' is not a whole"),
        ("a_iops.1.log", "1000, n/a, 1, 0\n2000, 5, 1, 0\n", "line 1: 'n/a' is not a whole"),
        ("a_iops.1.log", "1.250;433;1;0\n", "line 1: '1.250' has a thousands separator"),
        ("a_iops.1.log", "1,250, 433, 1, 0, 0\n", "line 1: '1,250, 433, 1, 0, 0' has commas both"),
        ("a_iops.1.log", "1000;433,5;1;0\n", "line 1: '433,5' is not a whole"),
        ("a_iops.1.log", "1,79818E+12;433;1;0\n" * 3, "line 1: '1,79818E+12' is in scientific notation"),
        ("a_lat.1.log", "1,9,1,512\n2,7.43E+09,1,512\n", "line 2: '7.43E+09' is in scientific notation"),
        ("a_iops.1.log", ",time,iops,way,size\n0,1001,433,1,0\n", "line 1: by this header"),
        ("a_iops.1.log", "Time (s);IOPS;way;size\n1;433;1;0\n", "line 1: by this header"),
        ("a_iops.1.log", TEXT * 2, "line 40: the time goes back"),
        ("a_iops.1.log", "".join(reversed(TEXT.splitlines(True))), "line 2: the time goes back"),
        ("a.json", '{"jobs": [{"read": {"runtime": NaN}}]}', 'line 1: "runtime" is nan'),
        ("a_iops.1.log", '"1,001",433,1,0,0\n"2,002",400,1,0,0\n', "line 1:"),
        ("a_iops.1.log", "1,001, 433, 1, 0, 0\n2,002, 400, 1, 0, 0\n", "line 1:"),
        ("a.log", TEXT, "line 1: its name does not say"),
        ("a_clat_hist.1.log", TEXT, "line 1: it holds a latency histogram"),
        ("a.json", "", "line 1: the file is empty"),
        ("a.json", 'fio: hello\n{\n "fio version": "fio-3.33",\n "jobs": [', "line 4: the JSON is cut off"),
        ("a.json", '{"smartctl": {}}', "line 1: this JSON has no results"),
        ("a.json", '{"jobs": []}', "line 1: this JSON has no results"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_bad_file_is_refused_with_its_name_line_and_cause(analyze, tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    result = analyze(tmp_path / name)
    assert result["code"] == 2
    assert f"{name}, {words}" in result["error"]


def test_a_missing_file_and_an_empty_folder_are_refused(analyze, tmp_path):
    assert "cannot read" in analyze(tmp_path / "run_iops.1.log")["error"]
    assert "holds no fio log" in analyze(tmp_path)["error"]


def test_a_folder_with_accents_and_a_log_saved_as_csv(analyze, tmp_path):
    (folder := tmp_path / "essai d'été (2)").mkdir()
    (folder / "run_iops.1.log").write_text(TEXT)
    (folder / "run_iops.2.CSV").write_text(TEXT)
    assert analyze(folder)["metrics"]["mean_iops"] == pytest.approx(2 * 5020.5 * 39 / 40, abs=1)


def test_a_shared_log_with_more_starts_than_jobs_is_refused(analyze, tmp_path, summary):
    (tmp_path / "run_iops.log").write_text(TEXT * 2)
    assert any("read as 2 jobs" in note for note in analyze(tmp_path)["notes"])
    summary(40, 200_000)
    assert "its time starts 2 times" in analyze(tmp_path)["error"]


def test_numbers_as_text_in_the_json_are_numbers(analyze, summary):
    expected = analyze(path := summary(40, 200_000))
    path.write_text(re.sub(r": ([\d.]+)", r': "\1"', path.read_text()))
    assert analyze(path) == expected


@pytest.mark.parametrize(
    "other", ["new_iops.1.log", "run_iops.1.log.bak", "run_iops.1.log.csv", "run_iops.log"]
)
def test_two_runs_or_copies_are_not_added_up(analyze, tmp_path, other):
    for name in ("run_iops.1.log", other):
        (tmp_path / name).write_text(TEXT)
    assert "different runs" in analyze(tmp_path)["error"]


def test_jobs_that_ran_in_turn_do_not_cover_for_each_other(analyze, tmp_path, summary):
    for name in ("run_iops.1.log", "run_iops.2.log"):
        (tmp_path / name).write_text(TEXT)
    summary(40, 200_000, options=({}, {"stonewall": ""}))
    assert "ran in turn" in analyze(tmp_path)["error"]


@pytest.mark.parametrize("end", ["", "\r\n\r\n"], ids=["bare", "ended"])
def test_a_last_line_cut_short_is_dropped_unless_the_json_has_more(analyze, tmp_path, summary, end):
    (tmp_path / "run_iops.1.log").write_text(TEXT[: TEXT.index("11000") + 9] + end)
    result = analyze(tmp_path)
    assert result["metrics"]["min_iops"] == 5001
    assert any("line 11: the last line is cut short" in note for note in result["notes"])
    summary(40, 200_000)
    assert "line 11: the log is cut off" in analyze(tmp_path)["error"]
