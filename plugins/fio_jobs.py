"""A fio job file named on the command line is a test."""

import contextlib
import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path

import pytest

from ssdgate import Drive, FioJob, Gate
from ssdgate.errors import BenchError, Refused
from ssdgate.fio.job_files import verification

VARIABLES = pytest.StashKey[Mapping[str, str]]()
JOB = pytest.StashKey[FioJob | Refused]()


class JobFile(pytest.File):
    def collect(self) -> Iterator[pytest.Function]:
        def test_job(drive: Drive, gate: Gate) -> None:
            assert isinstance(job, FioJob)
            trace = drive.run(job)
            gate.at_most("stalls.max_stall", trace.max_stall)
            gate.at_most("stalls.max_recurring_stall", trace.max_recurring_stall)
            gate.at_most("stalls.max_latency", trace.max_latency)
            if verification.is_only_named(job.file.jobs):
                raise BenchError(
                    f"{job.path.name} names a verification, and none of its jobs performs it. "
                    "Let one read the data back, or remove verify."
                )

        test = pytest.Function.from_parent(self, name="test_job", callobj=test_job)
        # A refused file is a test too. Otherwise pytest would say only that it cannot find the test.
        job = test.stash[JOB] = self._read()
        if isinstance(job, FioJob) and job.writes:
            # So that a missing permission is refused before the run begins.
            test.add_marker(pytest.mark.drive_state("any"))
            if any(each.trims for each in job.file.jobs):
                test.add_marker(pytest.mark.requires("trim"))
        yield test

    def _read(self) -> FioJob | Refused:
        capture = self.config.pluginmanager.get_plugin("capturemanager")
        try:
            # Or pytest would swallow the warnings about the file.
            with capture.global_and_fixture_disabled() if capture else contextlib.nullcontext():
                return FioJob(os.path.relpath(self.path), self.config.stash.get(VARIABLES, {}))
        except Refused as refusal:
            return refusal


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, Sequence[pytest.Collector], Sequence[pytest.Collector]]:
    others = yield
    # Not those in a folder: they may be the workloads of the tests beside them.
    if file_path.suffix == ".py" or not parent.session.isinitpath(file_path):
        return others
    # pytest takes any .txt that is named for a doctest. Another plugin's kind of test stays its own.
    claimed = [each for each in others if type(each).__name__ != "DoctestTextfile"]
    return claimed or [JobFile.from_parent(parent, path=file_path)]
