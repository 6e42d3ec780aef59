"""Where a job lies on a drive, how much it moves there, and whether it fits."""

import math
import re
from collections.abc import Iterator

from ssdgate.fio.job_files.lines import Problem
from ssdgate.fio.job_files.sections import Section
from ssdgate.units import show
from ssdgate.workload.kinds import Region

_IN_BLOCKS = (
    "blockalign",
    "offset",
    "offset_increment",
    "offset_align",
    "iomem_align",
    "zonesize",
    "zonerange",
    "zoneskip",
)


def _aligned(job: Section, name: str, whole: Region) -> int:
    size = job.size(name, whole.size)
    step = math.lcm(job.number("offset_align") or 1, 4096, whole.block_size)
    return size - size % step if "%" in job.options.get(name, "") else size


def step(job: Section, whole: Region) -> int:
    """From one clone to the next."""
    return _aligned(job, "offset_increment", whole)


def _extent(job: Section, whole: Region) -> tuple[int, int, int]:
    """The offset and the size of its first clone, and the room that its last one has."""
    offset = _aligned(job, "offset", whole)
    room = whole.size - offset - step(job, whole) * (job.jobs - 1)
    size = job.size("size", whole.size) or room
    return offset, min(size, room) if "%" in job.options.get("size", "") else size, room


def span(job: Section, whole: Region) -> tuple[int, int]:
    """The offset and the size of its first clone."""
    offset, size, _ = _extent(job, whole)
    return offset, size - size % whole.block_size


def reach(job: Section, whole: Region) -> range:
    """Of all its clones."""
    offset, size = span(job, whole)
    return range(offset, offset + size + step(job, whole) * (job.jobs - 1))


def one_pass(job: Section, whole: Region) -> int:
    """The bytes of one loop, of all its clones."""
    size = span(job, whole)[1]
    each = job.size("io_size", size) or size
    return min(each, job.number("number_ios") * min(job.block_sizes) or each) * job.jobs


def amount(job: Section, whole: Region) -> int:
    """The bytes that end it, unless it is time_based."""
    return one_pass(job, whole) * (1 if job.number("number_ios") else job.number("loops", 1))


def misfits(job: Section, whole: Region) -> Iterator[Problem]:
    sizes = {name: job.numbers(name) for name in (job.block_option, *_IN_BLOCKS)}
    for name, numbers in (sizes | {"rw": [] if job.random else [job.modifier]}).items():
        if "%" not in job.options.get(name, "") and any(n % whole.block_size for n in numbers):
            yield job.problem(
                name,
                f"direct I/O needs whole blocks. Make {'the step' if name == 'rw' else name} a multiple of "
                f"{whole.block_size}; to fio, 4k is 4096 and 4KiB is 4000.",
            )
    _, size, room = _extent(job, whole)
    block, zones = max(job.block_sizes), job.options.get("random_distribution", "").partition("zoned_abs")[2]
    if max(size, block) > room:
        needed = whole.size - room + max(size, block)
        yield job.problem(
            next((name for name in ("size", "offset", "offset_increment") if name in job.options), "bs"),
            f"this job needs {needed:,} bytes ({show(needed, 'B')}), and does not fit in the drive's "
            f"{whole.size:,}. Give its size and offset as percentages.",
        )
    elif size < block:
        yield job.problem("size", f"this job must hold a block of {block} bytes. Give it a larger size.")
    elif sum(map(int, re.findall(r"/(\d+)", zones))) > size:
        words = f"the zones do not fit in the job's {show(size, 'B')}. Use zoned, which takes percentages."
        yield job.problem("random_distribution", words)
