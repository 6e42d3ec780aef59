"""Several drives side by side: xdist runs each drive's tests on a worker, and this keeps their one record."""

import contextlib
import threading
import time
import traceback
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import execnet
import pytest
from rich.console import Console
from xdist.dsession import Interrupted  # type: ignore[import-untyped]

from ssdgate.bench import ssh as hosts
from ssdgate.bench.file import DriveSlot
from ssdgate.errors import CannotRecord, Refused
from ssdgate.record.model import DriveResult, TestResult
from ssdgate.report.console import STYLES, say
from ssdgate.report.progress import describe_progress
from ssdgate.report.wording import describe_drive
from ssdgate.run.coordinator import Coordinator
from ssdgate.run.run_options import DrivePlan
from ssdgate.text import file_name, one_line

from ..arguments import expand_targets
from .gateways import Gateways
from .worker import STOP

_CLEAN_UP_S = 120


@dataclass
class _Link:
    slot: DriveSlot
    channel: execnet.Channel
    serial: str = ""
    collected: bool = False
    waiting: int | None = None
    """The number of its request to begin."""
    left: bool = False

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # its loss is reported by itself
            self.channel.send(message)


class LotController:
    """The methods named `_on_` answer a worker, each in the thread that listens to it."""

    def __init__(
        self, config: pytest.Config, coordinator: Coordinator, slots: Sequence[DriveSlot], console: Console
    ) -> None:
        self._coordinator, self._console = coordinator, console
        self._links: dict[str, _Link] = {}
        self._lock = threading.RLock()
        self._absent: list[Refused] = []
        self._decided = self._stopped = self.completed = False
        self.refusal: Refused | None = None
        self._slots = self._reachable(slots)
        self._gateways = Gateways(config, coordinator, self._slots)
        expand_targets(config, coordinator.run_options.policy)
        config.pluginmanager.register(self._gateways, "ssdgate-gateways")
        config.pluginmanager.register(self, "ssdgate-lot")

    def _say(self, text: str, outcome: str = "") -> None:
        say(self._console, text, STYLES.get(outcome, ""))

    def _reachable(self, slots: Sequence[DriveSlot]) -> list[DriveSlot]:
        named = dict.fromkeys(slot.host for slot in slots if slot.host)
        with ThreadPoolExecutor() as pool:
            checks = {host: pool.submit(hosts.require_ready, host) for host in named}
        problems = {host: problem for host, check in checks.items() if (problem := check.exception())}
        left = [slot for slot in slots if slot.host not in problems]
        for problem in problems.values():
            if not (left and self._coordinator.earlier and isinstance(problem, hosts.Unreachable)):
                raise problem
            self._absent.append(problem)
        return left

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self, session: pytest.Session) -> Generator[None, None, None]:
        plugins = session.config.pluginmanager
        # xdist's own lines speak of workers, and ours of drives.
        if plugins.has_plugin("terminaldistreporter"):
            plugins.unregister(name="terminaldistreporter")
            plugins.get_plugin("dsession").terminal = None  # type: ignore[union-attr]
        try:
            return (yield)
        except (execnet.HostNotFound, execnet.RemoteError, OSError, EOFError) as error:
            cause = str(error).strip().rpartition("\n")[2]
            raise pytest.UsageError(f"a worker could not be started: {cause}. Check its host.") from None

    def pytest_configure_node(self, node: Any) -> None:
        slot = self._gateways.slots[node.gateway.id]
        link = self._links[node.gateway.id] = _Link(slot, node.gateway.newchannel())
        link.channel.setcallback(partial(self._serve, link))
        node.workerinput["ssdgate"] = self._gateways.worker_input(slot, link.channel)

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        self._links[node.gateway.id].collected = True
        self._begin_if_ready()

    def pytest_testnodedown(self, node: Any) -> None:
        link = self._links[node.gateway.id]
        host = link.slot.host
        self._on_left(link, "lost", f"the connection to {host.name} was lost" if host else "its worker died")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        try:
            yield
        except Interrupted:
            pass  # xdist's way to say that a worker had a reason to end
        except KeyboardInterrupt:
            self._stopped = True
        finally:
            self._stop_workers()
        self.completed = not self._stopped
        return True

    def _stop_workers(self) -> None:
        """Gives each the time to restore its drive's settings and to report the interrupted test."""
        for link in self._links.values():
            if not link.left:
                link.send(STOP)
        give_up = time.monotonic() + _CLEAN_UP_S
        while time.monotonic() < give_up:
            if all(link.left or link.channel.isclosed() for link in self._links.values()):
                return
            time.sleep(0.05)

    def _serve(self, link: _Link, message: tuple[int | None, str, Sequence[Any]]) -> None:
        number, what, arguments = message
        problem: str | None = None
        try:
            if what == "ready":  # answered once all are
                link.waiting = number
                self._begin_if_ready()
                return
            value = getattr(self, f"_on_{what}")(link, *arguments)
        except Refused as error:
            problem, value = "refused", str(error)
        except CannotRecord as error:
            problem, value, self._stopped = "cannot-record", str(error), True
        except Exception as error:
            traceback.print_exc()
            problem, value, self._stopped = "cannot-record", repr(error), True
        if number is not None:
            link.send((number, problem, value))

    def _on_admit(self, link: _Link, text: str) -> str:
        drive_plan = DrivePlan.model_validate_json(text)
        with self._lock:
            link.serial = drive_plan.drive.serial
            return self._coordinator.admit(link.slot, drive_plan).model_dump_json()

    def _begin_if_ready(self) -> None:
        """No drive is written until none is refused, and until xdist has handed every worker its tests."""
        with self._lock:
            links = self._links.values()
            ready = all(link.collected and (link.left or link.waiting is not None) for link in links)
            if not self._decided and not self.refusal and ready and len(links) == len(self._slots):
                self._decided = True
                try:
                    self._begin()
                except Refused as refusal:
                    self.refusal = refusal
            if self._decided or self.refusal:
                for link in links:
                    if link.waiting is not None:
                        link.send((link.waiting, self.refusal and "refused", str(self.refusal)))
                        link.waiting = None

    def _begin(self) -> None:
        run_options = self._coordinator.run_options
        if run_options.only_plan:
            return
        if all(link.left for link in self._links.values()):
            raise self._absent[0] if self._absent else Refused("no drive was ready. Run again.")
        for drive in self._coordinator.begin(self._slots):
            self._say(describe_drive(drive) + (one_line(f" on {drive.host}") if drive.host else ""))
        for problem in self._absent:
            self._say(f"Going on without a part of the lot: {problem}", "inconclusive")
        self._say(f"Policy {run_options.policy.name}; seed {run_options.seed}")

    def _on_left(self, link: _Link, how: str, reason: str) -> None:
        with self._lock:
            if link.left:
                return
            link.left = True
            if self._coordinator.writer and not self.refusal:
                if how != "done" or reason:
                    reason = reason or "it was interrupted"
                    self._say(one_line(f"{link.serial} stops: {reason}"), "inconclusive")
                    self._coordinator.cut_off(link.slot, reason)
            elif how == "unreachable" and self._coordinator.earlier:
                self._absent.append(Refused(f"{link.slot}: {reason}"))
            elif how != "done":
                self.refusal = self.refusal or Refused(f"{link.slot}: {reason or 'it was interrupted.'}")
            self._begin_if_ready()

    def _on_starting(self, link: _Link, test: str) -> None:
        self._coordinator.starting(TestResult.model_validate_json(test))

    def _on_ended(self, link: _Link, text: str, drive: str) -> None:
        result = TestResult.model_validate_json(text)
        self._coordinator.ended(result, DriveResult.model_validate_json(drive))
        self._say(one_line(f"{link.serial} {result.outcome:<12} {result.id}"), result.outcome)

    def _on_store(self, link: _Link, name: str, at: int, content: bytes) -> None:
        parts = Path(name).parts
        if parts[0] != file_name(link.serial) or ".." in parts:
            raise CannotRecord(f"{link.slot} sent {name!r}, which is outside its own folder")
        self._coordinator.store(Path(name), at, content)

    def _on_progress(self, link: _Link, phase: str, left_s: float | None, iops: float | None) -> None:
        self._say(f"{one_line(link.serial)}   {describe_progress(phase, left_s, iops)}")

    def _on_say(self, link: _Link, text: str) -> None:
        self._say(text)
