"""Linux's own NVMe target: a second implementation of Identify, the logs, TRIM and a reset."""

import pytest

from ci.rigs.targets import kernel_target

SERIAL = "KERNELTARGET"
LACKS = {
    "past_2_to_the_32_blocks",
    "short_self_test_passes",
    *(f"advertised_log_can_be_read[{log}]" for log in ("device_statistics", "ocp", "telemetry")),
}


def test_a_reset_a_trim_and_a_read_past_the_end_pass(bench):
    with kernel_target(bench.guest, SERIAL):
        run = bench.gate(SERIAL, "integrity trim -- -k 'and_reset or past_the_end or unaligned'").wait()
    assert (run.code, [test["outcome"] for test in run.record["tests"]]) == (0, ["pass"] * 3), run.output
    # The target refuses such a read as an internal error, and logs it so. Those entries are expected.
    assert "internal error" in (run.evidence("past_the_end") / "commands.jsonl").read_text()


@pytest.mark.sweep
def test_of_the_whole_suites_only_the_empty_slot_log_fails(bench):
    with kernel_target(bench.guest, SERIAL):
        run = bench.gate(SERIAL, "integrity trim health").wait(900)
    outcomes = {test["id"].partition("::test_")[2]: test["outcome"] for test in run.record["tests"]}
    others = {name: outcome for name, outcome in outcomes.items() if outcome != "pass"}
    slots = "advertised_log_can_be_read[firmware_slots]"
    assert others == dict.fromkeys(LACKS, "unsupported") | {slots: "fail"}, run.output
    assert run.code == 1 and "slot 0" in run.test(slots)["reason"]


@pytest.mark.sweep
def test_a_write_counter_that_never_moves_fails(bench):
    """Over a buffered file, the target has no disk whose counters it could report."""
    with kernel_target(bench.guest, SERIAL, buffered_file=True):
        run = bench.gate(SERIAL, "health -- -k 'counter_moves and written'", "health.counter_lag=2 s").wait()
    assert run.code == 1 and "health.max_counter_error" in run.test()["reason"], run.output
