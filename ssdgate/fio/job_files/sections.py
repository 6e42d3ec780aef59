"""One job of a user's file, and the order in which the jobs run."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ssdgate.fio.job_files.lines import Line, Problem
from ssdgate.fio.job_files.options import OF_ENGINES, SYNCHRONOUS_ENGINES


@dataclass(eq=False)
class Section:
    """One job, with the global options before it. Sizes are in bytes and times in microseconds."""

    name: str
    line: Line
    options: dict[str, str] = field(default_factory=dict)
    lines: dict[str, Line] = field(default_factory=dict)
    after: "frozenset[Section]" = frozenset()
    """The jobs that have ended before it begins."""
    stage: int = 0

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
    def engine(self) -> str:
        return self.options.get("ioengine", "psync")

    @property
    def of_other_engines(self) -> list[str]:
        """The options that its engine does not have."""
        return [name for name in self.options if self.engine not in OF_ENGINES.get(name, [self.engine])]

    @property
    def mode(self) -> str:
        return self.options.get("rw", "read").partition(":")[0]

    @property
    def random(self) -> bool:
        return self.mode.startswith("rand")

    @property
    def modifier(self) -> int:
        return int(self.options.get("rw", "").partition(":")[2] or 0)

    @property
    def skips(self) -> bool:
        """It may leave some blocks of its span out and return to others, so its bytes are not known."""
        skewed = self.options.get("random_distribution", "random") != "random"
        partly_random = self.options.get("percentage_random", "100") != "100"
        in_zones = self.options.get("zonemode") != "none" and any(
            map(self.number, ("zonesize", "zonerange", "zoneskip"))
        )
        return bool(self.modifier or in_zones or (self.random and (skewed or partly_random)))

    @property
    def overwrites(self) -> bool:
        """It may write a block twice in one pass. With `blockalign`, fio gives its random map up."""
        without_map = self.number("norandommap") or self.number("softrandommap")
        return self.skips or (self.random and bool(without_map or "blockalign" in self.options))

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
    def trims(self) -> bool:
        return "trim" in self.mode

    @property
    def checksum(self) -> str:
        """Empty if it has none."""
        named = self.options.get("verify", "pattern" if "verify_pattern" in self.options else "0")
        return "" if named == "0" or self.only_trims else named

    @property
    def verifies(self) -> bool:
        """A reader does so whatever `do_verify` says. A mixed job verifies only what it has written."""
        asked = self.only_reads or (self.read_share < 1 and bool(self.number("do_verify", 1)))
        return asked and self.checksum not in ("", "null")

    @property
    def timed(self) -> bool:
        return bool(self.number("time_based"))

    @property
    def has_no_amount(self) -> bool:
        return self.timed and not self.number("number_ios")

    @property
    def jobs(self) -> int:
        return self.number("numjobs", 1)

    @property
    def depth(self) -> int:
        waits = self.engine in SYNCHRONOUS_ENGINES and self.options.get("io_submit_mode") != "offload"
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
    def steady_s(self) -> float:
        """The soonest that fio may end it for being steady. 0 where it does not look."""
        duration_s = self.seconds("steadystate_duration") if "steadystate" in self.options else 0
        # The first of its samples covers less than an interval.
        return duration_s and max(0.001, duration_s - 1.5 * (self.seconds("steadystate_check_interval") or 1))

    @property
    def rate_iops(self) -> float | None:
        """Of one job, in its slowest direction."""
        by_bytes = (rate / max(self.block_sizes) for rate in self.numbers("rate"))
        return min(filter(None, (*self.numbers("rate_iops"), *by_bytes)), default=None)

    @property
    def paced_iops(self) -> float:
        """Of all its clones. 0 where nothing holds it back."""
        limits = [self.rate_iops * (2 if 0 < self.read_share < 1 else 1)] if self.rate_iops else []
        if think_s := self.seconds("thinktime"):
            limits.append(self.number("thinktime_blocks", 1) / think_s)
        return min(limits, default=0) * self.jobs

    @property
    def idle_s(self) -> float:
        """The longest that it means to rest between two I/Os."""
        # Of a million Poisson gaps, the longest is about 14 times the mean.
        spread = 16 if self.options.get("rate_process") == "poisson" else 1
        rest_s = self.seconds("thinktime") + self.seconds("flow_sleep")
        return rest_s + (spread / self.rate_iops if self.rate_iops else 0)


def in_stages(jobs: Sequence[Section]) -> list[list[Section]]:
    """The jobs that begin side by side."""
    return [[job for job in jobs if job.stage == stage] for stage in sorted({job.stage for job in jobs})]


def end_together(jobs: Sequence[Section]) -> bool:
    """To fio, `exitall` in one job holds for all."""
    return any(job.number("exitall") for job in jobs)
