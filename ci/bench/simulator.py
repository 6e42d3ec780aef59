"""How long whole runs take on a simulated drive."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

_RUNS = (
    "consistency --drive sim:steady",
    "consistency --drive sim:lazy-gc,interface=sata",
    "consistency --drive sim:lazy-gc --policy datacenter",
    "qualification --drive sim:steady",
)


def _time(words: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        done = subprocess.run(
            [sys.executable, "-m", "ssdgate", "run", *words.split()], cwd=folder, capture_output=True
        )
        if done.returncode > ("steady" not in words):
            raise RuntimeError(f"{words} gave no verdict: {done.stdout.decode()}{done.stderr.decode()}")
        return time.monotonic() - start


def measure(small: bool) -> Iterator[str]:
    for words in _RUNS[:1] if small else _RUNS:
        times = [_time(words) for _ in range(1 if small else 3)]
        yield f"{words}: {statistics.median(times):.1f} s ({min(times):.1f} to {max(times):.1f})"
