"""How often the new tests of `release` catch each data fault, and how short a sequence bug shrinks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ci.bench._in_process import on_all_cores, simulated
from ssdgate.backends.sim.bugs import BUGS
from ssdgate.plugins.in_process import run_tests  # type: ignore[import-not-found]

SEQUENCE_BUGS = (
    *("trim-overtakes-write", "flush-undoes-trim", "reset-loses-map-entry", "cache-overwrites-fua"),
    *("stale-read-ahead", "write-revives-trimmed", "idle-reorders-writes"),
)
_FIRST_TEST = {
    **dict.fromkeys(
        ("gc-misplaces-block", "gc-drops-block", "data-rots"), "every_block_after_garbage_collection"
    ),
    "reset-misplaces-write": "resets",
}
_STRESS = ("overwrites", "races", "resets", "every_block_after_garbage_collection")


class Catch(NamedTuple):
    caught: bool
    shrunk_to: int | None = None
    written_test_holds: bool = False
    """It fails on the fault, and passes without it."""


def catch(case: tuple[str, str, int]) -> Catch:
    """A test's random choices follow from the seed and its id, so they are those that `release` makes."""
    fault, interface, seed = case
    sound = f"interface={interface}"
    with simulated(f"{sound},fault={fault}", seed) as opened:
        if fault not in SEQUENCE_BUGS:
            names = sorted(_STRESS, key=lambda name: name != _FIRST_TEST.get(fault))
            return Catch(any(run_tests(opened, [f"stress::test_{n}"])[0].outcome == "fail" for n in names))
        (result,) = run_tests(opened, ["sequences"])
        if not (shrunk := re.search(r"shrank to (\d+)", " ".join(result.notes))):
            return Catch(result.outcome == "fail")
        written, outcomes = str(opened.folder / str(result.evidence) / "test_shrunk.py"), []
        for options in (f"{sound},fault={fault}", sound):
            with simulated(options, seed + 1000) as fresh:
                outcomes.append(run_tests(fresh, [written])[0].outcome)
        return Catch(result.outcome == "fail", int(shrunk[1]), outcomes == ["fail", "pass"])


def measure(small: bool) -> Iterator[str]:
    seeds = range(1 if small else 20)
    for fault in ["flush-undoes-trim"] if small else [*BUGS, "data-rots"]:
        found = {
            each: on_all_cores(catch, [(fault, each, seed) for seed in seeds]) for each in ("nvme", "sata")
        }
        line = ", ".join(
            f"{name} {sum(it.caught for it in all_)} of {len(seeds)}" for name, all_ in found.items()
        )
        if fault in SEQUENCE_BUGS:
            both = [*found["nvme"], *found["sata"]]
            lengths = sorted(each.shrunk_to for each in both if each.shrunk_to) or [0]
            line += f"; shrunk to {lengths[0]} to {lengths[-1]} commands"
            line += (
                f"; the written test holds in {sum(each.written_test_holds for each in both)} of {len(both)}"
            )
        yield f"{fault}: {line}"
