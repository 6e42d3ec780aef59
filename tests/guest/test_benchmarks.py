"""A small case of each benchmark that needs the guest."""

import pytest

from ci.bench import host_pauses, live_memory, passthrough, stall_length, witness_cpu


@pytest.mark.timing
def test_stall_length(bench):
    ours, *fios = stall_length.report(list(stall_length.pauses(bench, "GUESTNVME", [0.15, 0.5])))
    assert "2 of 2 pauses listed" in ours and len(fios) == 2


def test_host_pauses(bench):
    fio, whole = host_pauses.report(bench, "GUESTNVME", [0.2])
    assert "fio: " in fio and "the whole run: " in whole


@pytest.mark.sweep  # CI runs it on a loop device
def test_witness_cpu(bench):
    assert witness_cpu.in_guest(bench, "GUESTNVME", 1).endswith("% of a core")


def test_passthrough(bench):
    assert "sg_raw" in passthrough.report(bench, "GUESTSATA", 1, 1)


@pytest.mark.sweep  # CI runs it on a loop device
def test_live_memory(bench):
    assert live_memory.whole_run_peak(bench, 100, program=bench.ssdgate) > 0
