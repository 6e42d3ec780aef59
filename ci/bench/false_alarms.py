"""`stress` and `sequences` on sound drives: half on each interface, and half of those with every quirk."""

from collections.abc import Iterator

from ci.bench._in_process import on_all_cores, simulated
from ssdgate.plugins.in_process import run_tests  # type: ignore[import-not-found]

_SHORT = ("stress.duration=1s", "stress.span=1MiB", "sequences.commands=300")


def _alarms(case: tuple[int, tuple[str, ...]]) -> list[str]:
    seed, settings = case
    options = f"interface={('nvme', 'sata')[seed % 2]}{',quirk=all' if seed % 4 > 1 else ''}"
    with simulated(options, seed, *settings) as opened:
        results = run_tests(opened, ["sequences", "stress"])
    return [f"seed {seed}, {options}: {each.id}: {each.reason}" for each in results if each.outcome != "pass"]


def measure(small: bool) -> Iterator[str]:
    cases = [(3, _SHORT)] if small else [(seed, ()) for seed in range(200)]
    alarms = on_all_cores(_alarms, cases)
    yield from (line for lines in alarms for line in lines)
    yield f"false alarms: {sum(map(bool, alarms))} of {len(cases)} seeds"
