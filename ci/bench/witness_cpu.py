"""The share of a core that the witness takes while I/O flows, natively and in the guest."""

import itertools
import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ci.bench._loop import loop_device, random_load
from ci.bench._spread import spread
from ci.guest.bench import WITNESS, Bench
from ci.guest.drives import default_drives
from ci.guest.machine import Guest
from ci.processes import family


def _percent(readings: Sequence[Sequence[float]]) -> str:
    """Each reading is the time in seconds, and the CPU time so far in nanoseconds."""
    shares = [(b[1] - a[1]) / (b[0] - a[0]) / 1e7 for a, b in itertools.pairwise(readings)]
    return f"{spread(shares, '.1f')} % of a core"


def native(seconds: int) -> Iterator[str]:
    with loop_device() as loop:
        for name, read_share in (("writes", 0), ("mixed", 0.5)):
            with loop.running(random_load(read_share=read_share)) as (run, _):
                processes = (Path(f"/proc/{pid}") for pid in family(os.getpid()))
                witness = next(p for p in processes if re.search(WITNESS, (p / "cmdline").read_text()))
                readings = []
                for second in range(seconds + 1):
                    run.wait(min(second, 1))
                    readings.append((time.monotonic(), int((witness / "schedstat").read_text().split()[0])))
            yield f"loop device, {name}: {_percent(readings)}"


def in_guest(bench: Bench, serial: str, seconds: int) -> str:
    with bench.writing(serial):
        done = bench.guest.run(f"""
            witness=$(pgrep -f '{WITNESS}')
            for _ in {{0..{seconds}}}; do
                sleep 1; read -r used _ < /proc/$witness/schedstat; echo $EPOCHREALTIME $used
            done
        """)
    return f"{serial}: {_percent([list(map(float, line.split())) for line in done.output.splitlines()])}"


def measure(small: bool) -> Iterator[str]:
    seconds = 1 if small else 10
    yield from native(seconds)
    with Guest(default_drives()) as guest:
        bench = Bench(guest)
        for serial in ("GUESTNVME", "GUESTSATA"):
            yield in_guest(bench, serial, seconds)
