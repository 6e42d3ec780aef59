"""The time and the memory of a lot of 32 simulated drives, against a lot of 4."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ci.processes import family, memory_of


def _run(targets: str, drives: int) -> tuple[float, int, int]:
    """The seconds, and the peak memory of all processes together and of the one that keeps the record."""
    named = [f"--drive=sim:steady,capacity=32GB,seed={seed}" for seed in range(drives)]
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        line = [sys.executable, "-m", "ssdgate", "run", targets, *named, f"--out={folder}"]
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL)
        together = keeper = 0
        while process.poll() is None:
            sizes = [memory_of(pid) for pid in family(process.pid)]
            together, keeper = max(together, sum(sizes)), max(keeper, *sizes[1:2], 0)
            time.sleep(0.5)
        record = json.loads(Path(folder, "result.json").read_text())
    if process.returncode or len(record["drives"]) != drives:
        raise RuntimeError(f"a lot of {drives} gave exit {process.returncode}: {record['reason']}")
    return time.monotonic() - start, together, keeper


def measure(small: bool) -> Iterator[str]:
    targets, sizes = ("health::test_wear_never_falls", (2, 3)) if small else ("release", (4, 32))
    few, many = results = [_run(targets, drives) for drives in sizes]
    for drives, (seconds, together, keeper) in zip(sizes, results, strict=True):
        memory = f"{together / 1e6:.0f} MB, of which {keeper / 1e6:.0f} MB keep the record"
        yield f"{drives} drives: {seconds:.0f} s, {memory}"
    ratios = f"{many[0] / few[0]:.1f} times the time, {many[1] / few[1]:.1f} times the memory"
    yield f"{sizes[1]} against {sizes[0]}: {ratios}"
