"""What a run shows while it runs: one live line on a terminal, plain lines elsewhere."""

import time

from rich.console import Console
from rich.control import Control
from rich.segment import ControlType
from rich.text import Text

from ssdgate.report.console import STYLES, say
from ssdgate.text import one_line
from ssdgate.units import show, show_clock

_LIVE_EVERY_S = 0.5
_PLAIN_EVERY_S = 10.0


def describe_progress(phase: str, left_s: float | None, iops: float | None) -> str:
    parts = [one_line(phase)]
    if iops is not None:
        parts.append(show(round(iops), "IOPS"))
    if left_s is not None:
        parts.append(f"{show_clock(max(0, left_s))} left")
    return ", ".join(parts)


class ProgressDisplay:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._shown: object = None
        self._shown_at = 0.0

    def _clear(self) -> None:
        if self._console.is_interactive:
            self._console.control(Control(ControlType.CARRIAGE_RETURN, (ControlType.ERASE_IN_LINE, 2)))

    def line(self, text: str, outcome: str = "") -> None:
        self._clear()
        self._shown = None
        say(self._console, text, STYLES.get(outcome, ""))

    def update(self, phase: str, left_s: float | None, iops: float | None) -> None:
        live = self._console.is_interactive
        waited = time.monotonic() - self._shown_at
        news = (phase, iops is None)
        if news == self._shown and waited < (_LIVE_EVERY_S if live else _PLAIN_EVERY_S):
            return
        self._shown, self._shown_at = news, time.monotonic()
        text = f"  {describe_progress(phase, left_s, iops)}"
        if live:
            self._clear()
            self._console.print(Text(text[: self._console.width - 1], style="dim"), end="")
        else:
            say(self._console, text)
