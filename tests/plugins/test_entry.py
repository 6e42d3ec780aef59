"""The plugin in a run without --drive."""

import pytest


def test_another_project_is_left_alone(project):
    project.write(
        "conftest.py",
        """
        import pytest

        def pytest_addoption(parser):
            for name in ("--seed", "--out", "--set", "--policy"):
                parser.addoption(name)

        @pytest.fixture
        def drive():
            return "C:"
        """,
    )
    project.write(
        "test_theirs.py",
        """
        import sys

        def test_it(drive, pytestconfig):
            assert (drive, pytestconfig.getoption("seed")) == ("C:", "abc")
            assert pytestconfig.pluginmanager.has_plugin("ssdgate")
            assert not {"numpy", "pydantic", "rich"} & sys.modules.keys()

        def test_misspelt(drive, no_such_fixture):
            assert drive
        """,
    )
    run = project.pytest("--seed", "abc")
    assert run.code == 1
    assert "1 passed, 1 error" in run.stdout
    assert sorted(path.name for path in project.folder.iterdir()) == ["conftest.py", "test_theirs.py"]


@pytest.mark.parametrize("arguments", ["drive", "gate, drive"])
def test_a_test_that_needs_a_drive_is_refused(project, arguments):
    project.write("test_ours.py", f"def test_it({arguments}): drive.flush()")
    project.pytest().assert_refused("no drive was named", "--drive sim:steady")
