"""How the outcomes of a run's tests, and its end, make its verdict."""

import signal

import pytest

from tests.support import SMALL

HEAD = "import os, pytest, ssdgate\ndef test_good(drive): assert drive.read(0)\n"
UNSUPPORTED = "@pytest.mark.requires('enhanced-erase')\ndef test_it(drive): drive.flush()"
NOT_RUN = "def test_it(drive): raise ssdgate.NotRun('there is no power switch')"


@pytest.mark.parametrize(
    ("source", "words", "outcome", "verdict"),
    [
        pytest.param(UNSUPPORTED, [], "unsupported", "pass", id="unsupported"),
        pytest.param(UNSUPPORTED, ["--set=plan.require=enhanced-erase"], "fail", "fail", id="required"),
        pytest.param(NOT_RUN, ["--set=plan.may_not_run=other"], "not-run", "inconclusive", id="not run"),
        pytest.param(NOT_RUN, ["--set=plan.may_not_run=ours"], "not-run", "pass", id="may not run"),
        pytest.param(
            "def test_it(drive): pytest.skip('no')",
            *(["--set=plan.may_not_run=ours"], "inconclusive", "inconclusive"),
            id="a skip is never waived",
        ),
    ],
)
def test_beside_a_passing_test(project, source, words, outcome, verdict):
    project.write("test_ours.py", HEAD + source)
    run = project.gate("test_ours.py", *words, through="pytest")
    run.assert_verdict(verdict)
    assert run.outcomes == ["pass", outcome]


def test_a_fixture_can_tidy_up_after_an_interruption(project):
    project.write(
        "test_ours.py",
        """
        import pathlib, pytest

        @pytest.fixture
        def tidy(drive):
            yield
            drive.flush()
            pathlib.Path("tidied").touch()

        def test_it(tidy):
            raise KeyboardInterrupt
        """,
    )
    project.gate("test_ours.py").assert_verdict("inconclusive")
    assert (project.folder / "tidied").exists()


def test_a_failure_outlives_the_process(project):
    project.write("test_ours.py", f"{HEAD}def test_bad(drive): assert 0\ndef test_it(drive): os._exit(0)")
    project.gate("test_ours.py").assert_verdict("fail")


@pytest.mark.parametrize(
    ("source", "outcomes"),
    [
        ("", []),
        ("import pytest\n@pytest.mark.drive_state('filled')\ndef test_it(drive, gate): pass", ["pass"]),
        ("def test_it(gate): gate.at_most('stalls.max_stall', 0)", ["pass"]),
    ],
    ids=["nothing collected", "empty body", "no drive used"],
)
def test_nothing_was_measured(project, source, outcomes):
    project.write("test_ours.py", source)
    run = project.gate("test_ours.py", through="pytest")
    run.assert_verdict("inconclusive")
    assert (run.record["reason"], run.outcomes) == ("nothing was measured", outcomes)


def test_a_skipped_file_does_not_pass(project):
    project.write("test_ours.py", HEAD)
    project.write("test_skipped.py", "import pytest\npytest.importorskip('no_such_module')")
    run = project.gate(through="pytest")
    run.assert_verdict("inconclusive")
    assert run.outcomes == ["pass", "inconclusive"]


@pytest.mark.parametrize("words", [["test_ours.py", "--", "-k", "good"], ["test_ours.py::test_good"]])
def test_a_narrowed_run_is_partial(project, words):
    project.write("test_ours.py", f"{HEAD}def test_bad(drive): assert 0")
    run = project.gate(*words)
    run.assert_verdict("pass")
    assert (run.record["partial"], run.outcomes) == (True, ["pass"])
    assert "Verdict: pass (partial, simulated)" in run.stdout


@pytest.mark.parametrize(
    ("number", "command"), [(signal.SIGTERM, ["ssdgate", "run"]), (signal.SIGINT, ["pytest"])]
)
def test_a_signal_leaves_a_record_that_does_not_pass(project, number, command):
    project.write("test_ours.py", f"{HEAD}def test_it(drive): drive.sleep('300 d')")
    process = project.start(*command, "test_ours.py", f"--drive={SMALL}", "--out=out")
    began = any("idle" in line for line in process.stdout)
    process.send_signal(number)
    run = project.finish(process)
    assert began
    run.assert_verdict("inconclusive")
    assert run.outcomes == ["pass", "inconclusive"]
    assert "interrupted" in run.test("test_it")["reason"]
