"""Runs one test of the `pts` suite in this process, shortened."""

import csv
import inspect
from pathlib import Path

from ssdgate.errors import SsdgateError
from ssdgate.record import model
from ssdgate.station.outcome import Finding, finding_of
from ssdgate.station.pts import PtsTest
from ssdgate.station.station import Station
from ssdgate.station.trial import Trial
from ssdgate.suites import test_pts
from tests.suites.harness import open_station

SHORT = (
    *("pts.cell_duration=2s", "pts.precondition=0.1", "pts.read_percents=[]", "pts.round_interval=4s"),
    *("pts.idle_cycles=2", "pts.cross_sequential=6s", "pts.cross_random=4s"),
)


def run_on(station: Station, test: str, profile: str = "enterprise") -> model.TestResult:
    serial = station.channel.backend.address.serial
    planned = model.TestResult(id=f"pts::test_{test}[profile={profile}]", suite="pts", drive=serial)
    trial, function = Trial(station, planned, (), "any"), getattr(test_pts, f"test_{test}")
    try:
        offered = {"pts": PtsTest(trial, trial.begin(), test, profile), "policy": trial.policy}
        function(**{name: offered[name] for name in inspect.signature(function).parameters})
    except SsdgateError as error:
        trial.findings.append(finding_of(error))
    except KeyboardInterrupt:
        trial.findings.append(Finding("inconclusive", "interrupted"))
    trial.end_body()
    trial.end()
    return trial.conclude()


def run(folder: Path, test: str, *settings: str, firmware: str = "steady", capacity: str = "256GB"):
    """The default drive stays fresh throughout, and so is steady at once."""
    with open_station(folder, f"capacity={capacity}", *SHORT, *settings, profile=firmware) as station:
        return run_on(station, test)


def rows(folder: Path, result: model.TestResult) -> list[dict[str, str]]:
    with (folder / result.evidence / "pts.csv").open() as file:
        return list(csv.DictReader(file))
