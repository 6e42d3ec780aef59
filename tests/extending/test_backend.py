"""A plugin's backend stays under the guard."""

from contextlib import closing

import pytest

from ssdgate.access.open import open_backend
from ssdgate.errors import Refused
from tests.extending.installing import install_by_hand, with_plugins

LAB = """
from dataclasses import replace
from pathlib import Path

from ssdgate.backends.linux import claims
from ssdgate.backends.sim.backend import open_simulated

claims.LOCKS = Path(__file__).with_name("locks")


class Lab:
    def __init__(self, spec):
        self._inner = open_simulated("sim:steady,capacity=64MB")
        self.address = replace(self._inner.address, simulated=spec == "lab:pretend")

    def __getattr__(self, name):
        return getattr(self._inner, name)
"""


@pytest.fixture
def site(tmp_path, on_path, monkeypatch):
    monkeypatch.setattr("ssdgate.backends.linux.claims.LOCKS", None)  # restored when the test ends
    install_by_hand(tmp_path, "lab", {"backends": "lab = lab:Lab"}, {"lab.py": LAB})
    on_path(tmp_path)
    return tmp_path


def test_it_writes_only_with_the_permission(project, site):
    with closing(open_backend("lab:1", exclusive=False)) as backend:
        serial = backend.address.serial
    with_plugins(project, site).write("test_it.py", "def test_it(drive): drive.write(0, bytes(4096))")
    project.gate("test_it.py", drive="lab:1").assert_refused(f"--allow-erase {serial}")
    run = project.gate("test_it.py", f"--allow-erase={serial}", drive="lab:1", out="allowed")
    run.assert_verdict("pass")
    assert run.record["drives"][0]["simulated"] is False
    assert run.record["plugins"] == {"backends.lab": "lab 1.0"}


def test_it_may_not_claim_to_be_simulated(site):
    with pytest.raises(Refused, match="only sim: may"):
        open_backend("lab:pretend", exclusive=True)


def test_one_run_at_a_time_holds_its_drive(site):
    with closing(open_backend("lab:1", exclusive=True)), pytest.raises(Refused, match="held by another"):
        open_backend("lab:1", exclusive=True)
    open_backend("lab:1", exclusive=True).close()
