"""Tries a suite on the simulator's faults and quirks. Provisional: release 0.3 may still change it."""

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from ssdgate.access.guard import Permissions
from ssdgate.backends.sim.faults import FAULTS
from ssdgate.backends.sim.quirks import QUIRKS
from ssdgate.errors import Refused
from ssdgate.plugins.in_process import run_tests  # type: ignore[import-not-found]
from ssdgate.policy.load import load
from ssdgate.record.model import TestResult
from ssdgate.record.verdict import decide
from ssdgate.run.open_drive import OpenDrive
from ssdgate.run.plans import suites_named

__all__ = ["FAULTS", "QUIRKS", "Result", "run_suite"]


@dataclass(frozen=True)
class Result:
    """What `run_suite` found."""

    verdict: str
    """It is "pass", "fail" or "inconclusive"."""
    reason: str
    tests: dict[str, TestResult]
    """By id. Each has the fields of `tests[]` in result.json."""

    @property
    def failed_checks(self) -> set[str]:
        """The name of each check that failed in any test."""
        return {check.name for test in self.tests.values() for check in test.checks if check.passed is False}


def run_suite(
    name: str,
    *,
    drive: str = "sim:steady,capacity=1GB",
    settings: Sequence[str] = (),
    policy: str | None = None,
    seed: int = 1,
    out: str | Path | None = None,
) -> Result:
    """Runs a suite, `SUITE::TEST` or a file with pytest, in this process, on a new simulated drive.

    `settings` are written as for `--set`. Tests with an `opt_in` marker run too. The evidence is kept only
    if `out` names a folder. A wrong name, setting or marker raises `ssdgate.extend.Refused`, and so does a
    drive that cannot give a verdict.
    """
    if not drive.startswith("sim:"):
        raise Refused(f"{drive!r} is not simulated. Give a drive like sim:steady, or use `ssdgate run`.")
    limits = load(policy, settings, suites_named([name]))
    with ExitStack() as stack:
        folder = Path(out or stack.enter_context(tempfile.TemporaryDirectory()))
        opened = stack.enter_context(closing(OpenDrive(drive, Permissions(), limits, seed, folder)))
        if blocking := [str(each) for each in opened.survey(recovers=False).conditions if each.blocks]:
            raise Refused(" Also, ".join(blocking))
        results = run_tests(opened, [name])
    return Result(*decide(results, finished=True), {result.id: result for result in results})
