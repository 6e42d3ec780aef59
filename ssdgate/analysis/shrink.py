"""Delta debugging: the fewest steps of a sequence that still fail, for a failure that may be flaky."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

_S = TypeVar("_S")
_ROUNDS, _PROOFS = 12, 5


class Shrinker(Generic[_S]):
    """A failed replay is proof and a passed one is not, so what is flaky gets more rounds."""

    def __init__(self, fails: Callable[[list[_S]], bool], budget: int, has_time: Callable[[], bool]) -> None:
        self._replay, self._budget, self._has_time = fails, budget, has_time
        self.replays = 0

    def _may_replay(self) -> bool:
        return self.replays < self._budget and self._has_time()

    def _fails(self, steps: list[_S]) -> bool:
        if not (steps and self._may_replay()):
            return False
        self.replays += 1
        return self._replay(steps)

    def shrink(self, starts: Sequence[list[_S]]) -> list[_S] | None:
        """The ends of `starts` are tried from the shortest up. None if the failure never came back."""
        ends = sorted((end for steps in starts for end in _ends(steps)), key=len)
        if (steps := next(filter(self._fails, ends * _ROUNDS), None)) is None:
            return None
        parts, rounds = 2, 0
        while rounds < _ROUNDS and self._may_replay():
            if len(shorter := self._without_parts(steps, parts)) < len(steps):
                steps, parts, rounds = shorter, max(2, parts // 2), 0
            elif parts < len(steps):
                parts *= 2
            elif rounds or not all(self._fails(steps) for _ in range(_PROOFS)):
                parts, rounds = 2, rounds + 1
            else:
                break
        return steps

    def _without_parts(self, steps: list[_S], parts: int) -> list[_S]:
        at, size = 0, max(1, len(steps) // parts)
        while at < len(steps):
            if self._fails(rest := steps[:at] + steps[at + size :]):
                steps = rest
            else:
                at += size
        return steps


def _ends(steps: list[_S]) -> Iterator[list[_S]]:
    length = 8
    while length < len(steps):
        yield steps[-length:]
        length *= 4
    yield steps
