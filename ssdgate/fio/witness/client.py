"""What the witness has reported, gathered as it arrives and turned into a trace."""

import json
import statistics
import subprocess
import threading
from array import array
from collections.abc import Sequence
from pathlib import Path

from ssdgate.analysis.attribution import Gap, Span, attribute, with_one_way
from ssdgate.analysis.series import each_second
from ssdgate.analysis.trace import MIN_STALL_S, Direction, Stall, Trace
from ssdgate.errors import BenchError
from ssdgate.fio.witness.sampler import Event
from ssdgate.tools import die_with_parent, own_program

# A last second this complete is scaled up to a whole one; a shorter one is dropped.
_WHOLE_ENOUGH = 0.9
_PATIENCE_S = 60


class WitnessSamples:
    def __init__(self, direction: Direction) -> None:
        self._direction = direction
        self.origin: float | None = None
        self.last_completion = 0.0
        self.ended = False
        self.read_bytes = self.written_bytes = 0
        self.bytes_per_s = array("d")
        self._depths = array("d")
        self._gaps: list[Event] = []
        self._one_way: list[Event] = []
        self.open_gap: Event | None = None

    def add(self, event: Event) -> None:
        if "second" in event:
            self.last_completion, self.open_gap = event["last_completion"], event["open"]
            self.read_bytes += event["read"]
            self.written_bytes += event["written"]
            self._depths.append(event["depth"])
            self.bytes_per_s.append(event["read"] + event["written"])
        elif "gap" in event:
            self.open_gap = None
            self._gaps.append(event)
        elif "one_way" in event:
            self._one_way.append(event)
        elif "start" in event:
            self.origin = self.last_completion = event["start"]
        elif "end" in event:
            self.ended = True

    def _gap(self, event: Event, origin: float, end: float) -> Gap:
        parts = [(state, a - origin, min(b, end) - origin) for state, a, b in event["gap"] if a < end]
        reads, writes = event["in_flight"]
        direction = self._direction
        if direction == "both" and bool(reads) != bool(writes):
            direction = "read" if reads else "write"
        return Gap(parts, direction, reads + writes)

    def stalls(
        self, end: float, commands: Sequence[Span], recoveries: Sequence[float], planned_idle_s: float
    ) -> list[Stall]:
        origin, still_open = self.origin or 0.0, self.open_gap
        ours = [(sent - origin, answered - origin) for sent, answered in commands if answered > origin]
        resets = [time - origin for time in recoveries]
        gaps = [self._gap(event, origin, end) for event in [*self._gaps, still_open] if event]
        stalls = [s for gap in gaps if gap.parts for s in attribute(gap, ours, resets, planned_idle_s)]
        one_way = [
            Stall(e["from"] - origin, e["to"] - e["from"], e["one_way"], "drive", e["in_flight"])
            for e in self._one_way
        ]
        return with_one_way(stalls, one_way)

    def trace(self, end: float, stalls: Sequence[Stall], io_bytes: float) -> Trace:
        """IOPS come from bytes, because the kernel merges and splits requests."""
        duration = max(0.0, end - self.origin) if self.origin else 0.0
        whole = int(duration)
        rates = self.bytes_per_s[:whole]
        if self.ended and (duration - whole >= _WHOLE_ENOUGH or 0 < duration < 1):
            rates.append(sum(self.bytes_per_s[whole:]) / (duration - whole))
        depths = self._depths[: len(rates)]
        return Trace(
            duration_s=duration,
            iops=each_second(rate / io_bytes for rate in rates),
            bytes_per_s=each_second(rates),
            stalls=stalls,
            read_bytes=self.read_bytes,
            written_bytes=self.written_bytes,
            mean_depth=statistics.fmean(depths) if depths else None,
        )


class Witness:
    """Starts the witness process, and keeps what it says in WitnessSamples and in a file."""

    def __init__(
        self, counters: Sequence[Path], direction: Direction, log: Path, *, trims: bool = False
    ) -> None:
        self.samples = WitnessSamples(direction)
        self._ready = threading.Event()
        mode = "mixed" if direction == "both" else "one-way"
        mode += "+trims" if trims else ""
        self._process = subprocess.Popen(
            [*own_program("ssdgate.fio.witness.process"), mode, str(MIN_STALL_S), *map(str, counters)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=die_with_parent(),
            cwd="/",
        )
        self._listener = threading.Thread(target=self._listen, args=[log], daemon=True)
        self._listener.start()
        if not self._ready.wait(_PATIENCE_S) or not self.watching:
            self.stop(0)
            raise BenchError(f"the witness cannot read {counters[0]}/stat. Check that sysfs is mounted.")

    def _listen(self, log: Path) -> None:
        assert self._process.stdout
        try:
            with self._process.stdout as events, log.open("wb", buffering=0) as file:
                for line in events:
                    self.samples.add(json.loads(line))
                    self._ready.set()
                    file.write(line)
        except (OSError, ValueError):
            self.samples.ended = False
        finally:
            self._ready.set()

    @property
    def watching(self) -> bool:
        return self._listener.is_alive() and not self.samples.ended

    def stop(self, patience_s: float = _PATIENCE_S) -> None:
        assert self._process.stdin
        self._process.stdin.close()
        self._listener.join(patience_s)
        self._process.kill()
        self._process.wait()
