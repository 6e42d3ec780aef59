"""One drive's part of a run: refuse what is wrong before the first write, then run its tests."""

import io
from collections.abc import Generator, Iterable

import pytest

from ssdgate import FioJob, registry
from ssdgate.errors import CannotRecord, Refused, SsdgateError
from ssdgate.record.model import DriveResult, TestResult
from ssdgate.report.console import open_console
from ssdgate.run.open_drive import OpenDrive
from ssdgate.run.record_writer import NOT_REACHED
from ssdgate.run.run_options import CoordinatorClient, DrivePlan, TestsToRun
from ssdgate.text import one_line

from .arguments import expand_targets
from .collection import Selected, Selection, opt_ins
from .dry_run import print_plan, region_of
from .fio_jobs import VARIABLES
from .outcomes import FLASH, Outcomes

_PLUGINS = (
    *(f"ssdgate.fixtures.{name}" for name in ("checked", "drive", "gate", "power", "record")),
    *(f"ssdgate.plugins.{name}" for name in ("fio_jobs", "suite_files")),
)
# `return a == b`, and an assertion in a thread: pytest only warns, and the test would pass.
_LOST_CHECKS = ("PytestReturnNotNoneWarning", "PytestUnhandledThreadExceptionWarning")


def register(config: pytest.Config, *plugins: object) -> None:
    """These, with the fixtures and the collectors."""
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"ssdgate-{type(plugin).__name__}")
    for name in _PLUGINS:
        config.pluginmanager.import_plugin(name)
    for warning in _LOST_CHECKS:
        if hasattr(pytest, warning):
            config.addinivalue_line("filterwarnings", f"error::pytest.{warning}")


class DriveRun:
    def __init__(
        self, config: pytest.Config, opened: OpenDrive, client: CoordinatorClient, *, only_plan: bool
    ) -> None:
        if not __debug__:
            raise Refused("Python runs with -O, which drops assertions. Unset PYTHONOPTIMIZE.")
        self._opened, self._client, self._only_plan = opened, client, only_plan
        self._selection = Selection(opened.policy, list(config.args))
        self._outcomes = Outcomes(opened, client.starting, self._ended)
        self._flashes = False
        self._refusal: Refused | None = None
        self._to_run: TestsToRun | None = None
        self.completed = False
        """It came to its end, or stopped on purpose: the tests that were left say so themselves."""
        self.stop_reason = ""
        opened.channel.show_progress = client.progress
        # Not an item's own hooks: the built-in suites lie outside every conftest.py's folder.
        opened.plugin_switch = lambda serial: config.hook.pytest_ssdgate_power_switch(serial=serial)
        config.stash[VARIABLES] = opened.job_variables
        self._said: set[str] = set()
        expand_targets(config, opened.policy)
        register(config, self, self._selection, self._outcomes)

    @property
    def refusal(self) -> Refused | None:
        return self._refusal or self._outcomes.refusal

    # Not earlier, when plugins still deselect; not later, when xdist has counted the items.
    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items, session.items = session.items, []
        try:
            self._outcomes.selected = self._admitted(session.config, self._selection.of(items))
        except Refused as refusal:
            self._refusal = refusal
        session.items = list(self._outcomes.selected)

    def _admitted(
        self, config: pytest.Config, selected: dict[pytest.Item, Selected]
    ) -> dict[pytest.Item, Selected]:
        opened, selection = self._opened, self._selection
        left_out = {
            test.id: opt_ins()[opt_in]
            for test in selected.values()
            for opt_in in reversed(test.opt_ins)
            if not opened.opted_in(opt_in) and not selection.asks_for(test, opt_in)
        }
        planned = [FLASH] if opened.firmware.candidate else []
        planned += [test for test in selected.values() if test.id not in left_out]
        drive = opened.survey(recovers=not self._only_plan)
        tests = [self._outcomes.planned(test).model_copy(update={"reason": NOT_REACHED}) for test in planned]
        tests += selection.skipped(drive.serial)
        drive_plan = DrivePlan(
            drive=drive,
            tests=tests,
            left_out=left_out,
            partial=selection.is_partial(config),
            plugins=registry.used(),
        )
        to_run = self._client.admit(drive_plan)
        pending = [test for test in planned if test.id in to_run.pending]
        self._flashes = FLASH in pending
        if pending or not to_run.resumed:
            self._require_ready(drive)
            opened.require_right_firmware(flashes=self._flashes)
        self._check_jobs([test.job for test in pending if test.job], drive)
        if self._only_plan:
            print_plan(open_console(text := io.StringIO()), opened, pending, left_out)
            self._client.say(text.getvalue().rstrip())
            return {}
        opened.require_permitted(
            writes=any(test.state for test in pending),
            prepares=any(test.state not in (None, "any") for test in pending),
            erases=any(test.erases for test in pending),
            all_namespaces=any(test.all_namespaces for test in pending),
            opt_ins={opt_in for test in pending for opt_in in test.opt_ins},
        )
        if pending:
            self._to_run, opened.last_test = to_run, pending[-1].id
        return {item: test for item, test in selected.items() if test in pending}

    def _require_ready(self, drive: DriveResult) -> None:
        if blocking := [str(condition) for condition in drive.conditions if condition.blocks]:
            raise Refused(" Also, ".join(blocking))
        for condition in drive.conditions:
            self._client.say(one_line(f"Warning for {drive.serial}: {condition}"))

    def _check_jobs(self, jobs: list[FioJob], drive: DriveResult) -> None:
        """Against the drive and the host. A drive that cannot give its size fails its tests."""
        if not (whole := region_of(drive)):
            return
        problems, notes = [], list[str]()
        for job in jobs:
            try:
                load = job.resolve(whole, 0, open_ended=False)
                getattr(self._opened.channel.backend, "require_runnable", bool)(load)
                notes += load.plan.notes_on(simulated=drive.simulated) if load.plan else ()
            except Refused as refusal:
                problems.append(str(refusal))
        if problems:
            raise Refused("\n".join(problems))
        self._say_once(notes)

    def _say_once(self, notes: Iterable[str]) -> None:
        for note in notes:
            if note not in self._said:
                self._said.add(note)
                self._client.say(f"Note: {note}")

    @pytest.hookimpl(tryfirst=True, specname="pytest_runtestloop")
    def pytest_runtestloop_preflight(self, session: pytest.Session) -> bool | None:
        if self._refusal or self._only_plan:
            return True
        self._client.begin()
        if (to_run := self._to_run) and to_run.resumed:
            self._opened.resume(to_run.resumed, to_run.last_health)
        if self._flashes and not self._outcomes.flash():
            self.stop_reason = "the candidate firmware does not run"
            return True
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        try:
            yield
        except session.Failed:
            self.completed = True
            raise
        except Refused as refusal:
            self._refusal = refusal
        except CannotRecord as error:
            self.stop_reason = str(error)
        except SsdgateError as error:
            self.stop_reason, self.completed = str(error), True
        except KeyboardInterrupt:
            pass  # the summary says so; pytest would add a traceback
        else:
            self.completed = True
        finally:
            self.stop_reason = self.stop_reason or str(session.shouldfail or "")
        return True

    def _ended(self, result: TestResult) -> None:
        drive, image = self._opened.describe(), self._opened.firmware.candidate
        drive.firmware_sha256 = image.sha256 if image and self._opened.revision else None
        # Those of a job file that a test has run itself. The summary has the notes only of a test in trouble.
        jobs = tuple(f"{one_line(each.name)}: " for each in result.workloads if each.load.get("fio_job"))
        self._say_once(note for note in result.notes if note.startswith(jobs))
        self._client.ended(result, drive)
