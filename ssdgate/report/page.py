"""report.html: one file that works offline."""

from collections.abc import Sequence
from pathlib import Path

from ssdgate import suite
from ssdgate.record.stored import StoredRun
from ssdgate.report import changes, details, lot, lot_page, overview, templates, wording
from ssdgate.report.plots import gather
from ssdgate.report.wording import check_cells, describe_drive, is_lot
from ssdgate.units import show, show_clock

_HERE = Path(__file__).parent
TEMPLATE = _HERE / "report.html"


def render(run: StoredRun, others: Sequence[StoredRun] = (), discord: str = "") -> str:
    """The page is about `run`; the others are laid over its plots. `discord` tells of altered evidence."""
    runs = [run, *others]
    plots = lot_page.gather_by_drive(runs) if any(is_lot(each.record) for each in runs) else gather(runs)
    firsts = {test.id.partition("::")[0]: test for test in run.record.tests}
    sections = [suite.ask(test.id, "report_section", run.record) or "" for test in firsts.values()]
    has_curves = any(each.kind == "curve" for test in run.record.tests for each in test.details)
    plotly = templates.plotly_script() if plots.sections or any(sections) or has_curves else None
    return templates.render(
        TEMPLATE,
        run=run,
        record=run.record,
        runs=runs,
        discord=discord,
        plots=plots,
        plotly=plotly and plotly.read_text(encoding="utf-8"),
        style=(_HERE / "report.css").read_text(encoding="utf-8"),
        script=(_HERE / "plots.js").read_text(encoding="utf-8"),
        is_lot=is_lot(run.record),
        detailed=lot_page.detailed_tests(run.record),
        lot=lot,
        wording=wording,
        changes=changes,
        details=details,
        overview=overview,
        sections=sections,
        check_cells=check_cells,
        describe_drive=describe_drive,
        show=show,
        show_clock=show_clock,
    )
