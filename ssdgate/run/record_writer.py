"""Keeps a run's record true on disk at every moment."""

import contextlib
import threading
import time
from pathlib import Path

from ssdgate.access.evidence import utc
from ssdgate.errors import CannotRecord
from ssdgate.record import folder as run_folder
from ssdgate.record.model import RunRecord, TestResult, WallTimes
from ssdgate.record.verdict import settle
from ssdgate.report import junit

NOT_REACHED = "the run ended before this test"
INTERRUPTED = "the run was interrupted during this test"
_JUNIT = "junit.xml"
_JUNIT_TIME_SHARE = 0.02
_JUNIT_QUICK_S = 0.1


class RecordWriter:
    """After a failure to write, `trouble` says why, and the run can no longer pass.

    The drives of a lot report from several threads. Each waits for a save that holds its change.
    """

    def __init__(self, folder: Path, record: RunRecord, *, resumed: bool = False) -> None:
        self.folder, self.record = folder, record
        self.trouble = ""
        self._places = {(test.drive, test.id): index for index, test in enumerate(record.tests)}
        # Encoding a lot's every test again for each save would take longer than the tests.
        self._encoded = [test.model_dump_json() for test in record.tests]
        self._changing, self._saving = threading.Lock(), threading.Lock()
        self._unsaved, self._junit_due_s = True, 0.0
        settle(record)
        if not resumed:
            run_folder.claim(folder, self._text())
        self._save()

    def starting(self, test: TestResult) -> None:
        """Says what is true if this process never writes again."""
        self._note_time(test, ended=False)
        self._put(
            test.model_copy(update={"outcome": "inconclusive", "reason": INTERRUPTED, "interrupted": True})
        )
        self._save()

    def _note_time(self, test: TestResult, *, ended: bool) -> None:
        """On one clock, also where a lot has several hosts."""
        if invocation := self.record.invocation:
            with self._changing:
                own, now = invocation.test_times.setdefault(test.drive, {}), utc(time.time())
                started = own[test.id].started if ended and test.id in own else now
                own[test.id] = WallTimes(started=started, ended=now if ended else None)

    def _put(self, result: TestResult) -> None:
        index, tests = self._places[result.drive, result.id], self.record.tests
        with self._changing:
            # A plugin that runs a test again must not wash a failure out of the record.
            if tests[index].outcome != "fail":
                tests[index], self._encoded[index] = result, result.model_dump_json()
            self._unsaved = True

    def add(self, result: TestResult) -> None:
        self._note_time(result, ended=True)
        self._put(result)
        self._save()

    def cut_off(self, serial: str, reason: str) -> None:
        for test in self.record.tests:
            if test.drive == serial and test.reason in (NOT_REACHED, INTERRUPTED):
                self._put(test.model_copy(update={"reason": f"{test.reason}: {reason}"}))
        self._save()

    def finish(self, *, completed: bool) -> None:
        self.record.finished = completed and not self.trouble
        self._unsaved, self._junit_due_s = True, 0.0
        self._save()

    def _text(self) -> str:
        head = self.record.model_dump_json(indent=1, exclude={"tests"}).removesuffix("\n}")
        return "".join([head, ',\n "tests": [\n', ",\n".join(self._encoded), "\n ]\n}\n"])

    def _save_junit(self, record: RunRecord) -> None:
        """Until the end it shows an error whatever else it holds, so a large one may lag."""
        began = time.monotonic()
        if began >= self._junit_due_s:
            run_folder.write_atomically(self.folder / _JUNIT, junit.render(record))
            took = time.monotonic() - began
            self._junit_due_s = began + took / _JUNIT_TIME_SHARE if took > _JUNIT_QUICK_S else 0.0

    def _save(self) -> None:
        with self._saving:
            with self._changing:
                if not self._unsaved:
                    return
                self._unsaved = False
                settle(self.record)
                text, copy = self._text(), self.record.model_copy(update={"tests": list(self.record.tests)})
            try:
                self._save_junit(copy)
                run_folder.write_atomically(self.folder / run_folder.RESULT, text)
            except OSError as error:
                self.give_up(error)
                if copy.finished:
                    with contextlib.suppress(OSError):  # it may say pass
                        (self.folder / _JUNIT).unlink()

    def require_recorded(self) -> None:
        if self.trouble:
            raise CannotRecord(self.trouble)

    def give_up(self, error: OSError) -> None:
        self.trouble = self.trouble or f"cannot write to {self.folder}: {error.strerror}"
        self.record.finished = False
        settle(self.record)
