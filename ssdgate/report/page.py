"""report.html: one file that works offline."""

import os
from collections.abc import Sequence
from pathlib import Path

from ssdgate import suite
from ssdgate.record.model import RunRecord
from ssdgate.record.stored import StoredRun
from ssdgate.report import (
    changes,
    details,
    links,
    lot,
    lot_page,
    overview,
    policy_table,
    qualification,
    side_by_side,
    templates,
    wording,
)
from ssdgate.units import show, show_clock

_HERE = Path(__file__).parent
TEMPLATE = _HERE / "report.html"
_SCRIPTS = ("styles", "scales", "figure", "traces", "sections", "navigation", "print")
"""Each uses those before it."""


def _of_suites(record: RunRecord, hook: str) -> dict[str, str]:
    """The drives come in the order of the page's own tables."""
    drives = lot.worst_first(record)
    tests = [test for drive in drives for test in lot.tests_of(record, drive)]
    record = record.model_copy(update={"drives": drives, "tests": tests})
    ran = {test.id.partition("::")[0] for test in tests}
    names = [each.name for each in qualification.suites(record) if each.name in ran]
    return {name: html for name in names if (html := suite.ask(name, hook, record))}


def render(
    run: StoredRun, others: Sequence[StoredRun] = (), discord: str = "", out: Path | None = None
) -> str:
    """The page is about `run`; the others are laid over its plots. `discord` tells of altered evidence.

    `out` is the file of a page that is written outside the run's folder.
    """
    runs, record = [run, *others], run.record
    plots, sections = lot_page.gather_by_drive(runs), _of_suites(record, "report_section")
    has_curves = any(each.kind == "curve" for test in record.tests for each in test.details)
    plotly = templates.plotly_script() if plots.sections or sections or has_curves else None
    modules = (changes, details, lot, overview, policy_table, qualification, side_by_side, wording)
    return templates.render(
        TEMPLATE,
        **{module.__name__.rpartition(".")[2]: module for module in modules},
        run=run,
        record=record,
        runs=runs,
        discord=discord,
        folder=os.path.relpath(run.folder.resolve(), out.resolve().parent) if out else ".",
        plots=plots,
        plotly=plotly and plotly.read_text(encoding="utf-8"),
        style="".join((_HERE / name).read_text(encoding="utf-8") for name in ("report.css", "print.css")),
        script="".join((_HERE / f"scripts/{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS),
        is_lot=wording.is_lot(record),
        detailed=lot_page.detailed_tests(record),
        troubled=set(lot_page.troubled_tests(record)),
        sections=sections.values(),
        summaries=_of_suites(record, "summary_section").values(),
        links=links.Links(record, plots, sections),
        contents=links.contents,
        show=show,
        show_clock=show_clock,
    )
