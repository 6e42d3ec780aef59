"""The installed suites, power switches and backends, built in or not. Each is imported when it is named."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from typing import Any, Literal

from ssdgate.errors import Refused
from ssdgate.text import suggest

Group = Literal["suites", "switches", "backends"]

_OWN_PACKAGE = "pytest-ssdgate"
_NOUNS = {"suites": "suite", "switches": "power switch", "backends": "backend"}
_used: dict[str, str] = {}


@cache
def _installed() -> dict[str, dict[str, list[metadata.EntryPoint]]]:
    found: dict[str, dict[str, list[metadata.EntryPoint]]] = {group: defaultdict(list) for group in _NOUNS}
    everything = metadata.entry_points()
    for group, named in found.items():
        for entry in everything.select(group=f"ssdgate.{group}"):
            named[entry.name].append(entry)
    return found


def package_of(entry: metadata.EntryPoint) -> str:
    return f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module


def names(group: Group) -> list[str]:
    return sorted(_installed()[group])


@cache
def built_in(group: Group) -> tuple[str, ...]:
    own = metadata.distribution(_OWN_PACKAGE).entry_points.select(group=f"ssdgate.{group}")
    return tuple(entry.name for entry in own)


def entry_point(group: Group, name: str) -> metadata.EntryPoint:
    if name not in _installed()[group]:
        hint = suggest(name, names(group), group)
        raise Refused(f"no {_NOUNS[group]} is named {name!r}. {hint} A plugin must be installed with pip.")
    first, *others = _installed()[group][name]
    if others:
        raise Refused(
            f"{package_of(first)} and {package_of(others[0])} both have a {_NOUNS[group]} named {name!r}. "
            "Uninstall one, or rename its entry point."
        )
    return first


def broken(group: Group, name: str, cause: object) -> Refused:
    if isinstance(cause, BaseException) and not isinstance(cause, Refused):
        cause = f"{type(cause).__name__}: {cause}"
    return Refused(
        f"the {_NOUNS[group]} {name!r} of {package_of(entry_point(group, name))} cannot be used: "
        f"{str(cause).rstrip('.')}. Correct the plugin or its settings, or uninstall it."
    )


@contextmanager
def calling(group: Group, name: str, *passed_on: type[BaseException]) -> Iterator[None]:
    """What the plugin's code raises becomes a refusal that names it."""
    try:
        yield
    except BaseException as error:  # also sys.exit and pytest.skip
        if isinstance(error, (KeyboardInterrupt, *passed_on)):
            raise
        raise broken(group, name, error) from None


@cache
def load(group: Group, name: str) -> Any:
    entry = entry_point(group, name)
    with calling(group, name):
        loaded = entry.load()
    if name not in built_in(group):
        _used[f"{group}.{name}"] = package_of(entry)
    return loaded


def used() -> dict[str, str]:
    """Each plugin that this process has imported, as "GROUP.NAME", with its package and version."""
    return dict(sorted(_used.items()))
