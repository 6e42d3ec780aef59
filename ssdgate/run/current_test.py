"""One test on one drive, from SMART before to its result."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from pydantic import BaseModel

from ssdgate import suite
from ssdgate.access.evidence import Evidence, WorkloadEvidence, utc
from ssdgate.analysis.mismatch import WrongData
from ssdgate.analysis.series import worst_peaks
from ssdgate.analysis.trace import Trace
from ssdgate.bench.switches import Switch, is_switch
from ssdgate.drive.checked import CheckedDrive
from ssdgate.drive.drive import Drive
from ssdgate.drive.power import Power
from ssdgate.drive.prepare import prepare
from ssdgate.drive.settings import Settings
from ssdgate.errors import BenchError, DriveFailure, Forbidden, NotRun, SsdgateError, Stopped, Unsupported
from ssdgate.health.snapshot import Health
from ssdgate.interfaces.conditions import SMALL_NAMESPACE
from ssdgate.protocol.commands import Effect
from ssdgate.record.checks import judge
from ssdgate.record.folder import evidence_folder, save_trace
from ssdgate.record.model import Metrics, TestResult, WorkloadResult, directions_of, kept_stalls
from ssdgate.report.wording import counted
from ssdgate.run.details import Record
from ssdgate.run.failure import FailureEvidence
from ssdgate.run.flash import UpdateTarget, flash_candidate
from ssdgate.run.health_check import check_error_log, check_kernel_log
from ssdgate.run.open_drive import OpenDrive
from ssdgate.run.stall_excerpts import around_worst_stalls
from ssdgate.text import printable
from ssdgate.verdict.gate import Gate, GateResults
from ssdgate.verdict.outcome import Finding, finding_of, findings_of_checks, settle_outcome

_PLOTTED_PEAKS = 10_000
STOPPED = "--stop-on-failure ended the run at the first failure"
STOPPED_NOTE = (
    "The drive was left as it was at the failure. --resume or `ssdgate recover` undoes the test's changes."
)


def _heat(trace: Trace) -> tuple[int | None, int | None]:
    samples = trace.temperatures
    hottest = max((each.celsius for each in samples if each.celsius is not None), default=None)
    return hottest, samples[-1].throttle_events if samples else None


def _workload_result(ran: WorkloadEvidence, test_started_s: float) -> WorkloadResult:
    trace = ran.trace
    assert trace
    peaks = trace.latency_peaks if ran.judged else worst_peaks(trace.latency_peaks, _PLOTTED_PEAKS)
    save_trace(ran.folder / "trace.json", dataclasses.replace(trace, latency_peaks=peaks))
    hottest, events = _heat(trace)
    return WorkloadResult(
        name=ran.load.name,
        judged=ran.judged,
        metrics=Metrics.of(trace),
        stalls=kept_stalls(trace.stalls),
        load=ran.load.as_recorded(),
        duration_s=trace.duration_s,
        steady_from_s=trace.steady_from_s,
        read_bytes=trace.read_bytes,
        written_bytes=trace.written_bytes,
        cpu_share=trace.cpu_share,
        mean_depth=trace.mean_depth,
        host_paced=trace.host_paced,
        trace=f"{ran.folder.name}/trace.json",
        directions=directions_of(trace),
        max_temperature_c=hottest,
        throttle_events=events,
        start_s=ran.started_s - test_started_s,
    )


def _badness(workload: WorkloadResult) -> tuple[float, float]:
    return workload.metrics.max_stall_s or 0, -(workload.metrics.min_iops or 0)


class CurrentTest:
    def __init__(
        self, opened: OpenDrive, planned: TestResult, requires: Sequence[str], state: str | None
    ) -> None:
        self._opened, self._channel = opened, opened.channel
        self._requires, self._state = requires, state or "any"
        self._body_ran = self._concluded = False
        self.result = planned.model_copy(deep=True)
        self.policy = opened.policy
        self.firmware = dataclasses.replace(opened.firmware, _in_test=self._update_target)
        self._gated = GateResults(on_failure=self._check_failed, beside_a_rate=self._heat_in_words)
        self.gate = Gate(opened.policy, planned.id, self._gated, opened.waivers)
        self.findings: list[Finding] = []
        self.uses_drive = False
        self._drive: Drive | None = None
        self._checked: CheckedDrive | None = None
        self._activity_before_body = 0
        backend = self._channel.backend
        self.result.evidence = evidence_folder(planned)
        self._evidence = Evidence(opened.folder / self.result.evidence, backend.address.node, backend.now())
        self._channel.evidence = self._evidence
        self._failure = FailureEvidence(opened, self._evidence, planned.id)
        self._channel.on_failure = self._failure.keep_drive_state
        if opened.console:
            opened.console.start()
        self._settings = Settings(self._channel, lambda: opened.interface)
        self._data: list[BaseModel] = []
        self.record = Record(self.result, self._evidence, self._data)
        self._kernel_lines_before = len(backend.kernel_messages())

    @contextmanager
    def _never_waived(self) -> Iterator[None]:
        """Around what is done for every test. A waiver covers the test's own checks."""
        try:
            yield
        except SsdgateError as error:
            self.findings.append(dataclasses.replace(finding_of(error), waivable=False))
            raise

    def _heat_in_words(self) -> str:
        latest = next((ran.trace for ran in reversed(self._evidence.loads) if ran.trace), None)
        hottest, events = _heat(latest) if latest else (None, None)
        events = max(0, (events or 0) - self._evidence.planned_throttle_events)
        throttled = f"The drive throttled {counted(events, 'time')}. Check its cooling." if events else ""
        return throttled if hottest is None else f"It was at up to {hottest} C. {throttled}".strip()

    def _check_failed(self, name: str, problems: Sequence[object]) -> None:
        self._failure.add_wrong_data(name, problems)
        if self._channel.workload_runs and not self._opened.stops_on_failure:
            return  # long logs would stall the workload that is being measured
        self.note_failure()
        if isinstance(self._channel.lost, Stopped):
            raise self._channel.lost

    def note_failure(self) -> None:
        """If the test has failed: keeps the drive's evidence, and with --stop-on-failure leaves it alone."""
        if self._concluded or self.verdict_so_far().outcome != "fail":
            return
        self._failure.keep_drive_state()
        if self._opened.stops_on_failure and not self.result.waived and not self._channel.lost:
            self._channel.lost = Stopped(STOPPED)
            self._evidence.note(STOPPED_NOTE)

    def note_error(self, error: BaseException) -> None:
        if isinstance(error, WrongData) and error not in self._evidence.errors:
            self._failure.add_wrong_data("", error.mismatches)

    def checked(self, drive: Drive) -> CheckedDrive:
        self._checked = CheckedDrive(drive, self._channel, self._opened.interface, self.policy)
        return self._checked

    def begin(self, *, whole_drive: bool = False) -> Drive:
        """For the `drive` fixture. With `whole_drive`, extra spare area would flatter the result."""
        self.uses_drive = True
        opened, seed = self._opened, f"{self._opened.seed} {self.result.id}"
        other = {"nvme", "sata"}.intersection(self._requires) - {self._channel.backend.address.interface}
        if other and (own := suite.of_test(self.result.id)) and own.small_tests:
            raise Unsupported(*other)
        with self._never_waived():
            drive = Drive(self._channel, opened.interface, seed, self.policy, self._settings, opened.host)
            opened.host.count_jobs(drive.region())
        self._channel.cycle_power, self._drive = partial(self._cycle_power, drive), drive
        self.result.health.before = self._read_health("before")
        self._evidence.throttle_events_before = self.result.health.before.throttle_events
        opened.health.begin(drive, self.gate, self.result.health.before)
        if opened.revision not in (None, drive.identity.firmware):
            raise BenchError(
                f"an earlier test left firmware {drive.identity.firmware} running, not {opened.revision}"
            )
        interfaces = [name for name in self.policy.plan.require if name in ("nvme", "sata")]
        drive.require(*interfaces, *self._requires)
        opened.interface.require_usable()
        small = self._channel.condition(SMALL_NAMESPACE)
        if small and (whole_drive or self._state == "steady") and not self.policy.plan.allow_small_namespace:
            self.doubt(str(small))
        with self._never_waived():
            prepare(drive, self._channel.fill_state, self._state, self.policy)
        # The test makes the same choices however much preconditioning it needed.
        drive.random.seed(f"{seed} body")
        self._activity_before_body = self._activity()
        return drive

    def _cycle_power(self, drive: Drive) -> bool:
        if self._channel.workload_runs:
            return False
        try:
            switch = self.switch()
        except (NotRun, Forbidden):
            return False
        drive.flush()
        self.power(drive, switch).cycle()
        return True

    def power(self, drive: Drive, switch: Switch) -> Power:
        return Power(drive, self._channel, switch, self.policy)

    def _update_target(self) -> UpdateTarget | None:
        if not (drive := self._drive):
            return None
        opened = self._opened
        return UpdateTarget(drive, self.gate, self._channel, opened.interface, self.policy, opened.health)

    def switch(self) -> Switch:
        """For the `power` fixture: the bench file's, a plugin's, or a simulated drive's own."""
        backend, switch = self._channel.backend, self._opened.switch
        serial = backend.address.serial
        if switch is None and (switch := self._opened.plugin_switch(serial)) is None:
            switch = backend.own_switch
        if switch is None:
            raise NotRun(
                f"{serial} has no power switch. Give power_off and power_on in a --bench file, "
                "or implement pytest_ssdgate_power_switch."
            )
        if not is_switch(switch):
            raise BenchError(f"pytest_ssdgate_power_switch returned {switch!r}, which lacks off() or on().")
        self._channel.guard.require(Effect.DESTRUCTIVE, all_namespaces=True)
        return switch

    def flash(self) -> None:
        """In place of a test's body and fixtures, for the run's first step."""
        try:
            flash_candidate(self.begin(), self.gate, self.firmware)
        except SsdgateError as error:
            self.findings.append(finding_of(error))
        # It measures nothing of the firmware: a run of this step alone does not pass.
        self._body_ran = True
        self.note_failure()
        self.end()

    def _read_health(self, label: str) -> Health:
        interface = self._opened.interface
        try:
            return interface.health(label)
        except DriveFailure as failure:
            if self._channel.lost:
                raise
            raise BenchError(f"SMART could not be read {label} the test: {failure}") from None

    def _activity(self) -> int:
        moved = (ran.trace.read_bytes + ran.trace.written_bytes for ran in self._evidence.loads if ran.trace)
        return self._evidence.commands + sum(map(bool, moved))

    def end_body(self) -> None:
        """Preconditioning and the unasked SMART readings are no measurement."""
        self._body_ran = True
        checked = any(check.value is not None for check in self._gated.checks)
        active = self._activity() > self._activity_before_body and not self._gated.figures
        self.result.measured = self.uses_drive and (checked or active)
        if not self._gated.saw_stall and not self.findings:
            self._doubt_long_host_gaps()
        if self._gated.saw_stall and self.policy.host.require_full_load:
            for ran in self._evidence.loads:
                if ran.judged and ran.trace and ran.trace.host_paced:
                    self.doubt(f"{ran.load.name!r} did not load the drive fully. {ran.trace.pace_doubt}")
        if self._checked and not self.findings and (unchecked := self._checked.doubt()):
            self.doubt(unchecked)

    def _doubt_long_host_gaps(self) -> None:
        """A plain `assert` on a trace knows no limit, so the policy's general one stands in."""
        limit = self.policy.stalls.max_stall
        for ran in self._evidence.loads:
            if ran.judged and ran.trace and limit is not None:
                check = judge("stalls.max_stall", ran.trace.max_stall, "<=", limit, "s")
                if check.passed is None:
                    self._gated.checks.append(check)

    def end(self) -> None:
        """For the `drive` fixture, whatever became of the test."""
        health, watch, drive = self.result.health, self._opened.health, self._drive
        if drive and health.before and not self._channel.lost and not self._concluded:
            with suppress(SsdgateError), self._never_waived():
                health.after = self._read_health("after")
                watch.note_lag(self._evidence, health.before, health.after)
                if self.result.id == self._opened.last_test and watch.wait_for_late_counters(drive):
                    health.after = self._read_health("after")
                self._check_logs(watch.end(drive, self.gate, self._gated.checks, health.after))

    def _check_logs(self, fresh_errors: range | None) -> None:
        interface, evidence = self._opened.interface, self._evidence
        lines = list(enumerate(self._channel.backend.kernel_messages()))[self._kernel_lines_before :]
        check_kernel_log(self.gate, [text for at, (_, text) in lines if at not in evidence.own_kernel_lines])
        if fresh_errors is not None and "error-log" in interface.capabilities:
            if fresh_errors:
                interface.errors()
            check_error_log(self.gate, fresh_errors, evidence)

    def _put_back(self) -> None:
        opened = self._opened
        if self._drive and not self._channel.lost:
            with suppress(SsdgateError), self._never_waived():
                self._settings.put_back()
                if self._evidence.interrupts_commands:  # a drive starts with its default settings
                    opened.restore_write_cache()
                    if (link := self._channel.backend.bench()["link"]) != opened.bench["link"]:
                        self._evidence.note(f"The link is now {link}, and was {opened.bench['link']}.")

    def doubt(self, reason: str) -> None:
        self.findings.append(Finding("inconclusive", reason))

    def keep(self, name: str, text: str) -> None:
        self._evidence.keep(name, text.encode(errors="backslashreplace"))

    def verdict_so_far(self) -> TestResult:
        errors = [*self._evidence.errors, *filter(None, [self._channel.lost])]
        findings = [*self.findings, *map(finding_of, errors), *findings_of_checks(self._gated.checks)]
        findings = [finding for finding in findings if finding.reason != STOPPED]
        self.result.checks, self.result.figures = list(self._gated.checks), list(self._gated.figures)
        settle_outcome(self.result, findings, self.policy.plan, self._opened.waivers)
        return self.result

    def conclude(self) -> TestResult:
        result, evidence, backend = self.result, self._evidence, self._channel.backend
        self.note_failure()
        self._put_back()
        # After an interruption, pytest tears the fixtures down only when the session ends.
        self._concluded = True
        self._channel.evidence = Evidence(None, backend.address.node, backend.now())
        if not self._body_ran and self.verdict_so_far().outcome == "pass":
            self.doubt("the body of the test never ran")
        result.duration_s = backend.now() - evidence.started_s
        for model in self._data:
            result.keep_suite_data(model.model_dump(mode="json"))
        result.firmware_updates = evidence.updates
        result.erase_method, result.notes = evidence.erase_method, evidence.notes
        try:
            lines = backend.kernel_messages()[self._kernel_lines_before :]
            stamped = (f"{at - evidence.started_s:.3f} {evidence.utc(at)} {text}\n" for at, text in lines)
            self.keep("kernel.log", "".join(stamped))
            if console := self._opened.console:
                said = (f"{utc(unix_s)} {printable(text)}\n" for unix_s, text in console.take())
                self.keep("console.log", "".join(said))
            for error in evidence.errors:
                self._failure.add_wrong_data("", error.mismatches if isinstance(error, WrongData) else ())
            self._failure.keep_wrong_data()
            result.workloads = [
                _workload_result(ran, evidence.started_s) for ran in evidence.loads if ran.trace
            ]
            for ran in evidence.loads:
                if ran.judged and ran.trace and ran.trace.mostly_left_out:
                    evidence.note(
                        f"The host paused {ran.load.name!r} in most of its seconds, so it has no rates. "
                        "Run fewer drives or other programs on it at once."
                    )
                if ran.trace and ran.trace.drive_stalls:
                    kernel = [(at - ran.started_s, text) for at, text in lines]
                    commands = evidence.sent_since(ran.started_s)
                    for name, text in around_worst_stalls(ran.trace, commands, kernel):
                        self.keep(f"{ran.folder.name}/{name}", text)
            evidence.close()
        except OSError as error:
            self.doubt(f"the evidence could not be kept: {error.strerror}")
        result.written_bytes = evidence.written_bytes + sum(each.written_bytes for each in result.workloads)
        if judged := [workload for workload in result.workloads if workload.judged]:
            worst = max(judged, key=_badness)
            result.metrics, result.stalls = worst.metrics, worst.stalls
        return self.verdict_so_far()
