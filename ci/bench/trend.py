"""False alarms and catches of `ssdgate trend` beside Apache Otava's, and its cost for many runs."""

import importlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

from ci.bench._packages import run
from ssdgate.policy.load import load
from ssdgate.record.stored import open_run
from ssdgate.trend import runs
from ssdgate.trend.judge import judge

_BUILDS = 20
_OTAVA = "apache-otava==0.8.0"
_WATCHED = runs.Column("consistency::test_sustained_random_write[spare=0%]", "mean_iops", False)
_SHAPES: dict[str, Callable[[int, int], float]] = {
    "flat": lambda build, at: 1,
    "one outlier of 20 %": lambda build, at: 0.8 if build == at else 1,
    "a drift of 1.5 % a build": lambda build, at: 0.985**build,
    "a step of 7 %": lambda build, at: 0.93 if build >= at else 1,
}


def _samples(folder: Path, target: str, count: int) -> None:
    def one(seed: int) -> None:
        drive = f"--drive=sim:steady,capacity=32GB,seed={seed}"
        run(sys.executable, "-m", "ssdgate", "run", target, drive, f"--seed={seed}", f"--out={folder}/{seed}")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(one, range(count)))


def _otava(folder: Path) -> Callable[[list[float]], list[int]]:
    """Without its dependencies, which pin numpy and bring database clients."""
    run(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder, _OTAVA)
    sys.path.append(str(folder))
    find = importlib.import_module("otava.analysis").compute_change_points
    return lambda series: [point.index for point in find(series)[0]]


def _at_speed(sample: runs.Run, speed: float) -> runs.Run:
    values = {it: value * speed if it.metric == "mean_iops" else value for it, value in sample.values.items()}
    return replace(sample, values=values)


def _rates(folder: Path, histories: int, otava: Callable[[list[float]], list[int]] | None) -> Iterator[str]:
    samples, tolerances = runs.read([str(folder)]), load().compare
    latest = open_run(samples.kept.runs[-1].build.folder).record
    for added in (0, 0.02):
        for name, shape in _SHAPES.items():
            counts: Counter[str] = Counter()
            for seed in range(histories):
                rng, is_step = random.Random(f"{name} {seed}"), "step" in name
                at = rng.randint(2, _BUILDS - 2) if is_step else rng.randrange(_BUILDS)
                speeds = [shape(build, at) * rng.gauss(1, added) for build in range(_BUILDS)]
                builds = [_at_speed(rng.choice(samples.kept.runs), speed) for speed in speeds]
                trend = judge(replace(samples, kept=replace(samples.kept, runs=builds)), latest, tolerances)
                (watched,) = (it for it in trend.values if (it.test, it.metric) == _WATCHED[:2])
                theirs = otava([build.values[_WATCHED] for build in builds]) if otava else []
                near = range(at - 1, at + 2) if is_step else range(_BUILDS)
                for who, value in (("all", trend.values[0]), ("one", watched)):
                    placed = any(
                        it.build in near and (it.kind == "step" or not is_step) for it in value.moves
                    )
                    counts[who] += value.outcome == "regressed" and placed
                counts["unknown"] += trend.verdict == "inconclusive"
                counts["otava"] += any(step in near for step in theirs)
            ours = f"fail {counts['all']}, cannot tell {counts['unknown']} of {histories}"
            beside = f"; in one series, ssdgate {counts['one']} and Otava {counts['otava']}" if otava else ""
            yield f"{name}, {added:.0%} more noise: {ours}{beside}"


def _cost(sample: Path, folder: Path, count: int) -> tuple[float, int]:
    """Seconds, and the peak memory of the largest process in KiB."""
    record, start = json.loads((sample / "result.json").read_text()), datetime.now(timezone.utc)
    for number in range(count):
        record["started"] = (start + timedelta(days=number)).isoformat()
        (folder / str(number)).mkdir(parents=True)
        (folder / f"{number}/result.json").write_text(json.dumps(record, indent=1))
    line = [sys.executable, "-m", "ssdgate", "trend", str(folder), f"--out={folder}.html"]
    began = time.monotonic()
    with subprocess.Popen(line, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(line)} did not pass")
    return time.monotonic() - began, usage.ru_maxrss


def measure(small: bool) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        _samples(folder / "samples", *((_WATCHED.test, 2) if small else ("release", 12)))
        yield from _rates(
            folder / "samples", 3 if small else 200, None if small else _otava(folder / "otava")
        )
        for count in (60,) if small else (100, 1000):
            seconds, memory = _cost(folder / "samples/0", folder / f"runs-{count}", count)
            yield f"{count} runs: {seconds:.1f} s, {memory / 1024:.0f} MiB"
