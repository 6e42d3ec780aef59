"""The wheel, in an environment of its own, on a real drive."""

import shutil

import pytest

from ci.bench._packages import CHECKOUT, built


@pytest.fixture
def installed():
    home = CHECKOUT / ".cache/installed"  # where the guest can see it
    yield built().borrowing(home).bin / "ssdgate"
    shutil.rmtree(home)


@pytest.mark.sweep
def test_an_installed_copy_gates_a_real_drive(bench, installed):
    # Tests that use the I/O process, fio and the witness, and time nothing: the machine is busy.
    tests = "'erase::test_erase[secure-erase]' 'integrity::test_verified_writes_at_depth[128KiB]'"
    run = bench.gate("GUESTNVME", tests, program=str(installed)).wait()
    assert run.code == 0, run.output
