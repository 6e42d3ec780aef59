"""Runs one test of the `pts` suite in this process, shortened."""

import csv
import inspect
from pathlib import Path

from ssdgate.errors import SsdgateError
from ssdgate.record import model
from ssdgate.run.current_test import CurrentTest
from ssdgate.run.open_drive import OpenDrive
from ssdgate.run.pts import PtsTest
from ssdgate.suites import test_pts
from ssdgate.verdict.outcome import Finding, finding_of
from tests.suites.harness import open_drive

SHORT = (
    *("pts.cell_duration=2s", "pts.precondition=0.1", "pts.read_percents=[]", "pts.round_interval=4s"),
    *("pts.idle_cycles=2", "pts.cross_sequential=6s", "pts.cross_random=4s"),
)


def run_on(opened: OpenDrive, test: str, profile: str = "enterprise") -> model.TestResult:
    serial = opened.channel.backend.address.serial
    planned = model.TestResult(id=f"pts::test_{test}[profile={profile}]", suite="pts", drive=serial)
    current, function = CurrentTest(opened, planned, (), "any"), getattr(test_pts, f"test_{test}")
    try:
        offered = {"pts": PtsTest(current, current.begin(), test, profile), "policy": current.policy}
        function(**{name: offered[name] for name in inspect.signature(function).parameters})
    except SsdgateError as error:
        current.findings.append(finding_of(error))
    except KeyboardInterrupt:
        current.findings.append(Finding("inconclusive", "interrupted"))
    current.end_body()
    current.end()
    return current.conclude()


def run(folder: Path, test: str, *settings: str, firmware: str = "steady", capacity: str = "256GB"):
    """The default drive stays fresh throughout, and so is steady at once."""
    with open_drive(folder, f"capacity={capacity}", *SHORT, *settings, profile=firmware) as opened:
        return run_on(opened, test)


def rows(folder: Path, result: model.TestResult) -> list[dict[str, str]]:
    with (folder / result.evidence / "pts.csv").open() as file:
        return list(csv.DictReader(file))
