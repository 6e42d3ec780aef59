"""A workload while it runs, and its trace afterwards."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ssdgate import units
from ssdgate.access.channel import Channel
from ssdgate.access.evidence import WorkloadEvidence
from ssdgate.analysis.trace import Trace
from ssdgate.drive.temperature import Thermometer
from ssdgate.errors import BenchError, DriveFailure, Refused
from ssdgate.units import Quantity

_STEP_S = 1.0


class Job:
    """A workload that runs beside the test's own commands. `drive.running` gives it."""

    def __init__(self, channel: Channel, ran: WorkloadEvidence, sample_every_s: float | None = None) -> None:
        self._thermometer = Thermometer(channel, sample_every_s, ran.load.seed)
        self._channel, self._ran = channel, ran
        self._steady_from_s = 0.0
        self._ends_at_s = ran.load.duration_s
        channel.show_progress(ran.load.name, None, None)
        with self._witnessed():
            self._running = channel.start(ran)
        ran.started_s = self._running.started_s

    def __enter__(self) -> "Job":
        self._channel.workload_runs = True
        return self

    def __exit__(self, *_: object) -> None:
        """Keeps what was seen, as evidence."""
        self._channel.workload_runs = False
        self._running.abort()
        self._ran.trace = self.trace

    @property
    def started(self) -> float:
        """The time of its first I/O, on the clock of `drive.now()`."""
        return self._ran.started_s

    @contextmanager
    def _witnessed(self) -> Iterator[None]:
        try:
            with self._channel.watching():
                yield
        except (DriveFailure, BenchError) as error:
            self._channel.evidence.errors.append(error)
            raise

    @property
    def elapsed(self) -> float:
        """Seconds of I/O so far."""
        return self._running.progress.elapsed_s

    @property
    def done_bytes(self) -> int:
        return self._running.progress.done_bytes

    @property
    def trace(self) -> Trace:
        """While it runs, the trace so far."""
        return self._ran.trace or self._annotated(self._running.snapshot())

    def _annotated(self, trace: Trace) -> Trace:
        commands = self._channel.evidence.long_commands_since(self._ran.started_s)
        return replace(
            self._thermometer.added_to(trace), commands=commands, steady_from_s=self._steady_from_s
        )

    def steady_from(self, time: Quantity) -> None:
        """Judge and record IOPS and consistency from this time on."""
        self._steady_from_s = units.seconds(time)
        if self._ran.trace:
            self._ran.trace = self._ran.trace.steady_from(self._steady_from_s)

    def wait(self, time: Quantity | None = None) -> bool:
        """Let it run for that long, or to its end. True once it has ended."""
        if time is None and not self._ran.load.has_end and self._ran.trace is None:
            raise Refused("this workload has no end to wait for. Give it a duration, or wait(time).")
        now = self._channel.backend.now
        until = math.inf if time is None else now() + units.seconds(time)
        while self._ran.trace is None and (left := until - now()) > 1e-6:
            with self._witnessed():
                ended = self._running.wait(min(left, _STEP_S))
            self._show()
            if ended:
                self.stop()
            elif self._running.progress.iops:  # a drive that has stalled gets no further command
                self._thermometer.sample_if_due(self.started)
        return self._ran.trace is not None

    def stop(self) -> None:
        """Stops the workload now, and keeps its trace."""
        if self._ran.trace is None:
            with self._witnessed():
                self._ran.trace = self._annotated(self._running.finish())

    def wait_until(self, elapsed: Quantity) -> None:
        """Lets it run until `job.elapsed` reaches this time, or until it ends."""
        while (left := units.seconds(elapsed) - self.elapsed) > 0:
            if self.wait(min(_STEP_S, max(0.05, left - 1))):
                return

    def expect_end(self, elapsed: Quantity) -> None:
        """Tells the progress display when a workload without a duration will be stopped."""
        self._ends_at_s = units.seconds(elapsed)

    def _show(self) -> None:
        load, progress = self._ran.load, self._running.progress
        left = None
        if self._ends_at_s:
            left = self._ends_at_s - progress.elapsed_s
        elif load.total_bytes and progress.done_bytes:
            left = progress.elapsed_s * (load.total_bytes * load.passes / progress.done_bytes - 1)
        self._channel.show_progress(load.name, left, progress.iops)
