"""HTML from templates, in which all text stays text."""

import importlib.util
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ssdgate.text import printable

if TYPE_CHECKING:
    from jinja2 import Template


def plotly_script() -> Path | None:
    """Importing the package would cost every run seconds on a slow bench."""
    spec = importlib.util.find_spec("plotly")
    path = Path(spec.origin).parent / "package_data" / "plotly.min.js" if spec and spec.origin else None
    return path if path and path.is_file() else None


def _visible(value: object) -> object:
    """Control characters are spelled out: one that reverses text could disguise a revision."""
    return printable(value) if type(value) is str else value


@cache
def template(path: Path) -> "Template":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(path.parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    for part in path.parent.glob("parts/*.html") if path.name == "report.html" else ():
        environment.get_template(f"parts/{part.name}")  # so that a forked process finds them compiled
    return environment.get_template(path.name)


def render(path: Path, **values: object) -> str:
    """Fills a Jinja template, and escapes every value. `plotly` is true if the page can draw plots."""
    return template(path).render({"plotly": plotly_script() is not None, **values})
