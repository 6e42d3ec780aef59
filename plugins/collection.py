"""What the collected tests are called, and what they ask for."""

import difflib
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pytest

from ssdgate.capabilities import require_known
from ssdgate.drive.prepare import STATES
from ssdgate.errors import Refused
from ssdgate.policy.model import Policy
from ssdgate.run import plans
from ssdgate.text import suggest

OPT_INS = {
    "sanitize": "--allow-sanitize SERIAL",
    "firmware": "--firmware IMAGE",
    "previous-firmware": "--firmware IMAGE and --previous-firmware IMAGE",
    "damaged-firmware": "--firmware IMAGE and --allow-damaged-firmware SERIAL",
    "whole-error-log": "--set plan.include=whole-error-log",
    "host-idle-recovery": "--set plan.include=host-idle-recovery",
    "cross-stimulus-recovery": "--set plan.include=cross-stimulus-recovery",
}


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


def _state(item: pytest.Item) -> str | None:
    marker = item.get_closest_marker("drive_state")
    if marker is None:
        return None
    state = str(next(iter(marker.args), marker.kwargs.get("state")))
    if state not in STATES:
        raise Refused(f"unknown drive_state {state!r}. {suggest(state, STATES, 'states')}")
    return state


def _opt_ins(item: pytest.Item) -> tuple[str, ...]:
    """The nearest first."""
    names = tuple(str(name) for marker in item.iter_markers("opt_in") for name in marker.args or [""])
    for name in names:
        if name not in OPT_INS:
            raise Refused(f"unknown opt_in {name!r}. {suggest(name, OPT_INS, 'opt-ins')}")
    return names


def _select(item: pytest.Item) -> Selected:
    suite = item.path.stem.removeprefix("test_")
    built_in = item.path.parent == plans.suites_folder()
    home = suite if built_in else os.path.relpath(item.path, item.config.invocation_params.dir)
    test_id = f"{home}::{item.nodeid.partition('::')[2] or item.name}"
    requires = tuple(name for marker in item.iter_markers("requires") for name in marker.args)
    try:
        require_known(requires)
        state = _state(item)
        does = {
            name for marker in item.iter_markers("drive_state") for name, on in marker.kwargs.items() if on
        }
        reach = ("erases" in does, "all_namespaces" in does)
        return Selected(test_id, suite, requires, state, *reach, _opt_ins(item))
    except Refused as error:
        raise Refused(f"{test_id}: {error}") from None


def _refuse_misspelt_markers(item: pytest.Item) -> None:
    """pytest only warns, and the test would then run on an unprepared drive."""
    registered = {re.split(r"[:(]", line)[0].strip(): line for line in item.config.getini("markers")}
    ours = [name for name, line in registered.items() if ": ssdgate: " in line]
    for marker in item.iter_markers():
        if marker.name not in registered and (meant := difflib.get_close_matches(marker.name, ours, 1)):
            raise Refused(f"{item.name}: unknown marker {marker.name!r}. Did you mean {meant[0]!r}?")


def _turn(test: Selected, wanted: Collection[str | None]) -> tuple[int, bool]:
    """By the state that they need, so that one preparation serves several."""
    if (prepared := plans.LEADS_TO.get(test.id)) and prepared in wanted:
        return STATES.index(prepared), False
    return STATES.index(test.state or "any"), True


class Selection:
    def __init__(self, policy: Policy, targets: Sequence[str]) -> None:
        self._policy, self._targets = policy, targets
        self._problems: list[str] = []
        self._deselected, self._collected = False, 0
        self.skipped_files: list[tuple[str, str]] = []

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        for marker in metafunc.definition.iter_markers("for_each"):
            argument, key = marker.args
            values = self._policy[key]
            if not isinstance(values, list | tuple) or not values:
                raise Refused(f"for_each needs a list, and {key} is {values!r}. Write it as [A, B].")
            labels = [f"{value * 100:g}%" if key == "consistency.spare" else str(value) for value in values]
            metafunc.parametrize(argument, values, ids=[f"{argument}={label}" for label in labels])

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
            self.skipped_files.append((report.nodeid, reason))

    def is_partial(self, config: pytest.Config) -> bool:
        narrowing = any(config.getoption(name, None) for name in ("ignore", "ignore_glob", "lf"))
        return self._deselected or narrowing or any("::" in target for target in self._targets)

    def asks_for(self, test: Selected, opt_in: str) -> bool:
        """Naming a test that runs on request is a request. It is no permission."""
        named = {test.id, test.id.partition("[")[0]}
        return "plan.include" in OPT_INS[opt_in] and not named.isdisjoint(self._targets)

    def of(self, items: Sequence[pytest.Item]) -> dict[pytest.Item, Selected]:
        if self._problems:
            raise Refused(self._problems[0])
        for item in items:
            _refuse_misspelt_markers(item)
        selected = {item: _select(item) for item in items}
        if len({test.id for test in selected.values()}) < len(selected):
            raise Refused("a test was selected twice. Name each file once.")
        self._deselected |= len(selected) < self._collected
        wanted = {test.state for test in selected.values()}
        return dict(sorted(selected.items(), key=lambda pair: _turn(pair[1], wanted)))
