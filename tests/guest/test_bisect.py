"""`ssdgate bisect` through the real kernel, on a simulated drive that keeps its firmware from run to run."""

import json

import pytest

from ci.rigs.targets import simulated_target
from ssdgate.backends.sim.parse import parse_spec
from tests.suites.running import image_bytes

pytestmark = pytest.mark.sweep
SOUND, SECOND, ONE_WAY = (
    f"sim:steady,capacity=64MB,{key}" for key in ("seed=20", "seed=21", "fault=downgrade-refused")
)


@pytest.fixture(scope="module")
def target(guest):
    with simulated_target(guest, [SOUND, SECOND, ONE_WAY]) as started:
        yield started


def bisect(bench, spec, revisions, bad, *, flashes=True):
    """With a fault that also spoils the data which the next flash checks."""
    serial, shared = parse_spec(spec).serial, bench.guest.shared
    names = [f"{serial}-{at:02}.img" for at in range(len(revisions))]
    for at, name in enumerate(names):
        keys = {"fault": "corrupt-write"} if at >= bad else {}
        (shared / name).write_bytes(image_bytes("steady", revisions[at], **keys))
    words = f"integrity::test_overwrite --drive {serial} --allow-erase {serial} --out bisect-{serial}"
    words += f" --allow-firmware {serial}" * flashes
    done = bench.guest.start(f"{bench.ssdgate} bisect {words} --images {' '.join(names)}").wait(1500)
    state = shared / f"bisect-{serial}/bisect.json"
    return done, json.loads(state.read_text()) if state.exists() else None


def test_it_finds_the_bad_one_of_sixteen_in_six_runs(bench, target):
    revisions = [f"B{at:02}" for at in range(16)]
    with target.connected(SOUND) as node:
        refused, nothing = bisect(bench, SOUND, revisions, 11, flashes=False)
        assert (refused.returncode, nothing) == (2, None) and "--allow-firmware" in refused.output
        done, result = bisect(bench, SOUND, revisions, 11)
        running = json.loads(bench.guest.run(f"nvme id-ctrl -o json {node}").output)["fr"].strip()
    assert done.returncode == 0, done.output
    assert result["first_bad"].endswith("-11.img") and len(result["runs"]) <= 6
    assert result["left_with"]["revision"] == running and f"left with firmware {running}" in done.output
    assert any("firmware.data_survives" in warning for warning in result["warnings"])


def test_an_image_with_the_revision_that_runs_is_confirmed_by_way_of_another(bench, target):
    with target.connected(SECOND):
        done, result = bisect(bench, SECOND, ["STEADY", "NEXT"], 1)
    assert done.returncode == 0, done.output
    assert [step["outcome"] for step in result["runs"]] == ["skipped", "flashed", "good", "bad"]


def test_a_drive_that_refuses_downgrades_gives_no_answer(bench, target):
    with target.connected(ONE_WAY):
        done, result = bisect(bench, ONE_WAY, [f"B{at}" for at in range(8)], 3)
    assert (done.returncode, result["first_bad"], len(result["runs"])) == (3, None, 5), done.output
    assert "downgrades" in result["reason"] and result["left_with"]["revision"] == "B7"
