"""One load on a real drive: fio, the witness beside it, and a watchdog over both."""

import contextlib
import errno
import os
import select
import signal
import subprocess
import time
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from ssdgate import tools
from ssdgate.analysis.attribution import Span
from ssdgate.analysis.mismatch import WrongData
from ssdgate.analysis.trace import LatencyPeak, Trace
from ssdgate.errors import BenchError, DriveFailure, DriveLost
from ssdgate.fio import wrong_data
from ssdgate.fio.buffers import ENVIRONMENT, Buffers, tidy
from ssdgate.fio.cpu_wait import Contention
from ssdgate.fio.job import IOLOG, bytes_per_job, job_file
from ssdgate.fio.job_files.planned import (
    ran_to_plan,
    require_verified,
    seconds_and_bytes,
    without_planned_idle,
)
from ssdgate.fio.output import FioSummary, read_latency_peaks, read_summary
from ssdgate.fio.witness.client import Witness
from ssdgate.units import show
from ssdgate.workload.load import Progress, ResolvedWorkload

_WATCHDOG_EVERY_S = 1.0
_START_PATIENCE_S = 60.0
_SATURATED_CPU = 0.9
_LONGEST_OF_A_SPREAD = 2**16
# Each wrong block costs some lines and two files.
_MOST_MESSAGE_BYTES = 2**20
# What the block layer means by each.
_DRIVE_ERRORS = {
    errno.EIO: "I/O error",
    errno.ENODATA: "medium error",
    errno.ENOSPC: "the drive has no room, or has shrunk",
    errno.ETIMEDOUT: "timeout",
    errno.EREMOTEIO: "target error",
    errno.EILSEQ: "wrong data or protection information",
}
# The kernel takes every plain read and write. A user's job or a file system may ask it for more.
_PLAIN_IO_ERRORS = _DRIVE_ERRORS | {errno.EOPNOTSUPP: "the drive called the command invalid"}


class Target(Protocol):
    """The drive, as the runner needs it."""

    @property
    def path(self) -> str: ...

    @property
    def counters(self) -> Sequence[Path]: ...

    @property
    def max_depth(self) -> int: ...

    @property
    def block_size(self) -> int: ...

    @property
    def command_spans(self) -> Sequence[Span]: ...

    def recovery_times(self) -> Sequence[float]: ...

    def require_present(self) -> None: ...


