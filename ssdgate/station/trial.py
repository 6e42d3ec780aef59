"""One test on one drive, from SMART before to its result."""

import dataclasses
from collections.abc import Callable, Sequence

from ssdgate.backend import Switch
from ssdgate.drive.drive import Drive
from ssdgate.drive.evidence import Evidence, RanLoad
from ssdgate.drive.states import prepare
from ssdgate.drive.switch import CommandSwitch
from ssdgate.errors import BenchError, DriveFailure, NotRun, SsdgateError
from ssdgate.health.snapshot import Health
from ssdgate.protocol.commands import Effect
from ssdgate.record.checks import judge
from ssdgate.record.folder import evidence_folder, save_trace
from ssdgate.record.model import Metrics, TestResult, WorkloadResult
from ssdgate.station.excerpts import around_worst_stalls
from ssdgate.station.flashing import flash_candidate
from ssdgate.station.gate import Gate
from ssdgate.station.health_check import hold_error_log, hold_health, hold_kernel_log
from ssdgate.station.outcome import Finding, finding_of, findings_of_checks, settle_outcome
from ssdgate.station.station import Station


def _workload_result(ran: RanLoad) -> WorkloadResult:
    trace = ran.trace
    assert trace
    save_trace(ran.folder / "trace.json", trace)
    return WorkloadResult(
        name=ran.load.name,
        judged=ran.judged,
        metrics=Metrics.of(trace),
        stalls=list(trace.stalls),
        load=dataclasses.asdict(ran.load),
        duration_s=trace.duration_s,
        steady_from_s=trace.steady_from_s,
        read_bytes=trace.read_bytes,
        written_bytes=trace.written_bytes,
        cpu_share=trace.cpu_share,
        mean_depth=trace.mean_depth,
        host_paced=trace.host_paced,
        trace=f"{ran.folder.name}/trace.json",
    )


def _badness(workload: WorkloadResult) -> tuple[float, float]:
    return workload.metrics.max_stall_s or 0, -(workload.metrics.min_iops or 0)


