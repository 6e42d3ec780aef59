"""A real drive, through the Linux kernel."""

import errno
import math
import os
import platform
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ssdgate import tools
from ssdgate.analysis.attribution import Span
from ssdgate.backends.base import Address, InterfaceName
from ssdgate.backends.linux import choose_disk, claims, host_checks, sysfs
from ssdgate.backends.linux.cpus import cores_near
from ssdgate.backends.linux.events import Events
from ssdgate.backends.linux.ext4 import Ext4
from ssdgate.backends.linux.kernel_log import KernelLog
from ssdgate.backends.linux.port_scanner import PortScanner
from ssdgate.backends.linux.rpc import Child
from ssdgate.backends.linux.sysfs import Disk
from ssdgate.conditions import Condition
from ssdgate.errors import BenchError, DriveLost, DriveVanished, Forbidden, Refused
from ssdgate.fio.job import IO_URING_OPTIONS
from ssdgate.fio.job_files.host import require_runnable
from ssdgate.fio.run import FioRun
from ssdgate.health import smartctl
from ssdgate.health.kernel import is_recovery
from ssdgate.protocol.commands import BlockRequest, Command, NvmeCommand, Reply, host_error
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES
from ssdgate.units import show
from ssdgate.workload.load import ResolvedWorkload, Running

_OPEN_DEADLINE_S = 60.0
# Time for the kernel to report its own timeout, before the child is given up.
_GRACE_S = 5.0
_REATTACH_POLL_S = 0.1
# The kernel lists a disk a moment before it opens.
_SETTLE_S = 3.0
# The kernel counts in ticks, so its timeout may come a little early.
_LATE_ENOUGH = 0.95
_LIVE_POLL_S = 0.004
# The kernel scans the namespaces once a controller is live again, and does not tell when it has finished.
_NAMESPACE_SCAN_S = 0.2
# The host's turn between a command and the wait that follows it.
_TURN_S = 0.25
_CAPABILITIES = {"nvme": {"CAP_SYS_ADMIN": 21}, "sata": {"CAP_SYS_ADMIN": 21, "CAP_SYS_RAWIO": 17}}
_PAGE = 4096
_SAME_SPAN_S = 0.01


def _require_privileges(interface: InterfaceName) -> None:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    for name, bit in _CAPABILITIES[interface].items():
        if not int(status["CapEff"], 16) >> bit & 1:
            raise Refused(f"passthrough commands need root ({name}). Run with sudo.")


def _hung(what: str, timeout_s: float) -> DriveLost:
    return DriveLost(f"the drive hung: no answer to {what!r} within {show(timeout_s, 's')}")


def _outcome_unknown(reply: Reply, why: str) -> Reply:
    unknown = host_error(errno.EIO, f"{why} ({reply.words.removeprefix('host error: ')})")
    return replace(unknown, start_s=reply.start_s, duration_s=reply.duration_s)


def _unless_cancelled(reply: Reply) -> Reply:
    if reply.errno in (errno.EINTR, errno.ETIMEDOUT):
        return _outcome_unknown(reply, "the command was cancelled before its deadline")
    return reply


