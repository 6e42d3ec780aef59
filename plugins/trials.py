"""Runs each pytest item as a trial, and reads its outcome from all that happens to it."""

from collections.abc import Callable, Generator

import pytest

from ssdgate.errors import CannotRecord, Forbidden, Refused
from ssdgate.record.folder import is_full
from ssdgate.record.model import TestResult
from ssdgate.station.flashing import STEP_ID
from ssdgate.station.outcome import Finding, findings_of_checks, settle_outcome
from ssdgate.station.recorder import INTERRUPTED
from ssdgate.station.station import Station
from ssdgate.station.trial import Trial

from .blame import finding_for
from .selection import Selected

FLASH = Selected(STEP_ID, "firmware", (), "any", opt_ins=("firmware",))


class Trials:
    def __init__(
        self,
        station: Station,
        starting: Callable[[TestResult], None],
        ended: Callable[[TestResult], None],
    ) -> None:
        self._station = station
        self.selected: dict[pytest.Item, Selected] = {}
        self._current: Trial | None = None
        self._starting, self._ended = starting, ended
        self.refusal: Refused | None = None
        """One that came before the run's first write."""

    def planned(self, test: Selected) -> TestResult:
        return TestResult(id=test.id, suite=test.suite, drive=self._station.channel.backend.address.serial)

    def _begin(self, test: Selected) -> Trial:
        self._starting(self.planned(test))
        try:
            return Trial(self._station, self.planned(test), test.requires, test.state)
        except OSError as error:
            raise CannotRecord(f"cannot write to {self._station.folder}: {error.strerror}") from None

    def _conclude(self, trial: Trial) -> TestResult:
        result = trial.conclude()
        if result.outcome != "fail":
            # Such a test would stand as inconclusive, and each that follows too.
            if result.outcome == "inconclusive" and is_full(self._station.folder):
                raise CannotRecord(f"cannot write to {self._station.folder}: the disk is full")
            result.interrupted = Finding("inconclusive", INTERRUPTED) in trial.findings
        return result

    def flash(self) -> bool:
        """The run's first step, which no selection leaves out. True if the candidate now runs."""
        trial = self._begin(FLASH)
        try:
            trial.flash()
        finally:
            result = self._conclude(trial)
            revision = next(
                (check for check in result.checks if check.name == "firmware.expected_revision"), None
            )
            # No waiver lets another firmware stand in for the candidate.
            runs = (
                not trial.findings
                and bool(result.firmware_updates)
                and (revision is None or bool(revision.passed))
            )
            if runs:
                self._station.revision = self._station.side.identity.firmware
            else:
                self._withdraw_waivers(result, trial)
            self._ended(result)
        return runs

    @staticmethod
    def _withdraw_waivers(result: TestResult, trial: Trial) -> None:
        if result.waivers:
            for check in result.checks:
                check.waiver = None
            findings = [*trial.findings, *findings_of_checks(result.checks)]
            settle_outcome(result, findings, trial.policy.plan, ())
        result.waived = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        trial = self._current = self._begin(self.selected[item])
        try:
            return (yield)
        except BaseException as error:
            trial.findings.append(finding_for(error, item, trial))
            raise
        finally:
            self._ended(self._conclude(trial))
            if self._station.channel.lost or self.refusal:
                item.session.shouldfail = str(self._station.channel.lost or self.refusal)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        trial = self._current
        assert trial
        shown = trial.result.reason
        if call.excinfo:
            error = call.excinfo.value
            trial.findings.append(finding_for(error, item, trial))
            if isinstance(error, Forbidden) and not self._station.channel.changes:
                self.refusal = error
        elif report.failed and not item.get_closest_marker("xfail"):
            trial.findings.append(Finding("inconclusive", f"a plugin failed the test: {report.longreprtext}"))
        elif report.failed or hasattr(report, "wasxfail"):
            trial.findings.append(
                Finding("inconclusive", "the test is marked xfail, which a gate cannot honour")
            )
        if call.when == "call":
            trial.end_body()
        self._mirror(report, trial.verdict_so_far(), shown, item)
        return report

    @staticmethod
    def _mirror(report: pytest.TestReport, result: TestResult, shown: str, item: pytest.Item) -> None:
        """Makes pytest's own output agree with the record."""
        if result.reason == shown or (report.when == "setup" and report.passed):
            return
        vars(report).pop("wasxfail", None)
        if result.outcome == "unsupported" or result.waived:
            report.outcome, report.longrepr = (
                "skipped",
                (str(item.path), item.location[1] or 0, result.reason),
            )
        else:
            report.outcome, report.longrepr = "failed", f"{result.outcome}: {result.reason}"

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # The `subtests` fixture catches a failure, and reports it past the hook above.
        if type(report) is not pytest.TestReport and not report.passed and self._current:
            self._current.findings.append(
                Finding("inconclusive", f"a subtest did not pass: {report.head_line}")
            )

    @pytest.fixture(name="_ssdgate_trial")
    def _trial(self) -> Trial:
        assert self._current
        return self._current
