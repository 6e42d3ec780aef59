"""What a load costs the host: against fio tuned by hand, and against a refill for each write."""

import json
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ci.bench._loop import Loop, loop_device, random_load
from ci.bench._spread import spread
from ssdgate.fio.buffers import ENVIRONMENT, Buffers
from ssdgate.fio.job import job_file
from ssdgate.workload.load import HostSetup, ResolvedWorkload

_BY_HAND = "rw=randread bs=4k iodepth=32 direct=1 norandommap time_based thread"
_BATCHES = "iodepth_batch_submit=32 iodepth_batch_complete_max=32"
_TUNINGS = {
    "libaio": f"ioengine=libaio {_BATCHES}",
    "io_uring": f"ioengine=io_uring fixedbufs registerfiles {_BATCHES}",
    "larger batches": f"ioengine=io_uring fixedbufs registerfiles {_BATCHES} iodepth_batch_complete_min=16",
}


def _per_cpu_second(job: str, path: str, descriptors: list[int]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.fio").write_text(job)
        line = ["fio", "--output-format=json", f"--filename={path}", "job.fio"]
        environment = {"PATH": "/usr/bin:/bin", **ENVIRONMENT}
        said = subprocess.check_output(line, cwd=folder, pass_fds=descriptors, env=environment, text=True)
    (it,) = json.loads(said[said.index("{") :])["jobs"]
    cpu_s = (it["usr_cpu"] + it["sys_cpu"]) / 100 * it["job_runtime"] / 1000
    return float((it["read"]["total_ios"] + it["write"]["total_ios"]) / cpu_s)


def _null_writes(load: ResolvedWorkload) -> float:
    with closing(Buffers(load)) as buffers:
        return _per_cpu_second(job_file(load, buffers.options()), "null", buffers.descriptors)


def _left_on(loop: Loop, load: ResolvedWorkload) -> str:
    with loop.running(load) as (running, _):
        running.wait(600)
    data = Path(loop.path).read_bytes()[: load.span]
    units = [data[at : at + 4096] for at in range(0, len(data), 4096)]
    gain = max(0, 1 - min(len(zlib.compress(unit)) for unit in units) / 4096)
    return f"the best block compresses by {gain:.1%}; {len(units) - len(set(units))} of {len(units)} repeat"


def measure(small: bool) -> Iterator[str]:
    rounds, seconds = (1, 0.2) if small else (9, 1)
    reads = replace(random_load(seconds=seconds, read_share=1), host=HostSetup("io_uring"))
    writes = replace(random_load(seconds=seconds), random=False, block_size=2**17, checksums=False)
    by_hand = {
        name: "\n".join(["[it]", *f"{_BY_HAND} {words} runtime={seconds * 1000:.0f}ms".split(), ""])
        for name, words in _TUNINGS.items()
    }
    with loop_device() as loop:
        jobs = {"ours": job_file(reads), **by_hand}
        jobs["ours without the log"] = jobs["ours"].replace("write_lat_log=", ";")
        found = [
            {name: _per_cpu_second(job, loop.path, []) for name, job in jobs.items()} for _ in range(rounds)
        ]
        for name in list(jobs)[1:]:
            ratios = [each["ours"] / each[name] for each in found]
            yield f"4 KiB reads for each CPU second, against {name}: {spread(ratios, '.2f')}"
        kept, refilled = (
            replace(writes, host=HostSetup("null", refill_buffers=each)) for each in (False, True)
        )
        for name, load in (
            ("128 KiB writes", kept),
            ("a fill with checksums", replace(kept, checksums=True)),
        ):
            gains = [_null_writes(load) / _null_writes(refilled) for _ in range(rounds)]
            yield f"{name} for each CPU second, against a refill: {spread(gains, '.1f')}"
        thrice = replace(writes, span=2**24, duration_s=None, total_bytes=3 * 2**24)
        yield f"after long writes: {_left_on(loop, thrice)}"
        at_random = replace(thrice, random=True, block_size=4096, checksums=True)
        yield f"after random writes: {_left_on(loop, at_random)}"
