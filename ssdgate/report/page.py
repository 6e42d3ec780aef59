"""report.html: one file that works offline."""

import importlib.util
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ssdgate.record.stored import StoredRun
from ssdgate.report import changes, details, lot, lot_page, overview, pts, wording
from ssdgate.report.plots import gather
from ssdgate.report.wording import check_cells, describe_drive, is_lot
from ssdgate.text import printable
from ssdgate.units import show, show_clock

if TYPE_CHECKING:
    from jinja2 import Template

_HERE = Path(__file__).parent


def _plotly_script() -> str | None:
    """Importing the package would cost every run seconds on a slow bench."""
    spec = importlib.util.find_spec("plotly")
    path = Path(spec.origin).parent / "package_data" / "plotly.min.js" if spec and spec.origin else None
    return path.read_text(encoding="utf-8") if path and path.is_file() else None


def _visible(value: object) -> object:
    """Control characters are spelled out: one that reverses text could disguise a revision."""
    return printable(value) if type(value) is str else value


@cache
def template() -> "Template":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("report.html")


def render(run: StoredRun, others: Sequence[StoredRun] = (), discord: str = "") -> str:
    """The page is about `run`; the others are laid over its plots. `discord` tells of altered evidence."""
    runs = [run, *others]
    plots = lot_page.gather_by_drive(runs) if any(is_lot(each.record) for each in runs) else gather(runs)
    return template().render(
        run=run,
        record=run.record,
        runs=runs,
        discord=discord,
        plots=plots,
        plotly=_plotly_script() if plots.groups() or any(test.pts for test in run.record.tests) else None,
        style=(_HERE / "report.css").read_text(encoding="utf-8"),
        script=(_HERE / "plots.js").read_text(encoding="utf-8"),
        is_lot=is_lot(run.record),
        detailed=lot_page.detailed_tests(run.record),
        lot=lot,
        wording=wording,
        changes=changes,
        details=details,
        overview=overview,
        pts=pts,
        check_cells=check_cells,
        describe_drive=describe_drive,
        show=show,
        show_clock=show_clock,
    )
