"""Neither a reader that has gone nor a late signal costs a run its verdict or its report."""

import os
import pty
import subprocess
import sys

import pytest

from tests.support import SMALL

GOOD = "def test_it(drive): print('text'); assert drive.read(0)\n"
STOP = "import os, signal\ndef stop(): os.kill(os.getpid(), signal.SIGTERM)\n"
LATE = {
    "in pytest's clean-up": "def pytest_unconfigure(): stop()",
    "in the report": """
from ssdgate.report import table
render = table.render
table.render = lambda record: stop() or render(record)
""",
}


def lose_output(way):
    """In the new process."""
    if way == "closed":
        return os.closerange(0, 3)
    reader, writer = pty.openpty() if way == "terminal" else os.pipe()
    os.close(reader)
    for number in (1, 2):
        os.dup2(os.open("/dev/full", os.O_WRONLY) if way == "full" else writer, number)
    return None


def code_of(project, way, *words):
    line = [sys.executable, "-m", *words]
    started = {"cwd": project.folder, "env": project._environment, "preexec_fn": lambda: lose_output(way)}
    return subprocess.run(line, **started, timeout=300).returncode


@pytest.mark.parametrize(
    ("way", "command"),
    [
        ("pipe", "pytest"),
        ("closed", "ssdgate run"),
        *(pytest.param(way, "pytest", marks=pytest.mark.sweep) for way in ("terminal", "closed", "full")),
        *(pytest.param(way, "ssdgate run", marks=pytest.mark.sweep) for way in ("terminal", "pipe", "full")),
    ],
)
def test_a_run_goes_on_without_a_reader(project, way, command):
    project.write("test_it.py", GOOD)
    assert code_of(project, way, *command.split(), "test_it.py", f"--drive={SMALL}", "--out=out") == 0
    assert 'id="verdict" class="state pass"' in (project.folder / "out/report.html").read_text()


@pytest.mark.parametrize("moment", LATE)
def test_a_signal_after_the_last_test_changes_nothing(project, moment):
    project.write("test_it.py", GOOD)
    project.write("conftest.py", STOP + LATE[moment])
    run = project.gate("test_it.py")
    run.assert_verdict("pass")
    assert (run.folder / "report.html").is_file()
