"""The IOPS of a judged workload against bare fio, on a loop device over a file in memory."""

import math
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ci.bench._loop import Loop, loop_device, random_load
from ci.bench._spread import spread
from ci.guest.host import output_of
from ssdgate.fio.job import job_file
from ssdgate.fio.output import read_summary
from ssdgate.workload.load import ResolvedWorkload


def _iops(folder: Path) -> float:
    summary = read_summary(folder / "fio.json")
    assert summary
    return summary.ios / summary.runtime_s


def _judged(loop: Loop, load: ResolvedWorkload) -> float:
    with loop.running(load) as (run, folder):
        run.wait(60)
        return _iops(folder)


def _bare(loop: Loop, load: ResolvedWorkload) -> float:
    # The latency log is part of what judging costs.
    job = [line for line in job_file(load).splitlines() if "log" not in line.partition("=")[0]]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.fio").write_text("\n".join(job))
        report = ("--output-format=json", "--output=fio.json", "--eta=never")
        # A session of its own, as the runner gives it: the scheduler shares the CPUs by session.
        output_of("setsid", "--wait", "fio", *report, f"--filename={loop.path}", "job.fio", cwd=folder)
        return _iops(folder)


def measure(small: bool) -> Iterator[str]:
    pairs, load = (5, random_load(seconds=0.3)) if small else (30, random_load(seconds=1.5))
    judged: list[float] = []
    bare: list[float] = []
    sides = [(_judged, judged), (_bare, bare)]
    with loop_device() as loop:
        for _ in range(pairs):
            for run, results in sides:
                results.append(run(loop, load))
            sides.reverse()
    ratios = [ours / theirs for ours, theirs in zip(judged, bare, strict=True)]
    yield f"IOPS: judged {spread(judged, ',.0f')}, bare {spread(bare, ',.0f')}"
    # A plain mean of ratios would rise with the noise.
    mean = statistics.geometric_mean(ratios)
    error = statistics.pstdev([*map(math.log, ratios)]) / pairs**0.5
    yield f"judged against bare: {spread(ratios, '.3f')}; geometric mean {mean:.3f} ± {error:.3f}"
