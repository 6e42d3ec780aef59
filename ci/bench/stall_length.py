"""The length of a stall as listed, and as fio's logs suggest, against the known pause of the storage."""

import itertools
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ci.guest.bench import Bench
from ci.guest.drives import default_drives
from ci.guest.machine import Guest

# So that no row of fio's logs spans two pauses.
_BETWEEN_S = 1.2
_WITH_IOPS_LOG = """
    from ssdgate.fio.job import MEASURING_OPTIONS
    MEASURING_OPTIONS["write_iops_log"] = "own"
    drive.note(str(time.time() - time.monotonic()))
"""


class Pause(NamedTuple):
    """Its known length, and what each source makes of it. None where the drive has no stall listed."""

    known_s: float
    listed_s: float | None
    iops_log_s: float
    latency_log_s: float


class _Row(NamedTuple):
    start_s: float
    end_s: float
    value: int


def _rows(log: Path, zero_s: float) -> list[_Row]:
    fields = [line.split(",") for line in log.read_text().splitlines()]
    points = [(int(time_ms) / 1000 - zero_s, int(value)) for time_ms, value, *_ in fields]
    return [_Row(a[0], *b) for a, b in itertools.pairwise([(points[0][0] - 1, 0), *points])]


def pauses(bench: Bench, serial: str, lengths: Sequence[float]) -> Iterator[Pause]:
    known = []
    with bench.writing(serial, first=_WITH_IOPS_LOG) as run:
        for length in lengths:
            known.append((time.monotonic(), bench.guest.storage(serial).pause(length)))
            time.sleep(_BETWEEN_S)
    stalls = [stall for stall in run.test()["stalls"] if stall["cause"] == "drive"]
    # The longest pause ties the host's clock to the trace's.
    longest = max(stalls, key=lambda stall: stall["length_s"])
    zero = max(known, key=lambda pause: pause[1])[0] - longest["start_s"]
    unix_zero = run.origin_s() + float(run.test()["notes"][0])
    iops, latency = (
        _rows(next(run.evidence().glob(f"*/{name}.*log")), unix_zero) for name in ("own_iops", "latency_lat")
    )
    usual = statistics.median(row.value for row in iops)
    for at, length in known:
        start, end = at - zero, at - zero + length + 0.02
        listed = next((s["length_s"] for s in stalls if abs(s["start_s"] - start) < 0.1), None)
        rates, peaks = ([r for r in log if r.start_s < end and r.end_s > start] for log in (iops, latency))
        lost = sum(row.end_s - row.start_s - row.value / usual for row in rates)
        yield Pause(length, listed, lost, max((row.value for row in peaks), default=0) / 1e9)


def _accuracy(pairs: Sequence[tuple[float, float]]) -> str:
    errors = [abs(shown - known) * 1000 for known, shown in pairs]
    close = sum(error <= 10 for error in errors)
    return (
        f"{close} within 10 ms; error: median {statistics.median(errors):.1f} ms, worst {max(errors):.1f} ms"
    )


def report(found: Sequence[Pause]) -> Iterator[str]:
    listed = [(pause.known_s, pause.listed_s) for pause in found if pause.listed_s]
    missed = sum(pause.known_s >= 0.1 and not pause.listed_s for pause in found)
    yield f"{len(listed)} of {len(found)} pauses listed, {_accuracy(listed)}; {missed} missed from 100 ms up"
    yield f"fio's 1 s IOPS log: {_accuracy([(pause.known_s, pause.iops_log_s) for pause in found])}"
    yield f"fio's 1 s log of maximum latency: {_accuracy([(p.known_s, p.latency_log_s) for p in found])}"


def measure(small: bool) -> Iterator[str]:
    lengths = [0.15, 0.2, 0.4, 0.5] if small else [0.05 * 100 ** (index / 39) for index in range(40)]
    with Guest(default_drives()) as guest:
        bench = Bench(guest)
        found = [*pauses(bench, "GUESTNVME", lengths[::2]), *pauses(bench, "GUESTSATA", lengths[1::2])]
    yield from report(found)
