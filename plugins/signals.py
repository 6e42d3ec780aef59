"""What Ctrl-C, `kill` and a closed terminal do to a run."""

import signal
import time
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CLEAN_UP_S = 10


def interrupt_once() -> None:
    """Ctrl-C arrives twice, from the terminal and from the parent: the second must not cut the clean-up."""
    last = -float("inf")

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal last
        if time.monotonic() - last > _CLEAN_UP_S:
            last = time.monotonic()
            raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, interrupt)


def ignore_interruptions() -> None:
    """Once the tests are over, stopping would only cost the report."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
