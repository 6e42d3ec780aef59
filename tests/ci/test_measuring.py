"""A small case of each benchmark that runs on a loop device."""

import os

import pytest

from ci.bench import live_memory, overhead, witness_cpu

pytestmark = pytest.mark.skipif(not os.access("/dev/loop-control", os.W_OK), reason="no loop devices")


def test_overhead():
    assert list(overhead.measure(small=True))[-1].startswith("judged against bare: ")


def test_witness_cpu():
    assert [line.endswith("% of a core") for line in witness_cpu.native(1)] == [True, True]


def test_live_memory():
    assert live_memory.compared(live_memory.runner_peak, 1000, 1).endswith(" times")
