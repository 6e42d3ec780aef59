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

from ssdgate.bench.file import DriveSlot
from ssdgate.errors import Refused, SsdgateError
from ssdgate.record.model import DriveResult, TestResult
from ssdgate.record.verdict import EXIT_REFUSED
from ssdgate.report.console import open_console, say
from ssdgate.report.progress import ProgressDisplay
from ssdgate.report.summary import print_summary
from ssdgate.report.wording import describe_drive
from ssdgate.report.write import write_reports
from ssdgate.run.coordinator import Coordinator
from ssdgate.run.run_options import DrivePlan, TestsToRun
from ssdgate.streams import open_output
from ssdgate.text import printable

from .arguments import open_coordinator, slots_of
from .drive_run import DriveRun
from .signals import ignore_interruptions


class _LocalClient:
    def __init__(self, coordinator: Coordinator, slot: DriveSlot, console: Console) -> None:
        self._coordinator, self._slot = coordinator, slot
        self._display = ProgressDisplay(console)

    def admit(self, drive_plan: DrivePlan) -> TestsToRun:
        return self._coordinator.admit(self._slot, drive_plan)

    def begin(self) -> None:
        run_options = self._coordinator.run_options
        (drive,) = self._coordinator.begin([self._slot])
        self.say(f"{describe_drive(drive)}; policy {run_options.policy.name}; seed {run_options.seed}")

    def starting(self, test: TestResult) -> None:
        self._coordinator.starting(test)
        self.say(test.id)

    def ended(self, result: TestResult, drive: DriveResult) -> None:
        self._coordinator.ended(result, drive)
        self._display.line(f"  {result.outcome}", result.outcome)

    def progress(self, phase: str, left_s: float | None, iops: float | None) -> None:
        self._display.update(phase, left_s, iops)

    def say(self, text: str) -> None:
        self._display.line(text)


def _complain(problem: object) -> None:
    print(f"ssdgate: {printable(str(problem))}", file=sys.stderr)


def _conclude(
    coordinator: Coordinator, console: Console, *, completed: bool, refusal: Refused | None
) -> None:
    if coordinator.writer is None:
        if refusal:
            raise refusal
        return
    if coordinator.earlier and not coordinator.has_work:
        say(console, "No test was left to run.")
    run = coordinator.finish(completed=completed)
    try:
        write_reports(run, coordinator.baselines)
    except (OSError, Refused) as error:
        _complain(f"the report could not be written: {error}. `ssdgate report` builds it again.")
    if refusal and run.record.verdict != "fail":
        raise refusal
    shown = Path(os.path.relpath(run.folder))
    shown = run.folder if ".." in shown.parts else shown
    print_summary(console, run.record, shown)
    if any(test.interrupted for test in run.record.tests) or not run.record.finished:
        command = shlex.join(["ssdgate", "run", "--resume", str(shown), *coordinator.permissions])
        say(console, f"To go on: {command}")
    if coordinator.writer.trouble:
        _complain(f"{coordinator.writer.trouble}. Make room, then resume the run.")


def _run_pytest(config: pytest.Config) -> object:
    try:
        code = config.hook.pytest_cmdline_main(config=config)
        ignore_interruptions()
    except KeyboardInterrupt:  # pytest lets it through while it tidies up
        code = pytest.ExitCode.INTERRUPTED
        ignore_interruptions()
    return code


def _run(config: pytest.Config, set_exit_code: Callable[[int], None]) -> None:
    slots = slots_of(config)
    coordinator = open_coordinator(config, set_exit_code)
    # A descriptor of our own, which pytest's capturing does not redirect.
    console = open_console(open_output(os.dup(1)))
    with contextlib.ExitStack() as stack:
        if len(slots) == 1 and not slots[0].host:
            opened = stack.enter_context(contextlib.closing(coordinator.run_options.open(slots[0])))
            client = _LocalClient(coordinator, slots[0], console)
            run: Any = DriveRun(config, opened, client, only_plan=coordinator.run_options.only_plan)
        else:
            from .lot.controller import LotController

            run = LotController(config, coordinator, slots, console)
        code = _run_pytest(config)
        completed = run.completed and code != pytest.ExitCode.INTERNAL_ERROR
        if code == pytest.ExitCode.USAGE_ERROR and not coordinator.writer:
            set_exit_code(EXIT_REFUSED)
            return
        if isinstance(run, DriveRun) and run.stop_reason:
            coordinator.cut_off(slots[0], run.stop_reason)
        _conclude(coordinator, console, completed=completed, refusal=run.refusal)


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
