"""The runs of a history, each read once and reduced to its values and outcomes."""

import contextlib
import os
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ssdgate.comparison.change import answered
from ssdgate.comparison.comparable import bench_facts, differences, drive_differences
from ssdgate.comparison.measures import Kind, Measure, Sample, of_checks, of_workloads
from ssdgate.comparison.values import numbered
from ssdgate.errors import Refused
from ssdgate.record.folder import RESULT
from ssdgate.record.model import RunRecord, TestResult
from ssdgate.record.stored import StoredRun, open_run
from ssdgate.record.verdict import decide
from ssdgate.report import manifest
from ssdgate.trend.model import Build, LeftOut
from ssdgate.trend.wear import Reading, readings_of

_MOST_KINDS = 50
_RUNS_A_PROCESS = 50
_TIME_OF_A_COMMAND = Kind("s", False, "latency", worst_case=True, paced=False)
_STARTED = re.compile(rb'"started": ?"([0-9][0-9T:.+Z-]*)"')
_HEAD_BYTES = 2**16
_WORST_LAST = ("unsupported", "pass", "waived", "not-run", "inconclusive", "fail")


class Column(NamedTuple):
    test: str
    metric: str
    is_check: bool


@dataclass(frozen=True)
class Run:
    build: Build
    order: tuple[float, float]
    values: dict[Column, float]
    outcomes: dict[str, str]
    bench: dict[str, list[object]]
    readings: list[Reading]
    host_paced: list[str]
    """The tests whose rates are left out for that."""


_column = cache(Column)
"""A thousand runs then share their names."""


def _measures(sample: Sample) -> Iterator[tuple[str, bool, Measure]]:
    names = list(numbered(each.name for each in sample.test.workloads if each.judged))
    for (index, name), measure in of_workloads(sample).items():
        yield f"{names[index]}: {name}" if index else name, False, measure
    for name, measure in of_checks(sample).items():
        if measure.timed_bytes:
            time_s = measure.timed_bytes / measure.value if measure.value else None
            yield f"{name}, as a time", True, Measure(_TIME_OF_A_COMMAND, time_s)
        else:
            yield name, True, measure


def _outcome(test: TestResult) -> str:
    return "waived" if test.waived and test.outcome != "pass" else test.outcome


@dataclass
class AlikeRuns:
    """Runs that can be compared with each other."""

    examples: list[RunRecord] = field(default_factory=list)
    """Enough of them to hold every test."""
    runs: list[Run] = field(default_factory=list)
    kinds: dict[Column, Kind] = field(default_factory=dict)
    """Of what any run measured for long enough: a pass of a fixed size may have become slow."""

    def difference(self, records: Iterable[RunRecord]) -> str | None:
        return next((text for it in records for own in self.examples for text in differences(own, it)), None)

    def _take_examples(self, records: Iterable[RunRecord]) -> None:
        for record in records:
            known = {test.id for example in self.examples for test in example.tests if answered(test)}
            if not self.examples or any(answered(test) and test.id not in known for test in record.tests):
                self.examples.append(record)

    def _values(self, run: StoredRun) -> dict[Column, float]:
        """Of a lot, the median of its drives. A rate that the host set is no value of the drive."""
        found: dict[Column, list[float]] = {}
        for test in filter(answered, run.record.tests):
            for metric, is_check, measure in _measures(Sample(run, test)):
                if measure.value is not None and not (measure.kind.paced and measure.host_paced):
                    found.setdefault(column := _column(test.id, metric, is_check), []).append(measure.value)
                    if column not in self.kinds and not measure.too_short:
                        self.kinds[column] = measure.kind
        return {column: statistics.median(own) for column, own in found.items()}

    def join(self, others: "AlikeRuns") -> None:
        self._take_examples(others.examples)
        self.runs += others.runs
        self.kinds |= others.kinds

    def add(self, run: StoredRun) -> None:
        record = run.record
        build = Build(
            name="",
            folder=str(run.folder),
            started=record.started,
            firmware=", ".join(record.firmware) or "unknown",
            labels=record.labels,
            drives=[drive.serial for drive in record.drives],
            verdict=decide(record.tests, finished=record.finished)[0],
        )
        worst_last = sorted(record.tests, key=lambda test: _WORST_LAST.index(_outcome(test)))
        outcomes = {test.id: "" for test in record.tests} | {it.id: _outcome(it) for it in worst_last}
        paced = (it.id for it in record.tests if any(own.judged and own.host_paced for own in it.workloads))
        facts = bench_facts(record), readings_of(record), list(dict.fromkeys(paced))
        self.runs.append(Run(build, _order(run), self._values(run), outcomes, *facts))
        self._take_examples([record])


def _folders(named: Sequence[str]) -> Iterator[Path]:
    for path in map(Path, named):
        try:
            if path.name == RESULT or (path / RESULT).exists():
                yield path.parent if path.name == RESULT else path
            else:
                inside = sorted(it for it in path.iterdir() if it.is_dir() and not it.name.startswith("."))
                yield from inside or [path]
        except NotADirectoryError:
            continue  # a shell's * also names the files beside the runs
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise Refused(f"cannot read {path}: {cause}. Name runs, or a folder of them.") from None


