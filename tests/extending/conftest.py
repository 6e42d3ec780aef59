import sys

import pytest

from ssdgate import registry, suite
from ssdgate.cli.main import main
from tests.extending.installing import install_by_hand
from tests.support import Run


def forget_plugins():
    for cached in (registry._installed, registry.load, suite._package, suite.find):
        cached.cache_clear()
    registry._used.clear()


@pytest.fixture
def on_path(monkeypatch, tmp_path):
    """Shows a folder's plugins to this process, until the test ends."""
    folders = []

    def add(folder):
        folders.append(str(folder))
        monkeypatch.syspath_prepend(folder)
        forget_plugins()

    yield add
    forget_plugins()
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(tuple(folders)):
            del sys.modules[name]


@pytest.fixture
def install(on_path, tmp_path):
    def install(entry_points, files, package="extra"):
        install_by_hand(tmp_path / "site", package, entry_points, files)
        on_path(tmp_path / "site")

    return install


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """A command that starts no pytest, in this process."""
    monkeypatch.setattr("ssdgate.cli.main.protect_streams", lambda: None)
    return lambda *words: Run(main(list(map(str, words))), *capsys.readouterr(), tmp_path)
