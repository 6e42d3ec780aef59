"""Runs tests with pytest, in this process, on a drive that is open already. It is for `ssdgate.testing`."""

import os
import sys
from collections.abc import Sequence
from unittest import mock

import pytest

from ssdgate.errors import Refused
from ssdgate.record.model import TestResult
from ssdgate.run import options, plans
from ssdgate.run.open_drive import OpenDrive

from .collection import Selection
from .drive_run import register
from .outcomes import Outcomes

_WITHOUT = (
    "cacheprovider",
    "terminal",
    "logging",
    "faulthandler",
    "junitxml",
    "unraisableexception",
    "stepwise",
)
_WORDS = (
    *(f"-pno:{name}" for name in (*_WITHOUT, "doctest", "pastebin", "debugging", "legacypath")),
    *("-pssdgate.plugins.entry", "--capture=no", "--noconftest", "-c", os.devnull),
)


class _Run:
    def __init__(self, opened: OpenDrive, targets: Sequence[str], *, only_list: bool) -> None:
        self.results: list[TestResult] = []
        self.error: BaseException | None = None
        self._selection, self._only_list = Selection(opened.policy, targets), only_list
        self._serial = opened.channel.backend.address.serial
        self._outcomes = Outcomes(opened, lambda _: None, self.results.append)

    def pytest_configure(self, config: pytest.Config) -> None:
        register(config, self._selection, self._outcomes)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._outcomes.selected = self._selection.of(session.items)
        session.items = list(self._outcomes.selected)
        self.results += self._selection.skipped(self._serial)
        if self._only_list:
            self.results += map(self._outcomes.planned, self._outcomes.selected.values())
            session.items = []

    def pytest_itemcollected(self, item: pytest.Function) -> None:
        if (
            item.module and not item.module.__package__
        ):  # the next call may load another file of the same name
            sys.modules.pop(item.module.__name__, None)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.error = excinfo.value
        return True


def run_tests(opened: OpenDrive, targets: Sequence[str], *, only_list: bool = False) -> list[TestResult]:
    run, paths = _Run(opened, targets, only_list=only_list), plans.expand(targets)
    root = os.path.dirname(os.path.abspath(paths[0].partition("::")[0]))
    with mock.patch.dict(os.environ, {options.NO_AUTOLOAD: "1", "PYTEST_ADDOPTS": ""}):
        pytest.main([*_WORDS, f"--rootdir={root}", f"--confcutdir={root}", *paths], plugins=[run])
    if run.error:
        raise run.error
    if not run.results:
        raise Refused(f"no test is named {' '.join(targets)}. Check the name.")
    return run.results
