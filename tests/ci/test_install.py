"""The last commit, built and installed as a user gets it."""

from ci.bench import install, startup


def test_the_wheel_is_whole_and_typed_and_gates_outside_the_checkout():
    contents, works, types = install.measure(small=True)
    assert contents.endswith("none stray")
    assert works.endswith("works")
    assert types.startswith("mypy --strict")


def test_the_start_of_pytest_is_measured_with_and_without_the_plugin():
    _, plugin, dependencies, _ = startup.measure(small=True)
    assert plugin.startswith("the plugin, against its dependencies alone: CPU ")
    assert "pytest-xdist" in dependencies
