"""A small case of each benchmark that needs the guest."""

import pytest

from ci.bench import host_pauses, live_memory, passthrough, stall_length, witness_cpu
from tests.ci.figures import number_after


@pytest.mark.timing
def test_stall_length(bench):
    ours, *fios = stall_length.report(list(stall_length.pauses(bench, "GUESTNVME", [0.15, 0.5])))
    assert "2 of 2 pauses listed" in ours and len(fios) == 2


@pytest.mark.timing
def test_host_pauses_are_found_and_none_is_blamed_on_the_drive(bench):
    fio, whole = host_pauses.report(bench, "GUESTNVME", [0.5])
    for line in (fio, whole):
        assert ": 0 of 1 blamed on the drive;" in line and line.endswith(", 0 missed")


@pytest.mark.sweep  # CI runs it on a loop device
def test_the_witness_takes_a_small_share_of_a_core(bench):
    line = witness_cpu.in_guest(bench, "GUESTNVME", 3)
    assert 0 < number_after("GUESTNVME:", line) < 20  # three times what it takes under emulation


def test_passthrough_is_faster_than_the_tool(bench):
    tool, _, timed = passthrough.report(bench, "GUESTSATA", 3, 1).split("; ")
    assert tool.startswith("sg_raw ")
    assert number_after("ms,", timed) >= 3  # times faster; 19 on an idle machine


@pytest.mark.sweep  # CI runs it on a loop device
def test_live_memory_does_not_grow_with_the_ios(bench):
    line = live_memory.compared(lambda ios: live_memory.whole_run_peak(bench, ios), 1000, 1)
    assert number_after("10,000:", line) < 1.5
