"""The IOPS that the witness costs: within one run of fio, it is stopped and continued in turn."""

import math
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ci.bench._loop import loop_device, random_load
from ssdgate.fio.job import job_file
from ssdgate.fio.witness.client import Witness

_SLICE_S = 0.05


def _iops(stat: Path) -> float:
    began, before = time.monotonic(), int(stat.read_text().split()[0])
    time.sleep(_SLICE_S)
    return max(1, int(stat.read_text().split()[0]) - before) / (time.monotonic() - began)


def measure(small: bool) -> Iterator[str]:
    """The order off, on, on, off cancels a drift."""
    logs = []
    with loop_device() as loop, tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.fio").write_text(job_file(random_load(read_share=1)))
        witness = Witness(loop.counters, "read", Path(folder, "witness.jsonl"))
        stat = loop.counters[0] / "stat"
        line = ["fio", f"--filename={loop.path}", "job.fio"]
        with subprocess.Popen(line, cwd=folder, stdout=subprocess.DEVNULL, start_new_session=True) as fio:
            try:
                while not witness.samples.bytes_per_s and fio.poll() is None:
                    time.sleep(_SLICE_S)
                for _ in range(5 if small else 600):
                    rates = []
                    for order in (signal.SIGSTOP, signal.SIGCONT, signal.SIGCONT, signal.SIGSTOP):
                        witness._process.send_signal(order)  # noqa: SLF001
                        rates.append(_iops(stat))
                    logs.append(math.log((rates[1] + rates[2]) / (rates[0] + rates[3])))
            finally:
                fio.kill()
                witness.stop(0)
    mean, half = statistics.fmean(logs), 1.96 * statistics.stdev(logs) / len(logs) ** 0.5
    low, middle, high = (100 * (1 - math.exp(mean + each)) for each in (half, 0, -half))
    yield f"loss of IOPS: {middle:.1f} %; 95 % interval {low:.1f} to {high:.1f} %"