class LinuxBackend:
    """Holds the serial number's lock until closed; with `exclusive`, the drive too."""

    own_switch = None

    def __init__(self, disk: Disk, *, exclusive: bool, transport: str | None = None) -> None:
        _require_privileges(disk.interface)
        self._version = cache(tools.version)
        self._exclusive = exclusive
        self._transport = transport if disk.interface == "nvme" else "sgutils"
        self.command_spans: list[Span] = []
        self._events: Events | None = None
        with ExitStack() as self._held:
            self._held.callback(os.close, claims.lock_serial(disk.serial))
            self._log = self._held.enter_context(closing(KernelLog(disk.log_names)))
            self._log.set_clock()
            self._attach(disk, again=False)
            self._held = self._held.pop_all()

    def _attach(self, disk: Disk, *, again: bool) -> None:
        self._disk, self.counters = disk, disk.paths
        by_size = int(disk.queue("max_hw_sectors_kb") or 128) * 1024
        by_segments = int(disk.queue("max_segments") or 32) * _PAGE
        self.max_transfer_bytes = min(by_size, by_segments, 2**20)  # sg_raw replays no more than 1 MiB
        self._claimed: set[int] = set()
        self._queued: dict[int, tuple[str, float]] = {}
        self.address = Address(disk.serial, disk.interface, disk.node, disk.namespace)
        self._child = self._held.enter_context(closing(Child("ssdgate.backends.linux.io_process")))
        self._tools: dict[str, str] = self._child.call(_OPEN_DEADLINE_S, "load_transport", self._transport)
        self.path = self._open(disk, "open", self._exclusive)
        if disk.namespace and self._child.call(_OPEN_DEADLINE_S, "namespace") != disk.namespace:
            raise Refused(f"{disk.node} changed while it was being opened. Run again.")
        if self._exclusive:
            self._require_sole_user(disk, own_children=again, read_labels=not again)

    def _require_sole_user(self, disk: Disk, *, own_children: bool, read_labels: bool) -> None:
        ways = claims.ways(disk) if read_labels else replace(claims.ways(disk), starts=())
        try:
            user = self._child.call(
                _OPEN_DEADLINE_S, "other_user", ways, os.getpid() if own_children else None
            )
        except TimeoutError:
            raise Forbidden(
                f"cannot tell whether {disk.node} is in use: the look at its users did not end. "
                "Check that the drive and all network file systems answer."
            ) from None
        if user:
            raise claims.used_by(disk, user)

    def _find(self, disks: Sequence[Disk]) -> Disk | None:
        wanted = self.address.serial, self.address.namespace
        found = (disk for disk in disks if (disk.serial, disk.namespace) == wanted and disk.present)
        return next(found, None)

    def is_listed(self) -> bool:
        return self._find(sysfs.disks()) is not None

    def reattach(self, timeout_s: float) -> None:
        self._child.close()
        give_up, settled_s = self.now() + timeout_s, math.inf
        with closing(PortScanner(self._disk, timeout_s)) as scanner:
            while self.now() < give_up:
                disks = sysfs.disks()
                if (disk := self._find(disks)) and os.path.exists(disk.node):
                    settled_s = min(settled_s, self.now() + _SETTLE_S)
                    if self._take_back(disk, disks, last_try=self.now() >= settled_s):
                        return
                else:
                    scanner.scan_if_due()
                time.sleep(_REATTACH_POLL_S)
        absent = f"did not come back within {show(timeout_s, 's')}"
        if self._disk.ata_port and (condition := host_checks.link_power_management(self._disk)):
            raise BenchError(f"the drive {absent}, and the host may be why: {condition}")
        raise DriveLost(f"the drive vanished, and {absent}")

    def _take_back(self, disk: Disk, among: Sequence[Disk], last_try: bool) -> bool:
        try:
            choose_disk.require_own_serial(disk, among)
            self._attach(disk, again=True)
        except Refused as refusal:
            self._child.close()
            if not last_try:
                return False
            blamed = BenchError if isinstance(refusal, Forbidden) else DriveLost
            raise blamed(f"the drive came back, and cannot be used: {refusal}") from None
        self._log.watch(disk.log_names)
        return True

    def _open(self, disk: Disk, method: str, *arguments: object) -> str:
        try:
            return str(self._child.call(_OPEN_DEADLINE_S, method, disk.node, disk.device_number, *arguments))
        except TimeoutError:
            raise DriveLost(f"the drive hung: {disk.node} did not open") from None
        except OSError as error:
            if error.errno == errno.EBUSY:
                raise claims.in_use(disk) from None
            raise Refused(f"cannot open {disk.node}: {error.strerror}. Check it and your rights.") from None

    def claim_namespace(self, namespace: int) -> None:
        for disk in sysfs.disks():
            is_it = disk.owner == self._disk.owner and disk.namespace == namespace
            if is_it and namespace not in self._claimed:
                self._open(disk, "claim")
                self._require_sole_user(disk, own_children=True, read_labels=True)
                self._claimed.add(namespace)

    def bench(self) -> dict[str, object]:
        versions = {}
        for program in host_checks.programs(self._disk):
            with suppress(Refused):  # `conditions` tells of it
                versions[program] = self._version(program)
        return {
            "kernel": platform.release(),
            "tools": self._tools | versions,
            "link": self._disk.link(),
            "settings": self._disk.settings(),
        }

    def cores(self) -> list[int]:
        return cores_near(self._disk.controllers[0] if self._disk.interface == "nvme" else self._disk.folder)

    def has_io_uring(self) -> bool:
        return tools.fio_runs({"ioengine": "io_uring", **IO_URING_OPTIONS})

    def require_runnable(self, load: ResolvedWorkload) -> None:
        require_runnable(load, [folder / "queue" for folder in self.counters])

    def state(self) -> dict[str, str]:
        return self._disk.state()

    def conditions(self) -> list[Condition]:
        return host_checks.conditions(self._disk, self._version)

    def wait_until_live(self, steady_s: float, timeout_s: float) -> None:
        began = live_since = self.now()
        answered = self.command_spans[-1][1] if self.command_spans else -math.inf
        seen_live = answered if began - answered < _TURN_S else began
        while True:
            self.require_present()
            if not self._disk.live:
                try:
                    self._wait_while_held(began + timeout_s, timeout_s)
                finally:
                    # The kernel does not count the I/O that it holds back, yet the drive is why it waits.
                    self.command_spans.append((seen_live, live_since := self.now()))
                steady_s = max(steady_s, self._scan_s)
            seen_live = self.now()
            if seen_live - live_since >= steady_s:
                return
            time.sleep(_LIVE_POLL_S)

    @property
    def _scan_s(self) -> float:
        return _NAMESPACE_SCAN_S if self._disk.interface == "nvme" else 0.0

    def _wait_while_held(self, give_up: float, timeout_s: float) -> None:
        while self.now() < give_up:
            time.sleep(_LIVE_POLL_S)
            self.require_present()
            if self._disk.live:
                return
        limit = show(timeout_s, "s")
        if self._disk.host_recovers and not self._disk.ata_port:
            raise BenchError(f"the adapter was still recovering after {limit}. Check all drives on it.")
        raise DriveLost(f"the drive hung: the kernel did not get it ready within {limit}")

    def rescan(self) -> None:
        self.require_present()
        if self._disk.interface == "nvme":
            return
        triggers = [(f"{self._disk.owner}/rescan", "1")]
        # libata may give a locked drive no size, and asks again only when it resets the link.
        if not self._disk.size and (reset := self._disk.reset_trigger()):
            triggers.insert(0, reset)
        for trigger in triggers:
            if not (reply := self._ask("rescan", _OPEN_DEADLINE_S, "trigger", trigger)).ok:
                raise BenchError(f"cannot write to {trigger[0]}: {reply.words}. Mount sysfs for writing.")

    def rescan_namespaces(self, block_size: int) -> None:
        """Linux does so by itself only where the drive's effects log or an event tells it to."""
        for controller in self._disk.controllers:
            self._ask("rescan", _OPEN_DEADLINE_S, "trigger", (f"{controller}/rescan_controller", "1"))
        give_up = self.now() + _SETTLE_S
        time.sleep(_NAMESPACE_SCAN_S)
        while self._disk.size and self.block_size != block_size and self.now() < give_up:
            time.sleep(_REATTACH_POLL_S)
        self.require_present()

    @property
    def max_depth(self) -> int:
        return int(sysfs.attribute(self._disk.owner / "queue_depth") or self._disk.queue("nr_requests") or 1)

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def require_present(self) -> None:
        if not self._disk.present:
            raise DriveVanished(f"the drive vanished: the kernel has dropped {self._disk.node}")

    def send(self, command: Command, timeout_s: float) -> Reply:
        # Linux 6.1 refuses it too, but then never ends its next reset.
        if getattr(command, "metadata", b"") and sysfs.attribute(
            self._disk.paths[0] / "integrity/format"
        ) in ("", "none"):
            refusal = host_error(errno.EINVAL, "Linux carries no metadata buffer for this LBA format")
            return replace(refusal, start_s=self.now())
        ask = partial(self._ask, command.name, timeout_s)
        if (
            isinstance(command, NvmeCommand)
            and not command.admin
            and (it := self._other_namespace(command.nsid))
        ):
            return _unless_cancelled(ask("send_to", it.node, it.device_number, command, timeout_s))
        return _unless_cancelled(ask("send", command, timeout_s))

    def _other_namespace(self, nsid: int) -> Disk | None:
        """One that has just been attached takes a moment to appear."""
        give_up = self.now() + _SETTLE_S
        while nsid not in (0, self._disk.namespace, ALL_NAMESPACES) and self.now() < give_up:
            for disk in sysfs.disks():
                if (disk.owner, disk.namespace) == (self._disk.owner, nsid) and os.path.exists(disk.node):
                    return disk
            time.sleep(_REATTACH_POLL_S)
        return None

    def events(self) -> list[int]:
        """It listens from the first call on."""
        try:
            self._events = self._events or self._held.enter_context(closing(Events()))
            return list(self._events.take([each.name for each in self._disk.controllers]))
        except OSError as error:
            raise BenchError(f"the kernel's uevents cannot be read: {error.strerror}") from None

    @property
    def journals(self) -> Path:
        """Not among the locks, where every user may write."""
        return claims.LOCKS.with_name("ssdgate")

    @property
    def block_size(self) -> int:
        return int(self._disk.queue("logical_block_size") or 512)

    def exchange(
        self, commands: Sequence[tuple[int, Command, float]], wait_s: float
    ) -> Iterator[tuple[int, Reply]]:
        self._queued |= {tag: (command.name, timeout_s) for tag, command, timeout_s in commands}
        began = self.now()
        try:
            replies = self._child.call(wait_s + _GRACE_S, "exchange", commands, wait_s)
        except TimeoutError:
            raise _hung(*next(iter(self._queued.values()))) from None
        finally:
            if self.command_spans and began - self.command_spans[-1][1] < _SAME_SPAN_S:
                began = self.command_spans.pop()[0]
            self.command_spans.append((began, self.now()))
        # Judging a failure may raise, and the model must still learn what was acknowledged.
        for tag, reply in sorted(replies, key=lambda pair: not pair[1].ok):
            asked = self._queued.pop(tag)
            yield tag, reply if reply.ok else _unless_cancelled(self._judged(*asked, reply))

    @property
    def can_discard(self) -> bool:
        return self._disk.queue("discard_max_bytes") not in ("", "0")

    def _require_size(self) -> None:
        if self._disk.interface == "nvme" and self._disk.present and not self._disk.size:
            raise BenchError(str(host_checks.NO_SIZE))

    def request(self, request: BlockRequest, timeout_s: float) -> Reply:
        self._require_size()
        reply = self._ask(request.operation, timeout_s, "request", request)
        if reply.errno == errno.ETIMEDOUT:  # the block layer has a deadline of its own
            raise _hung(request.operation, reply.duration_s)
        return reply

    def reset(self, timeout_s: float) -> Reply:
        trigger = self._disk.reset_trigger()
        reply = self._ask("reset", timeout_s, *(("trigger", trigger) if trigger else ("reset_scsi_device",)))
        # Over a network, the kernel may say this and go on connecting.
        if not reply.ok and reply.errno != errno.ENETRESET:
            return reply
        asked = len(self.command_spans)
        self.wait_until_live(self._scan_s, timeout_s - reply.duration_s)
        waited_s = sum(end - start for start, end in self.command_spans[asked:])
        return Reply(True, "success", start_s=reply.start_s, duration_s=reply.duration_s + waited_s)

    def _ask(self, what: str, timeout_s: float, method: str, *arguments: object) -> Reply:
        sent = self.now()
        try:
            reply: Reply = self._child.call(timeout_s + _GRACE_S, method, *arguments)
        except TimeoutError:
            self.command_spans.append((sent, self.now()))
            raise _hung(what, timeout_s) from None
        self.command_spans.append((reply.start_s, reply.start_s + reply.duration_s))
        return reply if reply.ok else self._judged(what, timeout_s, reply)

    def _judged(self, what: str, timeout_s: float, reply: Reply) -> Reply:
        """Of a failed command: raises if the drive has vanished or hung."""
        self.require_present()
        if reply.errno in (errno.ENODEV, errno.ENXIO):
            # The kernel drops a drive a moment after its adapter has lost it.
            give_up = self.now() + _SETTLE_S
            while self.now() < give_up:
                time.sleep(_REATTACH_POLL_S)
                self.require_present()
            return _outcome_unknown(reply, "the drive is listed, but the command did not reach it")
        if reply.errno != errno.EAGAIN and reply.duration_s >= timeout_s * _LATE_ENOUGH:
            raise _hung(what, timeout_s)
        return reply

    def smartctl(self, timeout_s: float) -> str:
        sent = self.now()
        line = [tools.locate("smartctl"), *smartctl.ARGUMENTS, self.path]
        try:
            output = tools.run(line, timeout_s)
        except TimeoutError:
            raise DriveLost(f"the drive hung: no answer to smartctl within {show(timeout_s, 's')}") from None
        except OSError as error:
            raise BenchError(f"smartctl does not run: {error.strerror}. Install it again.") from None
        finally:
            self.command_spans.append((sent, self.now()))
        self.require_present()
        return output.stdout.decode(errors="replace")

    def start(self, load: ResolvedWorkload, folder: Path, no_progress_s: float) -> Running:
        self.require_present()
        self._require_size()
        self.command_spans.clear()
        self._log.set_clock()
        return FioRun(load, self, folder, no_progress_s)

    @contextmanager
    def mounted(self, timeout_s: float) -> Iterator[Ext4]:
        self._child.call(_OPEN_DEADLINE_S, "reopen", False, 0)
        try:
            with closing(Ext4(self.path, self.counters, timeout_s)) as files:
                yield files
        finally:
            try:
                # The unmount may still be waiting for discards.
                self._child.call(timeout_s + _GRACE_S, "reopen", True, timeout_s)
            except OSError as error:
                raise DriveLost(f"the drive was not free again after its file system: {error}") from None

    def kernel_messages(self) -> Sequence[tuple[float, str]]:
        return self._log.messages()

    def recovery_times(self) -> Sequence[float]:
        return [time_s for time_s, line in self._log.messages() if is_recovery(line)]

    def close(self) -> None:
        self._held.close()


def open_linux(name: str, *, exclusive: bool = True, transport: str | None = None) -> LinuxBackend:
    return LinuxBackend(choose_disk.select(name, sysfs.disks()), exclusive=exclusive, transport=transport)
