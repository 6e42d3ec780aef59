"""Pauses of fio, and of every process of a run, in the guest: the drive must not get the blame."""

from collections import Counter
from collections.abc import Iterator

from ci.guest.bench import FIO, WHOLE_RUN, Bench
from ci.guest.drives import default_drives
from ci.guest.machine import Guest

_KINDS = {"fio": FIO, "the whole run": WHOLE_RUN}


def report(bench: Bench, serial: str, lengths: list[float]) -> Iterator[str]:
    pauses = []
    with bench.writing(serial) as run:
        for length in lengths:
            pauses += [(kind, *bench.pause_program(pattern, length)) for kind, pattern in _KINDS.items()]
    origin, stalls = run.origin_s(), run.test()["stalls"]
    found: dict[str, Counter[str]] = {kind: Counter() for kind in _KINDS}
    for kind, start, end in pauses:
        during = [s for s in stalls if start - s["length_s"] < origin + s["start_s"] < end]
        found[kind].update({stall["cause"] for stall in during} or ["missed"])
    for kind, causes in found.items():
        others = ", ".join(f"{causes[cause]} {cause}" for cause in ("host", "unknown", "missed"))
        yield f"{serial}, {kind}: {causes['drive']} of {len(lengths)} blamed on the drive; {others}"


def measure(small: bool) -> Iterator[str]:
    with Guest(default_drives()) as guest:
        bench = Bench(guest)
        for serial in ("GUESTNVME", "GUESTSATA"):
            yield from report(bench, serial, [0.2] if small else [0.1, 0.2, 0.5, 1, 3])
