"""A terminal on which text from drives and users stays text."""

import io
from typing import IO

from rich.console import Console
from rich.text import Text

from ssdgate.text import printable

STYLES = {
    "pass": "green",
    "fail": "bold red",
    **dict.fromkeys(("inconclusive", "not-run", "warning"), "yellow"),
}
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
