"""Real drives side by side, and a resume."""

import json
import shlex
import signal

import pytest

from ci.guest.bench import WRITING

BOTH = "--drive GUESTNVME --drive GUESTSATA --allow-erase GUESTNVME"
# Each waits for the other, so neither can end unless they run at once.
TOGETHER = """
import pathlib, time

@pytest.mark.drive_state("erased")
def test_together(drive, gate, stamps):
    stamps.write(drive.blocks(0, 8))
    gate.none_of("reads back", stamps.mismatches())
    pathlib.Path(f"{__file__}.{drive.identity.serial}").touch()
    while len(list(pathlib.Path().glob(f"{pathlib.Path(__file__).name}.*"))) < 2:
        time.sleep(0.05)

def test_crowded(drive, gate):
    trace = drive.run(RandomWrite(duration=5))
    gate.at_least("consistency.min_iops", trace.mean_iops, limit=10**6)
"""


def test_nvme_and_sata_run_at_once_and_a_full_host_fails_neither(bench):
    run = bench.start(f"{bench.write_test(TOGETHER)} {BOTH} --allow-erase GUESTSATA").wait()
    assert run.code == 3, run.output
    assert [drive["interface"] for drive in run.record["drives"]] == ["nvme", "sata"]
    outcomes = {(test["id"].rpartition("_")[2], test["outcome"]) for test in run.record["tests"]}
    assert outcomes == {("together", "pass"), ("crowded", "inconclusive")}, run.output
    assert "The host" in " ".join([run.test("crowded")["reason"], *run.test("crowded")["notes"]])


@pytest.mark.sweep
def test_a_lot_with_one_drive_not_permitted_writes_to_none(bench):
    before = bench.guest.storage("GUESTNVME").digest()
    run = bench.start(f"erase {BOTH}").wait()
    assert run.code == 2 and "serial number GUESTSATA" in run.output
    assert bench.guest.storage("GUESTNVME").digest() == before and not run.folder.exists()


CACHE_OFF = """
import os

@pytest.mark.drive_state("erased")
def test_it(drive, gate):
    gate.that("the cache is as the run found it", drive.write_cache())
    if not os.path.exists(__file__ + ".again"):
        drive.set_write_cache(False)
        drive.run(RandomWrite(duration=60))
"""


def test_a_resume_needs_the_permission_again_and_restores_power_and_write_cache(bench):
    name, slot = bench.write_test(CACHE_OFF), bench.guest._slot("GUESTSATA")
    off, on = (json.dumps(["bash", "-c", line]) for line in (slot.remove_command(), slot.rescan_command()))
    (bench.guest.shared / "bench.toml").write_text(
        f'[[drive]]\nserial = "GUESTSATA"\npower_off = {off}\npower_on = {on}\n'
    )
    run = bench.gate("GUESTSATA", f"{name} --bench bench.toml").wait_for(WRITING)
    run.process.signal(signal.SIGUSR1)  # the stand-in for `ssdgate` passes it on as SIGKILL
    run.wait()
    assert "allow-erase" not in json.dumps(run.record["invocation"])
    (bench.guest.shared / f"{name}.again").touch()
    resume = f"{bench.ssdgate} run --resume {run.folder.name}"
    refused = bench.guest.run(resume)
    assert refused.returncode == 2 and "--allow-erase GUESTSATA" in refused.output
    bench.guest.run(f"bash -c {shlex.quote(slot.remove_command())}")
    resumed = bench.guest.run(f"{resume} --allow-erase GUESTSATA")
    assert resumed.returncode == 0, resumed.output
    assert run.test()["erase_method"] and len(run.record["interruptions"]) == 1
