"""Single tests of the suites, on a simulated drive that stays open so that a test can reach into it."""

from contextlib import closing
from functools import cache
from pathlib import Path

from ssdgate import suite
from ssdgate.access.guard import Permissions
from ssdgate.plugins.in_process import run_tests
from ssdgate.policy import load
from ssdgate.record import model
from ssdgate.run.open_drive import OpenDrive


def image_bytes(profile: str, revision: str, size: int = 72 * 1024, **keys: str | float) -> bytes:
    more = "".join(f"{key} = {value!r}\n" for key, value in keys.items())
    return f'profile = "{profile}"\nrevision = "{revision}"\n{more}'.encode().ljust(size, b"\0")


@cache
def _policy(name: str | None, settings: tuple[str, ...]):
    return load.load(name, settings)


def open_drive(
    folder: Path, options: str, *settings: str, profile: str = "steady", policy: str | None = None
) -> closing[OpenDrive]:
    """The smallest drive that the options allow."""
    capacity = "" if "capacity=" in options else "capacity=64MB,"
    opened = OpenDrive(
        f"sim:{profile},{capacity}{options}", Permissions(), _policy(policy, settings), 1, folder
    )
    opened.survey(recovers=False)
    return closing(opened)


def run_test(opened: OpenDrive, name: str, switch=None) -> model.TestResult:
    """`switch` is what a plugin would offer."""
    opened.plugin_switch = lambda _: switch
    (result,) = run_tests(opened, [name])
    return result


@cache
def ids_of(*suites: str) -> list[str]:
    with open_drive(Path(), "seed=0") as opened:
        return [test.id for test in run_tests(opened, suites, only_list=True)]


def source_of(*suites: str) -> str:
    return "".join(path.read_text() for name in suites for path in suite.test_files(name))


def broken(result: model.TestResult) -> set[str]:
    return {check.name for check in result.checks if check.passed is False}
