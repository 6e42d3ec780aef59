"""`ssdgate bisect` on simulated drives. Each of its runs starts an interpreter, so CI has few."""

import json
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

from ssdgate.bisect.model import open_bisection
from ssdgate.bisect.runner import Runner
from tests.suites.running import image_bytes

DRIVE, TEST = "--drive=sim:steady,capacity=64MB", "trim::test_one_block"
GOOD, BAD, INVALID = {}, {"fault": "trim-takes-neighbour"}, {"speed": 0}
sweep = pytest.mark.sweep


def images(project, *builds):
    for at, keys in enumerate(builds):
        (project.folder / f"{at}.img").write_bytes(image_bytes("steady", f"B{at}", 4096, **keys))
    return ["--images", *(f"{at}.img" for at in range(len(builds)))]


def bisect(project, *words):
    run = project.ssdgate("bisect", "--json", "--out=out", *words)
    assert run.code in (0, 3) and "Traceback" not in run.stderr, run.stderr
    result = json.loads(run.stdout)
    assert (run.code == 0) == (result["verdict"] == "pass") == bool(result["first_bad"])
    return result


def outcomes(result):
    return [f"{Path(step['image']).stem} {step['outcome']}" for step in result["runs"]]


def test_the_guides_rehearsal_finds_the_bad_one_of_sixteen_in_six_runs(project):
    guide = (Path(__file__).parents[2] / "docs/guides/bisect.md").read_text()
    script, line, output = re.search(r"(?s)(for n.*?done)\n(.*?)\n```\n\n```text\n(.*?)```", guide).groups()
    subprocess.run(script, shell=True, cwd=project.folder, check=True)
    names = sorted(path.name for path in project.folder.glob("*.img"))
    run = project.ssdgate(*shlex.split(line.replace("build-*.img", " ".join(names)))[1:], "--label=job=7")
    assert run.code == 0 and output in run.stdout, run.stdout + run.stderr

    # A finished search runs nothing again, wherever it is kept.
    (project.folder / "search").rename(project.folder / "out")
    result = bisect(project, "--resume=out")
    assert (result["format"], result["first_bad"], len(names)) == (1, "build-11.img", 16)
    assert len(result["runs"]) == len(list(project.folder.glob("out/*/result.json"))) <= 6
    for step in result["runs"]:
        record = json.loads(Path(step["folder"], "result.json").read_text())
        assert record["drives"][0]["firmware_sha256"] == result["request"]["sha256"][step["image"]]
        assert (record["seed"], record["labels"]) == (result["request"]["seed"], {"job": "7"})

    project.ssdgate("bisect", TEST, DRIVE, "--out=out", "--images", *names).assert_refused("--resume")
    project.ssdgate("bisect", "--resume=out", "--repeat=2").assert_refused("cannot change --repeat")
    (project.folder / names[3]).write_bytes(image_bytes("steady", "NEW"))
    project.ssdgate("bisect", "--resume=out").assert_refused("build-04.img has changed")
    result["request"]["tests"].append("--allow-erase=OTHER")
    (project.folder / "out/bisect.json").write_text(json.dumps(result))
    project.ssdgate("bisect", "--resume=out").assert_refused("an option that a search does not keep")
    (project.folder / "out/bisect.json").write_text("{")
    project.ssdgate("bisect", "--resume=out").assert_refused("is damaged")


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        (f"{DRIVE} --images 0.img 1.img {TEST}", "before --images"),
        (f"{TEST} --images 0.img 1.img", "no drive was named"),
        (f"{TEST} {DRIVE} --drive sim:lazy-gc --images 0.img 1.img", "one drive"),
        (f"{TEST} {DRIVE} --images 0.img", "at least two"),
        (f"{TEST} {DRIVE} --images 0.img 0.img", "named twice"),
        (f"{TEST} {DRIVE} --images 0.img gone.img 1.img", "cannot read gone.img"),
        (f"{TEST} {DRIVE} --images 0.img odd.img 1.img", "odd.img has 3 bytes"),
        (f"{TEST} {DRIVE} --images 0.img 1.img --repeat 0", "--repeat"),
        (f"trimm {DRIVE} --images 0.img 1.img", "Did you mean 'trim'"),
        pytest.param(f"trim::test_on {DRIVE} --images 0.img 1.img", "has no test", marks=sweep),
        ("--resume .", "holds no bisect.json"),
    ],
)
def test_it_is_refused_before_the_first_flash(project, words, remedy):
    images(project, GOOD, BAD)
    (project.folder / "odd.img").write_bytes(b"odd")
    run = project.ssdgate("bisect", "--json", "--out=out", *words.split())
    run.assert_refused(remedy)
    assert not run.stdout and not run.folder.exists()


