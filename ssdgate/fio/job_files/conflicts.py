"""Options that are each valid, and that together could not be run or measured."""

from collections.abc import Callable, Collection, Iterator

from ssdgate.fio.job_files.lines import Problem
from ssdgate.fio.job_files.options import MAX_JOBS
from ssdgate.fio.job_files.sections import Section, end_together, in_stages
from ssdgate.units import MAX_WORKLOAD_S

_MAX_BUFFER_BYTES = 16 * 2**30

# The options that it concerns, of which the first is blamed; when it holds; the cause and the remedy.
_CONFLICTS: tuple[tuple[str, Callable[[Section], object], str], ...] = (
    (
        "verify verify_pattern",
        lambda job: job.checksum == "pattern" and "verify_pattern" not in job.options,
        "verify=pattern has no pattern. Add one, such as verify_pattern=0xdeadbeef.",
    ),
    (
        "verify_offset verify_interval bs bsrange bssplit",
        lambda job: (
            job.checksum
            and "verify_offset" in job.options
            and not 40
            <= job.number("verify_offset")
            <= min(job.number("verify_interval", 2**31), *job.block_sizes) - 40
        ),
        "the header must lie within its block or verify_interval, 40 bytes or more from each end. Move it.",
    ),
    (
        "cmdprio_bssplit",
        lambda job: "cmdprio_bssplit" in job.options and any(job.numbers("cmdprio_percentage")),
        "fio takes cmdprio_bssplit or cmdprio_percentage, not both. Keep one.",
    ),
    (
        "zonemode zonesize",
        lambda job: (
            (job.options.get("zonemode") == "strided" or job.number("zoneskip") or job.number("zonerange"))
            and not job.number("zonesize")
        ),
        "these zones have no size. Add zonesize.",
    ),
    (
        "zonesize zonemode",
        lambda job: job.options.get("zonemode") == "none" and job.number("zonesize"),
        "fio takes no zonesize with zonemode=none. Remove one of them.",
    ),
    (
        "zonecapacity zonesize",
        lambda job: job.number("zonecapacity") > job.number("zonesize"),
        "zonecapacity is more than zonesize. Lower it.",
    ),
    (
        "io_submit_mode",
        lambda job: job.options.get("io_submit_mode") == "offload" and job.engine == "io_uring",
        "fio cannot offload io_uring. Use io_submit_mode=inline, or another engine.",
    ),
    (
        "thinktime_blocks",
        lambda job: job.seconds("thinktime") and not job.number("thinktime_blocks", 1),
        "thinktime_blocks=0 leaves no I/O between two pauses. Give 1 or more.",
    ),
)


def _is_endless(job: Section) -> bool:
    return job.timed and not job.runtime_s


def conflicts(jobs: list[Section], refused: Collection[str]) -> Iterator[Problem]:
    """Not those that may only follow from an option that was refused."""
    for names, holds, words in _CONFLICTS:
        if not any(name in refused for name in names.split()):
            yield from (job.problem(names.split()[0], words) for job in jobs if holds(job))
    stages, together = in_stages(jobs), end_together(jobs)
    for stage in stages:
        if "runtime" not in refused and (not together or all(map(_is_endless, stage))):
            words = "this job has no end. Add a runtime, such as runtime=60s."
            yield from (job.problem("time_based", words) for job in stage if _is_endless(job))
        for job in stage:
            if together and job.options.get("exit_what") == "all" and stage is not stages[-1]:
                yield job.problem("exit_what", "the later jobs would never run. Remove them, or this line.")
            if together and "wait_for" in job.options:
                yield job.problem("wait_for", "exitall may end this job before it begins. Use stonewall.")


def past_limits(jobs: list[Section]) -> Iterator[Problem]:
    stages = in_stages(jobs)
    if sum(job.jobs for job in jobs) > MAX_JOBS:
        yield jobs[-1].problem("numjobs", f"the file starts over {MAX_JOBS} jobs. Lower numjobs.")
    total_s = sum(max(job.seconds("startdelay") + job.runtime_s for job in stage) for stage in stages)
    if total_s > MAX_WORKLOAD_S:
        yield jobs[-1].problem("runtime", f"the file runs over {MAX_WORKLOAD_S // 86400} days. Shorten it.")
    for stage in stages:
        if sum(job.buffer_bytes + job.number("lockmem") * job.jobs for job in stage) > _MAX_BUFFER_BYTES:
            largest = max(stage, key=lambda job: job.buffer_bytes)
            yield largest.problem(
                largest.block_option,
                f"fio would need over {_MAX_BUFFER_BYTES // 2**30} GiB of buffers. "
                "Lower the block size, iodepth, numjobs or lockmem.",
            )
