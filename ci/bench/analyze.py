"""The speed and the memory of `ssdgate analyze` on a log with a row for each I/O."""

import gzip
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

_FIOLOGPARSER = Path("/usr/share/doc/fio/fiologparser.py.gz")
_POLARS = """
import sys, polars as pl
log = pl.scan_csv(sys.argv[1], has_header=False, schema=dict.fromkeys("tvdsp", pl.Int64))
seconds = log.group_by(pl.col("t") // 1000).agg(pl.len(), pl.col("v").max(), pl.col("s").sum())
print(seconds.collect().height)
"""
# A child's peak memory starts from its parent's, so a small process starts it.
_METER = """
import resource, subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mib: float


def run_python(*words: str | Path) -> tuple[Cost, str]:
    done = subprocess.run(
        [sys.executable, "-c", _METER, sys.executable, *words], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{words} failed: {done.stdout}{done.stderr}")
    return Cost(*map(float, done.stderr.split()[-3:])), done.stdout


def _write_log(path: Path, seconds: int, iops: int, columns: int = 5) -> Path:
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for second in range(seconds):
            times = 1000 * second + np.sort(random.integers(1000, size=iops))
            frame = pl.DataFrame({"time": times, "ns": random.lognormal(12.5, 0.6, iops).astype(int)})
            row = pl.format("{}, {}, 1, 4096" + ", 0" * (columns - 4), "time", "ns")
            frame.select(row).write_csv(file, include_header=False, quote_style="never")
    return path


def _analyze(log: Path, iops: int) -> Cost:
    cost, said = run_python("-m", "ssdgate", "analyze", "--json", log)
    if (found := json.loads(said)["metrics"]["mean_iops"]) != iops:
        raise RuntimeError(f"analyze found {found} IOPS in a log of {iops}.")
    return cost


def _ratio(above: Sequence[Cost], below: Sequence[Cost], field: str, scale: float = 1) -> str:
    ones, others = ([getattr(cost, field) for cost in side] for side in (above, below))
    ratios = [scale * one / other for one, other in zip(ones, others, strict=True)]
    medians = " against ".join(f"{statistics.median(side):.3g}" for side in (others, ones))
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f}; {medians})"


def _speed(name: str, theirs: Sequence[Cost], ours: Sequence[Cost], scale: float = 1) -> str:
    wall, cpu = (_ratio(theirs, ours, field, scale) for field in ("wall_s", "cpu_s"))
    return f"speed against {name}: by wall seconds {wall}, by CPU seconds {cpu}"


def measure(small: bool) -> Iterator[str]:
    seconds, iops, rounds = (20, 10_000, 1) if small else (200, 100_000, 5)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        whole = _write_log(folder / "whole_lat.1.log", seconds, iops)
        sparse = _write_log(folder / "sparse_lat.1.log", seconds, iops // 10)
        # The script reads only four columns.
        part = _write_log(folder / "part_lat.1.log", seconds // 10, iops, columns=4)
        script = folder / "fiologparser.py"
        if _FIOLOGPARSER.exists():
            script.write_bytes(gzip.decompress(_FIOLOGPARSER.read_bytes()))
        ours, polars, fewer, ours_on_part, fio = [], [], [], [], []
        for _ in range(rounds):
            polars.append(run_python("-c", _POLARS, whole)[0])
            ours.append(_analyze(whole, iops))
            fewer.append(_analyze(sparse, iops // 10))
            if script.exists():
                fio.append(run_python(script, part)[0])
                ours_on_part.append(_analyze(part, iops))
    yield _speed(f"polars, {seconds * iops:,} rows", polars, ours)
    yield f"peak MiB at 10 times the I/Os: {_ratio(ours, fewer, 'peak_mib')}"
    if not fio:
        yield f"fiologparser.py: not measured, since {_FIOLOGPARSER} is missing. Debian's fio has it."
        return
    yield _speed("fiologparser.py on the first tenth, row for row", fio, ours, scale=10)
    yield _speed("fiologparser.py, both on the first tenth", fio, ours_on_part)
