"""When fio's verification blames a sound drive, and when it does not happen."""

from collections.abc import Iterator, Sequence

from ssdgate.fio.job_files import placement
from ssdgate.fio.job_files.sections import Section, end_together
from ssdgate.workload.kinds import Region
from ssdgate.workload.load import ReadBack

_FORM = (
    "verify",
    "verify_pattern",
    "verify_interval",
    "verify_offset",
    "bs",
    "offset",
    "size",
    "offset_increment",
)


def _overlap(one: Section, other: Section, whole: Region) -> bool:
    # Holes and zones can carry a job past its size.
    reaches = [
        range(whole.size) if job.skips and not job.random else placement.reach(job, whole)
        for job in (one, other)
    ]
    return max(each.start for each in reaches) < min(each.stop for each in reaches)


def _wrote_for(reader: Section, writer: Section) -> bool:
    is_cut = writer.runtime_s or writer.steady_s or writer.options.keys() & {"io_size", "number_ios"}
    alike = all(reader.options.get(name) == writer.options.get(name) for name in _FORM)
    alike &= writer.jobs == reader.jobs or "offset_increment" not in reader.options
    is_plain = writer.mode in ("write", "randwrite") and not (is_cut or writer.overwrites or writer.trims)
    is_aligned = not (reader.modifier or "blockalign" in reader.options or "zonesize" in reader.options)
    return alike and is_plain and is_aligned and len({*writer.block_sizes, *reader.block_sizes}) == 1


def _doubt_of(job: Section, jobs: Sequence[Section], whole: Region) -> str:
    writers = [
        each for each in jobs if each is not job and not each.only_reads and _overlap(job, each, whole)
    ]
    shares = job.jobs > 1 and placement.step(job, whole) < placement.span(job, whole)[1]
    beside = [each for each in writers if each not in job.after and job not in each.after]
    if beside or (shares and not job.only_reads):
        return "several of its jobs write the same blocks"
    if job.only_reads:
        before = [each for each in writers if each in job.after]
        last = [each for each in before if not any(each in other.after for other in before)]
        if len(last) == 1 and _wrote_for(job, last[0]) and not end_together(jobs):
            return "several of its jobs write the same blocks" if _doubt_of(last[0], jobs, whole) else ""
        return "it verifies blocks that no earlier job of the file wrote in the same form"
    if job.overwrites and job.depth > 1 and not job.number("serialize_overlap"):
        return "with norandommap or an uneven pattern, two writes to one block can be in flight together"
    if job.overwrites and (len(set(job.block_sizes)) > 1 or "blockalign" in job.options or job.modifier):
        return "one of its writes can cover a part of another"
    if job.trims and job.depth > 1:
        return "a TRIM and the write to its block can be in flight together"
    if job.number("experimental_verify") or job.options.get("io_submit_mode") == "offload":
        return "fio can lose track of its writes with experimental_verify or io_submit_mode=offload"
    return ""


def doubt(jobs: Sequence[Section], whole: Region) -> str:
    """Why fio may find wrong data on a sound drive."""
    return next(filter(None, (_doubt_of(job, jobs, whole) for job in jobs if job.verifies)), "")


def read_back(job: Section, jobs: Sequence[Section], whole: Region) -> ReadBack | None:
    """fio verifies after each pass, or after each backlog, and says nothing if the job ends before that."""
    if not job.verifies or job.only_reads:
        return None
    backlog = job.number("verify_backlog") * max(job.block_sizes) * job.jobs
    writes, size = 1 - job.read_share, placement.span(job, whole)[1] * job.jobs
    first = placement.one_pass(job, whole) if job.overwrites else min(placement.one_pass(job, whole), size)
    first = min(first, round(backlog / writes) or first)
    # Of the writes to one block, only the last is read back.
    read_again = min(first, size) * writes * (0.01 if job.skips else 0.5 if job.overwrites else 0.95)
    return ReadBack(
        job.name,
        least_bytes=round(first + read_again),
        runtime_s=0 if job.steady_s or end_together(jobs) else job.runtime_s or None,
        mixed=writes < 1,
        after_each_pass=job.timed and not backlog,
    )


def is_only_named(jobs: Sequence[Section]) -> bool:
    return any(job.checksum for job in jobs) and not any(job.verifies for job in jobs)


def notes(jobs: Sequence[Section], whole: Region) -> Iterator[str]:
    if why := doubt(jobs, whole):
        yield f"wrong data would be inconclusive, because fio can find some on a sound drive: {why}."
    for job in (job for job in jobs if job.checksum):
        is_read_later = any(each.verifies and each.only_reads and job in each.after for each in jobs)
        if not (job.verifies or is_read_later):
            yield f"[{job.name}] sets verify, and its other options switch it off. Its data is not checked."
        elif job.verifies and not job.only_reads:
            if job.read_share and (job.timed or job.number("loops") > 1 or job.overwrites or job.jobs > 1):
                yield (
                    f"[{job.name}] verifies a mixed load, in which fio can reject its own headers. "
                    "That would be inconclusive."
                )
            if job.timed and not job.number("verify_backlog"):
                yield (
                    f"[{job.name}] is time_based, so fio may use up the time and never verify. "
                    "That would be inconclusive. verify_backlog=1024 prevents it."
                )
            elif job.runtime_s or job.steady_s or end_together(jobs):
                yield f"if [{job.name}] runs out of time, fio does not verify its last writes."
