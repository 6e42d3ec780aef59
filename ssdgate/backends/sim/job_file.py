"""A user's job file on the simulator: its parts in turn, and a read-back of what they verify."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean

from ssdgate.analysis.directions import Commands, highest, measured
from ssdgate.analysis.phases import joined
from ssdgate.analysis.trace import Trace
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.flow import WRITE_LATENCY_S
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.backends.sim.trace_builder import INSTANT_S, TraceBuilder
from ssdgate.fio import wrong_data
from ssdgate.workload.load import Progress, ResolvedWorkload, Running, SimulatedPart


class _Trimming:
    """TRIMs from the start of the span on. The drive takes one at a time."""

    def __init__(self, device: Device, load: ResolvedWorkload) -> None:
        self.started_s, self._device, self._load = device.now_s, device, load
        self._builder, profile = TraceBuilder(load), device.profile
        self._each_s = (WRITE_LATENCY_S + load.block_size / profile.trim_bytes_per_s) / profile.speed
        self._iops = min(1 / self._each_s, load.rate_iops or float("inf"))
        by_bytes = load.total_bytes and load.total_bytes / load.block_size / self._iops
        self._end_s = min(filter(None, (load.duration_s, by_bytes)))

    @property
    def progress(self) -> Progress:
        return Progress(self._builder.elapsed_s, round(self._builder.ios) * self._load.block_size, self._iops)

    def wait(self, seconds: float) -> bool:
        builder, load = self._builder, self._load
        until = min(self._end_s, builder.elapsed_s + seconds)
        while (step := min(until - builder.elapsed_s, 1 - builder.into_second_s)) > INSTANT_S:
            builder.completed(step, self._iops, self._each_s)
            self._device.sleep(step)
        if builder.elapsed_s < self._end_s - INSTANT_S:
            return False
        size = min(load.span, self.progress.done_bytes)
        self._device.unmap([(load.offset // BLOCK_SIZE, size // BLOCK_SIZE)])
        return True

    def snapshot(self) -> Trace:
        return replace(self._builder.trace(self._end_s), written_bytes=0, directions={})

    def finish(self) -> Trace:
        return self.snapshot()

    def abort(self) -> None:
        """Nothing is in flight."""


def _mean_latency_s(parts: list[Commands]) -> float:
    return fmean((it.mean_latency or 0) * it.count for it in parts) / fmean(it.count for it in parts)


def _as_one_report(parts: list[tuple[float, Trace]]) -> Trace:
    """With the latencies that a report of fio gives for several jobs."""
    whole, traces = joined(parts), [trace for _, trace in parts if trace.directions]
    ranks = highest(trace.latency_percentiles for trace in traces)
    directions, every = {}, list[Commands]()
    for name, moved in (("read", whole.read_bytes), ("write", whole.written_bytes)):
        if own := [trace.directions[name] for trace in traces if name in trace.directions]:
            times = _mean_latency_s(own), max(it.max_latency or 0 for it in own)
            own_ranks = highest(trace.latency_percentiles for trace in traces if name in trace.directions)
            directions[name] = measured(
                sum(it.count for it in own), moved, whole.duration_s, *times, own_ranks
            )
            every += own
    mean_s = _mean_latency_s(every) if every else None
    return replace(whole, mean_latency_s=mean_s, latency_percentiles=ranks, directions=directions)


class SimulatedJobFile:
    def __init__(
        self, device: Device, load: ResolvedWorkload, start: Callable[[ResolvedWorkload], Running]
    ) -> None:
        assert load.plan
        self.started_s = device.now_s
        self._device, self._load, self._plan, self._start = device, load, load.plan, start
        self._done: list[tuple[float, Trace]] = []
        self._done_bytes = 0
        self._parts = (running for part in self._plan.simulated for running in self._run(part))
        self._running: Running | None = next(self._parts)

    def _run(self, part: SimulatedPart) -> Iterator[Running]:
        """It goes on once what it has yielded has ended."""
        load = part.load
        yield _Trimming(self._device, load) if part.action == "trim" else self._start(load)
        trace = self._done[-1][1]
        if trace.written_bytes:
            self._device.media.spoil_a_write(load)
        if part.action != "verify":
            return
        moved = trace.read_bytes + trace.written_bytes
        if load.read_share < 1:
            # As with fio, a pass that the time cuts short is not read back.
            is_whole = part.as_it_goes or moved >= min(load.span, load.total_bytes or load.span)
            if not (is_whole and trace.written_bytes):
                raise wrong_data.not_verified(load.name, part.job)
            written = min(trace.written_bytes, load.span) if load.duration_s else trace.written_bytes
            yield self._start(
                replace(load, read_share=1, duration_s=None, total_bytes=written, rate_iops=None)
            )
        # Random and mixed writes may have hit any block of the span.
        checked = load.span if load.random or 0 < load.read_share < 1 else min(moved, load.span)
        media, sectors = self._device.media, self._device.lba_format.sectors
        found = media.wrong(replace(load, verify=True), checked // load.block_size, sectors)
        wrong_data.require_none(load.name, found, self._plan.verify_doubt if found else "")

    @property
    def progress(self) -> Progress:
        own = self._running.progress if self._running else Progress()
        elapsed_s = sum(trace.duration_s for _, trace in self._done) + own.elapsed_s
        return Progress(elapsed_s, self._done_bytes + own.done_bytes, own.iops)

    def wait(self, seconds: float) -> bool:
        until = self._device.now_s + seconds
        while (running := self._running) and running.wait(until - self._device.now_s):
            self._done.append((running.started_s, running.snapshot()))
            self._done_bytes += running.progress.done_bytes
            self._running = None  # also where the read-back raises
            self._running = next(self._parts, None)
        return self._running is None

    def snapshot(self) -> Trace:
        running = [(self._running.started_s, self._running.snapshot())] if self._running else []
        traces = [*self._done, *running]
        return traces[0][1] if len(traces) == 1 else _as_one_report(traces)

    def finish(self) -> Trace:
        if self._running:
            self._running.finish()
            if job := next((part.job for part in self._plan.simulated if part.action == "verify"), None):
                raise wrong_data.not_verified(self._load.name, job)
        return self.snapshot()

    def abort(self) -> None:
        if self._running:
            self._running.abort()
