"""One run, of one drive in this process or of a lot on xdist's workers, to its verdict."""

import contextlib
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from rich.console import Console

from ssdgate.errors import Refused, SsdgateError
from ssdgate.record.model import DriveResult, TestResult
from ssdgate.record.verdict import EXIT_REFUSED
from ssdgate.report.console import open_console, say
from ssdgate.report.files import write_reports
from ssdgate.report.progress import ProgressDisplay
from ssdgate.report.summary import describe_drive, print_summary
from ssdgate.station.bench_file import Seat
from ssdgate.station.ledger import Ledger
from ssdgate.station.request import Admission, Offer
from ssdgate.streams import open_output
from ssdgate.text import printable

from .drive_run import DriveRun
from .opening import open_ledger, seats_of
from .supervisor import ignore_interruptions


class _OwnClerk:
    def __init__(self, ledger: Ledger, seat: Seat, console: Console) -> None:
        self._ledger, self._seat = ledger, seat
        self._display = ProgressDisplay(console)

    def admit(self, offer: Offer) -> Admission:
        return self._ledger.admit(self._seat, offer)

    def begin(self) -> None:
        request = self._ledger.request
        (drive,) = self._ledger.begin([self._seat])
        self.say(f"{describe_drive(drive)}; policy {request.policy.name}; seed {request.seed}")

    def starting(self, test: TestResult) -> None:
        self._ledger.starting(test)
        self.say(test.id)

    def ended(self, result: TestResult, drive: DriveResult) -> None:
        self._ledger.ended(result, drive)
        self._display.line(f"  {result.outcome}", result.outcome)

    def progress(self, phase: str, left_s: float | None, iops: float | None) -> None:
        self._display.update(phase, left_s, iops)

    def say(self, text: str) -> None:
        self._display.line(text)


def _complain(problem: object) -> None:
    print(f"ssdgate: {printable(str(problem))}", file=sys.stderr)


def _conclude(ledger: Ledger, console: Console, *, completed: bool, refusal: Refused | None) -> None:
    if ledger.recorder is None:
        if refusal:
            raise refusal
        return
    if ledger.earlier and not ledger.has_work:
        say(console, "No test was left to run.")
    run = ledger.finish(completed=completed)
    try:
        write_reports(run, ledger.baselines)
    except (OSError, Refused) as error:
        _complain(f"the report could not be written: {error}. `ssdgate report` builds it again.")
    if refusal and run.record.verdict != "fail":
        raise refusal
    shown = Path(os.path.relpath(run.folder))
    shown = run.folder if ".." in shown.parts else shown
    print_summary(console, run.record, shown)
    if any(test.interrupted for test in run.record.tests) or not run.record.finished:
        say(
            console,
            f"To go on: {shlex.join(['ssdgate', 'run', '--resume', str(shown), *ledger.permissions])}",
        )
    if ledger.recorder.trouble:
        _complain(f"{ledger.recorder.trouble}. Make room, then resume the run.")


def _run_pytest(config: pytest.Config) -> object:
    try:
        code = config.hook.pytest_cmdline_main(config=config)
        ignore_interruptions()
    except KeyboardInterrupt:  # pytest lets it through while it tidies up
        code = pytest.ExitCode.INTERRUPTED
        ignore_interruptions()
    return code


def _run(config: pytest.Config, set_exit_code: Callable[[int], None]) -> None:
    seats = seats_of(config)
    ledger = open_ledger(config, set_exit_code)
    # A descriptor of our own, which pytest's capturing does not redirect.
    console = open_console(open_output(os.dup(1)))
    with contextlib.ExitStack() as stack:
        if len(seats) == 1 and not seats[0].host:
            station = stack.enter_context(contextlib.closing(ledger.request.open(seats[0])))
            clerk = _OwnClerk(ledger, seats[0], console)
            run: Any = DriveRun(config, station, clerk, only_plan=ledger.request.only_plan)
        else:
            from .lot import Lot

            run = Lot(config, ledger, seats, console)
        code = _run_pytest(config)
        completed = run.completed and code != pytest.ExitCode.INTERNAL_ERROR
        if code == pytest.ExitCode.USAGE_ERROR and not ledger.recorder:
            return set_exit_code(EXIT_REFUSED)
        if isinstance(run, DriveRun) and run.stop_reason:
            ledger.cut_off(seats[0], run.stop_reason)
        _conclude(ledger, console, completed=completed, refusal=run.refusal)
    return None


def run_session(config: pytest.Config, set_exit_code: Callable[[int], None]) -> None:
    """The exit code is set as soon as it is known, in case this process dies."""
    try:
        _run(config, set_exit_code)
    except SsdgateError as error:
        _complain(error)
        set_exit_code(error.exit_code)
    except pytest.UsageError as error:
        _complain("\n".join(map(str, error.args)))
        set_exit_code(EXIT_REFUSED)
