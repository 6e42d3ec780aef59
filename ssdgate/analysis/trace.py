"""What one workload did over time, and the metrics that follow from it."""

import heapq
import math
import statistics
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from ssdgate.analysis.cliff import find_cliff
from ssdgate.analysis.directions import Commands, commands_needed
from ssdgate.analysis.period import (
    FULL_RUN_S,
    Recurrence,
    begun_series,
    find_recurrence,
    longest_that_may_recur,
)
from ssdgate.analysis.reading import Reading, StallReading
from ssdgate.analysis.series import LatencyPeak as LatencyPeak
from ssdgate.errors import Refused
from ssdgate.units import show

_CROWDED = 0.25
MIN_STALL_S = 0.05
_ADJACENT_S = 0.01
_OF_ANY_PART = ("cpu_share", "cpu_wait_share", "mean_depth", "host_paced", "resolution_s")
_GAP = "The host paused during the workload, and fio counts that time too. Run again on an idle host."

Direction = Literal["read", "write", "both"]
Cause = Literal["drive", "host", "unknown"]
_SUBJECT = {"read": "Reads", "write": "Writes", "both": "I/O"}


@dataclass(frozen=True)
class Stall:
    """A span without completions. Only one whose cause is the drive counts against it."""

    start_s: float
    length_s: float
    direction: Direction
    cause: Cause
    in_flight: int | None = None

    @property
    def end_s(self) -> float:
        return self.start_s + self.length_s

    @property
    def seconds(self) -> range:
        return seconds_touched(self.start_s, self.end_s)


@dataclass(frozen=True)
class CommandSpan:
    """A command of ours, or a run of like ones."""

    name: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Temperature:
    """One sample under a workload. `throttle_events` counts from the start of the test."""

    time_s: float
    celsius: int | None
    throttle_events: int | None


def seconds_touched(start_s: float, end_s: float) -> range:
    return range(max(0, math.floor(start_s)), math.ceil(end_s))


