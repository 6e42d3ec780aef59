"""From the suites, plans and paths of a command line to what pytest collects."""

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ssdgate import registry, suite
from ssdgate.errors import Refused
from ssdgate.text import suggest

DEFAULT_PLAN = "release"
_TAKE_INCLUDED_SUITES = (DEFAULT_PLAN, "qualification")
_DEFINED = re.compile(r"^(?:def|class) ([Tt]est\w+)", re.MULTILINE)


def plans_of(suites: Iterable[str]) -> dict[str, list[str]]:
    """Each plan with its members: `SUITE`, or `SUITE::TEST`."""
    plans: dict[str, list[str]] = {}
    for each in sorted(map(suite.find, suites), key=lambda each: (each.position, each.name)):
        for plan, separator, test in (entry.partition("::") for entry in each.plans):
            plans.setdefault(plan, []).append(f"{each.name}{separator}{test}")
    for plan, (member, *_) in plans.items():  # or a release would pass without that suite
        if (meant := difflib.get_close_matches(plan, _TAKE_INCLUDED_SUITES, 1, 0.85)) and meant != [plan]:
            raise registry.broken(
                "suites", member.partition("::")[0], f"its plan {plan!r} is too like {meant[0]!r}"
            )
    return plans


def _members(target: str) -> list[str]:
    """Empty for a path. Any suite may belong to a plan, so naming a plan imports them all."""
    name, suites = target.partition("::")[0], registry.names("suites")
    is_own_plan = target in plans_of(registry.built_in("suites"))
    if is_own_plan and target in suites:
        raise registry.broken("suites", target, "a plan has that name")
    if name in suites:
        return [target]
    if os.path.exists(name) and not is_own_plan:
        return []
    if target not in (plans := plans_of(suites)):
        hint = suggest(target, [*suites, *plans], "suites and plans")
        raise Refused(
            f"no suite, plan or file is named {target!r}. {hint} A plugin must be installed with pip."
        )
    return plans[target]


def is_path(target: str) -> bool:
    return not _members(target)


def suites_named(targets: Sequence[str]) -> list[str]:
    """Also by a path into the suite's folder."""
    paths = [Path(target.partition("::")[0]).absolute() for target in targets if is_path(target)]
    by_path = (suite.in_folder(path if path.is_dir() else path.parent) for path in paths)
    return [
        *(each.partition("::")[0] for target in targets for each in _members(target)),
        *filter(None, by_path),
    ]


def _paths(member: str) -> list[str]:
    name, separator, test = member.partition("::")
    files = suite.test_files(suite.find(name).name)
    if not separator:
        return list(map(str, files))
    wanted = re.split(r"[:\[]", test)[0]
    homes = {word: file for file in files for word in re.findall(r"\b[Tt]est\w+", file.read_text("latin-1"))}
    homes |= {word: file for file in files for word in _DEFINED.findall(file.read_text("latin-1"))}
    if wanted not in homes:
        raise Refused(f"the suite {name} has no test {wanted!r}. {suggest(wanted, homes, 'tests')}")
    return [f"{homes[wanted]}::{test}"]


def expand(targets: Sequence[str], included: Sequence[str] = ()) -> list[str]:
    if any(plan in targets for plan in _TAKE_INCLUDED_SUITES):
        targets = [*targets, *(name for name in included if name in registry.names("suites"))]
    paths = []
    for target in targets:
        paths += [path for member in _members(target) for path in _paths(member)] or [target]
    # A whole file takes in those of its tests that are named too.
    return [path for path in dict.fromkeys(paths) if "::" not in path or path.partition("::")[0] not in paths]
