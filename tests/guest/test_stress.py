"""Commands at depth through the real kernel, on sound storage and on storage with planted bugs."""

import json
import re

import pytest

SWEEP = pytest.mark.sweep
AT_DEPTH = """
from ssdgate.suites.stress.load import Load

@pytest.mark.drive_state("any", all_namespaces=True)
def test_it(drive, checked, gate):
    places = drive.spread(2, 512)
    checked.write(*places)
    with checked.at_depth():
        load = Load(checked, places, overlaps=True)
        load.run(2)
        checked.reset(during=load.step)
        load.run(1)
        gate.none_of("own.read_back", checked.mismatches())
"""


def test_a_load_at_depth_goes_through_a_reset(bench, serial):
    run = bench.gate(serial, bench.write_test(AT_DEPTH)).wait()
    assert run.code == 0, run.output
    summary, *sent = map(json.loads, (run.evidence() / "queue.jsonl").read_text().splitlines())
    spans = [(each["time_s"], each["time_s"] + each["duration_s"]) for each in sent]
    assert max(sum(start <= at < end for start, end in spans) for at, _ in spans[:500]) > 1
    assert summary["most_in_flight"] == 32


@SWEEP
@pytest.mark.parametrize("serial", ["BUGGYSATA", "ODDNVME"])
def test_sound_storage_passes(bench, serial):
    run = bench.gate(serial, "stress sequences", "stress.duration=20s", "sequences.commands=3000").wait(900)
    assert run.code == 0, run.output


@pytest.mark.parametrize(
    ("serial", "bug", "test"),
    [
        ("BUGGYNVME", "SlowTrim", "sequences"),
        pytest.param("BUGGYSATA", "SlowTrim", "sequences", marks=SWEEP),
        pytest.param("BUGGYSATA", "StaleCache", "sequences", marks=SWEEP),
        pytest.param("BUGGYNVME", "LostOverwrite", "stress::test_overwrites", marks=SWEEP),
        pytest.param("BUGGYSATA", "LateRollback", "stress::test_races", marks=SWEEP),
        pytest.param(
            "BUGGYNVME", "ColdSwap", "stress::test_every_block_after_garbage_collection", marks=SWEEP
        ),
        pytest.param(
            "BUGGYSATA", "ColdSwap", "stress::test_every_block_after_garbage_collection", marks=SWEEP
        ),
    ],
)
def test_a_planted_bug_is_caught(bench, serial, bug, test):
    storage = bench.guest.storage(serial)
    with storage.planted(bug):
        run = bench.gate(serial, f"{test} --seed 1", "stress.duration=20s", "sequences.commands=3000").wait(
            900
        )
    assert run.code == 1 and re.search(r"LBA \d+ is ", run.test()["reason"]), run.output
    failure = run.evidence() / "failure"
    state = json.loads((failure / "state.json").read_text())
    assert {"live", "running"} & set(state["host"].values()) and not state["missing"], state
    assert (failure / "as-read.bin").read_bytes() != (failure / "as-expected.bin").read_bytes()
    if test == "sequences":
        assert int(re.search(r"shrank to (\d+)", run.output)[1]) <= 8
        written = bench.write_test((run.evidence() / "test_shrunk.py").read_text())
        with storage.planted(bug):
            assert bench.gate(serial, written).wait().code == 1
        assert bench.gate(serial, written).wait().code == 0