class FioRun:
    def __init__(self, load: ResolvedWorkload, target: Target, folder: Path, no_progress_s: float) -> None:
        self._load, self._target, self._folder, self._no_progress_s = load, target, folder, no_progress_s
        self._stopped_at: float | None = None
        self._result: Trace | None = None
        self._buffers = Buffers(load)
        weakref.finalize(self, self._buffers.close)
        (folder / "job.fio").write_text(job_file(load, self._buffers.options()))
        if load.iolog:
            (folder / IOLOG).write_bytes(load.iolog)
        self._trims = bool(load.plan and load.plan.counts_trims)
        self._witness = Witness(target.counters, load.direction, folder / "witness.jsonl", trims=self._trims)
        self._seen = self._witness.samples
        self._launched, self._unix_offset_s = time.monotonic(), time.time() - time.monotonic()
        self._watched_at = self._launched
        try:
            self._fio = self._launch()
        except BaseException:
            self._witness.stop()
            raise
        self._contention = Contention(self._fio.pid)
        try:
            while self._seen.origin is None and not self.wait(0.03):
                pass
        except BaseException:
            self.abort()
            raise

    def _launch(self) -> "subprocess.Popen[bytes]":
        output = ["--output-format=json", "--output=fio.json", "--eta=never"]
        if self._load.fio_job and self._load.direction == "read":
            output.append("--readonly")  # the guard let it pass as harmless
        output.append("--verify_dump=1")
        if self._load.iolog:
            output.append(f"--replay_redirect={self._target.path}")
        files = self._load.files
        target = None if len(files) == 2 else files[0] if files else self._target.path
        # fio keeps the write end, so the read end wakes us when it exits, without polling.
        read_end, write_end = os.pipe()
        self._exit_signal = os.fdopen(read_end, "rb")
        with os.fdopen(write_end, "wb"), (self._folder / "fio.err").open("wb") as messages:
            return subprocess.Popen(
                [tools.locate("fio"), *output, *([f"--filename={target}"] if target else []), "job.fio"],
                cwd=self._folder,
                env=os.environ | ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=messages,
                stderr=messages,
                pass_fds=[write_end, *self._buffers.descriptors],
                start_new_session=True,
                preexec_fn=tools.die_with_parent(),
            )

    @property
    def started_s(self) -> float:
        return self._seen.origin or self._launched

    @property
    def progress(self) -> Progress:
        seconds = self._seen.bytes_per_s
        return Progress(
            elapsed_s=len(seconds),
            done_bytes=self._seen.read_bytes + self._seen.written_bytes,
            iops=seconds[-1] / self._load.block_size if seconds else None,
        )

    def wait(self, seconds: float) -> bool:
        until = time.monotonic() + seconds
        while self._fio.poll() is None:
            if time.monotonic() - self._watched_at >= _WATCHDOG_EVERY_S:
                self._watchdog()
                self._watched_at = time.monotonic()
            if (left := until - time.monotonic()) <= 0:
                return False
            select.select([self._exit_signal], [], [], min(left, _WATCHDOG_EVERY_S))
        if self._result is None:
            self._result = self._conclude()
        return True

    def _watchdog(self) -> None:
        self._target.require_present()
        if not self._stopped_at and (self._folder / "fio.err").stat().st_size > _MOST_MESSAGE_BYTES:
            self._stop()
        if self._seen.origin is not None:
            self._contention.sample()
        if not self._witness.watching:
            raise BenchError("the witness stopped, so stalls could not be measured. Run again.")
        plan = self._load.plan
        delay_s = plan.delay_s if plan else 0.0
        if self._seen.origin is None:
            if time.monotonic() - self._launched > delay_s + max(self._no_progress_s, _START_PATIENCE_S):
                raise BenchError("the kernel's counters show none of fio's I/O. Check queue/iostats.")
            return
        # By the witness's clock, so that a pause of this process is not taken for a hang.
        watched = self._seen.origin + len(self._seen.bytes_per_s)
        busy_until = max([self._seen.last_completion, *(end for _, end in self._target.command_spans[-1:])])
        if (quiet := watched - busy_until) > self._no_progress_s + self._planned_idle_s + delay_s:
            latest = [s for s in self.snapshot().stalls if s.end_s > busy_until - self._seen.origin]
            if sum(s.length_s for s in latest if s.cause == "drive") > quiet / 2:
                raise DriveLost(f"the drive hung: it completed nothing for {show(quiet, 's')}")
            raise BenchError(f"fio sent nothing for {show(quiet, 's')}. Run again on an idle host.")
        if time.monotonic() - watched > self._no_progress_s + _START_PATIENCE_S:
            raise BenchError("the witness fell silent, so stalls could not be measured. Run again.")

    @property
    def _planned_idle_s(self) -> float:
        load = self._load
        if load.plan:
            return load.plan.idle_s
        # Each job paces each direction by itself, so their I/Os may come together.
        streams = 2 if load.direction == "both" else 1
        parts = filter(None, (load, load.reader))
        return min(streams * part.jobs / part.rate_iops if part.rate_iops else 0.0 for part in parts)

    def _trace_until(self, end: float, io_bytes: float | None = None) -> Trace:
        target = self._target
        stalls = self._seen.stalls(end, target.command_spans, target.recovery_times(), self._planned_idle_s)
        trace = self._seen.trace(end, stalls, io_bytes or self._load.block_size)
        return without_planned_idle(trace, self._load.plan) if self._load.plan else trace

    def snapshot(self) -> Trace:
        return self._result or self._trace_until(self.started_s + len(self._seen.bytes_per_s))

    def finish(self) -> Trace:
        if self._fio.poll() is None:
            self._stop()
        while not self.wait(_WATCHDOG_EVERY_S):
            pass
        assert self._result
        return self._result

    def _stop(self) -> None:
        self._stopped_at = time.monotonic()
        self._fio.send_signal(signal.SIGINT)

    def abort(self) -> None:
        self._fio.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._fio.wait(2)
        self._exit_signal.close()
        self._buffers.close()
        self._witness.stop(5)

    def _conclude(self) -> Trace:
        self._witness.stop()
        summary = self._checked_summary()
        # Of a user's job, the load's duration and block size are only estimates.
        duration_s = 0 if self._load.plan else self._load.duration_s or 0
        has_sizes = self._load.plan or self._load.reader or self._load.spread
        io_bytes = summary.moved_bytes / summary.ios if has_sizes else None
        planned_end = self._stopped_at or self.started_s + duration_s
        trace = self._trace_until(max(self._seen.last_completion, planned_end), io_bytes)
        flush_s = 0 if self._load.files else summary.max_flush_s  # a file system's is many commands
        slowest = LatencyPeak(0, trace.duration_s, max(summary.max_latency_s, flush_s))
        peaks = read_latency_peaks(self._folder, self.started_s + self._unix_offset_s, slowest)
        return replace(
            trace,
            written_bytes=max(0, trace.written_bytes - summary.trimmed_bytes),
            latency_peaks=peaks,
            mean_latency_s=summary.mean_latency_s,
            latency_percentiles=summary.percentiles,
            directions=summary.directions,
            cpu_share=summary.cpu_share,
            cpu_wait_share=self._contention.share,
            host_paced=self._host_paced(summary.cpu_share + self._contention.share, trace.mean_depth),
        )

    def _host_paced(self, cpu_share: float, depth: float | None) -> bool:
        load = self._load
        if load.reader or load.flush_every:  # their depth is not meant to be even
            return cpu_share >= _SATURATED_CPU
        if load.rate_iops:
            return False
        if load.plan:
            return not load.plan.idle_s and cpu_share >= _SATURATED_CPU
        wanted = min(load.queue_depth * load.jobs, self._target.max_depth)
        # The kernel merges sequential requests, so their depth says nothing.
        starved = load.random and wanted >= 4 and depth is not None and depth < wanted / 4
        return starved or cpu_share >= _SATURATED_CPU

    def _checked_summary(self) -> FioSummary:
        """fio's exit code alone proves nothing: check the error, the time, and the bytes twice."""
        self._target.require_present()
        summary, code = read_summary(self._folder / "fio.json", trims=self._trims), self._fio.returncode
        self._require_right_data()
        if summary and self._load.plan and summary.ios == self._load.plan.commands > 0:
            # fio sends the last commands of a replay, but leaves them out of its bytes.
            moved = self._load.total_bytes or 0
            summary = replace(summary, moved_bytes=moved, groups=((summary.runtime_s, moved),))
        drive_errors = _DRIVE_ERRORS if self._load.fio_job or self._load.files else _PLAIN_IO_ERRORS
        if summary and summary.error in drive_errors:
            when = f"t={self._seen.last_completion - self.started_s:.1f} s"
            raise DriveFailure(
                f"I/O failed at {when} during {self._load.name}: {drive_errors[summary.error]}"
            )
        if not summary or summary.error or (code and not self._stopped_at):
            said = (self._folder / "fio.err").read_text(errors="replace").strip().partition("\n")[0]
            raise BenchError(f"fio failed with exit code {code}: {said[:200] or 'it left no report'}")
        if not summary.moved_bytes:
            raise BenchError("fio moved no bytes. See fio.err in the evidence.")
        if not self._stopped_at and self._ended_early(summary):
            done = f"{show(summary.runtime_s, 's')} and {show(summary.moved_bytes, 'B')}"
            raise BenchError(f"fio ended early, after {done}. See fio.err in the evidence.")
        require_verified(self._load, summary, stopped=bool(self._stopped_at))
        self._buffers.require_kept()
        tidy(self._folder)
        if not self._seen.ended:
            raise BenchError("the witness stopped, so stalls could not be measured. Run again.")
        counted = self._seen.read_bytes + self._seen.written_bytes
        parts = filter(None, (self._load, self._load.reader))
        in_flight = sum(part.block_size * part.queue_depth * part.jobs for part in parts)
        if self._load.plan:
            in_flight = self._load.plan.in_flight_bytes
        # A file system adds I/O of its own.
        surplus = min(0, counted - summary.moved_bytes) if self._load.files else counted - summary.moved_bytes
        if not counted or abs(surplus) > summary.moved_bytes / 100 + in_flight:
            raise BenchError(
                f"the kernel counted {show(counted, 'B')} and fio {show(summary.moved_bytes, 'B')}. "
                "Check that queue/iostats is 1 and that nothing else uses the drive."
            )
        return summary

    def _require_right_data(self) -> None:
        load, messages = self._load, (self._folder / "fio.err").read_text(errors="replace")
        found = wrong_data.mismatches(messages, self._folder, self._target.block_size)
        doubt = load.plan.verify_doubt if found and load.plan else ""
        wrong_data.require_none(load.name, [], doubt or wrong_data.own_logic_failed(messages))
        is_cut_short = len(messages) > _MOST_MESSAGE_BYTES and self._stopped_at
        if found and not load.files:
            raise WrongData(
                load.name + (", which was stopped for its many errors" if is_cut_short else ""), found
            )
        if is_cut_short:
            raise BenchError("fio printed too many messages, and was stopped. See fio.err in the evidence.")

    def _ended_early(self, summary: FioSummary) -> bool:
        load = self._load
        if load.plan:
            return not ran_to_plan(seconds_and_bytes(summary, load.plan), load.plan)
        if each := bytes_per_job(load):
            slack = _LONGEST_OF_A_SPREAD if load.spread else 0
            return summary.moved_bytes < (each - slack) * load.fio_jobs * load.passes
        return load.duration_s is None or summary.runtime_s < load.duration_s * 0.99 - self._planned_idle_s
