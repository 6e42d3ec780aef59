import errno
import json
import os
from xml.etree import ElementTree

import pytest

from ssdgate.record.model import DriveResult, RunRecord, TestResult
from ssdgate.run.record_writer import RecordWriter


def result(outcome, reason=""):
    return TestResult(id="test", suite="suite", drive="S1", outcome=outcome, reason=reason, measured=True)


@pytest.fixture
def recorder(tmp_path):
    drives = [DriveResult(serial="S1", namespace=None, model="<\x1b>", interface="sata", simulated=False)]
    tests = [result("not-run")]
    return RecordWriter(
        tmp_path, RunRecord(seed=0, started="", version="", policy={}, bench={}, drives=drives, tests=tests)
    )


def on_disk(recorder):
    return json.loads((recorder.folder / "result.json").read_text())["verdict"]


def test_the_record_says_pass_only_once_the_run_has_finished(recorder):
    recorder.add(result("pass"))
    assert on_disk(recorder) == "inconclusive"
    recorder.finish(completed=True)
    assert on_disk(recorder) == "pass"


def test_a_second_try_does_not_wash_out_a_failure(recorder):
    recorder.add(result("fail"))
    recorder.starting(result("not-run"))
    recorder.add(result("pass"))
    recorder.finish(completed=True)
    assert on_disk(recorder) == "fail"


def test_a_run_whose_record_could_not_be_written_cannot_pass(recorder, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        recorder.add(result("pass"))
    assert "No space left" in recorder.trouble
    assert sorted(path.name for path in recorder.folder.iterdir()) == ["junit.xml", "result.json"]
    recorder.finish(completed=True)
    assert on_disk(recorder) == "inconclusive"


def test_junit_holds_any_text(recorder):
    recorder.add(result("fail", "read \0 & <b>\nmore"))
    failure = ElementTree.parse(recorder.folder / "junit.xml").find(".//failure")
    assert (failure.get("message"), failure.text) == ("read \\x00 & <b>", "read \\x00 & <b>\nmore")
