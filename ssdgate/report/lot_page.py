"""What the page holds of each run and drive, so that its size grows little with their number."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ssdgate.record.model import DriveResult, RunRecord, TestResult
from ssdgate.record.stored import StoredRun
from ssdgate.report import lot
from ssdgate.report.plots import MOST_POINTS, Plotted, Section, Series, of_test, thin
from ssdgate.report.wording import is_lot

_DRIVES_IN_FULL = 3
_FEWEST_POINTS = 100
_MOST_EVENTS = 500
_POINTS_FOR_AN_EVENT = 20
_MOST_DETAILED_TESTS = 40

TestKey = tuple[str, str]
"""The serial of its drive, and its id."""


@dataclass
class Plots:
    sections: dict[str, Section] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    of_tests: dict[TestKey, list[Plotted]] = field(default_factory=dict)
    """Of the run that the page is about."""

    def groups(self) -> dict[str, list[list[Series]]]:
        return {name: list(section.positions.values()) for name, section in self.sections.items()}


def troubled_tests(record: RunRecord) -> list[TestKey]:
    """Those that failed, gave no answer or regressed, the worst first."""
    changes = record.comparison.changes if record.comparison else []
    regressed = {(each.drive, each.test) for each in changes if each.outcome == "regressed"}
    return [
        (test.drive, test.id)
        for test in sorted(record.tests, key=lot.rank)
        if test.outcome in ("fail", "inconclusive") or {(test.drive, test.id), (None, test.id)} & regressed
    ]


def detailed_tests(record: RunRecord) -> set[TestKey]:
    """Those whose SMART readings and logs are shown."""
    if is_lot(record):
        return set(troubled_tests(record)[:_MOST_DETAILED_TESTS])
    return {(test.drive, test.id) for test in record.tests}


def _thin_lines(part: dict[str, Any], most: int) -> bool:
    """Whether any line has lost points, now or before."""
    if "x" not in part:
        lost = [_thin_lines(each, most) for each in part.values() if isinstance(each, dict)]
        return any(lost) or part.get("thinned", False)
    count = len(part["x"])
    if count > most:
        kept = thin(zip(part["x"], part["y"], strict=True), most)
        part["x"], part["y"] = [x for x, _ in kept], [y for _, y in kept]
    return part.pop("thinned", False) or count > most


def _drawn(run: StoredRun, serials: Sequence[str]) -> Sequence[tuple[DriveResult, int | None]]:
    """Each with the position of the drive switch at which it shows; None for all positions."""
    same = [(drive, serials.index(drive.serial)) for drive in run.record.drives if drive.serial in serials]
    return same if is_lot(run.record) and same else [(drive, None) for drive in run.record.drives[:1]]


def _open_at_what_says_most(plots: Plots, record: RunRecord) -> None:
    """Of the first drive: a test that failed, and of its workloads the one with the longest stall."""
    troubled, first = set(troubled_tests(record)), [drive.serial for drive in lot.worst_first(record)[:1]]

    def interest(pair: tuple[TestKey, Plotted]) -> tuple[float, ...]:
        key, workload = pair[0], pair[1].workload
        rank = key[0] in first, key in troubled
        if not workload or (pair[1].section.kind == "sustained" and key not in troubled):
            return rank
        return key[0] in first, workload.judged, *rank, workload.metrics.max_stall_s or 0, workload.duration_s

    found = ((key, each) for key, own in plots.of_tests.items() for each in own)
    for _, each in sorted(found, key=interest, reverse=True):
        section = plots.sections[each.section.name]
        section.opens_at = section.opens_at or each.position


def gather_by_drive(runs: Sequence[StoredRun]) -> Plots:
    record = runs[0].record
    drives = lot.worst_first(record)
    serials = [drive.serial for drive in drives]
    numbers = {(test.drive, test.id): at for at, test in enumerate(record.tests)}
    share = max(_FEWEST_POINTS, _DRIVES_IN_FULL * MOST_POINTS // max(_DRIVES_IN_FULL, len(drives)))
    plots = Plots()

    def add(number: int, run: StoredRun, test: TestResult, position: int | None) -> None:
        in_full = position is None or (position < _DRIVES_IN_FULL and drives[position].verdict != "pass")
        most_events = 0 if number else _MOST_EVENTS if in_full else share // _POINTS_FOR_AN_EVENT
        for each in of_test(run, test, most_events):
            if (series := each.series) is None:
                drive = f"{test.drive}, " if is_lot(run.record) else ""
                plots.missing.append(f"Run {number + 1}, {drive}{each.position}")
                continue
            series["thinned"] = _thin_lines(series, MOST_POINTS if in_full else share)
            series |= {"run": number, "drive": position}
            section = plots.sections.setdefault(each.section.name, each.section)
            section.positions.setdefault(each.position, []).append(series)
            if not number:
                series["test"] = numbers[test.drive, test.id]
                plots.of_tests.setdefault((test.drive, test.id), []).append(each)

    for number, run in enumerate(runs):
        for drive, position in _drawn(run, serials):
            for test in lot.tests_of(run.record, drive):
                add(number, run, test, position)
    _open_at_what_says_most(plots, record)
    return plots
