"""The `ocp` suite through the real kernel. QEMU's drive is no OCP drive, and must be found out."""

import pytest

PASSES = ["admin_command_time", "logs_keep_up[smart]", "trimmed_blocks", "write_zeroes_deallocates_the_drive"]


@pytest.mark.sweep
def test_qemus_drive_fails_for_what_it_lacks(bench):
    run = bench.gate("GUESTNVME", "ocp --policy ocp", "ocp.duration=3s", "health.counter_lag=2s").wait(900)
    assert run.code == 1, run.output
    assert [run.test(name)["outcome"] for name in PASSES] == ["pass"] * len(PASSES), run.output
    assert "[TTHROTTLE-9]: it is 70 C" in run.test("temperature_thresholds")["reason"]
    assert "[NUSE-1]" in run.test("namespace_utilization")["reason"]
    assert "ocp, which the policy requires" in run.test("extended_smart_log")["reason"]
