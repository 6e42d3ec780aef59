"""The convergence plots and the matrices of the `pts` suite. section.js draws the plots."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ssdgate import show
from ssdgate.extend import RunRecord, TestResult, render, steady

from .method import MATRICES, RESULTS, UNITS, Cell
from .stored import PtsResult, PtsTrack, result_of

_MEASURES = {
    "min_iops": "IOPS",
    "min_rate": "Throughput",
    "max_mean_latency": "Mean latency",
    "max_p99_999_latency": "99.999 % latency, worst round",
    "max_latency": "Maximum latency",
    "max_time": "Time",
}
_STATES = {True: "pass", False: "fail", None: "inconclusive"}
_SETTLING = {True: "steady", False: "not steady", None: ""}


@dataclass(frozen=True)
class Entry:
    text: str
    state: str = ""
    limit: str = ""
    tracked: bool = False
    doubt: str = ""


@dataclass(frozen=True)
class Table:
    caption: str
    columns: list[str]
    rows: dict[str, list[Entry]]


def _entry(test: TestResult, result: PtsResult, name: str, measure: str) -> Entry:
    cell, unit = result.cells.get(name), UNITS[measure]
    if cell is None:
        return Entry("\N{EN DASH}")
    text = show(cell.values.get(measure), "" if unit == "IOPS" else unit)
    tracked = any(track.cell == name for track in result.tracked)
    key = f"pts.{result.profile}.{result.test}.{name}.{measure}"
    if check := next((check for check in test.checks if check.name == key), None):
        limit = f"{check.op} {show(check.limit, unit)}"
        return Entry(text, _STATES[check.passed], limit, tracked, cell.doubt)
    return Entry(text, tracked=tracked, doubt=cell.doubt)


def _tables(test: TestResult, result: PtsResult) -> list[Table]:
    if matrix := MATRICES.get(result.test):
        sizes = sorted({cell.block_size for cell in matrix.cells})
        mixes = {f"{cell.read_percent}/{100 - cell.read_percent}": cell.read_percent for cell in matrix.cells}
        columns, tables = [f"{size / 1024:g} KiB" for size in sizes], []
        for measure in matrix.measures:
            rows = {
                mix: [_entry(test, result, Cell(size, reads).name, measure) for size in sizes]
                for mix, reads in mixes.items()
            }
            tables.append(Table(f"{_MEASURES[measure]}, by reads/writes", columns, rows))
        return tables
    cells = [(name, measures[0]) for name, measures in RESULTS.get(result.test, {}).items()]
    row = [_entry(test, result, name, measure) for name, measure in cells]
    return [Table("", [name for name, _ in cells], {_MEASURES[cells[0][1]]: row})] if cells else []


def _convergence(track: PtsTrack) -> dict[str, Any]:
    plot: dict[str, Any] = {"unit": track.unit, "rounds": track.rounds, "steady": track.steady}
    if track.mean is not None and track.drift is not None:
        plot["window"] = {
            "x": [len(track.rounds) - steady.WINDOW + 1, len(track.rounds)],
            "band": [track.mean * (1 + side * steady.MAX_EXCURSION / 2) for side in (-1, 1)],
            "fit": [track.mean * (1 + side * track.drift / 2) for side in (-1, 1)],
        }
    return plot


def _caption(result: PtsResult, track: PtsTrack) -> str:
    cells = MATRICES[result.test if result.test in MATRICES else "iops"].cells
    words = next((cell.words for cell in cells if cell.name == track.cell), track.cell)
    if track.excursion is None or track.drift is None:
        return words
    return f"{words}: range {track.excursion:.1%}, drift {track.drift:+.1%}"


class View:
    """One test on one drive."""

    def __init__(self, test: TestResult, result: PtsResult, title: str) -> None:
        self.test, self.result, self.title = test, result, title
        self.settling = _SETTLING[result.steady]
        self.tables = _tables(test, result)
        self.doubts = list(dict.fromkeys(cell.doubt for cell in result.cells.values() if cell.doubt))
        self.facts = {
            "Purge": result.purge or "not done",
            "Write cache": {True: "on", False: "off", None: "none"}[result.write_cache],
            "Active range": show(result.active_bytes, "B"),
            "Jobs": f"{result.jobs}, at depth {result.queue_depth}",
        }
        # Without the names: plotly interprets markup, so it gets no text from a record.
        phases = [
            {"unit": phase.unit, "start": phase.start_s, "step": phase.step_s, "points": phase.points}
            for phase in result.phases
        ]
        self.plots = [(_caption(result, track), _convergence(track)) for track in result.tracked]
        if phases:
            names = ", ".join(phase.name for phase in result.phases)
            step = show(max(phase.step_s for phase in result.phases), "s")
            caption = f"Over time: {names}; each dot is the mean of up to {step}"
            self.plots.append((caption, {"unit": phases[0]["unit"], "phases": phases}))


def html(record: RunRecord) -> str:
    found = []
    for test in record.tests:
        if test.id.startswith("pts::") and (result := result_of(test)):
            name = "IOPS" if result.test == "iops" else result.test.replace("_", " ").capitalize()
            drive = f"{test.drive}: " if len(record.drives) > 1 else ""
            found.append(View(test, result, f"{drive}{name}, {result.profile}"))
    opened, without = [], []
    for serial in (each.serial for each in record.drives):
        own = [view for view in found if view.test.drive == serial]
        troubled = [view for view in own if view.test.outcome != "pass" or view.result.steady is False]
        opened += (troubled or own)[:1]
        without += [] if own else [serial]
    return render(Path(__file__).with_name("section.html"), views=found, opened=opened, without=without)
