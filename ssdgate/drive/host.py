"""How this host makes the loads of one drive: fio's engine, its jobs and its CPUs."""

import os
import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ssdgate.access.channel import Channel
from ssdgate.access.evidence import WorkloadEvidence
from ssdgate.analysis.trace import Trace
from ssdgate.errors import BenchError, DriveFailure, Refused
from ssdgate.policy.tables import HostKeys
from ssdgate.workload.kinds import RandomRead, Region
from ssdgate.workload.load import HostSetup, ResolvedWorkload

_TRIAL_S, _TRIAL_DEPTH = 1, 128
# Writes cost more than the reads of the trial.
_MOST_CPU_SHARE = 0.6
_LEAST_DEPTH = 4
# fio on a single CPU could not get out of the way of another program.
_LEAST_PINNED = 2


def _jobs_for(load: ResolvedWorkload, most: int) -> int:
    """They share the depth evenly. A sequential load stays as many streams as it states."""
    depth = load.jobs * load.queue_depth
    if not load.random or load.verify or load.rate_iops or load.flush_every or load.files:
        return load.jobs
    fitting = (n for n in range(1, most + 1) if not depth % n and depth // n >= _LEAST_DEPTH)
    return max(load.jobs, *fitting, 1)


class Host:
    """`place` is the drive's number among those of a lot on this host, and their count."""

    def __init__(self, channel: Channel, keys: HostKeys, place: tuple[int, int] = (0, 1)) -> None:
        self._channel, self._keys, (index, count) = channel, keys, place
        self._backend = backend = channel.backend
        given = not isinstance(keys.cpus, str)
        cores: list[int] = getattr(backend, "cores", list)() if isinstance(keys.cpus, str) else keys.cpus
        if given and not backend.address.simulated and (barred := set(cores) - os.sched_getaffinity(0)):
            raise Refused(f"host.cpus has CPU {min(barred)}, which ssdgate may not use here. Check `lscpu`.")
        each = len(cores) // count
        own = cores[index * each : (index + 1) * each]
        self.cores: list[int] = (own or cores) if given else own[1:]
        """For fio. Unless the policy lists them, the first is left to the witness."""
        is_pinned = given or (keys.cpus == "auto" and len(self.cores) >= _LEAST_PINNED)
        self._cpus = tuple(self.cores) if is_pinned else ()
        self._jobs = 1 if keys.jobs == "auto" else keys.jobs
        self._is_tried = keys.jobs != "auto" or len(self.cores) < 2

    @cached_property
    def _engine(self) -> str:
        if self._keys.engine != "auto":
            return self._keys.engine
        return "io_uring" if getattr(self._backend, "has_io_uring", bool)() else "libaio"

    def made(self, load: ResolvedWorkload, most_jobs: int | None = None) -> ResolvedWorkload:
        if load.fio_job:
            return load
        # io_uring hands a file's writes to other threads, and fio repeats each flush with it.
        engine = "libaio" if load.files or load.flush_every else self._engine
        setup = HostSetup(
            engine, _jobs_for(load, most_jobs or self._jobs), self._cpus, self._keys.refill_buffers
        )
        return replace(load, host=setup, reader=load.reader and self.made(load.reader, most_jobs))

    def trial(self, whole: Region, jobs: int) -> Trace:
        """A second of random reads. It belongs to no test."""
        reads = RandomRead(
            max(4096, whole.block_size), queue_depth=_TRIAL_DEPTH, duration=_TRIAL_S, name="trial"
        )
        load = self.made(reads.resolve(whole, 1, open_ended=False), jobs)
        with tempfile.TemporaryDirectory() as folder:
            running = self._channel.start(WorkloadEvidence(load, Path(folder), False, self._backend.now()))
            try:
                with self._channel.watching():
                    while not running.wait(_TRIAL_S):
                        pass
                    return running.finish()
            finally:
                running.abort()

    def count_jobs(self, whole: Region) -> None:
        """Once: doubles the jobs until each has time to spare."""
        try:
            while not self._is_tried and 2 * self._jobs <= len(self.cores):
                if (self.trial(whole, self._jobs).cpu_share or 0) < _MOST_CPU_SHARE:
                    break
                self._jobs *= 2
        except (DriveFailure, BenchError):
            if self._channel.lost:  # any other trouble meets the first real load again
                raise
        self._is_tried = True
