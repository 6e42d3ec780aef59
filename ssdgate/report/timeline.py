"""Our commands and the kernel's lines, on the clock of a test's plots.

The logs count from the start of the test, and a plot from the first I/O of its workload.
"""

import heapq
import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ssdgate.analysis.trace import MIN_STALL_S
from ssdgate.comparison.values import numbered
from ssdgate.record.model import TestResult, WorkloadResult
from ssdgate.record.stored import StoredRun
from ssdgate.text import one_line

COMMAND_LOG = "commands.jsonl"
DAMAGED = (ValueError, KeyError, TypeError, OverflowError, RecursionError)
"""What a line of a log may raise."""
_LONGEST_LINE = 2**16
_MOST_LINES = 200_000
_LONGEST_TEXT = 200
_KERNEL_LINE = re.compile(r"(-?\d{1,12}\.\d+) (?:\d{4}-\S+Z )?(.*)")  # release 0.1 wrote no UTC


class Event(NamedTuple):
    start_s: float
    length_s: float
    text: str
    failed: bool = False
    commands: int = 1


def lines_of(run: StoredRun, test: TestResult, name: str) -> Iterator[str]:
    if path := run.evidence(test, name):
        with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
            yield from iter(lambda: file.readline(_LONGEST_LINE), "")


def seconds(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError("not a time")
    return float(value)


def kernel_lines(run: StoredRun, test: TestResult) -> list[Event]:
    found = map(_KERNEL_LINE.match, islice(lines_of(run, test, "kernel.log"), _MOST_LINES))
    return [Event(float(line[1]), 0, line[2]) for line in found if line]


def commands(run: StoredRun, test: TestResult) -> list[Event]:
    """Like commands that follow each other at once are one event, as those of a large TRIM."""
    events: list[Event] = []
    for line in lines_of(run, test, COMMAND_LOG):
        with suppress(*DAMAGED):
            entry = json.loads(line)
            start_s, length_s = seconds(entry["time_s"]), seconds(entry["duration_s"])
            sent = Event(start_s, length_s, str(entry["command"]), not entry["ok"])
            last = events[-1] if events else None
            if last and _kind(last) == _kind(sent) and start_s - last.start_s - last.length_s < MIN_STALL_S:
                length_s = max(last.length_s, start_s + length_s - last.start_s)
                events[-1] = last._replace(length_s=length_s, commands=last.commands + 1)
            else:
                events.append(sent)
        if len(events) > _MOST_LINES:
            events = most_telling(events, _MOST_LINES // 2)
    return events


def _kind(event: Event) -> tuple[str, bool]:
    """The name, up to its first number."""
    return re.split(r"\d", event.text, maxsplit=1)[0], event.failed


def most_telling(events: Sequence[Event], most: int) -> list[Event]:
    """Those that failed, and then the longest."""
    return sorted(heapq.nlargest(most, events, key=lambda each: (each.failed, each.length_s)))


def workload_names(test: TestResult) -> list[str]:
    return list(numbered(workload.name for workload in test.workloads))


@dataclass(frozen=True)
class Span:
    """A workload, on the clock of the logs."""

    name: str
    workload: WorkloadResult
    zero_s: float

    def during(self, events: Sequence[Event]) -> list[Event]:
        """On the workload's clock. The second after its end may say why it ended."""
        moved = (each._replace(start_s=round(each.start_s - self.zero_s, 3)) for each in events)
        return [
            each._replace(length_s=round(each.length_s, 6), text=one_line(each.text[:_LONGEST_TEXT]))
            for each in moved
            if round(each.start_s + each.length_s, 3) > 0 and each.start_s <= self.workload.duration_s + 1
        ]


def spans(test: TestResult) -> dict[str, Span]:
    """By the name of the workload, in order. Empty for release 0.1, which did not record their starts."""
    named = zip(workload_names(test), test.workloads, strict=True)
    return {name: Span(name, each, each.start_s) for name, each in named if each.start_s is not None}


def place(time_s: float, known: Sequence[Span]) -> tuple[float, str]:
    """A time of the logs, on the clock of the workload that ran then, or else of the next or the last."""
    if not known:
        return time_s, ""
    span = next((each for each in known if time_s <= each.zero_s + each.workload.duration_s), known[-1])
    at_s = round(time_s - span.zero_s, 6)  # as exact as the log
    when = "before" if at_s < 0 else "after" if at_s > span.workload.duration_s else "during"
    return round(at_s, 3) + 0.0, f"{when} {span.name}"