class Trial:
    def __init__(
        self, station: Station, planned: TestResult, requires: Sequence[str], state: str | None
    ) -> None:
        self._station, self._channel = station, station.channel
        self._requires, self._state = requires, state or "any"
        self._body_ran = self._concluded = False
        self.result = planned.model_copy(deep=True)
        self.policy = station.policy
        self.firmware = station.firmware
        self.gate = Gate(station.policy, planned.id)
        self.findings: list[Finding] = []
        self.uses_drive = False
        self._activity_before_body = 0
        backend = self._channel.backend
        self.result.evidence = evidence_folder(planned)
        self._evidence = Evidence(station.folder / self.result.evidence, backend.address.node, backend.now())
        self._channel.evidence = self._evidence
        self._kernel_lines_before = len(backend.kernel_messages())

    def begin(self) -> Drive:
        """For the `drive` fixture."""
        self.uses_drive = True
        station = self._station
        drive = Drive(self._channel, station.side, f"{station.seed} {self.result.id}")
        self.result.health.before = self._read_health("before")
        if station.revision not in (None, drive.identity.firmware):
            raise BenchError(
                f"an earlier test left firmware {drive.identity.firmware} running, not {station.revision}"
            )
        interfaces = [name for name in self.policy.plan.require if name in ("nvme", "sata")]
        drive.require(*interfaces, *self._requires)
        station.side.require_usable()
        prepare(drive, self._channel.history, self._state, self.policy)
        # The test makes the same choices however much preparation it needed.
        drive.random.seed(f"{station.seed} {self.result.id} body")
        self._activity_before_body = self._activity()
        return drive

    def switch(self, ask_plugins: Callable[[str], Switch | None] = lambda _: None) -> Switch:
        """For the `power` fixture: the bench file's, a plugin's, or a simulated drive's own."""
        backend, commands = self._channel.backend, self._station.switch
        serial = backend.address.serial
        switch: Switch | None
        if commands:
            switch = CommandSwitch(commands, serial, self.policy.powerloss.switch_deadline)
        elif (switch := ask_plugins(serial)) is None:
            switch = backend.own_switch
        if switch is None:
            raise NotRun(
                f"{serial} has no power switch. Give power_off and power_on in a --bench file, "
                "or implement pytest_ssdgate_power_switch."
            )
        if not all(callable(getattr(switch, way, None)) for way in ("off", "on")):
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
        self.end()

    def _read_health(self, label: str) -> Health:
        side = self._station.side
        try:
            return side.health(label)
        except DriveFailure as failure:
            if self._channel.lost:
                raise
            raise BenchError(f"SMART could not be read {label} the test: {failure}") from None

    def _activity(self) -> int:
        moved = (ran.trace.read_bytes + ran.trace.written_bytes for ran in self._evidence.loads if ran.trace)
        return self._evidence.commands + sum(map(bool, moved))

    def end_body(self) -> None:
        """Preparation and the unasked SMART readings are no measurement."""
        self._body_ran = True
        checked = any(check.value is not None for check in self.gate._checks)
        active = self._activity() > self._activity_before_body and not self.gate._figures
        self.result.measured = self.uses_drive and (checked or active)
        if not self.gate._saw_stall and not self.findings:
            self._doubt_long_host_gaps()

    def _doubt_long_host_gaps(self) -> None:
        """A plain `assert` on a trace knows no limit, so the policy's general one stands in."""
        limit = self.policy.stalls.max_stall
        for ran in self._evidence.loads:
            if ran.judged and ran.trace and limit is not None:
                check = judge("stalls.max_stall", ran.trace.max_stall, "<=", limit, "s")
                if check.passed is None:
                    self.gate._checks.append(check)

    def end(self) -> None:
        """For the `drive` fixture, whatever became of the test."""
        health = self.result.health
        if health.before and not self._channel.lost and not self._concluded:
            try:
                health.after = self._read_health("after")
                cuts, wear = self._evidence.power_cuts, self._evidence.planned_wear_percent
                hold_health(self.gate, health.before, health.after, cuts=cuts, wear_percent=wear)
                self._hold_logs(health.before.error_log_entries, health.after.error_log_entries)
            except SsdgateError as error:
                self.findings.append(finding_of(error))

    def _hold_logs(self, errors_before: int | None, errors_after: int | None) -> None:
        side, evidence = self._station.side, self._evidence
        lines = list(enumerate(self._channel.backend.kernel_messages()))[self._kernel_lines_before :]
        hold_kernel_log(self.gate, [text for at, (_, text) in lines if at not in evidence.own_kernel_lines])
        if errors_before is not None and errors_after is not None and "error-log" in side.capabilities:
            fresh = range(errors_before + 1, min(errors_after, errors_before + 2**32) + 1)
            hold_error_log(self.gate, fresh, side.errors() if fresh else [], evidence.expected_failures)

    def _restore_write_cache(self) -> None:
        on, self._channel.write_cache_to_restore = self._channel.write_cache_to_restore, None
        if on is not None and not self._channel.lost:
            try:
                self._channel.send(self._station.side.set_write_cache(on))
            except SsdgateError as error:
                self.findings.append(finding_of(error))

    def keep(self, name: str, text: str) -> None:
        self._evidence.keep(name, text.encode(errors="backslashreplace"))

    def verdict_so_far(self) -> TestResult:
        errors = [*self._evidence.errors, *filter(None, [self._channel.lost])]
        findings = [*self.findings, *map(finding_of, errors), *findings_of_checks(self.gate._checks)]
        self.result.checks, self.result.figures = list(self.gate._checks), list(self.gate._figures)
        settle_outcome(self.result, findings, self.policy.plan, self._station.waivers)
        return self.result

    def conclude(self) -> TestResult:
        result, evidence, backend = self.result, self._evidence, self._channel.backend
        self._restore_write_cache()
        # After an interruption, pytest tears the fixtures down only when the session ends.
        self._concluded = True
        self._channel.evidence = Evidence(None, backend.address.node, backend.now())
        if not self._body_ran and self.verdict_so_far().outcome == "pass":
            self.findings.append(Finding("inconclusive", "the body of the test never ran"))
        result.duration_s = backend.now() - evidence.started_s
        result.firmware_updates = evidence.updates
        result.erase_method, result.notes = evidence.erase_method, evidence.notes
        try:
            lines = backend.kernel_messages()[self._kernel_lines_before :]
            self.keep("kernel.log", "".join(f"{at - evidence.started_s:.3f} {text}\n" for at, text in lines))
            result.workloads = [_workload_result(ran) for ran in evidence.loads if ran.trace]
            for ran in evidence.loads:
                if ran.judged and ran.trace and ran.trace.mostly_left_out:
                    evidence.note(
                        f"The host paused {ran.load.name!r} in most of its seconds, so it has no rates. "
                        "Run fewer drives or other programs on it at once."
                    )
                if ran.trace and ran.trace.drive_stalls:
                    kernel = [(at - ran.started_s, text) for at, text in lines]
                    for name, text in around_worst_stalls(
                        ran.trace, evidence.sent_since(ran.started_s), kernel
                    ):
                        self.keep(f"{ran.folder.name}/{name}", text)
            evidence.close()
        except OSError as error:
            self.findings.append(Finding("inconclusive", f"the evidence could not be kept: {error.strerror}"))
        result.written_bytes = evidence.written_bytes + sum(each.written_bytes for each in result.workloads)
        if judged := [workload for workload in result.workloads if workload.judged]:
            worst = max(judged, key=_badness)
            result.metrics, result.stalls = worst.metrics, worst.stalls
        return self.verdict_so_far()
