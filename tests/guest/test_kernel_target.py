"""Linux's own NVMe target: a second implementation of Identify, the logs, TRIM and a reset."""

import pytest

from ci.rigs.targets import kernel_target

SERIAL = "KERNELTARGET"
LACKS = {
    "past_2_to_the_32_blocks",
    "short_self_test_passes",
    *(f"advertised_log_can_be_read[{log}]" for log in ("device_statistics", "ocp", "telemetry")),
}


@pytest.mark.parametrize(
    "tests",
    ["and_reset or past_the_end or unaligned", pytest.param("test_", marks=pytest.mark.sweep)],
    ids=["some", "all"],
)
def test_the_data_suites_pass(bench, tests):
    with kernel_target(bench.guest, SERIAL):
        run = bench.gate(SERIAL, f"integrity trim health -- -k '{tests}'").wait(900)
    assert run.code == 0, run.output
    others = {test["id"].partition("::test_")[2] for test in run.record["tests"] if test["outcome"] != "pass"}
    assert others == (LACKS if tests == "test_" else set())
    # The target refuses such a read as an internal error, and logs it so. Those entries are expected.
    assert "internal error" in (run.evidence("past_the_end") / "commands.jsonl").read_text()


@pytest.mark.sweep
def test_a_write_counter_that_never_moves_fails(bench):
    """Over a buffered file, the target has no disk whose counters it could report."""
    with kernel_target(bench.guest, SERIAL, buffered_file=True):
        run = bench.gate(SERIAL, "health -- -k 'counter_moves and written'", "health.counter_lag=2 s").wait()
    assert run.code == 1 and "health.max_counter_error" in run.test()["reason"], run.output
