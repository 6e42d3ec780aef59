"""Waiting for work that the drive does by itself."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ssdgate.access.channel import Channel
from ssdgate.errors import BenchError, DriveLost
from ssdgate.units import show

_FIRST_POLL_S, _LONGEST_POLL_S = 0.1, 5.0


def follow(
    channel: Channel, what: str, progress: Callable[[], float | None], deadline_s: float, no_progress_s: float
) -> None:
    """Polls until `progress` gives None. A drive that is still busy at a deadline is given up."""
    clock = channel.backend
    began = moved = clock.now()
    best, pause_s = 0.0, _FIRST_POLL_S
    while True:
        try:
            if (share := progress()) is None:
                return
        except BenchError as error:
            # The drive works on, and would refuse the next test's commands.
            channel.lost = BenchError(f"the {what} could not be followed to its end: {error}")
            raise channel.lost from None
        now = clock.now()
        if share > best:
            best, moved = share, now
        stands = f"stands at {show(round(share, 3), 'fraction')}"
        with channel.watching():
            if now - moved > no_progress_s:
                raise DriveLost(f"{what} {stands} and has not moved for {show(now - moved, 's')}")
            if now - began > deadline_s:
                raise DriveLost(f"{what} {stands}, past its deadline of {show(deadline_s, 's')}")
        channel.show_progress(what, (now - began) * (1 / share - 1) if share else None, None)
        clock.sleep(pause_s)
        pause_s = min(pause_s * 1.5, _LONGEST_POLL_S)


@contextmanager
def counting_down(channel: Channel, what: str, estimate_s: float | None) -> Iterator[None]:
    """Around one long command, during which the drive can be asked nothing."""
    began, done = channel.backend.now(), threading.Event()

    def tick() -> None:
        while not done.wait(1):
            channel.show_progress(what, estimate_s and estimate_s - (channel.backend.now() - began), None)

    channel.show_progress(what, estimate_s, None)
    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
