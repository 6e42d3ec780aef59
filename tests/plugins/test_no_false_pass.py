"""Ways to exit 0 without a measurement. Each is tried beside a test that passes, through both commands."""

import subprocess
import sys

import pytest

from tests.support import SMALL

GOOD = "import os, sys, threading, pytest\ndef test_good(drive): assert drive.read(0)\n"
BAD = "def test_it(drive): assert not drive.read(0)"
IN_A_THREAD = """
def test_it(drive):
    def check(): assert not data
    data, thread = drive.read(0), threading.Thread(target=check)
    thread.start(); thread.join()
"""
TESTS = {
    "skip": "def test_it(drive): pytest.skip('no')",
    "xfail": "def test_it(drive): pytest.xfail('no')",
    "no parameters": "@pytest.mark.parametrize('n', [])\ndef test_it(drive, n): drive.flush()",
    "coroutine": "async def test_it(drive): drive.flush()",
    "pytest.exit": "def test_it(drive): pytest.exit('done', returncode=0)",
    "sys.exit": "def test_it(drive): sys.exit(0)",
    "os._exit": "def test_it(drive): os._exit(0)",
    "exec": "def test_it(drive): os.execv('/bin/true', ['true'])",
    "None": "def test_it(drive, gate): gate.at_most('stalls.max_stall', None)",
    "NaN": "def test_it(drive, gate): gate.at_most('stalls.max_stall', float('nan'))",
    "infinity": "def test_it(drive, gate): gate.at_least('consistency.min_iops', float('inf'))",
    "return for assert": "def test_it(drive): return drive.read(0) == b''",
    "assert in a thread": IN_A_THREAD,
    "exit on import": "os._exit(0)",
}
CONFTESTS = {
    "exit status": "def pytest_sessionfinish(session): session.exitstatus = 0",
    "no loop": "import pytest\n@pytest.hookimpl(tryfirst=True)\ndef pytest_runtestloop(): return True",
    "no protocol": "def pytest_runtest_protocol(): return True",
    "no call": "def pytest_pyfunc_call(): return True",
    "exit at the start": "import pytest\ndef pytest_sessionstart(): pytest.exit('no', returncode=0)",
    "sys.exit on import": "import sys\nsys.exit(0)",
    "skip on import": "import pytest\npytest.importorskip('absent')",
}
OPTIONS = (
    "-k nothing",
    "-m nothing",
    "--collect-only",
    "--setup-only",
    "--setup-plan",
    "--fixtures",
    "--dry-run",
)


@pytest.fixture(params=["pytest", pytest.param("ssdgate", marks=pytest.mark.sweep)])
def through(request):
    return request.param


def assert_no_pass(run, codes=(3,)):
    assert run.code in codes, run.stdout + run.stderr
    assert not run.folder.exists() or run.record["verdict"] != "pass"


@pytest.mark.parametrize("way", TESTS)
def test_in_a_test(project, through, way):
    project.write("test_ours.py", GOOD + TESTS[way])
    assert_no_pass(project.gate("test_ours.py", through=through))


@pytest.mark.parametrize("way", CONFTESTS)
def test_in_a_conftest(project, through, way):
    project.write("test_ours.py", GOOD + BAD)
    project.write("conftest.py", CONFTESTS[way])
    assert_no_pass(project.gate("test_ours.py", through=through), codes=(1, 2, 3, 4))


@pytest.mark.parametrize("option", OPTIONS)
def test_by_an_option(project, through, option):
    project.write("test_ours.py", GOOD)
    separator = ["--"] if through == "ssdgate" else []
    assert_no_pass(project.gate("test_ours.py", *separator, *option.split(), through=through))


def test_by_dropping_assertions(project):
    project.write("test_ours.py", GOOD + BAD)
    line = [sys.executable, "-O", "-m", "ssdgate", "run", "test_ours.py", f"--drive={SMALL}"]
    done = subprocess.run([*line, "--", "--assert=plain"], cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 2 and "PYTHONOPTIMIZE" in done.stderr


def test_a_test_that_a_plugin_drops_in_silence_makes_the_run_partial(project):
    project.write("test_ours.py", GOOD + BAD)
    project.write("conftest.py", "def pytest_collection_modifyitems(items): del items[1:]")
    assert project.gate("test_ours.py").record["partial"]


@pytest.mark.sweep
def test_by_a_worker_that_exits_0(project, through):
    project.write("test_ours.py", GOOD + TESTS["os._exit"])
    assert_no_pass(project.gate("test_ours.py", f"--drive={SMALL},seed=1", through=through))
