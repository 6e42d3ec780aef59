"""The report's tables of evidence: SMART, commands, and settings."""

import json
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from ssdgate.health.snapshot import Health
from ssdgate.record.model import RunRecord, TestResult
from ssdgate.record.stored import StoredRun
from ssdgate.units import show

_COMMAND_LOG = "commands.jsonl"
_COMMANDS_AT_EACH_END = 25
_MOST_FAILED_COMMANDS = 50
_LONGEST_LINE = 2**16
_UNITS = {"_bytes": "B", "_percent": "%", "_c": "C"}


@dataclass(frozen=True)
class LoggedCommand:
    number: int
    time: str
    duration: str
    name: str
    ok: bool
    status: str
    replay: str


@dataclass
class CommandLog:
    total: int = 0
    shown: list[LoggedCommand] = field(default_factory=list)


def _command(number: int, line: str) -> LoggedCommand:
    try:
        entry = json.loads(line)
        times = f"{entry['time_s']:.3f} s", show(entry["duration_s"], "s")
        replay = entry["replay"] or ""
        return LoggedCommand(number, *times, entry["command"], entry["ok"], entry["status"], replay)
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return LoggedCommand(number, "", "", "", False, "this line of the log is damaged", "")


def command_log(run: StoredRun, test: TestResult) -> CommandLog:
    """The first, the last and the failed commands."""
    if not (path := run.evidence(test, _COMMAND_LOG)):
        return CommandLog()
    kept: dict[int, str] = {}
    last: deque[tuple[int, str]] = deque(maxlen=_COMMANDS_AT_EACH_END)
    number = 0
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), start=1):
                last.append((number, line))
                has_room = len(kept) < _COMMANDS_AT_EACH_END + _MOST_FAILED_COMMANDS
                if number <= _COMMANDS_AT_EACH_END or (has_room and '"ok": false' in line):
                    kept[number] = line
    except OSError:
        return CommandLog()
    return CommandLog(number, [_command(*each) for each in sorted((kept | dict(last)).items())])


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
