"""Whose fault an exception in a test is. Only the test's own assertion counts against the drive."""

import re
import traceback
from pathlib import Path

import pytest

from ssdgate import suite
from ssdgate.errors import Refused, SsdgateError
from ssdgate.protocol.commands import MalformedPage
from ssdgate.run.current_test import CurrentTest
from ssdgate.run.options import FIXTURES
from ssdgate.run.record_writer import INTERRUPTED
from ssdgate.verdict.outcome import Finding, finding_of

_SCOPE_MISMATCH = re.compile(r"ScopeMismatch: .*? scoped fixture (\w+) with a (\w+) scoped")


def _place(error: BaseException, item: pytest.Item) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if frame.filename == str(item.path)]
    return f" ({item.path.name}:{ours[-1].lineno})" if ours else ""


def _packages_below_the_test(error: BaseException, item: pytest.Item) -> list[str]:
    """Those that the error passed through before it reached a test's code. The one that raised it is last."""
    packages: list[str] = []
    for frame, _ in traceback.walk_tb(error.__traceback__):
        path = Path(frame.f_code.co_filename)
        if path == item.path or (path.name.startswith("test_") and suite.in_folder(path.parent)):
            packages.clear()
        else:
            packages.append(frame.f_globals.get("__name__", "").partition(".")[0])
    return packages


def _crash(error: BaseException, item: pytest.Item, current: CurrentTest) -> Finding:
    place, packages = _place(error, item), _packages_below_the_test(error, item)
    is_assertion = isinstance(error, AssertionError)
    if isinstance(error, pytest.fail.Exception):
        caller = next((name for name in reversed(packages) if name != "_pytest"), "")
        if caller.startswith("pytest_"):
            return Finding("inconclusive", f"the plugin {caller} stopped the test: {error}{place}")
        if (wide := _SCOPE_MISMATCH.match(str(error))) and wide[1] in FIXTURES:
            return Finding(
                "inconclusive",
                f"a {wide[2]}-scoped fixture asks for `{wide[1]}`, which lasts for one test. "
                "Remove the scope. To precondition the drive once, use the drive_state marker.",
            )
        # pytest itself fails a test that it cannot call, such as a coroutine.
        is_assertion = bool(place)
    if is_assertion and "ssdgate" in packages:
        return Finding(
            "inconclusive", f"ssdgate broke a rule of its own{place}. Report it, with traceback.txt"
        )
    if is_assertion and current.uses_drive:
        return Finding("fail", f"{str(error)[:2000] or 'an assertion failed'}{place}")
    return Finding("inconclusive", f"the test crashed: {type(error).__name__}: {error}{place}")


def finding_for(error: BaseException, item: pytest.Item, current: CurrentTest) -> Finding:
    if isinstance(error, Refused):
        return Finding("inconclusive", f"{error}{_place(error, item)}")
    if isinstance(error, MalformedPage) and current.uses_drive:  # from a decoder of `ssdgate.nvme`
        return Finding("fail", f"the drive returned a malformed page: {error}")
    if isinstance(error, SsdgateError):
        return finding_of(error)
    if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
        return Finding("inconclusive", f"the test was skipped: {error.msg}")
    if isinstance(error, KeyboardInterrupt | pytest.exit.Exception):
        return Finding("inconclusive", INTERRUPTED)
    if isinstance(error, pytest.FixtureLookupError):
        return Finding("inconclusive", f"there is no fixture named {error.argname!r}")
    current.keep("traceback.txt", "".join(traceback.format_exception(error)))
    return _crash(error, item, current)
