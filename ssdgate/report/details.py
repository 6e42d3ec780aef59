"""The report's tables of evidence: the logs, the files, SMART and settings."""

import json
import os
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import islice
from typing import Any

from ssdgate.health.snapshot import Health
from ssdgate.record.model import RunRecord, TestResult, WorkloadResult
from ssdgate.record.stored import StoredRun
from ssdgate.report import timeline
from ssdgate.units import show

_COMMANDS_AT_EACH_END = 25
_MOST_FAILED_COMMANDS = 50
_COMMANDS_AT_A_STALL = 10
_MOST_KERNEL_LINES = 50
_MOST_EXCERPTS = 3
_LINES_AT_A_STALL = 12
_LONGEST_EXCERPT = 100_000
_MOST_FILES = 60
_TIME = re.compile(r'"time_s": (-?\d{1,12}(?:\.\d+)?)[,}]')
_UNITS = {"_bytes": "B", "_percent": "%", "_c": "C"}


@dataclass(frozen=True)
class LoggedCommand:
    """Or a line of the kernel, which has no number."""

    number: int | None
    time_s: float
    time: str = ""
    workload: str = ""
    duration: str = ""
    name: str = ""
    ok: bool = True
    status: str = ""
    replay: str = ""


@dataclass
class CommandLog:
    total: int = 0
    shown: list[LoggedCommand] = field(default_factory=list)
    kernel_total: int = 0
    kernel: list[LoggedCommand] = field(default_factory=list)
    on_plots_clock: bool = False

    @property
    def rows(self) -> list[LoggedCommand]:
        return sorted([*self.shown, *self.kernel], key=lambda row: row.time_s)


def _when(time_s: float, spans: Sequence[timeline.Span]) -> tuple[float, str, str]:
    at_s, workload = timeline.place(time_s, spans)
    return time_s, f"{at_s:.3f} s", workload


def _command(number: int, line: str, spans: Sequence[timeline.Span], before_s: float) -> LoggedCommand:
    try:
        entry = json.loads(line)
        when, took = _when(timeline.seconds(entry["time_s"]), spans), show(entry["duration_s"], "s")
        outcome = entry["ok"], entry["status"], entry["replay"] or ""
        return LoggedCommand(number, *when, took, entry["command"], *outcome)
    except timeline.DAMAGED:
        return LoggedCommand(number, before_s, ok=False, status="this line of the log is damaged")


def _longest_stall_begins_s(spans: Sequence[timeline.Span]) -> float | None:
    stalls = (
        (span.workload.judged, stall.length_s, span.zero_s + stall.start_s)
        for span in spans
        for stall in span.workload.stalls
        if stall.cause == "drive"
    )
    return max(stalls, default=[None])[-1]


def command_log(run: StoredRun, test: TestResult) -> CommandLog:
    """The first, the last and the failed commands, those at the longest stall, and the kernel's lines."""
    spans = list(timeline.spans(test).values())
    stall_s = _longest_stall_begins_s(spans)
    kept: dict[int, str] = {}
    last: deque[tuple[int, str]] = deque(maxlen=_COMMANDS_AT_EACH_END)
    before: deque[tuple[int, str]] = deque(maxlen=_COMMANDS_AT_A_STALL)
    after: dict[int, str] = {}
    log = CommandLog(on_plots_clock=bool(spans))
    for log.total, line in enumerate(timeline.lines_of(run, test, timeline.COMMAND_LOG), start=1):
        last.append((log.total, line))
        has_room = len(kept) < _COMMANDS_AT_EACH_END + _MOST_FAILED_COMMANDS
        if log.total <= _COMMANDS_AT_EACH_END or (has_room and '"ok": false' in line):
            kept[log.total] = line
        if stall_s is not None and len(after) < _COMMANDS_AT_A_STALL and (time := _TIME.search(line)):
            if float(time[1]) <= stall_s:
                before.append((log.total, line))
            else:
                after[log.total] = line
    for number, line in sorted((kept | dict(last) | dict(before) | after).items()):
        log.shown.append(_command(number, line, spans, log.shown[-1].time_s if log.shown else 0))
    kernel = timeline.kernel_lines(run, test)
    nearest = sorted(kernel, key=lambda each: abs(each.start_s - (stall_s or 0)))[:_MOST_KERNEL_LINES]
    log.kernel = [
        LoggedCommand(None, *_when(each.start_s, spans), name=each.text) for each in sorted(nearest)
    ]
    log.kernel_total = len(kernel)
    return log


