"""A user's fio job file, read into checked jobs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.fio.job_files.options import MAX_JOBS, NAMES, SYNCHRONOUS_ENGINES, checked
from ssdgate.text import one_line, read_settings, warn_of_open_end
from ssdgate.units import MAX_WORKLOAD_S

_MAX_SECTIONS = 256
_MAX_LINE = 1000
_MAX_BUFFER_BYTES = 16 * 2**30
_MOST_PROBLEMS = 50

Problem = tuple[int, str]
"""The line, and what is wrong with it."""


def refuse_any(path: Path, problems: Iterable[Problem]) -> None:
    """All at once, on one line: summaries show no more. One in [global] is told once for all its jobs."""
    told = [f"line {line}: {problem}" for line, problem in sorted(set(problems))]
    if told:
        more = " There are more. Check that it is a fio job file." if len(told) > _MOST_PROBLEMS else ""
        raise Refused(one_line(f"{path}, {' Also '.join(told[:_MOST_PROBLEMS])}{more}"))


@dataclass
class Section:
    """One job, with the global options before it. Sizes are in bytes and times in microseconds."""

    line: int
    options: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    def problem(self, option: str, words: str) -> Problem:
        return self.lines.get(option, self.line), words

    def number(self, name: str, default: int = 0) -> int:
        return int(self.options.get(name, default))

    def numbers(self, name: str) -> list[int]:
        """Those of a list or a range, without the shares of a split."""
        return [int(n) for n in re.findall(r"\d+", re.sub(r"/\d*", "", self.options.get(name, "")))]

    def seconds(self, name: str) -> float:
        return max(self.numbers(name), default=0) / 1e6

    def size(self, name: str, whole: int) -> int:
        value = self.options.get(name, "0")
        return whole * int(value[:-1]) // 100 if value.endswith("%") else int(value)

    @property
    def mode(self) -> str:
        return self.options.get("rw", "read").partition(":")[0]

    @property
    def read_share(self) -> float:
        if self.mode in ("rw", "readwrite", "randrw"):
            return self.number("rwmixread", 50) / 100
        return float(self.only_reads)

    @property
    def only_reads(self) -> bool:
        return self.mode in ("read", "randread")

    @property
    def only_trims(self) -> bool:
        return self.mode.endswith("trim")

    @property
    def verifies(self) -> bool:
        named = self.options.get("verify", "pattern" if "verify_pattern" in self.options else "0")
        return named not in ("0", "null") and bool(self.number("do_verify", 1))

    @property
    def timed(self) -> bool:
        return bool(self.number("time_based"))

    @property
    def jobs(self) -> int:
        return self.number("numjobs", 1)

    @property
    def depth(self) -> int:
        waits = self.options.get("ioengine", "psync") in SYNCHRONOUS_ENGINES
        return 1 if waits else self.number("iodepth", 1)

    @property
    def block_option(self) -> str:
        return next((name for name in ("bssplit", "bsrange") if name in self.options), "bs")

    @property
    def block_sizes(self) -> list[int]:
        return self.numbers(self.block_option) or [4096]

    @property
    def buffer_bytes(self) -> int:
        return max(self.block_sizes) * self.depth * self.jobs

    @property
    def runtime_s(self) -> float:
        """With the ramp, which runs as part of it. 0 where there is no limit."""
        return self.seconds("runtime") and self.seconds("runtime") + self.seconds("ramp_time")

    @property
    def rate_iops(self) -> float | None:
        """Of one job, in its slowest direction."""
        by_bytes = (rate / max(self.block_sizes) for rate in self.numbers("rate"))
        return min(filter(None, (*self.numbers("rate_iops"), *by_bytes)), default=None)

    @property
    def idle_s(self) -> float:
        """The longest that it means to rest between two I/Os."""
        # Of a million Poisson gaps, the longest is about 14 times the mean.
        spread = 16 if self.options.get("rate_process") == "poisson" else 1
        return self.seconds("thinktime") + (spread / self.rate_iops if self.rate_iops else 0)


def in_stages(sections: list[Section]) -> list[list[Section]]:
    """The jobs that run side by side, between stonewalls."""
    stages: list[list[Section]] = []
    for section in sections:
        if not stages or section.number("stonewall"):
            stages.append([])
        stages[-1].append(section)
    return stages


def _covers(writer: Section, trimmer: Section) -> bool:
    writes_from, trims_from = writer.seconds("startdelay"), trimmer.seconds("startdelay")
    within = writes_from <= trims_from < trims_from + trimmer.runtime_s <= writes_from + writer.runtime_s
    return within and writer.timed and writer.read_share < 1 and not writer.only_trims and not writer.idle_s


def _unmeasurable(stage: list[Section]) -> Iterator[Problem]:
    for job in stage:
        if job.timed and not job.runtime_s:
            yield job.problem("time_based", "this job has no end. Add a runtime, such as runtime=60s.")
        if ":" in job.options.get("rw", "") and not job.timed:
            yield job.problem("rw", "where this job should end is unknown. Add time_based and a runtime.")
        if job.only_trims and not any(_covers(other, job) for other in stage):
            yield job.problem(
                "rw",
                "the witness counts reads and writes, so TRIM alone would look like a stall. Give this "
                "job a runtime within that of an unthrottled time_based writer, or call drive.trim().",
            )


def _past_limits(jobs: list[Section]) -> Iterator[Problem]:
    stages = in_stages(jobs)
    if sum(job.jobs for job in jobs) > MAX_JOBS:
        yield jobs[-1].problem("numjobs", f"the file starts over {MAX_JOBS} jobs. Lower numjobs.")
    total_s = sum(max(job.seconds("startdelay") + job.runtime_s for job in stage) for stage in stages)
    if total_s > MAX_WORKLOAD_S:
        yield jobs[-1].problem("runtime", f"the file runs over {MAX_WORKLOAD_S // 86400} days. Shorten it.")
    for stage in stages:
        if sum(job.buffer_bytes for job in stage) > _MAX_BUFFER_BYTES:
            largest = max(stage, key=lambda job: job.buffer_bytes)
            yield largest.problem(
                largest.block_option,
                f"fio would need over {_MAX_BUFFER_BYTES // 2**30} GiB of buffers. "
                "Lower the block size, iodepth or numjobs.",
            )


def _option(line: str) -> tuple[str, str] | None:
    if len(line) > _MAX_LINE:
        raise ValueError(f"it has over {_MAX_LINE} characters. Check that this is a fio job file.")
    name, _, value = ("include", "", "") if line.split()[0] == "include" else line.partition("=")
    return checked(name.strip(), value.strip())


def read_jobs(path: Path) -> list[Section]:
    text = read_settings(path, (*NAMES, "include"), (";", "#"))
    lines = text.split("\n")
    shared, jobs, problems = Section(0), list[Section](), list[Problem]()
    section, refused_names = None, set()
    for number, whole_line in enumerate(lines, 1):
        if len(jobs) > _MAX_SECTIONS:
            problems.append((jobs[-1].line, f"the file has over {_MAX_SECTIONS} sections. Use numjobs."))
        if len(jobs) > _MAX_SECTIONS or len(problems) > _MOST_PROBLEMS:
            refuse_any(path, problems)
        if not (line := re.split("[;#]", whole_line)[0].strip()):
            continue
        if header := re.fullmatch(r"\[(.+)\]", line):
            section = shared
            if header[1].strip() != "global":
                section = Section(number, dict(shared.options), dict(shared.lines))
                jobs.append(section)
            continue
        try:
            option = _option(line)
        except ValueError as problem:
            problems.append((number, str(problem)))
            refused_names.add(line.partition("=")[0].strip())
            continue
        if section is None:
            problems.append((number, f"{line!r} is in no section. Put [global] or [NAME] above it."))
        elif option:
            section.options[option[0]], section.lines[option[0]] = option[1], number
    # A job whose runtime was refused would be told that it has none.
    if jobs and refused_names.isdisjoint(("runtime", "timeout", "time_based", "rw", "readwrite")):
        problems += [problem for stage in in_stages(jobs) for problem in _unmeasurable(stage)]
    refuse_any(path, [*problems, *_past_limits(jobs)])
    if not jobs:
        raise Refused(f"{path} has no job. Add a section other than [global], such as [writer].")
    warn_of_open_end(path, text)
    return jobs
