"""The product as a user gets it: from a git URL, in a clean environment, outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def installed():
    # Inside the checkout's cache, where the guest can see it. It takes the last commit, not the work tree.
    home = CHECKOUT / ".cache/installed"
    subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
    subprocess.run([home / "bin/pip", "install", "-q", f"git+{CHECKOUT.as_uri()}"], check=True)
    yield home / "bin/ssdgate"
    shutil.rmtree(home)


def test_an_installed_copy_gates_a_simulated_drive(installed, tmp_path):
    simulated = subprocess.run([installed, "run", "consistency", "--drive", "sim:lazy-gc"], cwd=tmp_path)
    assert simulated.returncode == 1
    assert list(tmp_path.glob("runs/*/report.html"))


@pytest.mark.sweep
def test_an_installed_copy_gates_a_real_drive(bench, installed):
    # Tests that use the holder, fio and the witness, and time nothing: the machine is busy.
    tests = "'erase::test_erase[secure-erase]' 'integrity::test_verified_writes_at_depth[128KiB]'"
    run = bench.gate("GUESTNVME", tests, program=str(installed)).wait()
    assert run.code == 0, run.output
