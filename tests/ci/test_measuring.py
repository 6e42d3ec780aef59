"""A small case of each benchmark that runs on a loop device."""

import os

import pytest

from ci.bench import live_memory, overhead, witness_cpu
from tests.ci.figures import number_after

pytestmark = pytest.mark.skipif(not os.access("/dev/loop-control", os.W_OK), reason="no loop devices")


def test_judging_does_not_halve_the_iops():
    _, ratio = overhead.measure(small=True)
    assert number_after("judged against bare:", ratio) > 0.5  # the target, 0.97, takes 30 longer pairs


def test_the_witness_takes_a_small_share_of_a_core():
    writes, mixed = witness_cpu.native(3)
    assert 0 < number_after("writes:", writes) < 10  # twice the target, for a busy machine
    assert 0 < number_after("mixed:", mixed) < 10


def test_live_memory_does_not_grow_with_the_ios():
    assert number_after("100,000:", live_memory.compared(live_memory.runner_peak, 10_000, 1)) < 1.5
