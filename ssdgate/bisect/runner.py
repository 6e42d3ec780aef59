"""Each step of a search is an `ssdgate run` in a process of its own, under all of that command's guards."""

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ssdgate.bisect import inputs
from ssdgate.bisect.judge import flash_of, judge
from ssdgate.bisect.model import Bisection, Step, Subject
from ssdgate.errors import BenchError, Refused
from ssdgate.record.folder import RESULT
from ssdgate.record.model import RunRecord
from ssdgate.record.stored import open_run
from ssdgate.record.verdict import EXIT_REFUSED
from ssdgate.text import file_name, one_line
from ssdgate.tools import die_with_parent

# Not `-m`, which would import from the working folder.
_MAIN = "import sys; sys.path[:] = filter(None, sys.path); import ssdgate.__main__"
_NO_TEST = ("--", "-k", "all and not all")


def _call(words: Sequence[str], output: int) -> tuple[int, str]:
    """The exit code and the error output. An interruption is passed on, and the run may tidy up."""
    # A file, since a process that is stuck in the kernel would keep a pipe open.
    with tempfile.TemporaryFile() as errors:
        command = [sys.executable, "-c", _MAIN, "run", *words]
        process = subprocess.Popen(command, stdout=output, stderr=errors, preexec_fn=die_with_parent())
        interrupted = False
        while process.returncode is None:
            try:
                process.wait()
            except KeyboardInterrupt:
                interrupted = True
                process.terminate()
        if interrupted:
            raise KeyboardInterrupt
        errors.seek(0)
        return process.returncode, errors.read().decode(errors="replace").strip()


def _refusal(errors: str) -> Refused:
    return Refused(errors.rpartition("ssdgate: ")[2] or "`ssdgate run` refused to start.")


class Runner:
    def __init__(self, state: Bisection, folder: Path, permissions: Sequence[str], *, json: bool) -> None:
        self._state, self._request, self._folder, self._permissions = (
            state,
            state.request,
            folder,
            permissions,
        )
        self._output = sys.stderr if json else sys.stdout
        self.has_run = False
        """Whether a run has begun, so that it is too late to refuse."""

    def _words(self, image: str, folder: Path, expected: str | None = None) -> list[str]:
        request, subject = self._request, self._state.subject
        options = request.options | {"--firmware": [image], "--out": [str(folder)]}
        if subject and "--bench" not in options:  # a path may mean another drive after a flash
            options["--drive"] = [subject.drive]
        if expected:
            options.setdefault("--expect-firmware", [expected])
        given = (f"{flag}={value}" for flag, values in options.items() for value in values)
        return [*request.tests, *given, *self._permissions]

    def _next_folder(self, image: str) -> Path:
        numbers = itertools.count(len(self._state.runs) + 1)
        folders = (self._folder / f"{number:02}-{file_name(Path(image).name)}" for number in numbers)
        return next(folder for folder in folders if not folder.exists())

    def require_fitting_images(self) -> None:
        """Only its size decides whether an image fits. The first run checks the first, and all else."""
        by_size = {os.path.getsize(image): image for image in reversed(self._request.images)}
        for image in self._request.images[1:]:
            if image in by_size.values():
                words = [*self._words(image, self._next_folder(image)), "--dry-run"]
                code, errors = _call(words, subprocess.DEVNULL)
                if code == EXIT_REFUSED:
                    raise _refusal(errors)

    def _baselines(self, step: Step) -> list[str]:
        first = self._request.images[0]
        if not self._request.regression or step.flash_only or step.image == first:
            return []
        return [each.folder for each in self._state.runs if (each.image, each.outcome) == (first, "good")]

    def _say(self, text: str) -> None:
        print(one_line(text), file=self._output, flush=True)

    def run(self, image: str, seed: int, *, running: str | None = None, flash_only: bool = False) -> Step:
        """`running` is the revision of this image, where the drive is known to run it already."""
        inputs.require_unchanged(self._request, [image])
        state, folder = self._state, self._next_folder(image)
        step = Step(image=image, folder=str(folder), seed=seed, flash_only=flash_only)
        words = [*self._words(image, folder, running), f"--seed={seed}"]
        words += [f"--baseline={each}" for each in self._baselines(step)]
        state.runs.append(step)
        state.save(self._folder)
        self._say(f"Run {len(state.runs)}: {image}{', only to flash it' if flash_only else ''}")
        try:
            code, errors = _call([*words, *(_NO_TEST if flash_only else ())], self._output.fileno())
        finally:
            if not (began := (folder / RESULT).exists()):
                state.runs.pop()
                state.save(self._folder)
            self.has_run |= began
        if began:
            self._conclude(step, ran_already=bool(running))
        if code == EXIT_REFUSED:
            raise _refusal(errors)
        if errors:
            print(errors, file=sys.stderr)
        if not began:
            raise BenchError(f"the run of {image} ended with code {code} before it had a record.")
        return step

    def finish_interrupted(self) -> None:
        """Only that run can put back what its test had changed. If it cannot go on, a new one follows."""
        runs = self._state.runs
        runs[:] = [
            each for each in runs if each.outcome != "interrupted" or Path(each.folder, RESULT).exists()
        ]
        if not runs or (step := runs[-1]).outcome != "interrupted":
            return
        if not open_run(step.folder).record.finished:
            self._say(f"Run {len(runs)}: {step.image}, from where it was interrupted")
            code, errors = _call([f"--resume={step.folder}", *self._permissions], self._output.fileno())
            if code == EXIT_REFUSED:
                self._say(f"That run cannot go on: {_refusal(errors)}")
                return
            self.has_run = True
        self._conclude(step)

    def _require_same_subject(self, step: Step, record: RunRecord) -> None:
        assert record.invocation
        drive, tests = record.drives[0], sorted(test.id for test in record.tests)
        first = self._state.subject = self._state.subject or Subject(
            drive=record.invocation.drives[0], serial=drive.serial, simulated=drive.simulated, tests=tests
        )
        if drive.serial != first.serial:
            step.reason = f"it ran on {drive.serial}, and the search is about {first.serial}"
        elif record.invocation.images != [self._request.sha256[step.image]]:
            step.reason = "the image has changed since the search began"
        elif not step.flash_only and (odd := set(tests) ^ set(first.tests)):
            step.reason = f"{min(odd)} is not part of every run. Give the tests and permissions of the first"
        else:
            return
        step.outcome = "skipped"
        raise BenchError(f"the run of {step.image} does not count: {step.reason}.")

    def _conclude(self, step: Step, *, ran_already: bool = False) -> None:
        state, record = self._state, open_run(step.folder).record
        self._require_same_subject(step, record)
        deciding = {test for each in state.runs for test in each.failed}
        judge(step, record, ran_already=ran_already, compares=bool(self._baselines(step)), deciding=deciding)
        flash = flash_of(record)
        if step.flash == "confirmed" and flash.outcome == "fail":
            words = flash.reason.partition("\n")[0]
            state.warn(f"the flash of {step.image} broke a check, which does not make it bad: {words}")
        same = any(update["before"] == update["after"] for update in flash.firmware_updates)
        if step.flash == "confirmed" and same and not ran_already:
            state.warn("where the revision did not change, only the drive's status says that the image ran")
        state.save(self._folder)
        self._say(f"{step.image}: {step.outcome}: {step.reason}")
        self._say("")
