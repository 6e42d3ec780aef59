"""What the collected tests are called, and what they ask for."""

import difflib
import inspect
import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import pytest

from ssdgate import FioJob, registry, suite
from ssdgate.capabilities import require_known
from ssdgate.drive.prepare import STATES
from ssdgate.errors import Refused
from ssdgate.policy.cost import AssumedDrive, Cost
from ssdgate.policy.model import Policy, entry_of, tables_of
from ssdgate.record.model import TestResult
from ssdgate.text import suggest

from .fio_jobs import JOB
from .order import SERVES, ordered

_BY_OPTION = {
    "sanitize": "--allow-sanitize SERIAL",
    "reformat": "--allow-reformat SERIAL",
    "flash": "--allow-firmware SERIAL",
    "firmware": "--firmware IMAGE",
    "previous-firmware": "--firmware IMAGE and --previous-firmware IMAGE",
    "damaged-firmware": "--firmware IMAGE and --allow-damaged-firmware SERIAL",
}


def opt_ins() -> dict[str, str]:
    """Each with the option that gives it."""
    return {name: f"--set plan.include={name}" for name in suite.opt_ins()} | _BY_OPTION


@dataclass(frozen=True)
class Selected:
    id: str
    """Given to `ssdgate run`, it names this test again."""
    suite: str
    requires: tuple[str, ...]
    state: str | None
    erases: bool = False
    all_namespaces: bool = False
    """It resets or reconfigures the controller."""
    opt_ins: tuple[str, ...] = ()
    leaves: str | None = None
    cost: Callable[[AssumedDrive], Cost] | None = None
    job: FioJob | None = None
    """Of a test that is a job file."""


def _state(item: pytest.Item) -> str | None:
    marker = item.get_closest_marker("drive_state")
    if marker is None:
        return None
    state = str(_called(next(iter(marker.args), marker.kwargs.get("state")), item))
    if state not in STATES:
        raise Refused(f"unknown drive_state {state!r}. {suggest(state, STATES, 'states')}")
    return state


def _opt_ins(item: pytest.Item) -> tuple[str, ...]:
    """The nearest first."""
    names = tuple(str(name) for marker in item.iter_markers("opt_in") for name in marker.args or [""])
    for name in names:
        if name not in opt_ins():
            raise Refused(f"unknown opt_in {name!r}. {suggest(name, opt_ins(), 'opt-ins')}")
    return names


def _called(given: Any, item: pytest.Item, *first: object) -> Any:
    """A marker's function gets those of the test's parameters that it names."""
    if not callable(given):
        return given
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    try:
        named = list(inspect.signature(given).parameters)[len(first) :]
        return given(*first, **{name: parameters[name] for name in named if name in parameters})
    except Exception as error:
        raise Refused(
            f"a marker of {item.name} raised {type(error).__name__}: {error}. Correct it."
        ) from None


def _leaves(item: pytest.Item) -> str | None:
    marker = item.get_closest_marker("drive_state")
    leaves: str | None = _called(marker and marker.kwargs.get("leaves"), item)
    if leaves not in (None, *SERVES):
        raise Refused(f"no test leaves a drive {leaves!r}. {suggest(str(leaves), SERVES, 'states')}")
    return leaves


def _cost(item: pytest.Item, table: str) -> Callable[[AssumedDrive], Cost] | None:
    if (marker := item.get_closest_marker("cost")) is None:
        return None

    def cost(drive: AssumedDrive) -> Cost:
        found = _called(
            next(iter(marker.args), marker.kwargs.get("of")), item, tables_of(drive.policy).get(table), drive
        )
        parts = vars(found).values() if isinstance(found, Cost) else [None]
        if not all(isinstance(it, int | float) and 0 <= it < math.inf for it in parts):
            raise Refused(f"the cost of {item.name} is {found!r}. Give a Cost, in bytes and seconds.")
        return cast(Cost, found)

    return cost


def _path_of(item: pytest.Item) -> str:
    """On a command line, it must not be taken for a suite or an option."""
    path = os.path.relpath(item.path, item.config.invocation_params.dir)
    return f"./{path}" if path in registry.names("suites") or path.startswith(("-", "@")) else path


