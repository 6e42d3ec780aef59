"""manifest.sha256, and what `ssdgate report` does to it."""

import os
import subprocess
from pathlib import Path

import pytest

from ssdgate.cli.main import main
from ssdgate.report import manifest, page
from ssdgate.report.write import write_reports
from tests.report.made_up import bare, stored


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    (folder := tmp_path / "run").mkdir()
    (folder / "fio.log").write_text("evidence")
    write_reports(stored(folder, [bare()]))
    return folder


def holds(folder: Path) -> bool:
    command = ["sha256sum", "--strict", "--status", "-c", manifest.MANIFEST]
    return subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL).returncode == 0


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_odd_names_are_listed_and_drafts_are_not(tmp_path: Path) -> None:
    (tmp_path / "d").mkdir()
    names = ["-", " a", "*b", "c\\n", "new\nline", "end\r", "ü", os.fsdecode(b"\xff"), "d/manifest.sha256"]
    for name in (*names, ".lock", "d/.trace.json.new"):
        (tmp_path / name).write_bytes(os.fsencode(name))
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    manifest.write(tmp_path)
    assert holds(tmp_path)
    assert sorted(manifest.read(tmp_path)) == sorted(names)


def test_a_page_that_fails_costs_no_other_file(folder: Path, monkeypatch) -> None:
    monkeypatch.setattr(page, "render", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_reports(stored(folder, [bare("a::later")]))
    assert holds(folder)
    assert sorted(manifest.read(folder)) == ["fio.log", "result.json", "results.csv", "summary.md"]
    assert "a::later" in (folder / "results.csv").read_text()


def test_rebuilding_keeps_it_true_and_adopts_no_file(folder: Path, capsys) -> None:
    (folder / "report.html").unlink()
    (folder / "later.log").touch()
    assert main(["report", str(folder)]) == 0
    assert holds(folder)
    assert "later.log" in capsys.readouterr().out
    assert "later.log" not in manifest.read(folder)


@pytest.mark.parametrize(
    ("name", "added", "cause"),
    [
        ("fio.log", "!", "fio.log has changed"),
        ("result.json", " ", "result.json has changed"),
        ("fio.log", None, "fio.log is missing"),
        ("manifest.sha256", "!", "is damaged"),
    ],
)
def test_altered_evidence_is_refused(folder: Path, capsys, name: str, added: str | None, cause: str) -> None:
    if added:
        (folder / name).write_text((folder / name).read_text() + added)
    else:
        (folder / name).unlink()
    before = contents(folder)
    assert main(["report", str(folder)]) == 2
    assert cause in capsys.readouterr().err
    assert main(["report", str(folder), "--out", str(folder / "report.html")]) == 2
    assert contents(folder) == before


def test_a_page_elsewhere_tells_of_altered_evidence(folder: Path, tmp_path: Path) -> None:
    (folder / "fio.log").write_text("other")
    assert main(["report", str(folder), "--out", str(tmp_path / "a.html")]) == 0
    assert "fio.log has changed" in (tmp_path / "a.html").read_text()


def test_out_breaks_no_manifest(folder: Path, tmp_path: Path) -> None:
    other, out = str(stored(tmp_path, [bare()]).folder), f"--out={folder / 'report.html'}"
    assert main(["report", other, str(folder), out]) == 0
    assert main(["report", str(folder), other, out]) == 2
    assert holds(folder)


def test_a_first_manifest_is_announced(folder: Path, capsys) -> None:
    (folder / manifest.MANIFEST).unlink()
    assert main(["report", str(folder)]) == 0
    assert "had no manifest.sha256" in capsys.readouterr().out
    assert holds(folder)
