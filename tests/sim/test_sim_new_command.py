"""A command of two new files. It runs in a process of its own, since modules are found once."""

import subprocess
import sys

import pytest

from ssdgate.backends.sim.nvme.handlers import HANDLERS, handles

BUILDER = """
from ssdgate.protocol.commands import NvmeCommand

COMMAND = NvmeCommand("count", True, 0xC4)
"""
HANDLER = """
from ssdgate.backends.sim.nvme.handlers import handles, state

class Count:
    value = 0

@handles(0xC4, admin=True, advertised_by=(3072, 10), faults={"counts-twice": "each command counts as two"})
def _count(device, command):
    count = state(device, Count)
    count.value += 2 if "counts-twice" in device.faults else 1
    return count.value
"""
PROGRAM = """
import ssdgate.backends.sim.nvme, ssdgate.protocol.nvme
ssdgate.protocol.nvme.__path__.append("builder")
ssdgate.backends.sim.nvme.__path__.append("handler")

from ssdgate.backends.sim.faults import FAULTS
print(*FAULTS["counts-twice"])

from ssdgate.backends.sim.backend import open_simulated
from ssdgate.nvme import Identify, count, identify
for spec in ("sim:steady", "sim:steady", "sim:steady,fault=counts-twice"):
    drive = open_simulated(spec)
    print([drive.send(count.COMMAND, 1).result for _ in range(2)])
print(drive.send(identify(Identify.CONTROLLER), 1).data[3072:3074].hex())
"""


def test_two_files_bring_a_command_with_its_bit_its_state_and_its_fault(tmp_path):
    for folder, text in (("builder", BUILDER), ("handler", HANDLER)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "count.py").write_text(text)
    ran = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
    expected = ["each command counts as two nvme", "[1, 2]", "[1, 2]", "[2, 4]", "0004"]
    assert ran.stdout.splitlines() == expected, ran.stderr


def test_an_opcode_has_one_handler(monkeypatch):
    monkeypatch.setitem(HANDLERS, (True, 0xC4), handles(0xC4, admin=True))
    with pytest.raises(ValueError, match="0xc4 has two handlers"):
        handles(0xC4, admin=True)(print)
