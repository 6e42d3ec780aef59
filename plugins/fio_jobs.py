"""A fio job file named on the command line is a test."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from ssdgate import Drive, FioJob, Gate
from ssdgate.errors import Refused


class JobFile(pytest.File):
    def collect(self) -> Iterator[pytest.Function]:
        capture = self.config.pluginmanager.get_plugin("capturemanager")
        try:
            # Or pytest would swallow the warnings about the file.
            with capture.global_and_fixture_disabled() if capture else contextlib.nullcontext():
                job = FioJob(os.path.relpath(self.path))
        except Refused as refusal:
            raise self.CollectError(str(refusal)) from None

        def test_job(drive: Drive, gate: Gate) -> None:
            trace = drive.run(job)
            gate.at_most("stalls.max_stall", trace.max_stall)
            gate.at_most("stalls.max_recurring_stall", trace.max_recurring_stall)
            gate.at_most("stalls.max_latency", trace.max_latency)

        test = pytest.Function.from_parent(self, name="test_job", callobj=test_job)
        if job.writes:
            # So that a missing permission is refused before the run begins.
            test.add_marker(pytest.mark.drive_state("any"))
        yield test


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> JobFile | None:
    # Not those in a folder: they may be the workloads of the tests beside them.
    if file_path.suffix.lower() == ".fio" and parent.session.isinitpath(file_path):
        return JobFile.from_parent(parent, path=file_path)
    return None
