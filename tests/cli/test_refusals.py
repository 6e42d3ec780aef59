"""Exit 2: the cause, the remedy, no traceback, and nothing left behind."""

import pytest

from ssdgate.cli.main import program
from tests.support import SMALL

DRIVE = f"--drive={SMALL}"
MARKED = "import pytest\n@pytest.mark.{}\ndef test_it(drive): drive.flush()"


@pytest.mark.parametrize(
    ("through", "words", "cause", "remedy"),
    [
        ("ssdgate", "consistency", "no drive was named", "--drive sim:steady"),
        ("pytest", "--allow-erase S1", "no drive was named", "--drive sim:steady"),
        ("ssdgate", f"consistncy {DRIVE}", "no suite, plan or file", "Did you mean 'consistency'?"),
        ("pytest", f"consistncy {DRIVE}", "no suite, plan or file", "Did you mean 'consistency'?"),
        ("ssdgate", "--drive sim:stedy", "unknown profile", "Did you mean 'steady'?"),
        ("ssdgate", f"{DRIVE} --set consistency.min_iop=5", "unknown key", "Did you mean 'min_iops'?"),
        ("pytest", f"{DRIVE} --set consistency.max_stall=5GB", "is not a time", '"500 ms"'),
        ("ssdgate", f"{DRIVE} --policy datacentre", "no policy or file", "Did you mean 'datacenter'?"),
        ("ssdgate", f"{DRIVE} --seed x", "not a whole number", "--seed 7"),
        ("ssdgate", f"{DRIVE} --drive {SMALL}", "named twice", "Name each drive once"),
        ("pytest", f"{DRIVE} -n 2", "one worker for each drive", "Leave out -n"),
        ("ssdgate", f"{DRIVE} -- --no-such-option", "unrecognized arguments", "usage:"),
        ("ssdgate", f"{DRIVE} consistency::test_gone", "has no test", "test_gone"),
    ],
)
def test_usage(project, through, words, cause, remedy):
    run = project.ssdgate("run", *words.split()) if through == "ssdgate" else project.pytest(*words.split())
    run.assert_refused(cause, remedy)
    assert list(project.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("source", "cause", "remedy"),
    [
        (MARKED.format("requires('trm')"), "test_it: unknown capability", "Did you mean 'trim'?"),
        (MARKED.format("drive_state('stedy')"), "test_it: unknown drive_state", "Did you mean 'steady'?"),
        ("import no_such_module", "cannot load test_ours.py", "no_such_module"),
    ],
    ids=["capability", "state", "import"],
)
def test_a_faulty_test_file_stops_the_suites_beside_it(project, source, cause, remedy):
    project.write("test_ours.py", source)
    project.gate("consistency", "test_ours.py").assert_refused(cause, remedy)
    assert [path.name for path in project.folder.iterdir()] == ["test_ours.py"]


def test_an_earlier_run_is_left_as_it_was(project):
    (project.folder / "out").mkdir()
    project.write("out/result.json", "earlier")
    run = project.gate("consistency")
    run.assert_refused("out already holds a run", "Choose another --out")
    assert {path.name: path.read_text() for path in run.folder.iterdir()} == {"result.json": "earlier"}


def test_a_crash_is_no_failure_of_the_drive(monkeypatch, capsys):
    monkeypatch.setattr("ssdgate.cli.trend.execute", lambda arguments: 1 / 0)
    monkeypatch.setattr("sys.argv", ["ssdgate", "trend", "runs"])
    assert program() == 3
    assert "ZeroDivisionError" in capsys.readouterr().err
