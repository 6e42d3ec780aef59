"""A user's fio job file, read into checked jobs."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.text import one_line, read_text
from ssdgate.workload.user_options import SYNCHRONOUS_ENGINES, checked

_MAX_FILE_BYTES = 2**20


def _refusal(path: Path, line: int, problem: object) -> Refused:
    return Refused(one_line(f"{path}, line {line}: {problem}"))


@dataclass
class Section:
    """One job, with the global options before it. Sizes are in bytes and times in microseconds."""

    path: Path
    line: int
    options: dict[str, str] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    def refusal(self, option: str, problem: str) -> Refused:
        return _refusal(self.path, self.lines.get(option, self.line), problem)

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
    def runtime_s(self) -> float:
        """With the ramp, which runs as part of it. 0 where there is no limit."""
        return self.seconds("runtime") and self.seconds("runtime") + self.seconds("ramp_time")

    @property
    def rate_iops(self) -> float | None:
        """Of one job, in its slowest direction."""
        limits = [
            *self.numbers("rate_iops"),
            *(rate / max(self.block_sizes) for rate in self.numbers("rate")),
        ]
        return min(filter(None, limits), default=None)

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
    starts, ends = trimmer.seconds("startdelay"), trimmer.seconds("startdelay") + trimmer.runtime_s
    steady = writer.timed and writer.read_share < 1 and not writer.only_trims and not writer.idle_s
    return steady and writer.seconds("startdelay") <= starts < ends <= writer.runtime_s + writer.seconds(
        "startdelay"
    )


def _require_measurable(sections: list[Section]) -> None:
    for stage in in_stages(sections):
        for job in stage:
            if job.timed and not job.runtime_s:
                raise job.refusal("time_based", "this job has no end. Add a runtime, such as runtime=60s.")
            if ":" in job.options.get("rw", "") and not job.timed:
                raise job.refusal("rw", "where this job should end is unknown. Add time_based and a runtime.")
            if job.only_trims and not any(_covers(other, job) for other in stage):
                raise job.refusal(
                    "rw",
                    "the witness counts reads and writes, so TRIM alone would look like a stall. Give this "
                    "job a runtime within that of an unthrottled time_based writer, or call drive.trim().",
                )


def read_jobs(path: Path) -> list[Section]:
    shared, jobs = Section(path, 0), list[Section]()
    section = None
    for number, whole_line in enumerate(read_text(path, _MAX_FILE_BYTES).split("\n"), 1):
        if not (line := re.split("[;#]", whole_line)[0].strip()):
            continue
        if header := re.fullmatch(r"\[(.+)\]", line):
            section = shared
            if header[1].strip() != "global":
                section = Section(path, number, dict(shared.options), dict(shared.lines))
                jobs.append(section)
            continue
        name, _, value = ("include", "", "") if line.split()[0] == "include" else line.partition("=")
        try:
            option = checked(name.strip(), value.strip())
        except ValueError as problem:
            raise _refusal(path, number, problem) from None
        if section is None:
            raise _refusal(path, number, f"{line!r} is in no section. Put [global] or [NAME] above it.")
        if option:
            section.options[option[0]], section.lines[option[0]] = option[1], number
    if not jobs:
        raise Refused(f"{path} has no job. Add a section other than [global], such as [writer].")
    _require_measurable(jobs)
    return jobs