@dataclass(frozen=True)
class Trace:
    """Times count from the first I/O. A metric that was not measured is None."""

    duration_s: float
    iops: Sequence[float] = field(repr=False)
    """One value for each second, with true zeros."""
    bytes_per_s: Sequence[float] = field(repr=False)
    stalls: Sequence[Stall] = field(default=(), repr=False)
    """Every gap from 50 ms up, whatever its cause, in order."""
    latency_peaks: Sequence[LatencyPeak] = field(default=(), repr=False)
    mean_latency_s: float | None = None
    latency_percentiles: Mapping[float, float] = field(default_factory=dict, repr=False)
    read_bytes: int = 0
    written_bytes: int = 0
    cpu_share: float | None = None
    """fio's use of one core, for each job."""
    cpu_wait_share: float = 0.0
    """The share of its time in which fio waited for a core."""
    mean_depth: float | None = None
    host_paced: bool = False
    resolution_s: float = 0.002
    """How exactly the start and the length of a stall are known."""
    idle_seconds: frozenset[int] = field(default=frozenset(), repr=False)
    """Planned idle between phases."""
    commands: Sequence[CommandSpan] = field(default=(), repr=False)
    """Those sent meanwhile that took long enough to explain a stall."""
    steady_from_s: float = 0.0
    """Rates are judged from here; stalls and latency, over the whole trace."""
    directions: Mapping[str, Commands] = field(default_factory=dict, repr=False)
    """Use `reads`, `writes` and `flushes`."""
    temperatures: Sequence[Temperature] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        """fio's own times include the host's, and cannot leave any second out."""
        paused_s = sum(gap.length_s for gap in self._foreign_gaps)
        doubt = self.pace_doubt or (_GAP if paused_s else "")
        # A busy host delays one I/O by less than a gap, but a whole workload by any time.
        excused_s = paused_s + (MIN_STALL_S if self.host_paced else 0)

        def timed(seconds: float, hosts_s: float = excused_s, too_few: str = "") -> Reading:
            return Reading(seconds, "s", doubt=too_few, failure_doubt=doubt, floor=seconds - hosts_s)

        def doubted(each: Commands) -> Commands:
            return Commands(
                each.count,
                each.iops and Reading(each.iops, "IOPS", failure_doubt=doubt),
                each.rate and Reading(each.rate, "B/s", failure_doubt=doubt),
                each.mean_latency and timed(each.mean_latency),
                each.max_latency and timed(each.max_latency),
                {rank: timed(value) for rank, value in each.percentiles.items()},
            )

        def too_few(rank: float) -> str:
            needed = commands_needed(rank)
            is_short = self.directions and self.reads.count + self.writes.count < needed
            return f"This percentile needs {needed:,} commands. Run for longer." if is_short else ""

        vars(self).update(
            duration_s=timed(self.duration_s, math.inf if self.host_paced else paused_s),
            mean_latency_s=None if self.mean_latency_s is None else timed(self.mean_latency_s),
            latency_percentiles={
                rank: timed(each, too_few=too_few(rank)) for rank, each in self.latency_percentiles.items()
            },
            directions={name: doubted(each) for name, each in self.directions.items()},
        )

    @property
    def reads(self) -> Commands:
        """Their count, rate and latencies."""
        return self.directions.get("read", Commands())

    @property
    def writes(self) -> Commands:
        """Their count, rate and latencies."""
        return self.directions.get("write", Commands())

    @property
    def flushes(self) -> Commands:
        """Those of the workload's `flush_every`."""
        return self.directions.get("flush", Commands())

    def steady_from(self, time_s: float) -> "Trace":
        """The same trace, with rates that are judged from this time on."""
        return replace(self, steady_from_s=time_s)

    def between(self, start_s: int, end_s: int) -> "Trace":
        """A part of the trace in whole seconds, with its own rates and stalls. It has no latencies."""
        if start_s % 1 or end_s % 1 or not 0 <= start_s <= end_s:
            raise Refused(f"a trace has no part from {start_s} to {end_s}. Give whole seconds, from 0 up.")
        iops, rates = (each[int(start_s) : int(end_s)] for each in (self.iops, self.bytes_per_s))
        touching = (each for each in self.stalls if each.end_s > start_s and each.start_s < end_s)
        return Trace(
            len(iops),
            iops,
            rates,
            [replace(each, start_s=each.start_s - start_s) for each in touching],
            idle_seconds=frozenset(second - start_s for second in self.idle_seconds),
            **{name: getattr(self, name) for name in _OF_ANY_PART},
        )

    @cached_property
    def _foreign_gaps(self) -> list[Stall]:
        return [stall for stall in self.stalls if stall.cause != "drive"]

    @cached_property
    def _left_out(self) -> set[int]:
        return {second for gap in self._foreign_gaps for second in gap.seconds}

    @cached_property
    def judged_seconds(self) -> Sequence[int]:
        whole = range(math.ceil(self.steady_from_s), len(self.iops))
        window = array("i", (second for second in whole if second not in self.idle_seconds))
        kept = array("i", (second for second in window if second not in self._left_out))
        # A few surviving seconds say too little about the window to pass it.
        return kept if 2 * len(kept) >= len(window) else []

    @property
    def mostly_left_out(self) -> bool:
        return bool(self._left_out) and not self.judged_seconds

    @cached_property
    def drive_stalls(self) -> list[Stall]:
        """The stalls that count against the drive."""
        ours = (stall for stall in self.stalls if stall.cause == "drive")
        return [stall for stall in ours if not self._left_out.issuperset(stall.seconds)]

    @property
    def pace_doubt(self) -> str:
        if not self.host_paced:
            return ""
        if self.cpu_wait_share >= _CROWDED:
            return (
                f"The host set the pace: fio waited for a core {show(self.cpu_wait_share, 'fraction')} of "
                "the time. Run fewer drives or other programs on it at once."
            )
        return (
            f"The host set the pace: fio used {show(self.cpu_share, 'fraction')} of a core and kept "
            f"{show(self.mean_depth, '')} in flight. Use more jobs or a faster, idle host."
        )

    @property
    def min_iops(self) -> Reading | None:
        if not self.judged_seconds:
            return None
        worst = min(self.judged_seconds, key=self.iops.__getitem__)
        zeros = sum(not self.iops[second] for second in self.judged_seconds)
        detail = f"The slowest second began at t={worst} s"
        detail += f"; {zeros} of {len(self.judged_seconds)} seconds had no I/O." if zeros else "."
        # However slow the host, it cannot explain a second that the drive spent stalled.
        stalled = sum(max(0, min(s.end_s, worst + 1) - max(s.start_s, worst)) for s in self.drive_stalls)
        return Reading(
            self.iops[worst], "IOPS", detail, failure_doubt="" if stalled > 0.5 else self.pace_doubt
        )

    def _mean(self, series: Sequence[float], unit: str) -> Reading | None:
        if not self.judged_seconds:
            return None
        mean = statistics.fmean(series[second] for second in self.judged_seconds)
        return Reading(mean, unit, failure_doubt=self.pace_doubt)

    @property
    def mean_iops(self) -> Reading | None:
        return self._mean(self.iops, "IOPS")

    @property
    def mean_rate(self) -> Reading | None:
        """Bytes per second."""
        return self._mean(self.bytes_per_s, "B/s")

    @property
    def consistency(self) -> Reading | None:
        """The 99.9th-percentile slowest second over the mean, as Intel defines it for the DC S3700."""
        mean = self.mean_iops
        if not mean:
            return None
        seconds = self.judged_seconds
        slow = heapq.nsmallest(math.ceil(len(seconds) / 1000), (self.iops[second] for second in seconds))[-1]
        detail = f"A slow second had {show(slow, 'IOPS')} against a mean of {show(mean, 'IOPS')}."
        return Reading(slow / mean, "fraction", detail, doubt=self.pace_doubt)

    @property
    def mean_over_deviation(self) -> Reading | None:
        """Mean IOPS over their standard deviation, as in AnandTech's later reviews."""
        rates = array("d", (self.iops[second] for second in self.judged_seconds))
        if len(rates) < 2:
            return None
        mean = statistics.fmean(rates)
        deviation = math.sqrt(math.fsum((rate - mean) ** 2 for rate in rates) / (len(rates) - 1))
        return Reading(mean / deviation, doubt=self.pace_doubt) if deviation else None

    @property
    def cliff(self) -> float | None:
        """The time at which the rate fell for good."""
        skipped = self._left_out | self.idle_seconds
        kept = array("i", (second for second in range(len(self.iops)) if second not in skipped))
        at = find_cliff(array("d", (self.iops[second] for second in kept)))
        return None if at is None else Reading(kept[int(at)], "s", doubt=self.pace_doubt)

    @cached_property
    def _recurrence(self) -> Recurrence | None:
        return find_recurrence(
            [(stall.start_s, stall.length_s) for stall in self.drive_stalls], self.resolution_s
        )

    @property
    def stall_period(self) -> float | None:
        """Seconds; None where the stalls have no period."""
        return self._recurrence.period_s if self._recurrence else None

    @property
    def max_recurring_stall(self) -> Reading | None:
        """Seconds; 0 where none recurs."""
        if not self._observed:
            return None
        ceiling, why = self._longest_undecided_stall()
        if not (found := self._recurrence):
            return Reading(0.0, "s", ceiling=ceiling, ceiling_doubt=why)
        detail = f"It stops every {found.period_s:.1f} s, {found.count} times in all."
        return Reading(found.length_s, "s", detail, ceiling=ceiling, ceiling_doubt=why)

    def _longest_undecided_stall(self) -> tuple[float, str]:
        """The longest stall that may be one of a series which the run was too short to show."""
        stalls = [(stall.start_s, stall.length_s) for stall in self.drive_stalls]
        longest = longest_that_may_recur(stalls, self.duration_s)
        why = (
            f"The drive stalled for {show(longest, 's')}, and {self.duration_s:.0f} s are too short to show "
            f"whether that recurs. Run for {FULL_RUN_S} s or more."
        )
        if likely := begun_series(stalls, self.duration_s):
            return max(longest, likely.length_s), (
                f"{likely.count} stalls of {show(likely.length_s, 's')} came {likely.period_s:.1f} s apart: "
                f"too few to show a period. Run for {6 * likely.period_s:.0f} s or more."
            )
        return longest, why

    @property
    def max_stall(self) -> Reading | None:
        """Seconds; 0 where no stall reached 50 ms."""
        if not self._observed:
            return None
        ceiling, why = self.longest_unattributed_gap()
        if not self.drive_stalls:
            return StallReading(0.0, "s", ceiling=ceiling, ceiling_doubt=why)
        worst = max(self.drive_stalls, key=lambda stall: stall.length_s)
        return StallReading(worst.length_s, "s", self._describe(worst), ceiling=ceiling, ceiling_doubt=why)

    @property
    def _observed(self) -> bool:
        whole = seconds_touched(0, self.duration_s)
        return any(second not in self._left_out for second in whole)

    def _describe(self, worst: Stall) -> str:
        detail = f"{_SUBJECT[worst.direction]} stopped at t={worst.start_s:.1f} s"
        if worst.in_flight:
            detail += f" with {worst.in_flight} in flight"
        for command in self.commands:
            shared = min(command.end_s, worst.end_s) - max(command.start_s, worst.start_s)
            if shared >= 0.8 * max(worst.length_s, command.end_s - command.start_s):
                return f"{detail}: blocked for as long as the {command.name}."
            if shared >= 0.8 * worst.length_s:
                detail += f", during the {command.name}"
                break
        if (found := self._recurrence) and found.length_s >= worst.length_s / 2:
            return f"{detail}; it stops every {found.period_s:.1f} s, {found.count} times in all."
        alike = sum(stall.length_s >= worst.length_s / 2 for stall in self.drive_stalls)
        return f"{detail}; {alike} such stalls." if alike > 1 else f"{detail}."

    def longest_unattributed_gap(self) -> tuple[float, str]:
        """The longest stall that the seconds left out could hide."""
        longest, why = 0.0, ""
        for run in _adjacent_runs(self.stalls):
            length = max(stall.end_s for stall in run) - run[0].start_s
            if length > longest and any(self._left_out.issuperset(stall.seconds) for stall in run):
                causes = {stall.cause for stall in run}
                longest = length
                why = (
                    f"{'The host sent no I/O' if causes == {'host'} else 'The drive could not be watched'} "
                    f"for {show(length, 's')} at t={run[0].start_s:.1f} s. Run again on an idle host."
                )
        return longest, why

    @property
    def max_latency(self) -> Reading | None:
        """The longest single I/O, in seconds."""
        worst: LatencyPeak | None = None
        ceiling = 0.0
        for peak in self.latency_peaks:
            touched = seconds_touched(peak.start_s - peak.latency_s, peak.end_s)
            if self._left_out.isdisjoint(touched):
                worst = worst if worst and worst.latency_s >= peak.latency_s else peak
                continue
            gaps = (gap for gap in self._foreign_gaps if gap.end_s > touched.start)
            excused = sum(gap.length_s for gap in gaps if gap.start_s < peak.end_s)
            ceiling = max(ceiling, peak.latency_s - excused)
        if not worst:
            return None
        why = f"An I/O beside a host gap took {show(ceiling, 's')}. Run again on an idle host."
        detail = f"It completed by t={worst.end_s:.1f} s."
        return Reading(worst.latency_s, "s", detail, ceiling=ceiling, ceiling_doubt=why)


def _adjacent_runs(stalls: Iterable[Stall]) -> list[list[Stall]]:
    """Where an unknown gap borders on a stall, the two may be one."""
    runs: list[list[Stall]] = []
    for stall in stalls:
        last = runs[-1][-1] if runs else None
        if last and stall.start_s - last.end_s < _ADJACENT_S and {last.cause, stall.cause} != {"drive"}:
            runs[-1].append(stall)
        else:
            runs.append([stall])
    return runs
