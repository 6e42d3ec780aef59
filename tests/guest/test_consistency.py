"""The main job, its comparison, and stalls of a known length and cause."""

import functools
import json
import time

import pytest

from ci.guest.bench import FIO, WITNESS, WRITING

pytestmark = pytest.mark.timing

SHORT = ("consistency.spare=0%", "consistency.min_drive_writes=0")


def random_writes(bench, seconds):
    return bench.write_test(f"""
def test_it(drive, gate):
    trace = drive.run(RandomWrite(duration={seconds}))
    gate.at_most("consistency.max_stall", trace.max_stall)
    gate.at_most("consistency.max_latency", trace.max_latency, limit="1 s")
""")


def passing_run(bench, serial, *settings):
    run = bench.gate(
        serial, "consistency", "consistency.duration=6s", "consistency.steady_from=1s", *SHORT, *settings
    ).wait()
    assert run.code == 0, run.output
    return run


@pytest.fixture(scope="module")
def undisturbed(bench):
    """One run for each drive, which is also its baseline."""
    return functools.cache(lambda serial: passing_run(bench, serial))


@pytest.mark.parametrize("serial", ["GUESTNVME", pytest.param("GUESTSATA", marks=pytest.mark.sweep)])
def test_an_undisturbed_drive_passes_and_its_commands_replay(bench, undisturbed, serial):
    run = undisturbed(serial)
    test, (drive,) = run.test(), run.record["drives"]
    assert (drive["serial"], drive["simulated"], drive["verdict"]) == (serial, False, "pass")
    assert ("Format" if "NVME" in serial else "TRIM") in test["erase_method"]
    fill, writes = test["workloads"]
    assert fill["written_bytes"] == drive["capacity_bytes"]
    assert writes["duration_s"] >= 6 and test["metrics"]["min_iops"] >= 1000
    assert test["health"]["before"]["temperature_c"] and test["health"]["after"]["temperature_c"]

    commands = [json.loads(line) for line in (run.evidence() / "commands.jsonl").read_text().splitlines()]
    erase = next(each for each in commands if each["command"].startswith(("format", "trim")))
    written = bench.guest.storage(serial).digest()
    replayed = bench.guest.run(f"cd {run.evidence()} && {erase['replay']}")
    assert replayed.returncode == 0, replayed.output
    assert bench.guest.storage(serial).digest() != written


@pytest.mark.sweep
def test_a_throttled_drive_is_a_regression(bench, project, undisturbed):
    baseline, storage = undisturbed("GUESTNVME"), bench.guest.storage("GUESTNVME")
    storage.throttle(400)
    try:
        slow = passing_run(bench, "GUESTNVME", "consistency.min_iops=100")
    finally:
        storage.throttle(None)
    compared = project.ssdgate("compare", "--baseline", str(baseline.folder), str(slow.folder))
    assert compared.code == 1, compared.stdout + compared.stderr


@pytest.mark.sweep
def test_an_unchanged_drive_is_no_regression(bench, project, undisturbed):
    baseline, again = undisturbed("GUESTNVME"), passing_run(bench, "GUESTNVME")
    compared = project.ssdgate("compare", "--baseline", str(baseline.folder), str(again.folder))
    # The emulated CPU sets the pace of an unthrottled run, which leaves its rates inconclusive.
    assert compared.code in (0, 3), compared.stdout + compared.stderr


@pytest.mark.parametrize("serial", ["GUESTSATA", pytest.param("GUESTNVME", marks=pytest.mark.sweep)])
def test_pauses_of_the_storage_fail_the_drive_and_are_listed_with_their_length(bench, serial):
    run = bench.gate(serial, "consistency", "consistency.duration=9s", "consistency.steady_from=1s", *SHORT)
    run.wait_for(WRITING)
    pauses = []
    for seconds in (0.15, 0.7, 2.5):
        pauses.append(bench.guest.storage(serial).pause(seconds))
        time.sleep(1.1)
    assert run.wait().code == 1, run.output
    stalls = [stall for stall in run.test()["stalls"] if stall["cause"] == "drive"]
    for pause in pauses:
        nearest = min(stalls, key=lambda stall: abs(stall["length_s"] - pause))
        # The benchmark measures the error; this only has to tell the pauses apart on a noisy machine.
        assert nearest["length_s"] == pytest.approx(pause, abs=0.08), stalls
        assert (nearest["direction"], nearest["in_flight"] > 0) == ("write", True)
    failed = {check["name"] for check in run.test()["checks"] if check["passed"] is False}
    assert failed == {"consistency.min_iops", "consistency.max_stall", "consistency.max_latency"}
    assert run.test()["metrics"]["min_iops"] == 0


@pytest.mark.parametrize(
    ("program", "cause"),
    [(FIO, "host"), pytest.param(WITNESS, "unknown", marks=pytest.mark.sweep)],
    ids=["fio", "witness"],
)
def test_a_pause_on_the_host_neither_blames_nor_clears_the_drive(bench, program, cause):
    run = bench.gate("GUESTNVME", random_writes(bench, 7)).wait_for(WRITING)
    bench.pause_program(program, 1.5)
    assert run.wait().code == 3, run.output
    long = [stall for stall in run.test()["stalls"] if stall["length_s"] > 0.5]
    assert [stall["cause"] for stall in long] == [cause]
    assert long[0]["length_s"] > 1.4
    assert [check["passed"] for check in run.test()["checks"][:2]] == [None, True]
