import shutil
from types import SimpleNamespace

import pytest

from ssdgate.errors import Refused
from ssdgate.record import folder


def test_only_one_run_gets_a_folder(tmp_path):
    folder.claim(tmp_path, "first")
    with pytest.raises(Refused, match="already holds a run"):
        folder.claim(tmp_path, "second")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"result.json": "first"}


def test_a_file_is_no_place_for_a_run(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Refused, match=r"not a folder\. Choose another --out"):
        folder.require_usable(tmp_path / "file" / "run")


def test_a_full_disk_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=10**6))
    with pytest.raises(Refused, match=r"1\.00 MB free.*Make room"):
        folder.require_usable(tmp_path / "run")
