"""One drive's part of a run: refuse what is wrong before the first write, then run its tests."""

import io
from collections.abc import Generator
from pathlib import Path

import pytest

from ssdgate.errors import CannotRecord, Refused, SsdgateError
from ssdgate.record.model import DriveResult, TestResult
from ssdgate.report.console import open_console
from ssdgate.station.recorder import NOT_REACHED
from ssdgate.station.request import Admission, Clerk, Offer
from ssdgate.station.station import Station
from ssdgate.text import one_line

from .dry_run import print_plan
from .opening import expand_targets
from .selection import OPT_INS, Selected, Selection
from .trials import FLASH, Trials

_FIXTURES = (
    *(f"ssdgate.fixtures.{name}" for name in ("drive", "gate", "power", "pts")),
    "ssdgate.plugins.fio_jobs",
)
# `return a == b`, and an assertion in a thread: pytest only warns, and the test would pass.
_LOST_CHECKS = ("PytestReturnNotNoneWarning", "PytestUnhandledThreadExceptionWarning")


class DriveRun:
    def __init__(self, config: pytest.Config, station: Station, clerk: Clerk, *, only_plan: bool) -> None:
        if not __debug__:
            raise Refused("Python runs with -O, which drops assertions. Unset PYTHONOPTIMIZE.")
        self._station, self._clerk, self._only_plan = station, clerk, only_plan
        self._selection = Selection(station.policy, list(config.args))
        self._trials = Trials(station, clerk.starting, self._ended)
        self._flashes = False
        self._refusal: Refused | None = None
        self._admission: Admission | None = None
        self.completed = False
        """It came to its end, or stopped on purpose: the tests that were left say so themselves."""
        self.stop_reason = ""
        station.channel.show_progress = clerk.progress
        # Not an item's own hooks: the built-in suites lie outside every conftest.py's folder.
        station.plugin_switch = lambda serial: config.hook.pytest_ssdgate_power_switch(serial=serial)
        expand_targets(config, station.policy)
        for plugin in (self, self._selection, self._trials):
            config.pluginmanager.register(plugin, f"ssdgate-{type(plugin).__name__}")
        for fixtures in _FIXTURES:
            config.pluginmanager.import_plugin(fixtures)
        for warning in _LOST_CHECKS:
            if hasattr(pytest, warning):
                config.addinivalue_line("filterwarnings", f"error::pytest.{warning}")

    @property
    def refusal(self) -> Refused | None:
        return self._refusal or self._trials.refusal

    # Not earlier, when plugins still deselect; not later, when xdist has counted the items.
    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        items, session.items = session.items, []
        try:
            self._trials.selected = self._admitted(session.config, self._selection.of(items))
        except Refused as refusal:
            self._refusal = refusal
        session.items = list(self._trials.selected)

    def _admitted(
        self, config: pytest.Config, selected: dict[pytest.Item, Selected]
    ) -> dict[pytest.Item, Selected]:
        station, selection = self._station, self._selection
        left_out = {
            test.id: OPT_INS[opt_in]
            for test in selected.values()
            for opt_in in reversed(test.opt_ins)
            if not station.opted_in(opt_in) and not selection.asks_for(test, opt_in)
        }
        planned = [FLASH] * bool(station.firmware.candidate)
        planned += [test for test in selected.values() if test.id not in left_out]
        drive = station.survey(recovers=not self._only_plan)
        tests = [self._trials.planned(test).model_copy(update={"reason": NOT_REACHED}) for test in planned]
        tests += [
            TestResult(id=name, suite=Path(name).stem, drive=drive.serial, outcome="inconclusive", reason=why)
            for name, why in selection.skipped_files
        ]
        offer = Offer(drive=drive, tests=tests, left_out=left_out, partial=selection.is_partial(config))
        admission = self._clerk.admit(offer)
        pending = [test for test in planned if test.id in admission.pending]
        self._flashes = FLASH in pending
        if pending or not admission.resumed:
            self._require_ready(drive)
            station.require_right_firmware(flashes=self._flashes)
        if self._only_plan:
            print_plan(open_console(text := io.StringIO()), station, pending, left_out)
            self._clerk.say(text.getvalue().rstrip())
            return {}
        station.require_permitted(
            writes=any(test.state for test in pending),
            prepares=any(test.state not in (None, "any") for test in pending),
            erases=any(test.erases for test in pending),
            all_namespaces=any(test.all_namespaces for test in pending),
            opt_ins={opt_in for test in pending for opt_in in test.opt_ins},
        )
        if pending:
            self._admission, station.last_test = admission, pending[-1].id
        return {item: test for item, test in selected.items() if test in pending}

    def _require_ready(self, drive: DriveResult) -> None:
        if blocking := [str(condition) for condition in drive.conditions if condition.blocks]:
            raise Refused(" Also, ".join(blocking))
        for condition in drive.conditions:
            self._clerk.say(one_line(f"Warning for {drive.serial}: {condition}"))

    @pytest.hookimpl(tryfirst=True, specname="pytest_runtestloop")
    def pytest_runtestloop_preflight(self, session: pytest.Session) -> bool | None:
        if self._refusal or self._only_plan:
            return True
        self._clerk.begin()
        if (admission := self._admission) and admission.resumed:
            self._station.resume(admission.resumed, admission.last_health)
        if self._flashes and not self._trials.flash():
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
        drive, image = self._station.describe(), self._station.firmware.candidate
        drive.firmware_sha256 = image.sha256 if image and self._station.revision else None
        self._clerk.ended(result, drive)
