"""Removal and rescan stand in for a power switch. That proves the plumbing, and nothing of the flash.

The kernel shuts the drive down first, so it feels no cut, and no test may pass.
"""

import json

import pytest

SHORT = ("powerloss.span=256KiB", "powerloss.off_time=0.2s", "powerloss.cuts=1", "health.counter_lag=0.5s")
PLUGIN = """
import subprocess

class Slot:
    def off(self): subprocess.run(["bash", "-c", {off!r}], check=True)
    def on(self): subprocess.run(["bash", "-c", {on!r}], check=True)

def pytest_ssdgate_power_switch(serial):
    return Slot() if serial == {serial!r} else None
"""
UNFELT = "Nothing shows that the drive felt"
BOTH = ["GUESTNVME", pytest.param("GUESTSATA", marks=pytest.mark.sweep)]


@pytest.fixture
def cut(bench):
    def run(serial, tests, *settings, wired=True):
        slot, name = bench.guest._slot(serial), f"switch_{serial}_{wired}"
        off, on = (slot.remove_command(), slot.rescan_command()) if wired else ("true", "true")
        (bench.guest.shared / f"{name}.py").write_text(PLUGIN.format(off=off, on=on, serial=serial))
        words = f"{tests} -- -o pythonpath=$PWD -p {name}"
        try:
            return bench.gate(serial, words, *SHORT, *settings).wait()
        finally:
            bench.guest.rescan()

    return run


@pytest.mark.parametrize("serial", BOTH)
def test_a_removal_during_writes_loses_no_data_and_is_no_power_cut(cut, serial):
    run = cut(serial, "powerloss::test_cuts_with_the_write_cache_off")
    assert (run.code, UNFELT in run.test()["reason"]) == (3, True), run.output
    passed = {check["name"] for check in run.test()["checks"] if check["passed"]}
    assert {"powerloss.acknowledged_data_survives", "powerloss.max_time_to_ready"} <= passed
    _, *sent = map(json.loads, (run.evidence() / "queue.jsonl").read_text().splitlines())
    assert next(each for each in sent if each["status"] != "success")["command"].startswith("write")


@pytest.mark.sweep
def test_a_switch_that_cuts_nothing_is_inconclusive(cut):
    run = cut(
        "GUESTSATA",
        "powerloss::test_cuts_are_counted powerloss::test_cuts_after_a_flush",
        "powerloss.leave_deadline=0.5s",
        wired=False,
    )
    assert run.code == 3, run.output
    assert "cut nothing" in run.test("flush")["reason"]
    assert run.test("counted")["outcome"] == "unsupported"


@pytest.mark.sweep
@pytest.mark.parametrize("serial", ["GUESTNVME", "GUESTSATA", "ODDNVME"])
def test_the_whole_suite(cut, serial):
    run = cut(serial, "powerloss", "powerloss.cuts=2", "powerloss.protected=true")
    assert run.code == 3, run.output
    tests = [test for test in run.record["tests"] if test["outcome"] != "unsupported"]
    assert [UNFELT in test["reason"] for test in tests] == [True] * (4 if "SATA" in serial else 5), run.output


@pytest.mark.sweep
def test_without_a_switch_nothing_is_written(bench):
    run = bench.gate("GUESTNVME", "powerloss").wait()
    assert run.code == 3, run.output
    assert {(test["outcome"], test["written_bytes"]) for test in run.record["tests"]} == {("not-run", 0)}


@pytest.mark.sweep
def test_endurance_runs_through_fio(bench):
    run = bench.gate("GUESTNVME", "endurance", "endurance.rated_tbw=5GB", "endurance.rounds=2").wait()
    assert run.code == 0, run.output
