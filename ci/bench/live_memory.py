"""The peak memory of all processes of a live run, at its usual size and at 10 times the I/Os."""

import os
import shlex
from collections.abc import Callable, Iterator

from ci import processes
from ci.bench._loop import loop_device, random_load
from ci.bench._spread import spread
from ci.guest.bench import Bench
from ci.guest.drives import default_drives
from ci.guest.machine import Guest


def runner_peak(ios: int) -> int:
    """Of the runner, fio and the witness on a loop device, which does far more I/Os than the guest can."""
    with loop_device() as loop, loop.running(random_load(ios=ios)) as (run, _):
        peak, ended = 0, False
        while not ended:
            peak = max(peak, processes.memory_of_family(os.getpid()))
            ended = run.wait(0.2)
    return peak


def whole_run_peak(bench: Bench, ios: int, program: str = "exec ssdgate") -> int:
    test = bench.write_test(f"def test_it(drive): drive.run(RandomWrite(amount={ios * 4096}), judged=False)")
    run = bench.gate("GUESTNVME", test, program=program)
    peak = bench.guest.run(f"python -IS {shlex.quote(processes.__file__)} {run.process.pid}", 400)
    if run.wait().code:
        raise RuntimeError(run.output)
    return int(peak.output)


def compared(peak: Callable[[int], int], ios: int, pairs: int) -> str:
    peaks = [(peak(ios) / 1e6, peak(10 * ios) / 1e6) for _ in range(pairs)]
    usual, tenfold = (spread(side, ".0f") for side in zip(*peaks, strict=True))
    ratios = spread([more / less for less, more in peaks], ".2f")
    return f"{usual} MB at {ios:,} I/Os, {tenfold} MB at {10 * ios:,}: {ratios} times"


def measure(small: bool) -> Iterator[str]:
    yield f"runner, loop device: {compared(runner_peak, *((5_000, 1) if small else (200_000, 2)))}"
    with Guest(default_drives()) as guest:
        bench = Bench(guest)
        size = (1_000, 1) if small else (15_000, 2)
        yield f"whole run, guest: {compared(lambda ios: whole_run_peak(bench, ios), *size)}"
