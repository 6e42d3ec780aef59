"""Opening the folder of an earlier run."""

import contextlib
import json
import os
import reprlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ssdgate.analysis.series import each_second
from ssdgate.analysis.trace import LatencyPeak, Trace
from ssdgate.errors import Refused
from ssdgate.record.folder import RESULT
from ssdgate.record.model import FORMAT, RunRecord, TestResult, WorkloadResult
from ssdgate.text import read_text, require_format

_MAX_RECORD_BYTES = 512 * 2**20
_MAX_TRACE_BYTES = 256 * 2**20
_LARGEST = 1e60
_SLACK_S = 3600
_MAX_DEPTH = 32


def _bounded(kind: Callable[[str], float]) -> Callable[[str], float]:
    def read(written: str) -> float:
        if not abs(number := kind(written)) < _LARGEST:
            raise ValueError(f"{reprlib.repr(written)} is no value of a run")
        return number

    return read


def _read_json(path: Path, limit: int) -> Any:
    real = _bounded(float)
    return json.loads(read_text(path, limit), parse_int=_bounded(int), parse_float=real, parse_constant=real)


def _require_shallow(record: RunRecord) -> None:
    """These tables may hold anything, and are walked by recursion."""
    level: list[Any] = [record.policy, record.bench, *(drive.bench for drive in record.drives)]
    level += [workload.load for test in record.tests for workload in test.workloads]
    for _ in range(_MAX_DEPTH):
        values = (value for each in level for value in (each.values() if isinstance(each, dict) else each))
        level = [value for value in values if isinstance(value, dict | list)]
    if level:
        raise ValueError(f"it is nested past {_MAX_DEPTH} levels")


@cache
def _trace_type() -> TypeAdapter[Trace]:
    return TypeAdapter(Trace)


def _fits_its_seconds(trace: Trace) -> bool:
    """Metrics list the seconds that each stall touches, so a stall of years would take all memory."""
    most_s = len(trace.iops) + _SLACK_S
    stalls = trace.stalls
    times = [trace.duration_s, trace.steady_from_s, *(stall.length_s for stall in stalls)]
    times += [abs(stall.start_s) for stall in stalls]
    times += [abs(end) for peak in trace.latency_peaks for end in (peak.start_s, peak.end_s)]
    # Reads, writes and the host can each be stalled throughout.
    return all(0 <= time <= most_s for time in times) and sum(each.length_s for each in stalls) <= 3 * most_s


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    record: RunRecord

    def evidence(self, test: TestResult, name: str) -> Path | None:
        """None where it was not kept, or where the record points outside the run's folder."""
        try:
            path = (self.folder / (test.evidence or "") / name).resolve()
            is_kept = test.evidence and path.is_relative_to(self.folder.resolve()) and path.is_file()
        except (OSError, ValueError, RuntimeError):  # too long, with a NUL, or a loop of links
            return None
        return path if is_kept else None

    def trace(self, test: TestResult, workload: WorkloadResult) -> Trace | None:
        if not (path := self.evidence(test, workload.trace)):
            return None
        with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
            fields = _read_json(path, _MAX_TRACE_BYTES)
            fields["latency_peaks"] = [LatencyPeak(*map(float, peak)) for peak in fields["latency_peaks"]]
            long: dict[str, Any] = {name: each_second(fields.pop(name)) for name in ("iops", "bytes_per_s")}
            fields |= dict.fromkeys(long, ())
            if _fits_its_seconds(trace := replace(_trace_type().validate_python(fields), **long)):
                return trace
        raise Refused(f"{path} is damaged. Copy the run's folder again.")


def open_run(named: str | Path, *, or_imported: bool = False) -> StoredRun:
    """Takes the folder, or its result.json."""
    folder = Path(named).parent if Path(named).name == RESULT else Path(named)
    if not os.path.isfile(folder / RESULT):
        raise Refused(f"{folder} holds no {RESULT}. Name the --out folder of a run.")
    try:
        fields = _read_json(folder / RESULT, _MAX_RECORD_BYTES)
        if isinstance(fields, dict):
            require_format(folder, fields.get("format", FORMAT), FORMAT)
        record = RunRecord.model_validate(fields)
        _require_shallow(record)
        if strays := {test.drive for test in record.tests} - {drive.serial for drive in record.drives}:
            raise ValueError(f"it has tests of {min(strays)!r}, but no such drive")
        if record.imported and not or_imported:
            raise Refused(
                f"{folder} comes from imported fio results, and names no drive. Name a run's folder."
            )
        return StoredRun(folder, record)
    except ValidationError as errors:
        error = errors.errors()[0]
        cause = f"{'.'.join(map(str, error['loc']))}: {error['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise Refused(f"{folder / RESULT} is not a whole record ({cause}). Copy the run's folder again.")
