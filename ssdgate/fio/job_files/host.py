"""Whether this host and its fio can honour a job, found out before the drive is touched."""

import configparser
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ssdgate import tools
from ssdgate.errors import Refused
from ssdgate.fio.job import section
from ssdgate.text import one_line
from ssdgate.workload.load import ResolvedWorkload

_DEADLINE_S = 60
# fio takes these, and learns only when the job starts that the kernel or the machine does not.
_ASKED_OF_THE_HOST = """ioengine cpumask cpus_allowed numa_cpu_nodes numa_mem_policy nice prio prioclass mem
    hugepage-size lockmem fixedbufs registerfiles sqthread_poll sqthread_poll_cpu"""


def _complaint(job: str, *words: str) -> str:
    """On a small file of our own."""
    with tempfile.TemporaryDirectory() as folder:
        path, target = Path(folder, "job.fio"), Path(folder, "target")
        path.write_text(job)
        target.write_bytes(bytes(4096))
        line = [tools.locate("fio"), *words, "--output-format=terse", f"--filename={target}", str(path)]
        try:
            output = tools.run(line, _DEADLINE_S)
        except TimeoutError:
            return "it did not answer"
    lines = [*output.stderr.splitlines(), *output.stdout.decode(errors="replace").splitlines()]
    said = [line for line in lines if ";fio-" not in line]  # all but its report
    return (
        " ".join(" ".join(said[:2]).split())[:300].rstrip(".") or "it gave no reason" if output.code else ""
    )


def _polls(queues: Sequence[Path]) -> bool:
    try:
        return all((queue / "io_poll").read_text().strip() != "0" for queue in queues)
    except OSError:
        return True


def require_runnable(load: ResolvedWorkload, queues: Sequence[Path]) -> None:
    """`queues` are the drive's folders in sysfs."""
    assert load.fio_job
    parser = configparser.RawConfigParser(delimiters="=")
    parser.read_string(load.fio_job)
    jobs = [parser[name] for name in parser.sections()]
    if any(job.get("hipri") == "1" and job.get("ioengine") == "io_uring" for job in jobs) and not _polls(
        queues
    ):
        raise Refused(
            f"{one_line(load.name)} sets hipri, and the kernel does not poll this drive. "
            "Load the nvme driver with poll_queues=1, or remove the line."
        )
    asked = dict.fromkeys(
        tuple((it, job[it]) for it in _ASKED_OF_THE_HOST.split() if it in job) for job in jobs
    )
    trials = "".join(
        section("trial", {**dict(each), "size": 4096, "thread": 1, "stonewall": 1}) for each in asked
    )
    if said := _complaint(load.fio_job, "--parse-only") or _complaint(trials, "--readonly"):
        raise Refused(
            one_line(f"fio cannot run {load.name} on this host: {said}. Change or remove that option.")
        )