def _timestamp(started: str) -> float:
    return datetime.fromisoformat(started.replace("Z", "+00:00")).timestamp()


def _began_after(unread: LeftOut, run: Run) -> bool:
    """A record that is cut off still has its start, near the top."""
    with contextlib.suppress(Refused):
        if open_run(unread.folder, or_imported=True).record.imported:
            return False  # it is no build
    try:
        with Path(unread.folder, RESULT).open("rb") as file:
            found = _STARTED.search(file.read(_HEAD_BYTES))
        return found is not None and _timestamp(found[1].decode()) > run.order[0]
    except (ValueError, OverflowError, OSError):
        return False


def _order(run: StoredRun) -> tuple[float, float]:
    """A start is kept to the second."""
    try:
        return _timestamp(run.record.started), (run.folder / RESULT).stat().st_mtime
    except (ValueError, OverflowError, OSError):
        raise Refused(f"its start, {run.record.started[:40]!r}, is no date") from None


@dataclass(frozen=True)
class History:
    kept: AlikeRuns
    left_out: list[LeftOut]
    newer: LeftOut | None
    """A later run that is damaged, or that has the same drive model and another workload."""


def _alike(kinds: list[AlikeRuns], records: Sequence[RunRecord]) -> AlikeRuns:
    if found := next((each for each in kinds if not each.difference(records)), None):
        return found
    kinds.append(AlikeRuns())
    return kinds[-1]


def _read_some(folders: Sequence[Path]) -> tuple[list[AlikeRuns], list[LeftOut]]:
    kinds: list[AlikeRuns] = []
    left_out = []
    for folder in folders:
        try:
            run = open_run(folder)
            _alike(kinds, [run.record]).add(run)
        except Refused as refusal:
            is_run = os.path.isfile(folder / RESULT)
            reason = str(refusal).replace(str(folder / RESULT), RESULT) if is_run else f"it holds no {RESULT}"
            left_out.append(LeftOut(folder=str(folder), reason=reason))
    return [each for each in kinds if each.runs], left_out


def _read_all(folders: Sequence[Path]) -> Iterator[tuple[list[AlikeRuns], list[LeftOut]]]:
    parts = [folders[at : at + _RUNS_A_PROCESS] for at in range(0, len(folders), _RUNS_A_PROCESS)]
    if len(parts) < 2:
        yield _read_some(folders)
        return
    with ProcessPoolExecutor(min(len(parts), len(os.sched_getaffinity(0)))) as pool:
        yield from pool.map(_read_some, parts)


def _copies(folders: Iterable[Path]) -> dict[Path, Path]:
    """Each with its original. A copy would turn an outlier into a step."""
    first: dict[str, Path] = {}
    originals = {}
    for folder in (folder for folder in folders if os.path.isfile(folder / RESULT)):
        with contextlib.suppress(OSError):  # opening the run names the cause
            originals[folder] = first.setdefault(manifest.sum_of(folder / RESULT), folder)
    return {folder: original for folder, original in originals.items() if folder != original}


def read(named: Sequence[str]) -> History:
    """Keeps the runs of the most common drive model, in the order of their start."""
    folders = {os.path.realpath(folder): folder for folder in _folders(named)}.values()
    copies = _copies(folders)
    left_out = [LeftOut(folder=str(copy), reason=f"it is a copy of {it}") for copy, it in copies.items()]
    kinds: list[AlikeRuns] = []
    for found, unread in _read_all([folder for folder in folders if folder not in copies]):
        left_out += unread
        for each in found:
            _alike(kinds, each.examples).join(each)
        if len(kinds) > _MOST_KINDS:
            raise Refused(f"the runs have over {_MOST_KINDS} drive models or workloads. Name those of one.")
    if not kinds:
        cause = f" ({left_out[0].folder}: {left_out[0].reason.rstrip('.')})" if left_out else ""
        raise Refused(f"no run was found{cause}. Name runs, or a folder of them.")
    for alike in kinds:
        alike.runs.sort(key=lambda run: run.order)
    common = max(kinds, key=lambda it: (len(it.runs), it.runs[-1].order))
    of_model = [it for it in kinds if not any(drive_differences(common.examples[0], it.examples[0]))]
    newest = max(of_model, key=lambda it: it.runs[-1].order)
    # A workload that has changed for good begins a new history.
    kept = newest if len(newest.runs) > 1 else common
    newer = next((it for it in left_out[len(copies) :] if _began_after(it, kept.runs[-1])), None)
    for other in (it for it in kinds if it is not kept):
        difference = kept.difference(other.examples) or "its workloads differ"
        reason = difference.replace("the baseline", "the history").replace("the candidate", "this run")
        left_out += [LeftOut(folder=run.build.folder, reason=reason) for run in other.runs]
        newer = left_out[-1] if other is newest else newer
    return History(kept, left_out, newer)