def _excerpt(run: StoredRun, test: TestResult, workload: WorkloadResult) -> list[str]:
    """Of a long one, the lines at the stall's two ends."""
    name = f"{workload.trace.partition('/')[0]}/stall-1.txt"
    lines = [line.rstrip()[:200] for line in islice(timeline.lines_of(run, test, name), _LONGEST_EXCERPT)]
    ends = [at for at, line in enumerate(lines) if line[10:].startswith("  STALL ")][:2]
    kept: list[str] = []
    for at, line in enumerate(lines):
        if any(abs(at - end) <= _LINES_AT_A_STALL for end in ends):
            kept.append(line)
        elif kept[-1:] != [gap := f"{'':12}..."]:
            kept.append(gap)
    return kept if ends else []


def excerpts(run: StoredRun, test: TestResult) -> list[tuple[int, str, list[str]]]:
    """The seconds around the longest stall of a workload, with its number and name. The worst come first."""
    stalled = [(at, each) for at, each in enumerate(test.workloads) if each.metrics.max_stall_s]
    stalled.sort(key=lambda pair: (not pair[1].judged, -(pair[1].metrics.max_stall_s or 0)))
    names = timeline.workload_names(test)
    found = ((at, names[at], _excerpt(run, test, each)) for at, each in stalled[:_MOST_EXCERPTS])
    return [each for each in found if each[2]]


def files(run: StoredRun, test: TestResult) -> tuple[list[str], bool]:
    """The names in its evidence folder, with the workloads' last, and whether there are more."""
    if not (log := run.evidence(test, timeline.COMMAND_LOG)):
        return [], False
    # A PTS test has hundreds more.
    recorded = {"failure", *(workload.trace.partition("/")[0] for workload in test.workloads)}

    def walk() -> Iterator[str]:
        for folder, folders, names in os.walk(log.parent):
            folders[:] = sorted(recorded.intersection(folders), key=lambda name: (name != "failure", name))
            yield from (os.path.relpath(os.path.join(folder, name), log.parent) for name in sorted(names))

    found = list(islice(walk(), _MOST_FILES + 1))
    return found[:_MOST_FILES], len(found) > _MOST_FILES


def _reading(value: Any, unit: str) -> str:
    if value is None:
        return "unknown"
    return ", ".join(value) or "none" if isinstance(value, tuple) else show(value, unit)


def health_rows(before: Health | None, after: Health | None) -> list[tuple[str, str, str, str]]:
    """Label, before, after and change, for all that the drive reports."""
    rows = []
    for name in (each.name for each in fields(Health) if each.name != "counter_unit_bytes"):
        old, new = getattr(before, name, None), getattr(after, name, None)
        if old is None and new is None:
            continue
        suffix = next((suffix for suffix in _UNITS if name.endswith(suffix)), "")
        unit, change = _UNITS.get(suffix, ""), ""
        if isinstance(old, int | float) and isinstance(new, int | float) and old != new:
            change = ("+" if new > old else "") + show(new - old, unit)
        label = name.removesuffix(suffix).replace("_", " ").replace("crc", "CRC")
        rows.append((label, _reading(old, unit), _reading(new, unit), change))
    return rows


def health_over_run(record: RunRecord, serial: str) -> list[tuple[str, str, str, str]]:
    readings = [test.health for test in record.tests if test.drive == serial]
    first = next((each.before for each in readings if each.before), None)
    return health_rows(first, next((each.after for each in reversed(readings) if each.after), None))


def settings(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Nested tables, as dotted keys."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from settings(value, f"{prefix}{key}.")
        elif value is None or value == []:
            yield f"{prefix}{key}", "none"
        elif isinstance(value, float):
            yield f"{prefix}{key}", f"{value:.15g}"
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
            yield f"{prefix}{key}", text
