"""Checked commands a second at depth 32 on a loop device, beside bare fio."""

import json
import random
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from ci.bench._in_process import simulated
from ci.bench._loop import loop_device
from ci.bench._spread import spread
from ssdgate.backends.linux.rpc import Child
from ssdgate.drive.checked import CheckedDrive
from ssdgate.drive.drive import Drive
from ssdgate.protocol.commands import Command, Reply
from ssdgate.suites.stress.load import Load  # type: ignore[import-not-found]

_SPAN = 16 * 2**20


def _fio(path: str, seconds: float) -> float:
    job = "--name=it --ioengine=libaio --direct=1 --rw=randrw --bs=4k --iodepth=32 --time_based"
    line = ["fio", *job.split(), f"--filename={path}", f"--size={_SPAN}", f"--runtime={seconds * 1000:.0f}ms"]
    done = subprocess.run([*line, "--output-format=json"], capture_output=True, check=True)
    (report,) = json.loads(done.stdout)["jobs"]
    return float(report["read"]["iops"] + report["write"]["iops"])


def _rate(checked: CheckedDrive, step: Callable[[], object], seconds: float) -> float:
    began, before = time.monotonic(), checked.commands
    while time.monotonic() - began < seconds:
        step()
    checked.wait()
    if checked.has_mismatches:
        raise RuntimeError(f"the loop device returned wrong data: {checked.mismatches()[0]}")
    return (checked.commands - before) / (time.monotonic() - began)


def measure(small: bool) -> Iterator[str]:
    """The simulator says who the drive is. Every command takes the real way to the I/O process."""
    rounds, seconds = (1, 0.3) if small else (7, 2)
    with (
        loop_device() as ours,
        loop_device() as theirs,
        simulated("capacity=256MiB", 1) as opened,
        closing(Child("ci.bench._loop_io_process")) as child,
    ):

        def exchange(
            commands: Sequence[tuple[int, Command, float]], wait_s: float
        ) -> list[tuple[int, Reply]]:
            return list(child.call(60, "exchange", commands, wait_s))

        child.call(60, "open_loop", ours.path)
        opened.channel.exchange = exchange
        drive, dice = Drive(opened.channel, opened.interface, "1"), random.Random(1)
        checked = CheckedDrive(drive, opened.channel, opened.interface, opened.policy)
        places = drive.spread(4, _SPAN // 4 // drive.block_size)
        load = Load(checked, places, overlaps=True)

        def like_fio() -> None:
            region = drive.blocks(8 * dice.randrange(_SPAN // 4096), 8)
            (checked.write if dice.random() < 0.5 else checked.read)(region)

        with checked.at_depth():
            checked.write(*places, drive.region(size=_SPAN))
            checked.flush()
            rates = [
                (
                    _rate(checked, like_fio, seconds),
                    _rate(checked, load.step, seconds),
                    _fio(theirs.path, seconds),
                )
                for _ in range(rounds)
            ]
    plain, mixed, bare = zip(*rates, strict=True)
    yield f"bare fio, 4 KiB, half writes: {spread(bare, ',.0f')} a second"
    shares = [one / other for one, other in zip(plain, bare, strict=True)]
    yield f"checked, the same load: {spread(plain, ',.0f')} a second; share of fio {spread(shares, '.3f')}"
    yield f"checked, the mix of the stress suite: {spread(mixed, ',.0f')} a second"
