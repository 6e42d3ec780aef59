"""One run: refuse what is wrong before the first write, run the tests, and leave a record and a verdict."""

import contextlib
import os
import shlex
import sys
from collections.abc import Callable, Generator, Sequence
from datetime import datetime, timezone
from importlib import metadata
from pathlib import Path

import pytest

from ssdgate import options
from ssdgate.errors import Refused, SsdgateError
from ssdgate.policy.model import resolved
from ssdgate.record.model import RunComparison, RunRecord, TestResult
from ssdgate.record.stored import StoredRun, open_run
from ssdgate.record.verdict import EXIT_CODES, EXIT_REFUSED
from ssdgate.report.console import open_console
from ssdgate.report.files import write_reports
from ssdgate.report.progress import ProgressDisplay
from ssdgate.report.summary import describe_drive, print_summary
from ssdgate.station.outcome import use_of
from ssdgate.station.recorder import NOT_REACHED, Recorder
from ssdgate.station.station import Station
from ssdgate.text import printable

from .dry_run import print_plan
from .opening import open_station
from .selection import OPT_INS, Selection
from .trials import FLASH, Trials

_FIXTURES = (
    *(f"ssdgate.fixtures.{name}" for name in ("drive", "gate", "power", "pts")),
    "ssdgate.plugins.fio_jobs",
)


