"""A short plan whose second test waits while a file is there, so that it can be interrupted."""

import time

from tests.support import SMALL

TESTS = """
    import os, pathlib, time
    import pytest

    def probe(drive, gate, name):
        with open({folder!r} + "/ran.txt", "a") as log:
            print(drive.identity.serial, name, file=log)
        drive.write(0, bytes(drive.block_size))
        gate.that("reads back", drive.read(0) == bytes(drive.block_size))

    def test_first(drive, gate):
        probe(drive, gate, "first")
        gate.that("wanted", not os.path.exists({folder!r} + "/fail"))

    @pytest.mark.drive_state("any")
    def test_second(drive, gate):
        probe(drive, gate, "second")
        folder = pathlib.Path({folder!r})
        (folder / f"waiting-{{drive.identity.serial}}").write_text(str(os.getpid()))
        while (folder / "wait").exists():
            time.sleep(0.02)

    def test_third(drive, gate):
        probe(drive, gate, "third")
"""


def drive(seed):
    return f"{SMALL},seed={seed}"


def write_plan(project, *, waiting=False):
    project.write("test_plan.py", TESTS.format(folder=str(project.folder)))
    if waiting:
        project.write("wait", "")


def wait_until(condition, process=None):
    give_up = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < give_up
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.02)


def waiting(project, process, count=1):
    """The process id of each drive's worker, once that many wait."""

    def found():
        return {f.name[8:]: int(pid) for f in project.folder.glob("waiting-*") if (pid := f.read_text())}

    wait_until(lambda: len(found()) >= count, process)
    return found()


def release(project):
    (project.folder / "wait").unlink()


def ran(project):
    return [line.split()[1] for line in (project.folder / "ran.txt").read_text().splitlines()]


def outcomes_by_drive(run):
    tests = run.record["tests"]
    return [[t["outcome"] for t in tests if t["drive"] == d["serial"]] for d in run.record["drives"]]


def verdicts(run):
    return [drive["verdict"] for drive in run.record["drives"]]
