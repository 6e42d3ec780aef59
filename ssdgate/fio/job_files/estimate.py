"""A job file as plain workloads: one that describes it, those that the simulator runs, and its cost."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ssdgate.fio.job_files import placement
from ssdgate.fio.job_files.sections import Section, end_together, in_stages
from ssdgate.policy.cost import AssumedDrive, Cost
from ssdgate.workload.kinds import Region
from ssdgate.workload.load import ResolvedWorkload, SimulatedPart

# The simulator follows these, or they change nothing that it could show.
_SIMULATED = """rw rwmixread bs iodepth numjobs size offset io_size number_ios loops time_based runtime
    ramp_time rate rate_iops stonewall wait_for ioengine randseed randrepeat allrandrepeat norandommap
    softrandommap random_generator invalidate overwrite refill_buffers scramble_buffers verify verify_pattern
    do_verify verify_fatal verify_dump verify_interval verify_offset verify_async"""


def as_one(jobs: Sequence[Section], name: str, whole: Region, seed: int) -> ResolvedWorkload:
    """The pattern, span, depth and mean block size are those of the heaviest writer, or reader."""
    moving = [job for job in jobs if not job.only_trims] or jobs
    main = max(moving, key=lambda job: (not job.only_reads, job.jobs * job.depth))
    beside = [job for job in moving if job.stage == main.stage]
    offset, span = placement.span(main, whole)
    block_size = sum(main.block_sizes) // len(main.block_sizes) // whole.block_size * whole.block_size
    duration = None
    if all(job.runtime_s for job in moving):
        duration = sum(max(job.runtime_s for job in stage) for stage in in_stages(moving))
    rates = [job.paced_iops for job in beside]
    return ResolvedWorkload(
        name=name,
        random=main.random,
        read_share=sum(job.read_share * job.jobs for job in moving) / sum(job.jobs for job in moving),
        block_size=block_size,
        queue_depth=main.depth,
        jobs=sum(job.jobs for job in beside),
        offset=offset,
        span=span - span % block_size,
        duration_s=duration,
        total_bytes=None if duration else sum(placement.amount(job, whole) for job in jobs),
        rate_iops=sum(rates) if all(rates) else None,
        seed=seed,
    )


def _groups(jobs: Sequence[Section]) -> Iterator[list[Section]]:
    """A job with a checksum runs by itself, so that its blocks are known."""
    for stage in in_stages(jobs):
        yield from ([job] for job in stage if job.checksum or job.only_trims)
        if rest := [job for job in stage if not (job.checksum or job.only_trims)]:
            yield rest


def simulated_parts(jobs: Sequence[Section], name: str, whole: Region, seed: int) -> Iterator[SimulatedPart]:
    for index, group in enumerate(_groups(jobs)):
        load, first = as_one(group, name, whole, seed + index), group[0]
        timed_s = [job.runtime_s for job in group if job.has_no_amount and job.runtime_s]
        if timed_s:
            load = replace(load, duration_s=load.duration_s or max(timed_s), total_bytes=None)
        else:
            load = replace(load, total_bytes=sum(placement.amount(job, whole) for job in group))
        if first.checksum:
            span = min(len(placement.reach(first, whole)), load.span * first.jobs)
            load = replace(load, span=span - span % load.block_size)
        yield SimulatedPart(
            load,
            "trim" if first.only_trims else "verify" if first.verifies else "move",
            first.name,
            as_it_goes=bool(first.number("verify_backlog")),
        )


def not_simulated(jobs: Sequence[Section]) -> list[str]:
    """In words, what the simulator does otherwise than the file asks."""
    groups, words = list(_groups(jobs)), []
    if any(len(group) > 1 for group in groups):
        words.append("it runs jobs that are side by side as one workload")
    if len(groups) > len(in_stages(jobs)):
        words.append("it runs jobs that verify or trim one after another")
    left_out = [name for job in jobs for name in job.options if name not in _SIMULATED.split()]
    left_out += [f"the TRIM of {job.mode}" for job in jobs if "trimwrite" in job.mode]
    left_out += [f"the step of rw={job.options['rw']}" for job in jobs if job.modifier]
    left_out += [
        f"the several values of {name}"
        for job in jobs
        for name in ("bs", "rate", "rate_iops")
        if "," in job.options.get(name, "")
    ]
    return [*words, f"it leaves out {', '.join(dict.fromkeys(left_out))}"] if left_out else words


def cost(jobs: Sequence[Section], whole: Region, drive: AssumedDrive) -> tuple[Cost, float]:
    """With the bytes that it reads. Jobs that are side by side share the drive evenly."""
    total, read_bytes = Cost(), 0.0
    for stage in in_stages(jobs):
        plans = []
        for job in stage:
            block = sum(job.block_sizes) / len(job.block_sizes)
            rate = (
                min(drive.sequential_rate, drive.random_iops * block) if job.random else drive.sequential_rate
            )
            rate = min(rate / len(stage), job.paced_iops * block or rate)
            writes = 0 if job.only_trims else 1 - job.read_share
            reads = job.read_share + (writes if job.verifies else 0)
            rate /= max(1, reads + writes)
            seconds = float("inf") if job.has_no_amount else placement.amount(job, whole) / rate
            plans.append(
                (
                    job.seconds("startdelay"),
                    min(seconds, job.runtime_s or seconds),
                    rate * writes,
                    rate * reads,
                )
            )
        stage_s = (min if end_together(jobs) else max)(delay + seconds for delay, seconds, _, _ in plans)
        for delay, seconds, write_rate, read_rate in plans:
            seconds = max(0, min(seconds, stage_s - delay))
            total, read_bytes = total + Cost(seconds * write_rate), read_bytes + seconds * read_rate
        total += Cost(seconds=stage_s)
    return total, read_bytes
