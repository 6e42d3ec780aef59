"""What one test did to the drive, kept in its folder as it happens."""

import json
import shlex
import time
from bisect import bisect_left
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import IO

from ssdgate.analysis.trace import MIN_STALL_S, CommandSpan, Trace
from ssdgate.errors import SsdgateError
from ssdgate.protocol import replay
from ssdgate.protocol.commands import Command, Reply
from ssdgate.protocol.log_entries import ErrorEntry
from ssdgate.text import file_name
from ssdgate.workload.load import ResolvedWorkload

COMMAND_LOG = "commands.jsonl"
_PAYLOADS = "payloads.bin"
_PAYLOAD, _METADATA = "payload.bin", "metadata.bin"
_PAYLOAD_BUDGET = 8 * 2**20
_SECTOR = 512


def utc(unix_s: float) -> str:
    return datetime.fromtimestamp(unix_s, timezone.utc).isoformat(timespec="microseconds")[:-6] + "Z"


@dataclass
class WorkloadEvidence:
    load: ResolvedWorkload
    folder: Path
    judged: bool
    started_s: float
    trace: Trace | None = None


class Evidence:
    """Without a folder, it keeps no files."""

    def __init__(self, folder: Path | None, node: str, started_s: float) -> None:
        self.folder, self.started_s, self.node = folder, started_s, node
        self._started_unix_s = time.time()
        self.loads: list[WorkloadEvidence] = []
        self.sent: list[CommandSpan] = []
        self.updates: list[dict[str, object]] = []
        self.notes: list[str] = []
        self.erase_method: str | None = None
        self.commands = self.written_bytes = 0
        self.power_cuts = self.planned_wear_percent = self.planned_throttle_events = 0
        self.planned_media_errors = 0
        """What the test means to add to the drive's counters, which the health check allows for."""
        self.throttle_events_before: int | None = None
        self.own_kernel_lines: set[int] = set()
        self.expected_failures: list[str] = []
        self.interrupts_commands = False
        """The test resets the drive, cuts its power or sanitizes it."""
        self.error_entries: dict[int, ErrorEntry] = {}
        """All that were read from the drive's error log, by number."""
        self.errors: list[SsdgateError] = []
        """Those of workloads: a test that catches one has still not measured."""
        self._files = ExitStack()
        self._log: IO[str] | None = None
        self._payloads: IO[bytes] | None = None
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            self._log = self._files.enter_context((folder / COMMAND_LOG).open("w", buffering=1))

    def utc(self, time_s: float) -> str:
        """Of a time on the drive's clock."""
        return utc(self._started_unix_s + time_s - self.started_s)

    def times(self, time_s: float) -> dict[str, object]:
        return {"time_s": round(time_s - self.started_s, 6), "utc": self.utc(time_s)}

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @property
    def loaded_bytes(self) -> tuple[int, int]:
        """Written and read, so far."""
        traces = [ran.trace for ran in self.loads if ran.trace]
        written = self.written_bytes + sum(trace.written_bytes for trace in traces)
        return written, sum(trace.read_bytes for trace in traces)

    def keep(self, name: str, content: bytes) -> None:
        if self.folder:
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_bytes(content)

    def new_load(self, load: ResolvedWorkload, judged: bool, now_s: float) -> WorkloadEvidence:
        assert self.folder, "workloads run inside tests"
        folder = self.folder / f"{len(self.loads) + 1:02}-{file_name(load.name.replace(' ', '-'))}"
        folder.mkdir(exist_ok=True)
        self.loads.append(WorkloadEvidence(load, folder, judged, now_s))
        return self.loads[-1]

    def _restoring_payload(self, payload: bytes, file: str) -> str:
        """The start of a replay line: it cuts the command's data out of the one file that holds them all."""
        assert self.folder
        if self._payloads is None:
            self._payloads = self._files.enter_context((self.folder / _PAYLOADS).open("wb", buffering=0))
        at = self._payloads.tell()
        if at + len(payload) > _PAYLOAD_BUDGET and len(payload) > 8 * _SECTOR:
            return f"head -c {len(payload)} /dev/urandom >{file} && "
        self._payloads.write(payload)
        return f"tail -c +{at + 1} {_PAYLOADS} | head -c {len(payload)} >{file} && "

    def log_command(self, command: Command, reply: Reply, timeout_s: float) -> None:
        line = shlex.join(replay.arguments(command, self.node, timeout_s, _PAYLOAD, _METADATA))
        sent = {_PAYLOAD: command.payload, _METADATA: command.payload and getattr(command, "metadata", b"")}
        prefix = "".join(
            self._restoring_payload(data, file) for file, data in sent.items() if data and self._log
        )
        self.log(command.name, reply, prefix + line)

    def log(self, name: str, reply: Reply, replay_line: str | None) -> None:
        self.commands += 1
        self.sent.append(CommandSpan(name, reply.start_s, reply.start_s + reply.duration_s))
        if self._log:
            entry = {
                **self.times(reply.start_s),
                "duration_s": round(reply.duration_s, 6),
                "command": name,
                "ok": reply.ok,
                "status": reply.words,
                "replay": replay_line,
            }
            self._log.write(json.dumps(entry) + "\n")

    def sent_since(self, zero_s: float) -> list[CommandSpan]:
        """With their times counted from then."""
        since = self.sent[bisect_left(self.sent, zero_s, key=lambda sent: sent.end_s) :]
        return [CommandSpan(sent.name, sent.start_s - zero_s, sent.end_s - zero_s) for sent in since]

    def long_commands_since(self, zero_s: float) -> list[CommandSpan]:
        """A large TRIM is many commands, which count as one."""
        runs: list[CommandSpan] = []
        for sent in self.sent_since(zero_s):
            is_trim = sent.name.startswith(("trim ", "block-layer discard "))
            name = "TRIM" if is_trim else f"command {sent.name!r}"
            if runs and runs[-1].name == name and sent.start_s - runs[-1].end_s < MIN_STALL_S:
                runs[-1] = CommandSpan(name, runs[-1].start_s, sent.end_s)
            else:
                runs.append(CommandSpan(name, sent.start_s, sent.end_s))
        return [run for run in runs if run.end_s - run.start_s >= MIN_STALL_S / 2]

    def close(self) -> None:
        self._files.close()
