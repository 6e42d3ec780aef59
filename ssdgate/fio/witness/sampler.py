"""Turns samples of the kernel's counters into seconds and gaps, in constant memory."""

from collections import deque
from collections.abc import Callable
from typing import Any

SECTOR = 512
READ, WRITE = 0, 1
_PACE_SAMPLES = 8

Event = dict[str, Any]


class Sampler:
    """Emits `start`, then a `second` for each second and a `gap` for each span without completions.

    A gap is a list of [state, start, end]: `busy` with requests in flight, `idle` with none,
    `queued` with requests that have not reached the driver, `blind` where no sample was taken.
    """

    def __init__(
        self, emit: Callable[[Event], None], now: float, sectors: tuple[int, int], min_gap_s: float
    ) -> None:
        self._emit, self._min_gap_s = emit, min_gap_s
        self._time, self._sectors = now, sectors
        self._origin: float | None = None
        self._second, self._counted = 0, sectors
        self._depth_sum = self._samples = 0
        self._last_completion = self._watched = now
        self._recent: deque[tuple[float, tuple[int, int]]] = deque(maxlen=_PACE_SAMPLES)
        self._quiet: list[list[Any]] = []
        self._in_flight = [0, 0]
        self._waiting_since: list[float | None] = [None, None]
        self._waiting = [0, 0]

    @property
    def has_begun(self) -> bool:
        return self._origin is not None

    def sample(
        self, now: float, sectors: tuple[int, int], depth: int, in_flight: Callable[[], tuple[int, int]]
    ) -> None:
        """`in_flight` gives the depth by direction; it costs a read, so it is called only on need."""
        before, previous = self._time, self._sectors
        self._time, self._sectors = now, sectors
        if self._origin is None:
            if sectors == previous and not depth:
                return
            self._origin = self._last_completion = before
            self._emit({"start": before})
        while now >= self._origin + self._second + 1:
            share = (self._origin + self._second + 1 - before) / (now - before)
            read, written = (old + (new - old) * share for old, new in zip(previous, sectors, strict=True))
            self._close_second((round(read), round(written)))
        self._depth_sum += depth
        self._samples += 1

        blind = now - before >= self._min_gap_s
        if sectors == previous:
            if not self._quiet:
                self._place_last_completion()
            # From Linux 6.10 on, `depth` also counts the requests that fio has yet to hand over.
            sent = in_flight() if depth else (0, 0)
            self._extend(
                "blind" if blind else "busy" if any(sent) else "queued" if depth else "idle", before, now
            )
            self._in_flight = list(map(max, self._in_flight, sent))
            return
        # The completion fell somewhere between the two samples.
        completed = now if blind else (before + now) / 2
        if blind or self._quiet:
            self._extend("blind" if blind else self._quiet[-1][0], before, completed)
            if gap := self._open_gap():
                self._emit(gap)
            self._quiet, self._in_flight = [], [0, 0]
            self._recent.clear()
        self._last_completion = completed
        self._recent.append((now, sectors))

    def _place_last_completion(self) -> None:
        """At the pace of the samples before it, the last one's sectors tell when the I/O stopped."""
        if len(self._recent) < 3:
            return
        (start, first), (before, previous), (end, last) = self._recent[0], self._recent[-2], self._recent[-1]
        needed_s = (sum(last) - sum(previous)) * (before - start) / max(1, sum(previous) - sum(first))
        self._last_completion = min(before + needed_s, end)

    def sample_directions(self, moved: tuple[bool, bool], in_flight: tuple[int, int]) -> None:
        """For mixed loads, after `sample`: one direction may stall while the other goes on."""
        blind = self._time - self._watched >= self._min_gap_s
        for direction in (READ, WRITE):
            if moved[direction] or blind or not in_flight[direction]:
                self._end_wait(direction, self._time if not blind else self._watched)
            if in_flight[direction]:
                if self._waiting_since[direction] is None:
                    self._waiting_since[direction] = self._time
                self._waiting[direction] = max(self._waiting[direction], in_flight[direction])
        self._watched = self._time

    def _end_wait(self, direction: int, end: float) -> None:
        since = self._waiting_since[direction]
        if since is not None and end - since >= self._min_gap_s:
            name = "write" if direction == WRITE else "read"
            self._emit({"one_way": name, "from": since, "to": end, "in_flight": self._waiting[direction]})
        self._waiting_since[direction], self._waiting[direction] = None, 0

    def _extend(self, state: str, before: float, now: float) -> None:
        if not self._quiet:
            start = before if state == "blind" else self._last_completion
            self._quiet.append([state, start, now])
        elif self._quiet[-1][0] == state:
            self._quiet[-1][2] = now
        else:
            self._quiet.append([state, before, now])

    def _open_gap(self) -> Event | None:
        if self._quiet and self._quiet[-1][2] - self._quiet[0][1] >= self._min_gap_s:
            return {"gap": [list(part) for part in self._quiet], "in_flight": self._in_flight}
        return None

    def _close_second(self, sectors: tuple[int, int]) -> None:
        self._emit(
            {
                "second": self._second,
                "read": (sectors[READ] - self._counted[READ]) * SECTOR,
                "written": (sectors[WRITE] - self._counted[WRITE]) * SECTOR,
                "depth": round(self._depth_sum / self._samples, 2) if self._samples else 0,
                "last_completion": self._last_completion,
                "open": self._open_gap(),
            }
        )
        self._second, self._counted = self._second + 1, sectors
        self._depth_sum = self._samples = 0

    def finish(self) -> None:
        if self._origin is not None:
            for direction in (READ, WRITE):
                self._end_wait(direction, self._time)
            self._close_second(self._sectors)
        self._emit({"end": self._time})
