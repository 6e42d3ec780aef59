"""A user's fio job file as a workload."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ssdgate.fio.job import MEASURING_OPTIONS, section
from ssdgate.fio.job_files import estimate, placement, verification
from ssdgate.fio.job_files.lines import checked_variables, refuse_any
from ssdgate.fio.job_files.read import JobFile
from ssdgate.fio.job_files.sections import Section, end_together, in_stages
from ssdgate.text import one_line
from ssdgate.workload.kinds import Region, Work
from ssdgate.workload.load import JobEnd, JobPlan, ResolvedWorkload

# fio takes a moment to end one job and start the next.
_HANDOVER_S = 1.5
# The guard goes by the read share, so that of a job which may write stays below 1.
_MOST_READS = 0.99
_CACHED = (
    "fio 3.33 sends the writes of a trimwrite through the page cache, which can make the test inconclusive."
)


class FioJob(Work):
    """A fio job file, run on the selected drive. One that could reach anything else is refused at once.

    `variables` has the value of each `${NAME}` in it.
    """

    def __init__(self, path: str | os.PathLike[str], variables: Mapping[str, object] | None = None) -> None:
        self.path = Path(path)
        self.file = JobFile(self.path, checked_variables((variables or {}).items()))
        """:meta private:"""

    def __repr__(self) -> str:
        return f"FioJob({str(self.path)!r})"

    @property
    def writes(self) -> bool:
        """Whether it may write or trim."""
        return not all(job.only_reads for job in self.file.jobs)

    def resolve(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        """:meta private:"""
        jobs, name = self.file.jobs, self.path.name
        refuse_any(problem for job in jobs for problem in placement.misfits(job, whole))
        load = estimate.as_one(jobs, name, whole, seed)
        counts_trims = any(job.only_trims and not any(_covers(it, job) for it in jobs) for job in jobs)
        counted = [job for job in jobs if counts_trims or not job.only_trims]
        notes = [f"dropped {', '.join(names)}, because {why}." for why, names in self.file.dropped.items()]
        notes += [_CACHED] if any("trimwrite" in job.mode for job in jobs) else []
        otherwise = "; ".join(estimate.not_simulated(jobs))
        return replace(
            load,
            read_share=min(load.read_share, _MOST_READS) if self.writes else 1,
            fio_job="".join(_written(job, jobs, whole, seed) for job in jobs),
            plan=JobPlan(
                ends=tuple(_end(job, jobs, whole) if job in counted else JobEnd(0, None) for job in jobs),
                idle_s=max(job.idle_s for job in counted),
                pauses_s=_pauses(jobs),
                delay_s=max(job.seconds("startdelay") for job in jobs),
                in_flight_bytes=sum(job.buffer_bytes for job in counted),
                verify_doubt=verification.doubt(jobs, whole),
                counts_trims=counts_trims,
                notes=tuple(one_line(f"{name}: {it}") for it in (*notes, *verification.notes(jobs, whole))),
                simulator_note=otherwise
                and one_line(f"{name}: the simulator runs less than the job asks: {otherwise}."),
                simulated=tuple(estimate.simulated_parts(jobs, name, whole, seed)),
            ),
        )


def _covers(writer: Section, trimmer: Section) -> bool:
    """Then the witness need not count TRIMs, whose completions could hide a stall of the writes."""
    writes_from, trims_from = writer.seconds("startdelay"), trimmer.seconds("startdelay")
    within = writes_from <= trims_from < trims_from + trimmer.runtime_s <= writes_from + writer.runtime_s
    is_steady = writer.timed and not (writer.idle_s or writer.steady_s or writer.number("number_ios"))
    return (
        within
        and is_steady
        and writer.after == trimmer.after
        and writer.read_share < 1
        and not writer.only_trims
    )


def _end(job: Section, jobs: list[Section], whole: Region) -> JobEnd:
    # fio counts the TRIMs of a trimwrite towards the amount, and stops short of a last, partial block.
    share = 0.45 if "trimwrite" in job.mode else 0.9
    # A size for each direction uses the random map up early, and an offloaded job ignores a larger io_size.
    if (
        job.skips
        or "," in job.options.get(job.block_option, "")
        or job.options.get("io_submit_mode") == "offload"
    ):
        share = 0
    # With exitall, the first clone to end stops the others.
    clones = job.jobs if end_together(jobs) else 1
    least = max(1, int(placement.amount(job, whole) * share / clones) - max(job.block_sizes) * job.jobs)
    return JobEnd(
        min(filter(None, (job.runtime_s, job.steady_s)), default=None),
        None if job.has_no_amount else least,
        job.stage if end_together(jobs) else None,
        verification.read_back(job, jobs, whole),
    )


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


def _written(job: Section, jobs: list[Section], whole: Region, seed: int) -> str:
    """From the parsed values alone. Ours come last, and win."""
    index, (offset, size) = jobs.index(job), placement.span(job, whole)
    options: dict[str, object] = {"randseed": seed + index, **job.options, "offset": offset, "size": size}
    if "io_size" in options:
        options["io_size"] = job.size("io_size", size)
    if "offset_increment" in options and any(each.checksum for each in jobs):
        # fio rounds a percentage its own way, and a verification needs to know where each clone is.
        options["offset_increment"] = placement.step(job, whole)
    # fio would leave the ramp's bytes and latencies out of its report.
    options.pop("ramp_time", None)
    if job.runtime_s:
        options["runtime"] = f"{round(job.runtime_s * 1e6)}us"
    options.pop("exitall", None)  # fio takes even exitall=0 for a yes
    if end_together(jobs):  # each job is a group of its own here
        options |= {"exitall": 1, "exit_what": "stonewall"}
    # A report of its own for each, to tell whether one ended early.
    return section(f"job{index + 1}", options | {"new_group": 1, "verify_state_save": 0, **MEASURING_OPTIONS})