def _select(item: pytest.Item) -> Selected:
    job = cast(FioJob | None, item.stash.get(JOB, None))
    name = None if job else suite.in_folder(item.path.parent)
    home = name or _path_of(item)
    test_id = f"{home}::{item.nodeid.partition('::')[2] or item.name}"
    requires = tuple(name for marker in item.iter_markers("requires") for name in marker.args)
    try:
        require_known(requires)
        state = _state(item)
        does = {
            name for marker in item.iter_markers("drive_state") for name, on in marker.kwargs.items() if on
        }
        reach = ("erases" in does, "all_namespaces" in does)
        group = name or item.path.stem.removeprefix("test_")
        return Selected(
            test_id, group, requires, state, *reach, _opt_ins(item), _leaves(item), _cost(item, home), job
        )
    except Refused as error:
        raise Refused(f"{test_id}: {error}") from None


def _refuse_misspelt_markers(item: pytest.Item) -> None:
    """pytest only warns, and the test would then run on an unprepared drive."""
    registered = {re.split(r"[:(]", line)[0].strip(): line for line in item.config.getini("markers")}
    ours = [name for name, line in registered.items() if ": ssdgate: " in line]
    for marker in item.iter_markers():
        if marker.name not in registered and (meant := difflib.get_close_matches(marker.name, ours, 1)):
            raise Refused(f"{item.name}: unknown marker {marker.name!r}. Did you mean {meant[0]!r}?")


class Selection:
    def __init__(self, policy: Policy, targets: Sequence[str]) -> None:
        self._policy, self._targets = policy, targets
        self._problems: list[str] = []
        self._deselected, self._collected = False, 0
        self._skipped_files: list[tuple[str, str]] = []

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        for marker in metafunc.definition.iter_markers("for_each"):
            argument, key = marker.args
            entry = entry_of(self._policy, key)
            values = entry.value
            if not isinstance(values, list | tuple) or not (values or marker.kwargs.get("may_be_empty")):
                raise Refused(f"for_each needs a list, and {key} is {values!r}. Write it as [A, B].")
            labels = [f"{value * 100:g}%" if entry.unit == "fraction" else str(value) for value in values]
            metafunc.parametrize(argument, values, ids=[f"{argument}={label}" for label in labels])

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[pytest.Item] | None:
        """With an empty list, pytest would make one skipped test."""
        marks = getattr(obj, "pytestmark", ()) if inspect.isfunction(obj) else ()
        lists = (
            each.args[1] for each in marks if each.name == "for_each" and each.kwargs.get("may_be_empty")
        )
        return [] if any(self._policy[key] == [] for key in lists) else None

    def pytest_itemcollected(self) -> None:
        self._collected += 1  # a plugin may drop tests without saying so

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        self._deselected |= bool(items)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            lines = report.longreprtext.splitlines()
            cause = [line.removeprefix("E").strip() for line in lines if line.startswith("E ")] or lines[-1:]
            self._problems.append(f"cannot load {report.nodeid or 'the tests'}: {' '.join(cause)}")
        elif report.skipped:
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
            self._skipped_files.append((report.nodeid, reason))

    def skipped(self, serial: str) -> list[TestResult]:
        """A file that skips itself leaves no test behind, and the run would pass without it."""
        return [
            TestResult(id=name, suite=Path(name).stem, drive=serial, outcome="inconclusive", reason=why)
            for name, why in self._skipped_files
        ]

    def is_partial(self, config: pytest.Config) -> bool:
        narrowing = any(config.getoption(name, None) for name in ("ignore", "ignore_glob", "lf"))
        return self._deselected or narrowing or any("::" in target for target in self._targets)

    def asks_for(self, test: Selected, opt_in: str) -> bool:
        """Naming a test that runs on request is a request. It is no permission."""
        named = {test.id, test.id.partition("[")[0]}
        return "plan.include" in opt_ins()[opt_in] and not named.isdisjoint(self._targets)

    def of(self, items: Sequence[pytest.Item]) -> dict[pytest.Item, Selected]:
        if self._problems:
            raise Refused(self._problems[0])
        if refused := [job for item in items if isinstance(job := item.stash.get(JOB, None), Refused)]:
            raise Refused("\n".join(map(str, refused)))
        for item in items:
            _refuse_misspelt_markers(item)
        selected = {item: _select(item) for item in items}
        if len({test.id for test in selected.values()}) < len(selected):
            raise Refused(
                "a test was selected twice. Name each file once, and each test of a suite differently."
            )
        self._deselected |= len(selected) < self._collected
        return dict(ordered(selected.items(), lambda pair: (pair[1].state, pair[1].leaves)))
