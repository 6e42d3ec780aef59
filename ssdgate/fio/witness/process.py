"""The process that watches a drive's kernel counters beside fio, until its input closes.

Arguments: `mixed` or `one-way`, the shortest gap to report in seconds, then the sysfs folders whose
counters add up to the drive's.
"""

import contextlib
import gc
import json
import os
import select
import sys
import time

from ssdgate.fio.witness.sampler import Event, Sampler

INTERVAL_S = 0.002
# The witness would take fio's CPU, so it looks less often while fio starts and while I/O flows.
# Two such intervals fit into the shortest gap, so that none goes unseen.
_MAX_INTERVAL_PER_GAP = 0.46
_REST_PER_WORK = 80
_RETUNE_EVERY = 32


class _Counters:
    def __init__(self, folders: list[str], trims: bool = False) -> None:
        self._trims = trims
        self._stats = [os.open(f"{folder}/stat", os.O_RDONLY) for folder in folders]
        self._in_flight = [os.open(f"{folder}/inflight", os.O_RDONLY) for folder in folders]

    def totals(self) -> tuple[tuple[int, int], int]:
        """Sectors read and written, and requests in flight."""
        read = written = depth = 0
        for descriptor in self._stats:
            fields = os.pread(descriptor, 512, 0).split()
            read += int(fields[2])
            written += int(fields[6]) + (int(fields[13]) if self._trims else 0)
            depth += int(fields[8])
        return (read, written), depth

    def in_flight(self) -> tuple[int, int]:
        reads = writes = 0
        for descriptor in self._in_flight:
            fields = os.pread(descriptor, 64, 0).split()
            reads += int(fields[0])
            writes += int(fields[1])
        return reads, writes


def _watch(counters: _Counters, mixed: bool, min_gap_s: float) -> None:
    unsent = bytearray()

    def emit(event: Event) -> None:
        unsent.extend(json.dumps(event).encode() + b"\n")

    sectors, now = counters.totals()[0], time.monotonic()
    sampler = Sampler(emit, now, sectors, min_gap_s)
    emit({"ready": now})
    # A slow reader must not blind the witness.
    os.set_blocking(1, False)
    stopping, flowing = False, True
    relaxed_s, samples, cpu_s = INTERVAL_S, 0, time.process_time()
    with contextlib.suppress(OSError):  # the drive has vanished, which the runner finds out itself
        while not stopping:
            if unsent:
                with contextlib.suppress(BlockingIOError):
                    del unsent[: os.write(1, unsent)]
            stopping = bool(select.select((0,), (), (), relaxed_s if flowing else INTERVAL_S)[0])
            previous = sectors
            sectors, depth = counters.totals()
            sampler.sample(time.monotonic(), sectors, depth, counters.in_flight)
            flowing, samples = sectors != previous or not sampler.has_begun, samples + 1
            if samples % _RETUNE_EVERY == 0:
                used_s, cpu_s = cpu_s, time.process_time()
                work_s = (cpu_s - used_s) / _RETUNE_EVERY
                relaxed_s = min(max(INTERVAL_S, work_s * _REST_PER_WORK), min_gap_s * _MAX_INTERVAL_PER_GAP)
            if mixed:
                moved = (sectors[0] != previous[0], sectors[1] != previous[1])
                reads, writes = counters.in_flight()
                sampler.sample_directions(moved, (reads, writes))
                flowing = flowing and (moved[0] or not reads) and (moved[1] or not writes)
    sampler.finish()
    os.set_blocking(1, True)
    sys.stdout.buffer.write(unsent)


def main() -> None:
    gc.disable()
    with contextlib.suppress(OSError):
        # It needs little CPU, but needs it on time.
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    mode, _, trims = sys.argv[1].partition("+")
    _watch(_Counters(sys.argv[3:], bool(trims)), mixed=mode == "mixed", min_gap_s=float(sys.argv[2]))
