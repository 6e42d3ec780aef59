"""The built-in suites, and the plans that group them."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.text import suggest

_RELEASE = ("integrity", "erase", "trim", "health", "consistency", "stalls", "firmware")
_QUALIFICATION = (*_RELEASE, "pts", "powerloss", "endurance")
SUITES = (*_QUALIFICATION, "ocp")
PLANS = {
    "smoke": ("integrity", "erase", "trim", "health", "stalls::test_recurring_stalls[sequential]"),
    "release": _RELEASE,
    "qualification": _QUALIFICATION,
}
DEFAULT_PLAN = "release"
# What these write is most of the preparation for a state, so each runs just before the tests that need it.
LEADS_TO = {
    "stalls::test_recurring_stalls[sequential]": "filled",
    "consistency::test_sustained_random_write[spare=0%]": "steady",
}


def suites_folder() -> Path:
    spec = importlib.util.find_spec("ssdgate.suites")
    assert spec and spec.origin, "the suites are part of the package"
    return Path(spec.origin).parent


def is_built_in(target: str) -> bool:
    return target in PLANS or target.partition("::")[0] in SUITES


def expand(targets: Sequence[str], included: Sequence[str] = ()) -> list[str]:
    """From suites, plans and paths to what pytest collects. `SUITE::TEST` names one test."""
    paths = []
    if not {"release", "qualification"}.isdisjoint(targets):
        targets = [*targets, *(name for name in included if name in SUITES)]
    for target in targets:
        if is_built_in(target):
            for member in PLANS.get(target, [target]):
                suite, separator, test = member.partition("::")
                paths.append(f"{suites_folder() / f'test_{suite}.py'}{separator}{test}")
        elif Path(target.partition("::")[0]).exists():
            paths.append(target)
        else:
            hint = suggest(target, [*SUITES, *PLANS], "suites and plans")
            raise Refused(f"no suite, plan or file is named {target!r}. {hint}")
    # A whole file takes in those of its tests that are named too.
    return [path for path in dict.fromkeys(paths) if "::" not in path or path.partition("::")[0] not in paths]
