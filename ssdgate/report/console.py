"""A terminal on which text from drives and users stays text."""

import io
from collections.abc import Iterable, Sequence
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ssdgate.text import printable

STYLES = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "not-run": "yellow"}
_LOG_WIDTH = 250


def open_console(stream: IO[str] | None = None) -> Console:
    console = Console(file=stream, markup=False, highlight=False, emoji=False)
    if isinstance(console.file, io.TextIOWrapper):
        console.file.reconfigure(errors="backslashreplace")  # the locale may lack a label's letters
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    return console


def say(console: Console, text: str = "", style: str = "") -> None:
    console.print(Text(printable(text), style=style), soft_wrap=True)


def say_table(console: Console, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell), style=STYLES.get(cell, "")) for cell in row))
    console.print(table)
