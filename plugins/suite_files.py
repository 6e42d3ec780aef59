"""A suite's files are imported as part of their installed package.

pytest would import them by their path, and a suite would then exist twice.
"""

import importlib
from collections.abc import Iterable
from pathlib import Path

import pytest

from ssdgate import suite


class SuiteModule(pytest.Module):
    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        name = suite.in_folder(self.path.parent)
        assert name
        try:
            if (conftest := self.path.with_name("conftest.py")).exists() and self.config.option.noconftest:
                self.config.pluginmanager.import_plugin(suite.module_of(name, conftest))
            self.obj = importlib.import_module(suite.module_of(name, self.path))
        except (Exception, SystemExit, pytest.skip.Exception) as error:
            raise self.CollectError(
                f"the suite {name!r} is broken: {type(error).__name__}: {error}"
            ) from None
        marks = getattr(self.obj, "pytestmark", [])  # pytest reads them only from a module that it imports
        for mark in marks if isinstance(marks, list | tuple) else [marks]:
            self.add_marker(mark)
        return super().collect()


@pytest.hookimpl(tryfirst=True)
def pytest_collect_directory(path: Path, parent: pytest.Collector) -> pytest.Dir | None:
    return pytest.Dir.from_parent(parent, path=path) if suite.in_folder(path) else None


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> SuiteModule | None:
    return SuiteModule.from_parent(parent, path=module_path) if suite.in_folder(module_path.parent) else None
