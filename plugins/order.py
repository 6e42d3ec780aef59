"""The order of the tests: each begins, if it can, from the state that the one before has left."""

from collections.abc import Callable, Collection, Iterable
from typing import TypeVar

from ssdgate.drive.prepare import STATES

_T = TypeVar("_T")

SERVES = {
    "erased": ("erased",),
    "filled": ("filled", "written"),
    "written": ("written",),
    "used": (),
    "steady": ("steady",),
}
"""What a test may leave, each with the states that then need no preconditioning."""
_LEADS_TO = {
    "erased": ("filled", "written", "steady", "aged"),
    **dict.fromkeys(("filled", "used", "steady"), ("steady", "aged")),
}


_Kind = tuple[str, str | None]
"""The state that a test needs, and the one that it leaves."""


def _prepares_for(kind: _Kind, pending: Iterable[_Kind]) -> bool:
    reached = (*SERVES.get(kind[1] or "", ()), *_LEADS_TO.get(kind[1] or "", ()))
    return kind[0] != kind[1] and any(other[0] in reached and other[0] != kind[0] for other in pending)


def _rank(kind: _Kind, state: str | None, pending: Collection[_Kind]) -> tuple[int, int, int]:
    wanted, leaves = kind
    if wanted == "any":
        return 2, STATES.index("erased"), 2
    if wanted in SERVES.get(state or "", ()):
        return 0, int(leaves != state), STATES.index(wanted)
    if wanted in _LEADS_TO.get(state or "", ()):
        return 1, STATES.index(wanted), int(leaves != wanted)
    # From an erase. One that prepares the drive for others comes last, just before those.
    if wanted == "filled" and not any(
        other[0] in ("any", "erased") and other[1] == "filled" for other in pending
    ):
        wanted = "erased" if leaves == "used" and ("filled", "filled") not in pending else wanted
    return 2, STATES.index(wanted), 0 if leaves == wanted else 1 + _prepares_for(kind, pending)


def ordered(tests: Iterable[_T], states: Callable[[_T], tuple[str | None, str | None]]) -> list[_T]:
    """`states` gives what a test needs and what it leaves. Tests that are alike keep their order."""
    given = [(test, (wanted or "any", leaves)) for test in tests for wanted, leaves in [states(test)]]
    kinds = {kind for _, kind in given}
    done: list[_T] = []
    pending: dict[_Kind, list[_T]] = {}
    for test, kind in given:
        is_first = kind[0] == "any" and not _prepares_for(kind, kinds)
        (done if is_first else pending.setdefault(kind, [])).append(test)
    state: str | None = None
    while pending:
        kind = min(pending, key=lambda each: _rank(each, state, pending))
        done.append(pending[kind].pop(0))
        state = kind[1]
        if not pending[kind]:
            del pending[kind]
    return done