class Run:
    def __init__(
        self, station: Station, targets: Sequence[str], set_exit_code: Callable[[int], None]
    ) -> None:
        self._station, self._set_exit_code = station, set_exit_code
        self.selection = Selection(station.policy, targets)
        # A descriptor of our own, which pytest's capturing does not redirect.
        self._console = open_console(os.fdopen(os.dup(1), "w", errors="backslashreplace"))
        self._display = ProgressDisplay(self._console)
        station.channel.show_progress = self._display.update
        self._recorder: Recorder | None = None
        self.trials = Trials(station, self._starting, self._ended)
        self._refusal: Refused | None = None
        self._completed = False
        self._options: list[str] = []
        self._baselines: list[StoredRun] = []

    @pytest.hookimpl(tryfirst=True, specname="pytest_runtestloop")
    def pytest_runtestloop_preflight(self, session: pytest.Session) -> bool | None:
        try:
            self._begin(session)
        except Refused as refusal:
            self._refusal = refusal
        if not self._recorder or (self._station.firmware.candidate and not self.trials.flash()):
            return True
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._session = session
        try:
            done = yield
        except session.Failed:
            self._completed = True  # stopped on purpose: the tests that were left say so themselves
            raise
        except KeyboardInterrupt:
            return True  # the summary says so; pytest would add a traceback
        self._completed = True
        return done

    def _begin(self, session: pytest.Session) -> None:
        station, selected = self._station, self.selection.of(session.items)
        left_out = {
            t.id: OPT_INS[t.opt_in] for t in selected.values() if t.opt_in and not station.opted_in(t.opt_in)
        }
        selected = {item: test for item, test in selected.items() if test.id not in left_out}
        session.items[:] = selected
        given = session.config.option
        planned = [FLASH] * bool(station.firmware.candidate) + list(selected.values())
        station.require_right_firmware()
        self._baselines = [open_run(folder) for folder in given.ssdgate_baseline or ()]
        if given.ssdgate_dry_run or given.collectonly:
            print_plan(self._console, station, planned, left_out)
            if given.ssdgate_dry_run:
                self._set_exit_code(0)
            return
        self._options = options.to_repeat(given, station.seed)
        station.require_permitted(
            writes=any(test.state for test in selected.values()),
            erases=any(test.erases for test in selected.values()),
            opt_ins={test.opt_in for test in selected.values() if test.opt_in},
        )
        self.trials.selected = selected
        drive = station.describe()
        tests = [self.trials.planned(test).model_copy(update={"reason": NOT_REACHED}) for test in planned]
        tests += [
            TestResult(
                id=name, suite=Path(name).stem, drive=drive.serial, outcome="inconclusive", reason=reason
            )
            for name, reason in self.selection.skipped_files
        ]
        record = RunRecord(
            partial=self.selection.is_partial(session.config),
            seed=station.seed,
            started=datetime.now(timezone.utc).isoformat(timespec="seconds"),
            version=metadata.version("pytest-ssdgate"),
            policy=resolved(station.policy),
            bench=station.bench,
            drives=[drive],
            tests=tests,
            left_out=left_out,
        )
        if self._baselines:
            # Imported on need: the statistics are slow to load.
            from ssdgate.comparison.compare import require_comparable

            require_comparable(self._baselines, record)
        self._recorder = Recorder(station.folder, record)
        self._display.line(f"{describe_drive(drive)}; policy {station.policy.name}; seed {station.seed}")

    def _starting(self, test: TestResult) -> None:
        assert self._recorder
        self._recorder.starting(test)
        self._display.line(test.id)

    def _ended(self, result: TestResult) -> None:
        assert self._recorder
        result.repeat = shlex.join(
            ["ssdgate", "run", "firmware" if result.id == FLASH.id else result.id, *self._options]
        )
        if result.id == FLASH.id:
            drive, image = self._station.describe(), self._station.firmware.candidate
            drive.firmware_sha256 = image.sha256 if image and self._station.revision else None
            self._recorder.record.drives = [drive]
        self._recorder.add(result)
        self._set_exit_code(EXIT_CODES[self._recorder.record.verdict])
        self._display.line(f"  {result.outcome}", result.outcome)
        if self._recorder.trouble:
            self._session.shouldfail = self._recorder.trouble

    def _compare(self, run: StoredRun) -> RunComparison:
        from ssdgate.comparison.compare import compare

        try:
            return compare(self._baselines, run, self._station.policy.compare)
        except Refused as refusal:
            # Too late to refuse, and the run itself must not be lost.
            names = [str(baseline.folder) for baseline in self._baselines]
            return RunComparison(verdict="inconclusive", reason=str(refusal), baselines=names, changes=[])

    def conclude(self, pytest_code: int) -> None:
        refusal = self._refusal or self.trials.refusal
        if self._recorder is None:
            if refusal:
                raise refusal
            if pytest_code == pytest.ExitCode.USAGE_ERROR:
                self._set_exit_code(EXIT_REFUSED)
            return
        recorder = self._recorder
        record, serial = recorder.record, self._station.channel.backend.address.serial
        record.waivers = [use_of(waiver, serial, record.tests) for waiver in self._station.waivers]
        run = StoredRun(recorder.folder, record)
        if self._baselines and self._completed:
            record.comparison = self._compare(run)
        recorder.finish(completed=self._completed and pytest_code != pytest.ExitCode.INTERNAL_ERROR)
        self._set_exit_code(EXIT_CODES[recorder.record.verdict])
        try:
            write_reports(run, self._baselines)
        except (OSError, Refused) as error:
            _complain(f"the report could not be written: {error}. `ssdgate report` builds it again.")
        shown = Path(os.path.relpath(recorder.folder))
        if refusal and recorder.record.verdict != "fail":
            raise refusal
        with contextlib.suppress(OSError):  # the terminal may be gone
            print_summary(self._console, recorder.record, recorder.folder if ".." in shown.parts else shown)
        if recorder.trouble:
            _complain(recorder.trouble)


def _complain(problem: object) -> None:
    print(f"ssdgate: {printable(str(problem))}", file=sys.stderr)


def run_session(config: pytest.Config, set_exit_code: Callable[[int], None]) -> None:
    """The exit code is set as soon as it is known, in case this process dies."""
    targets = list(config.args)
    try:
        with contextlib.closing(open_station(config)) as station:
            run = Run(station, targets, set_exit_code)
            config.pluginmanager.register(run, "ssdgate-run")
            config.pluginmanager.register(run.selection, "ssdgate-selection")
            config.pluginmanager.register(run.trials, "ssdgate-trials")
            for fixtures in _FIXTURES:
                config.pluginmanager.import_plugin(fixtures)
            run.conclude(config.hook.pytest_cmdline_main(config=config))
    except SsdgateError as error:
        _complain(error)
        set_exit_code(error.exit_code)
    except pytest.UsageError as error:
        _complain("\n".join(map(str, error.args)))
        set_exit_code(EXIT_REFUSED)
