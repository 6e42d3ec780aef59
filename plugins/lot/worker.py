"""One drive of a lot, in an xdist worker. It reports to the coordinator over a channel of its own."""

import contextlib
import dataclasses
import itertools
import os
import pickle
import queue
import shutil
import signal
import time
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from ssdgate.bench.file import DriveSlot
from ssdgate.errors import CannotRecord, Refused, SsdgateError
from ssdgate.record.model import DriveResult, TestResult
from ssdgate.run.run_options import DrivePlan, RunOptions, TestsToRun
from ssdgate.tools import die_with_parent

from ..drive_run import DriveRun
from ..signals import interrupt_once

STOP = "stop"
_CHUNK_BYTES = 2**20
_PROGRESS_EVERY_S = 10
# Across a broken network, the drive must come free for a resumed run.
_PATIENCE_S = 900


class _RemoteClient:
    def __init__(self, channel: Any, evidence: Path | None) -> None:
        """`evidence` is the folder whose files must travel, where the coordinator is on another host."""
        self._channel, self._evidence = channel, evidence
        self._numbers = itertools.count()
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._shown_at = time.monotonic()
        self._listening = True
        self.all_sent = True
        channel.setcallback(self._receive, endmarker=None)

    def _receive(self, message: Any) -> None:
        if message != STOP:
            self._replies.put(message)
        if message in (STOP, None) and self._listening:
            os.kill(os.getpid(), signal.SIGINT)

    def _ask(self, what: str, *arguments: object) -> Any:
        number = next(self._numbers)
        try:
            self._channel.send((number, what, arguments))
            # An interruption can leave the reply to an earlier question.
            while (reply := self._replies.get(timeout=_PATIENCE_S)) and reply[0] != number:
                pass
        except (OSError, queue.Empty):
            reply = None
        if reply is None:
            raise CannotRecord("the host that keeps the record is gone")
        _, problem, value = reply
        if problem:
            raise {"refused": Refused, "cannot-record": CannotRecord}[problem](value)
        return value

    def admit(self, drive_plan: DrivePlan) -> TestsToRun:
        return TestsToRun.model_validate_json(self._ask("admit", drive_plan.model_dump_json()))

    def begin(self) -> None:
        self._ask("ready")

    def starting(self, test: TestResult) -> None:
        self._ask("starting", test.model_dump_json())
        self.all_sent = False

    def _send_evidence(self, folder: Path) -> None:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            with path.open("rb") as file:
                for at in range(0, max(1, path.stat().st_size), _CHUNK_BYTES):
                    self._ask("store", str(path.relative_to(folder)), at, file.read(_CHUNK_BYTES))
            path.unlink()

    def ended(self, result: TestResult, drive: DriveResult) -> None:
        if self._evidence:
            self._send_evidence(self._evidence)
        self._ask("ended", result.model_dump_json(), drive.model_dump_json())
        self.all_sent = True

    def progress(self, phase: str, left_s: float | None, iops: float | None) -> None:
        if time.monotonic() - self._shown_at >= _PROGRESS_EVERY_S:
            self._shown_at = time.monotonic()
            self._tell("progress", phase, left_s and float(left_s), iops and float(iops))

    def say(self, text: str) -> None:
        self._tell("say", text)

    def _tell(self, what: str, *arguments: object) -> None:
        with contextlib.suppress(OSError):
            self._channel.send((None, what, arguments))

    def leave(self, how: str, reason: str) -> None:
        self._listening = False
        self._tell("left", how, reason)


def _on_this_host(run_options: RunOptions, tables: list[str], home: Path) -> RunOptions:
    health = run_options.policy.health.model_copy(update={"attribute_tables": tables})
    policy = run_options.policy.model_copy(update={"health": health})
    return dataclasses.replace(run_options, policy=policy, folder=home / "evidence")


class Worker:
    """It goes through xdist's whole protocol even with no drive: one that drops out would stop the rest."""

    def __init__(self, config: pytest.Config, given: dict[str, Any]) -> None:
        os.environ.pop("PYTEST_ADDOPTS", None)
        interrupt_once()
        run_options: RunOptions
        slot: DriveSlot
        run_options, slot = pickle.loads(given["request"])
        self._home = Path.cwd().parent if slot.host else None
        if self._home:
            run_options = _on_this_host(run_options, given["tables"], self._home)
        else:
            die_with_parent(given["parent"])()
        self._client = _RemoteClient(given["channel"], self._home and run_options.folder)
        self._held = contextlib.ExitStack()
        self._run: DriveRun | None = None
        self._left = False
        try:
            opened = self._held.enter_context(contextlib.closing(run_options.open(slot)))
        except SsdgateError as error:
            self._leave("unreachable", str(error))
            return
        try:
            self._run = DriveRun(config, opened, self._client, only_plan=run_options.only_plan)
        except Refused as refusal:
            self._leave("refused", str(refusal))

    def _leave(self, how: str, reason: str) -> None:
        if not self._left:
            self._left = True
            self._held.close()
            self._client.leave(how, reason)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if not self._run:
            items.clear()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> Generator[None, object, object]:
        if not self._run:
            session.config.args = []
        try:
            return (yield)
        except pytest.UsageError as error:
            self._leave("refused", " ".join(map(str, error.args)))
            self._run, session.items = None, []
            return True

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        try:
            yield
        except BaseException as error:
            # xdist would end the whole lot over one worker's error.
            self._leave("stopped", f"its worker stopped: {type(error).__name__}: {error}")
        if run := self._run:
            how = "refused" if run.refusal else "done" if run.completed else "stopped"
            self._leave(how, str(run.refusal or run.stop_reason))
        # Without a reason, xdist takes a worker that leaves tests undone for a bug of its own.
        session.shouldfail = session.shouldfail or "ssdgate keeps the record"
        return True

    def pytest_unconfigure(self) -> None:
        self._leave("stopped", "its worker stopped")
        if self._home and self._client.all_sent:
            os.chdir("/")
            shutil.rmtree(self._home, ignore_errors=True)
