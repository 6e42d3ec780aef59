"""The page and the CSV of a trend."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from ssdgate.report import templates
from ssdgate.report.table import Cell, cell
from ssdgate.text import one_line
from ssdgate.trend import wording
from ssdgate.trend.model import Trend

_HERE = Path(__file__).parent
_OF_BUILD = ("build", "started", "firmware", "labels", "folder", "simulated")
_COLUMNS = (*_OF_BUILD, "drive", "test", "outcome", "name", "value", "unit", "level", "mark")
_WEAR = {"wear_used_percent": "%", "written_bytes": "B"}


def _rows(trend: Trend) -> Iterator[tuple[int, tuple[Cell, ...]]]:
    outcomes = {test.test: test.outcomes for test in trend.tests}
    for test, own in outcomes.items():
        for build, outcome in enumerate(own):
            if outcome:
                yield build, ("", cell(test), outcome, "", "", "", "", "")
    for value in trend.values:
        marks = {at: it.kind for it in value.moves for at in range(it.build, it.last_build + 1)}
        marked: dict[int, str] = {**marks, **dict.fromkeys(value.outliers, "outlier")}
        test_id, metric, unit = cell(value.test), cell(value.metric), cell(value.unit)
        for build, (amount, level) in enumerate(zip(value.values, value.levels, strict=True)):
            if amount is not None:
                outcome, mark = outcomes[value.test][build], marked.get(build, "")
                yield build, ("", test_id, outcome, metric, amount, unit, level, mark)
    for wear in trend.wear:
        for name, unit in _WEAR.items():
            for build, count in zip(wear.builds, getattr(wear, name), strict=True):
                yield build, (cell(wear.serial), "", "", name, cell(count), unit, "", "")


def table(trend: Trend) -> str:
    builds = []
    for build in trend.builds:
        labels = ", ".join(f"{key}={value}" for key, value in build.labels.items())
        facts = build.name, build.started, build.firmware, labels, build.folder
        builds.append((*map(cell, facts), cell(trend.simulated)))
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_COLUMNS)
    writer.writerows(builds[build] + row for build, row in _rows(trend))
    return text.getvalue()


def _short(values: list[float | None]) -> list[float | None]:
    return [value and float(f"{value:.5g}") for value in values]


def page(trend: Trend) -> str:
    plotly = templates.plotly_script()
    plots = {
        "builds": [one_line(build.name) for build in trend.builds],
        "values": [
            {"values": _short(it.values), "levels": _short(it.levels), "unit": one_line(it.unit)}
            | {"outliers": it.outliers, "moves": [move.model_dump() for move in it.moves]}
            for it in trend.values
        ],
        "tests": [test.outcomes for test in trend.tests],
        "wear": [wear.model_dump() | {"serial": one_line(wear.serial)} for wear in trend.wear],
    }
    kinds: dict[str, Sequence[object]] = {"values": trend.values, "tests": trend.tests}
    return templates.render(
        _HERE / "trend.html",
        trend=trend,
        findings=wording.findings(trend),
        plot_of={id(it): f"{kind}-{at}" for kind, own in kinds.items() for at, it in enumerate(own)},
        id=id,
        wording=wording,
        plots=plots,
        plotly=plotly and plotly.read_text(encoding="utf-8"),
        style=(Path(templates.__file__).parent / "report.css").read_text(encoding="utf-8"),
        script=(_HERE / "trend.js").read_text(encoding="utf-8"),
    )
