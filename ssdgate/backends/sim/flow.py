"""A load as a flow of I/O, whose rate is constant from one event to the next."""

import math
import random
from dataclasses import replace

from ssdgate.analysis.directions import PERCENTILES, measured
from ssdgate.analysis.mismatch import Mismatch
from ssdgate.analysis.trace import Trace
from ssdgate.backends.sim.flash import Flash
from ssdgate.backends.sim.trace_builder import INSTANT_S, TraceBuilder
from ssdgate.workload.load import ResolvedWorkload

READ_LATENCY_S, WRITE_LATENCY_S = 80e-6, 20e-6
_READ_BYTES_PER_S, _WRITE_BYTES_PER_S = 2000e6, 1000e6
_CACHE_BYTES_PER_S, _PROGRAM_S = 2500e6, 400e-6
_MAPPING_UNIT = 4096
_NOISE = 0.015


class Flow:
    def __init__(
        self, load: ResolvedWorkload, flash: Flash, link_bytes_per_s: float, seed: int, flush_s: float
    ) -> None:
        self._usual_flush_s = flush_s
        self.load = load
        self.builder = TraceBuilder(load)
        self.beside = TraceBuilder(load.reader) if load.reader else None
        self.speed = 1.0
        """Less while the drive throttles."""
        self.ended = False
        self.cut_off = False
        """The drive left its bus under it."""
        self.wrong: list[Mismatch] = []
        """What a verified load found."""
        self.last_issue_s = math.inf if load.duration_s is None else load.duration_s
        self._flash = flash
        self._total_ios = math.inf if load.total_bytes is None else -(-load.total_bytes // load.block_size)
        self._rng = random.Random(f"noise {seed} {load.seed}")
        self._noisy_second, self._noise = -1, 1.0
        self._link_bytes_per_s = link_bytes_per_s
        self._must_read_back = load.passes > 1
        self._mix(load.read_share)

    def _mix(self, reads: float) -> None:
        self._reads = reads
        self.retune()
        if reads < 1:
            self._flash.begin(self.load)

    def retune(self) -> None:
        """To the firmware that now runs."""
        load, flash, reads = self.load, self._flash, self._reads
        size, writes = load.block_size, 1 - reads
        self._flush_s = self._usual_flush_s / flash.profile.speed
        # A random write rewrites every mapping unit that it touches; sequential ones are gathered.
        flash_size = math.ceil(size / _MAPPING_UNIT) * _MAPPING_UNIT if load.random else size
        read_s = max(1 / flash.profile.read_iops, size / _READ_BYTES_PER_S)
        self._is_cached = bool(flash.cache_room_bytes)
        write_rate = _CACHE_BYTES_PER_S if self._is_cached else _WRITE_BYTES_PER_S
        if flash.cache_bytes and not self._is_cached:  # a drive has a cache where its flash is the slower
            write_rate = min(write_rate, self._link_bytes_per_s / 2)
        write_s = max(1 / flash.profile.write_iops, flash_size / write_rate)
        link_s = size / self._link_bytes_per_s
        self._flash_bytes_per_io = writes * flash_size
        self._busy_s = max(reads * read_s + writes * write_s, link_s) / flash.speed
        self._alone_s = (reads * READ_LATENCY_S + writes * WRITE_LATENCY_S + link_s) / flash.speed

    def advance(self, seconds: float) -> float:
        """Run for that long, or to the end. Returns the time taken."""
        builder, flash, left = self.builder, self._flash, seconds
        while not self._ends_now() and left > INSTANT_S:
            step = min(left, 1 - builder.into_second_s, flash.until_flush_s)
            if flash.stop_left_s:
                step = min(step, flash.stop_left_s)
                flash.stop_left_s -= step
                for each in filter(None, (builder, self.beside)):
                    each.stopped(step)
            else:
                step = self._run(step)
            flash.tick(step, writing=bool(self._flash_bytes_per_io))
            left -= step
        return seconds - left if self.ended else seconds

    def end(self) -> None:
        if not self.ended and self._flash_bytes_per_io:
            self._flash.map_pending_pages()
        self.ended = True

    def _ends_now(self) -> bool:
        builder = self.builder
        if self._must_read_back and builder.ios >= self._total_ios - 1e-3:
            self._must_read_back, self._total_ios = False, 2 * self._total_ios
            self._flash.map_pending_pages()
            self._mix(reads=1)
        issued_all = (
            builder.elapsed_s >= self.last_issue_s - INSTANT_S or builder.ios >= self._total_ios - 1e-3
        )
        held = builder.gap_s and self._flash.stop_left_s
        if issued_all and not held:
            builder.close_gap()
            self.end()
        return self.ended

    def _run(self, longest_s: float) -> float:
        builder, flash = self.builder, self._flash
        if self._is_cached != bool(flash.cache_room_bytes):
            self.retune()
        iops, latency_s = self._pace()
        ios = self._total_ios - builder.ios
        if self._flash_bytes_per_io:
            ios = min(ios, flash.bytes_until_change / self._flash_bytes_per_io)
        step = min(longest_s, self.last_issue_s - builder.elapsed_s, ios / iops)
        builder.completed(step, iops, latency_s)
        if self.beside and self.load.reader:
            self.beside.completed(step, *self._pace_of(self.load.reader, iops))
        if self._flash_bytes_per_io:
            flash.write(step * iops * self._flash_bytes_per_io)
        return step

    def _pace(self) -> tuple[float, float]:
        """IOPS and latency. The flash, the queue depth or the host's rate limit holds the load back."""
        if self._noisy_second != len(self.builder.iops):
            self._noisy_second = len(self.builder.iops)
            self._noise = self._rng.triangular(1 - _NOISE, 1 + _NOISE)
        depth = self.load.queue_depth * self.load.jobs
        gc_s = self._flash_bytes_per_io * self._flash.delay_s_per_byte
        gc_s += (1 - self._reads) * self._flash.journal_search_s / self._flash.profile.speed
        alone_s = self._alone_s + gc_s
        iops = self._noise * self.speed * min(1 / (self._busy_s + gc_s), depth / alone_s)
        self._most_iops = iops
        if every := self.load.flush_every:
            iops = 1 / (1 / iops + (1 - self._reads) * self._flush_s / every)
        if self.load.rate_iops and self.load.rate_iops < iops:
            return self.load.rate_iops, alone_s / self._noise
        return iops, depth / iops

    def _pace_of(self, reader: ResolvedWorkload, write_iops: float) -> tuple[float, float]:
        """A read waits for the page that its die is programming."""
        busy, depth = write_iops / self._most_iops, reader.queue_depth * reader.jobs
        latency_s = READ_LATENCY_S + reader.block_size / self._link_bytes_per_s + busy * _PROGRAM_S / 2
        most = min(self._flash.profile.read_iops, _READ_BYTES_PER_S / reader.block_size) * (1 - busy / 2)
        most, latency_s = most * self._flash.profile.speed, latency_s / self._flash.profile.speed
        iops = self._noise * self.speed * min(most, depth / latency_s)
        return (
            (reader.rate_iops, latency_s)
            if reader.rate_iops and reader.rate_iops < iops
            else (iops, depth / iops)
        )

    @property
    def read_bytes(self) -> int:
        beside = self.beside.read_ios * self.load.reader.block_size if self.beside and self.load.reader else 0
        return self.builder.read_ios * self.load.block_size + beside

    def trace(self) -> Trace:
        trace = self.builder.trace(self.last_issue_s)
        if self.load.flush_every and (count := self.builder.written_ios // self.load.flush_every):
            times = self._flush_s, self._flush_s, dict.fromkeys(PERCENTILES, self._flush_s)
            trace = replace(
                trace, directions={**trace.directions, "flush": measured(count, 0, trace.duration_s, *times)}
            )
        if not self.beside:
            return trace
        reads = self.beside.trace(self.last_issue_s)
        return replace(
            trace,
            iops=list(map(sum, zip(trace.iops, reads.iops, strict=False))),
            bytes_per_s=list(map(sum, zip(trace.bytes_per_s, reads.bytes_per_s, strict=False))),
            read_bytes=reads.read_bytes,
            directions={**reads.directions, **trace.directions},
        )
