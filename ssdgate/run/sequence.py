"""The `sequence` fixture: seeded random commands, shrunk to a short test when they fail."""

import json
import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from ssdgate.analysis.mismatch import Mismatch
from ssdgate.analysis.shrink import Shrinker
from ssdgate.drive.checked import CheckedDrive
from ssdgate.drive.random_commands import CommandMix, Step, source_of
from ssdgate.errors import CommandFailed, Refused
from ssdgate.policy.model import Policy
from ssdgate.run.details import Record
from ssdgate.verdict.gate import Gate
from ssdgate.workload.kinds import Region

SHRUNK_TEST = "test_shrunk.py"
_CHECK = "sequences.read_back"
_TRIALS, _MOST_REPEATS, _MISSED = 10, 200, 0.001
_LONGEST_TEST, _MOST_SHRUNK = 200, 20_000
_FILE = '''"""Written by ssdgate: the shortest sequence that it found for this failure.

The run had powerloss.protected={protected} and integrity.trim_claim={trim_claim}. Run it with the same.
"""

import pytest
{imports}

@pytest.mark.drive_state("any", all_namespaces={resets})
def test_shrunk(drive, checked, gate):
    for _ in range({repeats}):  # it failed in {failed} of {trials} replays
        checked.start_afresh({regions})
{steps}
        if wrong := checked.mismatches():
            break
    gate.none_of({check}, wrong)
'''


class CommandSequence:
    """Seeded random commands, one at a time, held to the data model. The `sequence` fixture gives it."""

    def __init__(self, checked: CheckedDrive, gate: Gate, record: Record, policy: Policy) -> None:
        self._checked, self._drive, self._gate, self._record = checked, checked.drive, gate, record
        self._policy = policy
        self._rules, self._mix = policy.sequences, CommandMix(checked.drive)

    def add(self, command: Callable[[CheckedDrive, Region], object], weight: float = 5) -> None:
        """Adds a function of your own to the mix. The built-in commands weigh about 100 together.

        It gets `checked` and a random region. Define it at the top level of a module, for the shrunk test.
        """
        name = getattr(command, "__qualname__", "")
        if not name.isidentifier() or not isinstance(weight, int | float) or not 0 < weight < math.inf:
            raise Refused(
                "sequence.add takes a function from the top level of a module, and a weight above 0."
            )
        self._mix.add(command, weight)

    def run(self, commands: int | None = None, *, check: str = _CHECK) -> None:
        """Sends this many commands, or `sequences.commands`, and makes the check.

        On a failure it shrinks the sequence, and writes `test_shrunk.py` into the evidence.
        """
        count = self._rules.commands if commands is None else commands
        if not isinstance(count, int) or count < 1:
            raise Refused(f"a sequence cannot have {count!r} commands. Give 1 or more.")
        seed = self._drive.random.getrandbits(64)
        sent, problems = self._play(islice(self._mix.steps(seed), count))
        self._gate.none_of(check, problems if problems or self._checked.model.written() else None)
        if problems:
            # Made again from the seed, so that a sequence that passes needs no memory.
            steps = deque(islice(self._mix.steps(seed), sent), maxlen=_MOST_SHRUNK)
            self._shrink(list(steps), {each.lba for each in problems if isinstance(each, Mismatch)}, check)

    def _play(self, steps: Iterable[Step]) -> tuple[int, Sequence[object]]:
        """How many were sent, and what was wrong."""
        checked, sent = self._checked, 0
        checked.start_afresh(*self._mix.ranges)
        try:
            for step in steps:
                sent += 1
                step.send(checked)
                if checked.has_mismatches:
                    break
            return sent, checked.mismatches()
        except CommandFailed as failure:
            return sent, [failure]

    def _fails_again(self, steps: list[Step]) -> bool:
        if any(step.call == "checked.reset" for step in steps):
            self._checked.reset()  # or this replay's reset would act on what the last replay left
        return bool(self._play(steps)[1])

    def _shrink(self, steps: list[Step], lbas: set[int], check: str) -> None:
        drive, rules = self._drive, self._rules
        give_up = drive.now() + rules.shrink_time
        shrinker = Shrinker(self._fails_again, rules.replays, lambda: drive.now() < give_up)
        places = [place for place in self._mix.ranges if any(lba in place.lbas for lba in lbas)]
        near = [step for step in steps if not step.regions or not lbas or step.touches(places)]
        shortest = shrinker.shrink([near, steps])
        if shortest is None or len(shortest) > _LONGEST_TEST:
            found = "did not come back" if shortest is None else f"still needs {len(shortest)} commands"
            drive.note(
                f"After {shrinker.replays} replays the failure {found}. "
                "Repeat the run with its --seed, or raise sequences.replays and sequences.shrink_time."
            )
            return
        failed = sum(self._fails_again(shortest) for _ in range(_TRIALS))
        self._record.file(SHRUNK_TEST).write_text(self._source(shortest, failed, check), encoding="utf-8")
        drive.note(
            f"In {shrinker.replays} replays, {len(steps)} commands shrank to {len(shortest)}: "
            f"see {SHRUNK_TEST} in the evidence. They failed in {failed} of {_TRIALS} more replays."
        )

    def _source(self, steps: list[Step], failed: int, check: str) -> str:
        chance = (failed or 0.5) / (_TRIALS + 1)  # on the low side
        repeats = 1 if failed == _TRIALS else math.ceil(math.log(_MISSED) / math.log(1 - chance))
        own = sorted({(step.own.__module__, step.own.__name__) for step in steps if step.own})
        places = [place for place in self._mix.ranges if any(step.touches([place]) for step in steps)]
        return _FILE.format(
            imports="".join(f"from {module} import {name}\n" for module, name in own),
            resets=any(step.call == "checked.reset" or step.own for step in steps),
            repeats=min(repeats, _MOST_REPEATS),
            failed=failed,
            trials=_TRIALS,
            regions=", ".join(map(source_of, places)),
            steps="\n".join(f"        {step}" for step in steps),
            protected=json.dumps(self._policy.powerloss.protected),
            trim_claim=self._policy.integrity.trim_claim,
            check=json.dumps(check),
        )