@sweep
def test_skips_leave_a_range(project):
    result = bisect(project, TEST, DRIVE, *images(project, GOOD, INVALID, {"fault": "never-returns"}, BAD))
    assert (result["first_bad"], result["suspects"]) == (None, ["1.img", "2.img", "3.img"])


@sweep
def test_the_runs_that_only_a_drive_which_keeps_its_firmware_needs(project, monkeypatch):
    """One that only flashes, and a repeat of the image that the drive runs."""
    words = images(project, BAD, GOOD)
    (project.folder / "1.img").write_bytes(image_bytes("steady", "STEADY", 4096))
    assert outcomes(bisect(project, TEST, DRIVE, *words)) == ["0 bad"]
    monkeypatch.chdir(project.folder)
    runner = Runner(open_bisection(folder := project.folder / "out"), folder, [], json=True)
    assert runner.run("0.img", 1, flash_only=True).outcome == "flashed"
    assert runner.run("1.img", 1, running="STEADY").outcome == "good"


@sweep
def test_a_regression_is_bad_on_request(project):
    project.write(
        "test_rate.py",
        """
        from ssdgate import RandomWrite

        def test_it(drive):
            assert drive.run(RandomWrite("4 KiB", duration="30 s")).mean_iops
        """,
    )
    words = [
        "test_rate.py",
        "--drive=sim:steady",
        *images(project, GOOD, {"speed": 0.99}, *[{"speed": 0.85}] * 2),
    ]
    assert outcomes(bisect(project, *words, "--out=plain")) == ["0 good", "3 good"]
    result = bisect(project, *words, "--regression", "--repeat=2")
    assert outcomes(result) == ["0 good", "0 good", "3 bad", "2 bad", "1 good", "1 good"]
    assert result["first_bad"] == "2.img" and "has regressed" in result["runs"][2]["reason"]


@sweep
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_it_resumes_after_a_kill_in_the_middle_of_a_run(project, number):
    project.write(
        "test_waits.py",
        """
        import pathlib, time

        def test_it(drive):
            if drive.identity.firmware == "B2" and not pathlib.Path("reached").exists():
                pathlib.Path("reached").touch()
                time.sleep(600)
            assert drive.read(0) and drive.identity.firmware == "B0"
        """,
    )
    project.write("policy.toml", '[stalls]\nmax_stall = "8 s"\n')
    words = ["test_waits.py", DRIVE, "--policy=policy.toml", *images(project, GOOD, GOOD, GOOD)]
    process = project.start("ssdgate", "bisect", *words, "--out=out", "--allow-erase=SOMESERIAL")
    while not (project.folder / "reached").exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.05)
    project.ssdgate("bisect", "--resume=out").assert_refused("still going")
    process.send_signal(number)
    run = project.finish(process)
    assert number == signal.SIGKILL or (run.code == 3 and "To go on: ssdgate bisect --resume" in run.stdout)
    assert "SOMESERIAL" not in (run.folder / "bisect.json").read_text()

    project.write("policy.toml", '[stalls]\nmax_stall = "9 s"\n')
    project.ssdgate("bisect", "--resume=out").assert_refused("the policy has changed")
    project.write("policy.toml", '[stalls]\nmax_stall = "8 s"\n')
    result = bisect(project, *words, "--resume=out")
    assert outcomes(result) == ["0 good", "2 bad", "1 bad"]
    assert json.loads(Path(result["runs"][1]["folder"], "result.json").read_text())["interruptions"]
