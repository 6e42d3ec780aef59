"""What the page holds of each drive of a lot, so that its size grows little with their number."""

from collections.abc import Sequence
from typing import Any

from ssdgate.record.model import DriveResult, RunRecord
from ssdgate.record.stored import StoredRun
from ssdgate.report import lot
from ssdgate.report.plots import MOST_POINTS, Plots, gather, thin
from ssdgate.report.wording import is_lot

_DRIVES_IN_FULL = 3
_FEWEST_POINTS = 100
_MOST_DETAILED_TESTS = 40


def detailed_tests(record: RunRecord) -> set[tuple[str, str]]:
    """Those whose SMART readings and commands are shown, by drive and id."""
    tests = record.tests
    if is_lot(record):
        troubled = (test for test in tests if test.outcome in ("fail", "inconclusive"))
        tests = sorted(troubled, key=lot.rank)[:_MOST_DETAILED_TESTS]
    return {(test.drive, test.id) for test in tests}


def _thin_lines(part: dict[str, Any], most: int) -> bool:
    """Whether any line lost points."""
    if "x" not in part:
        lost = [_thin_lines(each, most) for each in part.values() if isinstance(each, dict)]
        return any(lost)
    points = list(zip(part["x"], part["y"], strict=True))
    kept = thin(points, most)
    part["x"], part["y"] = [x for x, _ in kept], [y for _, y in kept]
    return len(kept) < len(points)


def _drawn(run: StoredRun, serials: Sequence[str]) -> Sequence[tuple[DriveResult, int | None]]:
    """Each with the position of the drive switch at which it shows; None for all positions."""
    same = [(drive, serials.index(drive.serial)) for drive in run.record.drives if drive.serial in serials]
    return same if is_lot(run.record) and same else [(drive, None) for drive in run.record.drives[:1]]


def gather_by_drive(runs: Sequence[StoredRun]) -> Plots:
    drives = lot.worst_first(runs[0].record)
    serials = [drive.serial for drive in drives]
    share = max(_FEWEST_POINTS, _DRIVES_IN_FULL * MOST_POINTS // max(1, len(drives)))
    plots = Plots()
    for number, run in enumerate(runs):
        for drive, position in _drawn(run, serials):
            alone = {"drives": [drive], "tests": lot.tests_of(run.record, drive)}
            own = gather([StoredRun(run.folder, run.record.model_copy(update=alone))])
            in_full = position is None or (position < _DRIVES_IN_FULL and drives[position].verdict != "pass")
            for label in own.missing:
                plots.missing.append(f"Run {number + 1}, {drive.serial}, {label.partition(', ')[2]}")
            for name, section in own.sections.items():
                for label, [series, *_] in section.positions.items():
                    if not in_full and _thin_lines(series, share):
                        series["thinned"] = True
                    series |= {"run": number, "drive": position}
                    plots.add(name, section, label, series)
    return plots
