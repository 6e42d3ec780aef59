"""What a suite declares about itself, and where its tests are."""

import contextlib
import importlib.util
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ssdgate import registry
from ssdgate.errors import Refused
from ssdgate.policy.keys import Keys
from ssdgate.text import suggest


@dataclass(frozen=True)
class SustainedPlot:
    """Draws the suite's judged workloads in large plots, with one position of `switch` for each parameter."""

    title: str
    switch: str


@dataclass(frozen=True)
class RateByLbaPlot:
    """Draws the workloads named `before` and `after` by LBA. The check `limit` bounds their ratio."""

    title: str
    before: str
    after: str
    limit: str


@dataclass(frozen=True)
class ComparedAs:
    """Compares a check like a workload's `metric`, such as "mean_iops". `noise` is a share of its value."""

    metric: str
    noise: float = 0.0
    host_paced: bool | None = None


@dataclass(frozen=True)
class Suite:
    """A suite is a package with this declaration and with `test_*.py` files. An entry point names it."""

    name: str
    """The name of its entry point, of its table in the policy, and the start of its test ids."""
    _: KW_ONLY
    keys: type[Keys] | None = None
    plans: Sequence[str] = ()
    """The plans that run it, old or new. With "PLAN::TEST", a plan runs only that test."""
    position: int = 100
    """Suites with a lower position come first in a plan."""
    opt_ins: Sequence[str] = ()
    """Names for the `opt_in` marker. Such a test runs if `plan.include` lists the name."""
    shaped_by: Sequence[str] = ()
    """Keys of other tables that shape its workloads."""
    plot: SustainedPlot | RateByLbaPlot | None = None
    report_section: Callable[[Any], str] | None = None
    """Takes the `RunRecord`, and returns HTML for the report.

    In a lot, an element with `data-drive="SERIAL"` shows only while the reader has chosen that drive.
    """
    remarks: Callable[[Any], Iterable[str]] | None = None
    """Takes a `TestResult`, and returns lines for the summary."""
    compared_as: Callable[[Any, str], ComparedAs | None] | None = None
    """Takes a `TestResult` and the name of a check."""
    small_tests: bool = False
    """It has many small tests, so SMART is not read around those that are for the other interface."""
    summary_section: Callable[[Any], str] | None = None
    """As `report_section`, for the report's summary: plain words for a customer, about all drives."""
    more_values: Callable[[Any], Iterable[tuple[str, float | None, str]]] | None = None
    """Takes a `TestResult`, and returns more rows for results.csv: each a name, a value and a unit."""


@cache
def _package(name: str) -> tuple[str, Path] | None:
    """Found without importing the suite. Python does import the packages above it."""
    with contextlib.suppress(Refused), registry.calling("suites", name):  # `find` gives the cause
        spec = importlib.util.find_spec(registry.entry_point("suites", name).module)
        if spec and spec.origin and spec.parent:
            return spec.parent, Path(spec.origin).parent
    return None


def _is_names(given: object) -> bool:
    return isinstance(given, list | tuple) and all(isinstance(each, str) for each in given)


@cache
def find(name: str) -> Suite:
    suite = registry.load("suites", name)
    if not isinstance(suite, Suite):
        flaw = f"its entry point gives a {type(suite).__name__}, not a Suite"
    elif suite.name != name or not re.fullmatch(r"\w[\w-]*", name):
        flaw = f"the Suite is named {suite.name!r}. Give it and its entry point the same plain name"
    elif suite.keys and not (isinstance(suite.keys, type) and issubclass(suite.keys, Keys)):
        flaw = "its keys are not a subclass of Keys"
    elif not all(map(_is_names, (suite.plans, suite.opt_ins, suite.shaped_by))):
        flaw = "plans, opt_ins and shaped_by take lists of strings"
    elif not isinstance(suite.position, int):
        flaw = "its position is not a whole number"
    elif not test_files(name):
        flaw = "it is not in a package with test_*.py files"
    else:
        return suite
    raise registry.broken("suites", name, flaw)


def test_files(name: str) -> list[Path]:
    package = _package(name)
    return sorted(package[1].glob("test_*.py")) if package else []


def module_of(name: str, file: Path) -> str:
    package = _package(name)
    assert package
    return f"{package[0]}.{file.stem}"


def in_folder(folder: Path) -> str | None:
    """The name of the suite that lives there."""
    return next(
        (name for name in registry.names("suites") if (it := _package(name)) and it[1] == folder), None
    )


def of_test(test_id: str) -> Suite | None:
    """None for a user's file. Also for a plugin that is not installed here, so that its run still opens."""
    name = test_id.partition("::")[0]
    return find(name) if name in registry.names("suites") else None


def ask(test_id: str, hook: str, *arguments: object) -> Any:
    """Calls a function that the test's suite has declared. None where there is none."""
    if not ((suite := of_test(test_id)) and (function := getattr(suite, hook))):
        return None
    try:
        answer = function(*arguments)
        return list(answer) if isinstance(answer, Iterator) else answer
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise Refused(f"the suite {suite.name!r} cannot read this run: {cause}. Check the record.") from None


def opt_ins() -> list[str]:
    """Of the built-in suites, and of the plugins in use."""
    names = (name for name in registry.names("suites") if f"suites.{name}" in registry.used())
    return [opt_in for name in (*registry.built_in("suites"), *names) for opt_in in find(name).opt_ins]


def require_includable(included: Iterable[str]) -> None:
    suites = registry.names("suites")
    for word in (word for word in included if word not in (*suites, *opt_ins())):
        if word not in (known := [*suites, *(opt_in for name in suites for opt_in in find(name).opt_ins)]):
            raise ValueError(
                f"plan.include: no suite or opt-in is named {word!r}. {suggest(word, known, 'names')}"
            )
