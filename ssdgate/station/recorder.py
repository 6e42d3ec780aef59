"""Keeps a run's record true on disk at every moment."""

from pathlib import Path

from ssdgate.record import folder as run_folder
from ssdgate.record.model import RunRecord, TestResult
from ssdgate.record.verdict import settle
from ssdgate.report import junit

NOT_REACHED = "the run ended before this test"
_INTERRUPTED = "the run was interrupted during this test"


class Recorder:
    """After a failure to write, `trouble` says why, and the run can no longer pass."""

    def __init__(self, folder: Path, record: RunRecord) -> None:
        self.folder, self.record = folder, record
        self.trouble = ""
        settle(record)
        run_folder.claim(folder, record.model_dump_json())
        self._save()

    def starting(self, test: TestResult) -> None:
        """Says what is true if this process never writes again."""
        self.add(test.model_copy(update={"outcome": "inconclusive", "reason": _INTERRUPTED}))

    def add(self, result: TestResult) -> None:
        tests = self.record.tests
        index = next(i for i, test in enumerate(tests) if (test.drive, test.id) == (result.drive, result.id))
        # A plugin that runs a test again must not wash a failure out of the record.
        if tests[index].outcome != "fail":
            tests[index] = result
        self._save()

    def finish(self, *, completed: bool) -> None:
        self.record.finished = completed and not self.trouble
        self._save()

    def _save(self) -> None:
        settle(self.record)
        try:
            run_folder.write_atomically(self.folder / "junit.xml", junit.render(self.record))
            run_folder.write_atomically(
                self.folder / run_folder.RESULT, self.record.model_dump_json(indent=1)
            )
        except OSError as error:
            self.trouble = f"cannot write the record to {self.folder}: {error.strerror}"
            self.record.finished = False
            settle(self.record)
