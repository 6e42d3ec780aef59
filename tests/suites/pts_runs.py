"""Runs one test of the `pts` suite, shortened."""

import csv
from pathlib import Path

from ssdgate.record import model
from ssdgate.run.open_drive import OpenDrive
from tests.suites.running import open_drive, run_test

SHORT = (
    *("pts.cell_duration=2s", "pts.precondition=0.1", "pts.read_percents=[]", "pts.round_interval=4s"),
    *("pts.idle_cycles=2", "pts.cross_sequential=6s", "pts.cross_random=4s"),
)


def run_on(opened: OpenDrive, test: str, profile: str = "enterprise") -> model.TestResult:
    return run_test(opened, f"pts::test_{test}[profile={profile}]")


def run(folder: Path, test: str, *settings: str, firmware: str = "steady", capacity: str = "256GB"):
    """The default drive stays fresh throughout, and so is steady at once."""
    with open_drive(folder, f"capacity={capacity}", *SHORT, *settings, profile=firmware) as opened:
        return run_on(opened, test)


def rows(folder: Path, result: model.TestResult) -> list[dict[str, str]]:
    with (folder / result.evidence / "pts.csv").open() as file:
        return list(csv.DictReader(file))
