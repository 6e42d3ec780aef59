"""Runs each pytest item on the drive, and reads its outcome from all that happens to it."""

from collections.abc import Callable, Generator

import pytest

from ssdgate.errors import CannotRecord, Forbidden, Refused
from ssdgate.policy.cost import Cost
from ssdgate.record.folder import is_full
from ssdgate.record.model import FLASH_ID, FLASH_SUITE, TestResult
from ssdgate.run.current_test import CurrentTest
from ssdgate.run.open_drive import OpenDrive
from ssdgate.run.record_writer import INTERRUPTED
from ssdgate.verdict.outcome import Finding, findings_of_checks, settle_outcome

from .blame import finding_for
from .collection import Selected

FLASH = Selected(FLASH_ID, FLASH_SUITE, (), "any", opt_ins=("firmware",), cost=lambda _: Cost(seconds=20))


class Outcomes:
    def __init__(
        self, opened: OpenDrive, starting: Callable[[TestResult], None], ended: Callable[[TestResult], None]
    ) -> None:
        self._opened = opened
        self.selected: dict[pytest.Item, Selected] = {}
        self._current: CurrentTest | None = None
        self._starting, self._ended = starting, ended
        self.refusal: Refused | None = None
        """One that came before the run's first write."""

    def planned(self, test: Selected) -> TestResult:
        return TestResult(id=test.id, suite=test.suite, drive=self._opened.channel.backend.address.serial)

    def _begin(self, test: Selected) -> CurrentTest:
        self._starting(self.planned(test))
        try:
            return CurrentTest(self._opened, self.planned(test), test.requires, test.state)
        except OSError as error:
            raise CannotRecord(f"cannot write to {self._opened.folder}: {error.strerror}") from None

    def _conclude(self, current: CurrentTest) -> TestResult:
        result = current.conclude()
        if result.outcome != "fail":
            # Such a test would stand as inconclusive, and each that follows too.
            if result.outcome == "inconclusive" and is_full(self._opened.folder):
                raise CannotRecord(f"cannot write to {self._opened.folder}: the disk is full")
            result.interrupted = Finding("inconclusive", INTERRUPTED) in current.findings
        return result

    def flash(self) -> bool:
        """The run's first step, which no selection leaves out. True if the candidate now runs."""
        current = self._begin(FLASH)
        try:
            current.flash()
        finally:
            result = self._conclude(current)
            revisions = [each.passed for each in result.checks if each.name == "firmware.expected_revision"]
            # No waiver lets another firmware stand in for the candidate.
            runs = not current.findings and bool(result.firmware_updates) and all(revisions)
            if runs:
                self._opened.revision = self._opened.interface.identity.firmware
            else:
                self._withdraw_waivers(result, current)
            self._ended(result)
        return runs

    @staticmethod
    def _withdraw_waivers(result: TestResult, current: CurrentTest) -> None:
        if result.waivers:
            for check in result.checks:
                check.waiver = None
            findings = [*current.findings, *findings_of_checks(result.checks)]
            settle_outcome(result, findings, current.policy.plan, ())
        result.waived = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        current = self._current = self._begin(self.selected[item])
        try:
            return (yield)
        except BaseException as error:
            current.findings.append(finding_for(error, item, current))
            raise
        finally:
            self._ended(self._conclude(current))
            if self._opened.channel.lost or self.refusal:
                item.session.shouldfail = str(self._opened.channel.lost or self.refusal)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        current = self._current
        assert current
        shown = current.result.reason
        if call.excinfo:
            error = call.excinfo.value
            current.findings.append(finding_for(error, item, current))
            current.note_error(error)
            if isinstance(error, Forbidden) and not self._opened.channel.changes:
                self.refusal = error
        elif report.failed and not item.get_closest_marker("xfail"):
            current.doubt(f"a plugin failed the test: {report.longreprtext}")
        elif report.failed or hasattr(report, "wasxfail"):
            current.doubt("the test is marked xfail, which a gate cannot honour")
        if call.when == "call":
            current.end_body()
        current.note_failure()  # before the fixtures are torn down
        self._mirror(report, current.verdict_so_far(), shown, item)
        return report

    @staticmethod
    def _mirror(report: pytest.TestReport, result: TestResult, shown: str, item: pytest.Item) -> None:
        """Makes pytest's own output agree with the record."""
        if result.reason == shown or (report.when == "setup" and report.passed):
            return
        vars(report).pop("wasxfail", None)
        if result.outcome == "unsupported" or result.waived:
            report.outcome = "skipped"
            report.longrepr = (str(item.path), item.location[1] or 0, result.reason)
        else:
            report.outcome, report.longrepr = "failed", f"{result.outcome}: {result.reason}"

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # The `subtests` fixture catches a failure, and reports it past the hook above.
        if type(report) is not pytest.TestReport and not report.passed and self._current:
            self._current.doubt(f"a subtest did not pass: {report.head_line}")

    @pytest.fixture(name="_ssdgate_test")
    def _current_test(self) -> CurrentTest:
        assert self._current
        return self._current
