"""A user's fio job file as a workload."""

import os
from collections.abc import Iterator
from pathlib import Path

from ssdgate.fio.job import MEASURING_OPTIONS
from ssdgate.fio.job_files.sections import Problem, Section, in_stages, read_jobs, refuse_any
from ssdgate.units import show
from ssdgate.workload.kinds import Region, Work
from ssdgate.workload.load import JobEnd, JobPlan, ResolvedWorkload

# fio takes a moment to end one job and start the next.
_HANDOVER_S = 1.5
# The guard goes by the read share, so that of a job which may write stays below 1.
_MOST_READS = 0.99


class FioJob(Work):
    """A fio job file, run on the selected drive. One that could reach anything else is refused at once."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._jobs = read_jobs(self.path)

    def __repr__(self) -> str:
        return f"FioJob({str(self.path)!r})"

    @property
    def writes(self) -> bool:
        """Whether it may write or trim."""
        return not all(job.only_reads for job in self._jobs)

    def resolve(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        """:meta private:"""
        refuse_any(self.path, (problem for job in self._jobs for problem in _misfits(job, whole)))
        spans = [_span(job, whole) for job in self._jobs]
        moving = [job for job in self._jobs if not job.only_trims]
        main = max(moving, key=lambda job: (not job.only_reads, job.jobs * job.depth))
        stages = in_stages(moving)
        beside = next(stage for stage in stages if main in stage)
        offset, span = spans[self._jobs.index(main)]
        blocks = sum(main.block_sizes) // len(main.block_sizes) // whole.block_size
        block_size = blocks * whole.block_size
        read_share = sum(job.read_share * job.jobs for job in moving) / sum(job.jobs for job in moving)
        amounts = [_amount(job, size) for job, (_, size) in zip(self._jobs, spans, strict=True)]
        duration = None
        if all(job.runtime_s for job in moving):
            duration = sum(max(job.runtime_s for job in stage) for stage in stages)
        rates = [_paced_iops(job) for job in beside]
        sections = (_written(job, index, *spans[index], seed) for index, job in enumerate(self._jobs))
        return ResolvedWorkload(
            name=self.path.name,
            random=main.mode.startswith("rand"),
            read_share=min(read_share, _MOST_READS) if self.writes else 1,
            block_size=block_size,
            queue_depth=main.depth,
            jobs=sum(job.jobs for job in beside),
            offset=offset,
            span=span - span % block_size,
            duration_s=duration,
            total_bytes=None if duration else sum(amounts),
            rate_iops=sum(rates) if all(rates) else None,
            seed=seed,
            fio_job="".join(sections),
            plan=JobPlan(
                ends=tuple(_end(job, amount) for job, amount in zip(self._jobs, amounts, strict=True)),
                idle_s=max(job.idle_s for job in moving),
                pauses_s=_pauses(self._jobs),
                delay_s=max(job.seconds("startdelay") for job in self._jobs),
                in_flight_bytes=sum(job.buffer_bytes for job in moving),
                verify_doubt=_verify_doubt(self._jobs, whole),
            ),
        )


def _verify_doubt(jobs: list[Section], whole: Region) -> str:
    """Why fio may find wrong data on a sound drive."""

    def reach(job: Section) -> range:
        offset, size = _span(job, whole)
        return range(offset, offset + size + _aligned(job, "offset_increment", whole) * (job.jobs - 1))

    def overlap(one: Section, other: Section) -> bool:
        return max(reach(one).start, reach(other).start) < min(reach(one).stop, reach(other).stop)

    for stage in in_stages(jobs):
        for job in (job for job in stage if job.verifies):
            writers = [other for other in stage if other is not job and not other.only_reads]
            shares = job.jobs > 1 and _aligned(job, "offset_increment", whole) < _span(job, whole)[1]
            if any(overlap(job, other) for other in writers) or (shares and not job.only_reads):
                return "several of its jobs write the same blocks"
            if job.only_reads and not any(_wrote_for(job, each) for each in jobs[: jobs.index(job)]):
                return "it verifies blocks that no earlier job of the file wrote in the same form"
            if job.number("norandommap") and job.depth > 1 and not job.number("serialize_overlap"):
                return "with norandommap, two writes to one block can be in flight together"
    return ""


def _wrote_for(reader: Section, writer: Section) -> bool:
    same = ("verify", "verify_pattern", "verify_interval", "verify_offset", "bs", "offset", "size")
    covers_all = not (writer.runtime_s or writer.options.keys() & {"io_size", "number_ios", "norandommap"})
    alike = all(reader.options.get(name) == writer.options.get(name) for name in same)
    return alike and covers_all and writer.mode in ("write", "randwrite") and len(writer.block_sizes) == 1


def _extent(job: Section, whole: Region) -> tuple[int, int, int]:
    """The offset and the size of its first clone, and the room that its last one has."""
    offset, step = (_aligned(job, name, whole) for name in ("offset", "offset_increment"))
    room = whole.size - offset - step * (job.jobs - 1)
    size = job.size("size", whole.size) or room
    return offset, min(size, room) if "%" in job.options.get("size", "") else size, room


def _misfits(job: Section, whole: Region) -> Iterator[Problem]:
    for name in (job.block_option, "blockalign", "offset", "offset_increment"):
        if "%" not in job.options.get(name, "") and any(n % whole.block_size for n in job.numbers(name)):
            yield job.problem(
                name,
                f"direct I/O needs whole blocks. Make {name} a multiple of {whole.block_size}; "
                "to fio, 4k is 4096 and 4KiB is 4000.",
            )
    _, size, room = _extent(job, whole)
    if not max(job.block_sizes) <= size <= room:
        yield job.problem(
            "size" if "size" in job.options else "offset",
            f"this job must hold a block and fit in the drive's {show(whole.size, 'B')}. "
            "Give its size and offset as percentages.",
        )


def _span(job: Section, whole: Region) -> tuple[int, int]:
    offset, size, _ = _extent(job, whole)
    return offset, size - size % whole.block_size


def _aligned(job: Section, name: str, whole: Region) -> int:
    size = job.size(name, whole.size)
    return size - size % max(4096, whole.block_size) if "%" in job.options.get(name, "") else size


def _amount(job: Section, size: int) -> int:
    each = job.size("io_size", size) or size
    if count := job.number("number_ios"):
        return min(each, count * min(job.block_sizes)) * job.jobs
    return each * job.number("loops", 1) * job.jobs


def _end(job: Section, amount: int) -> JobEnd:
    if job.only_trims or (job.timed and not job.number("number_ios")):
        return JobEnd(0 if job.only_trims else job.runtime_s, None)
    # fio counts the TRIMs of a trimwrite towards the amount, and stops short of a last, partial block.
    share = 0.45 if "trim" in job.mode else 0.9
    return JobEnd(job.runtime_s or None, max(1, int(amount * share) - max(job.block_sizes) * job.jobs))


def _paced_iops(job: Section) -> float:
    """0 where nothing holds it back."""
    limits = [job.rate_iops * (2 if 0 < job.read_share < 1 else 1)] if job.rate_iops else []
    if think_s := job.seconds("thinktime"):
        limits.append(job.number("thinktime_blocks", 1) / think_s)
    return min(limits, default=0) * job.jobs


def _pauses(jobs: list[Section]) -> tuple[float, ...]:
    pauses = []
    for index, stage in enumerate(in_stages(jobs)):
        busy_until = None
        for job in sorted(stage, key=lambda job: job.seconds("startdelay")):
            delay = job.seconds("startdelay")
            if index if busy_until is None else delay > busy_until:
                pauses.append(delay - (busy_until or 0) + _HANDOVER_S)
            busy_until = max(busy_until or 0, delay + (job.runtime_s if job.timed else 0))
    return tuple(pauses)


def _written(job: Section, index: int, offset: int, size: int, seed: int) -> str:
    """From the parsed values alone. Ours come last, and win."""
    options: dict[str, object] = {"randseed": seed + index, **job.options, "offset": offset, "size": size}
    if "io_size" in options:
        options["io_size"] = job.size("io_size", size)
    # fio would leave the ramp's bytes and latencies out of its report.
    options.pop("ramp_time", None)
    if job.runtime_s:
        options["runtime"] = f"{round(job.runtime_s * 1e6)}us"
    # A report of its own for each, to tell whether one ended early.
    options |= {"new_group": 1, "verify_state_save": 0, **MEASURING_OPTIONS}
    return "\n".join([f"[job{index + 1}]", *(f"{name}={value}" for name, value in options.items()), ""])
