"""The simulator as a Backend: commands and loads on a virtual clock."""

import errno
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from ssdgate.analysis.mismatch import WrongData
from ssdgate.analysis.trace import Trace
from ssdgate.backends.base import Address
from ssdgate.backends.sim.ata import controller as ata_controller
from ssdgate.backends.sim.ata import smartctl
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.job_file import SimulatedJobFile
from ssdgate.backends.sim.nvme import controller as nvme_controller
from ssdgate.backends.sim.nvme.handlers import NAMESPACE
from ssdgate.backends.sim.parse import parse_spec
from ssdgate.backends.sim.queue import CommandQueue
from ssdgate.backends.sim.spec import BLOCK_SIZE
from ssdgate.backends.sim.spoil import Spoiler
from ssdgate.conditions import Condition
from ssdgate.errors import BenchError, DriveFailure, DriveLost, DriveVanished, Refused
from ssdgate.protocol.commands import AtaCommand, BlockRequest, Command, NvmeCommand, Reply, host_error
from ssdgate.protocol.nvme import status as nvme_status
from ssdgate.units import show
from ssdgate.workload.load import Progress, ResolvedWorkload, Running

_COMMAND_OVERHEAD_S = 10e-6
# Linux takes the drive's event a moment after the commit has completed, and then polls the drive.
_EVENT_S, _KERNEL_POLL_S = 15e-6, 0.1


class SimRunning:
    def __init__(self, device: Device, load: ResolvedWorkload, no_progress_s: float) -> None:
        self.started_s = device.now_s
        self._device = device
        self._flow = device.start_load(load)
        self._no_progress_s = no_progress_s

    @property
    def progress(self) -> Progress:
        builder = self._flow.builder
        done_bytes = round(builder.ios) * self._flow.load.block_size
        return Progress(builder.elapsed_s, done_bytes, builder.iops[-1] if builder.iops else None)

    def wait(self, seconds: float) -> bool:
        flow, name = self._flow, self._flow.load.name
        # In slices, so that a drive that stays silent is given up near the deadline.
        while seconds > 0 and not flow.ended:
            self._device.run_load(min(seconds, 1.0))
            seconds -= 1.0
            if flow.builder.longest_gap_s > self._no_progress_s:
                self.abort()
                raise DriveLost(f"{name}: no I/O completed for {show(self._no_progress_s, 's')}.")
        if flow.cut_off:
            raise DriveFailure(f"{name}: its I/O failed when the drive left its bus.")
        if flow.wrong:
            raise WrongData(name, flow.wrong)
        return flow.ended

    def snapshot(self) -> Trace:
        return self._flow.trace()

    def finish(self) -> Trace:
        self._flow.last_issue_s = min(self._flow.last_issue_s, self._flow.builder.elapsed_s)
        self.wait(float("inf"))
        return self.snapshot()

    def abort(self) -> None:
        if not self._flow.ended:
            self._device.drop_load()


class SimSwitch:
    def __init__(self, device: Device) -> None:
        self._device = device

    def off(self) -> None:
        self._device.supply.switch_off(self._device.now_s)

    def on(self) -> None:
        self._device.power_on()


class SimBackend:
    max_transfer_bytes = 2**20
    can_discard = True

    def __init__(self, device: Device, node: str) -> None:
        self._device = device
        self.own_switch = None if "no-switch" in device.quirks else SimSwitch(device)
        self._held_s = (0.0, 0.0)
        """From when and until when the kernel answers for the drive."""
        self._queue = CommandQueue(device, self.send)
        spec = device.spec
        self._spoiler = Spoiler(spec.spoil, lambda: device.counters)
        namespace = NAMESPACE if spec.interface == "nvme" else None
        self.address = Address(spec.serial, spec.interface, node, namespace, simulated=True)

    def bench(self) -> dict[str, object]:
        spec = self._device.spec
        settings = {"profile": spec.profile, "capacity": spec.capacity, "seed": spec.seed}
        settings |= {"speed": spec.speed} if spec.speed != 1 else {}
        settings |= {"fault": spec.fault} if spec.fault else {}
        settings |= {"quirk": "+".join(spec.quirk)} if spec.quirk else {}
        settings |= {"spoil": len(spec.spoil)} if spec.spoil else {}
        return {"kernel": None, "tools": {}, "link": f"simulated {spec.interface}", "settings": settings}

    def state(self) -> dict[str, str]:
        device = self._device
        return {"state": "hung" if device.hung else "live" if device.back_at_s is None else "gone"}

    def exchange(
        self, commands: Sequence[tuple[int, Command, float]], wait_s: float
    ) -> list[tuple[int, Reply]]:
        return self._queue.exchange(commands, wait_s)

    def events(self) -> list[int]:
        taken, self._device.async_events = self._device.async_events, []
        return taken

    def conditions(self) -> list[Condition]:
        slow = Condition("link", "the SATA link runs at 3 Gb/s, and the drive can do 6", "Check the port")
        return [slow] if "slow-link" in self._device.quirks else []

    def wait_until_live(self, steady_s: float, timeout_s: float) -> None:
        self._require_present("waiting for the drive")
        held_s = max(0.0, self._held_s[1] - self.now())
        self._device.sleep(min(held_s, timeout_s) + steady_s)
        if held_s > timeout_s:
            raise DriveLost(f"the drive hung: it was not ready within {show(timeout_s, 's')}.")

    @property
    def _is_held(self) -> bool:
        return self._held_s[0] <= self.now() < self._held_s[1]

    def rescan(self) -> None:
        """The simulated kernel keeps nothing."""

    def now(self) -> float:
        return self._device.now_s

    def sleep(self, seconds: float) -> None:
        self._device.idle(seconds)

    def send(self, command: Command, timeout_s: float) -> Reply:
        device = self._device
        quirk, activations = device.slot.quirk, device.activations
        reply = self._timed(
            command.name, partial(self._spoiler.answer, command, partial(self._answer, command)), timeout_s
        )
        flaw, device.slot.flaw = device.slot.flaw, ""
        if flaw and not reply.ok:
            return replace(reply, words=f"{reply.words} (the simulator says: {flaw.rstrip('.')})")
        if device.activations > activations and quirk == "activation-window":
            device.flash.stop_left_s += _KERNEL_POLL_S
            self._held_s = (self.now() + _EVENT_S, self.now() + device.flash.stop_left_s)
        if device.activations > activations and quirk == "adapter-ends-activation":
            error = host_error(errno.EIO, "the adapter gave status 0x08")
            return replace(error, start_s=reply.start_s, duration_s=reply.duration_s)
        return reply

    def request(self, request: BlockRequest, timeout_s: float) -> Reply:
        return self._timed(f"block-layer {request.operation}", lambda: self._serve(request), timeout_s)

    def reset(self, timeout_s: float) -> Reply:
        if self._is_held:
            return replace(host_error(errno.EBUSY), start_s=self.now())
        self._device.security.prepared = False
        with self._queue.interrupted():
            return self._timed("reset", self._device.reset, timeout_s)

    def is_listed(self) -> bool:
        # A PCIe port tells the kernel at once. A SATA drive is missed only when a command is sent.
        if self.address.interface == "nvme":
            self._device.has_power()
        return self._device.back_at_s is None

    def reattach(self, timeout_s: float) -> None:
        away_s = max(0.0, (self._device.back_at_s or 0) - self.now())
        self.sleep(min(away_s, timeout_s))
        if away_s > timeout_s:
            raise DriveLost(f"{self.address.serial} did not come back within {show(timeout_s, 's')}.")
        self._device.back_at_s = None
        self._queue.clear()

    def _require_present(self, name: str) -> None:
        if not self._device.has_power() or self._device.back_at_s is not None:
            raise DriveVanished(f"{name}: the drive has left its bus.")

    def _timed(self, name: str, act: Callable[[], Reply | None], timeout_s: float) -> Reply:
        self._require_present(name)
        start_s = self.now()
        self._device.sleep(_COMMAND_OVERHEAD_S)
        reply = None if self._device.hung else act()
        reply = Reply(True, "success") if reply is None else reply
        self._require_present(name)
        if self._device.hung:
            self.sleep(timeout_s)
        if self.now() - start_s > timeout_s:
            raise DriveLost(f"{name}: no answer within {show(timeout_s, 's')}.")
        return replace(reply, start_s=start_s, duration_s=self.now() - start_s)

    def _serve(self, request: BlockRequest) -> Reply | None:
        device, lba, blocks = self._device, request.offset // BLOCK_SIZE, request.length // BLOCK_SIZE
        misaligned = (request.offset | request.length) % device.lba_format.block_size
        if misaligned or lba < 0 or not device.holds(lba, blocks):
            return host_error(errno.EINVAL)
        device.security.prepared = False
        if device.refuses(writes=request.operation != "read"):
            return host_error(errno.EIO)
        if request.operation == "read" and device.media.first_unreadable(lba, blocks) is not None:
            device.counters.media_errors += 1
            return host_error(errno.EIO)
        if request.operation == "read":
            return Reply(True, "success", device.read(lba, blocks))
        if request.operation == "write":
            device.write(lba, request.payload)
        else:
            device.trim([(lba, blocks)], queued=True)
        return None

    def _answer(self, command: Command) -> Reply:
        if self._is_held:
            return nvme_status.reply(nvme_status.Status.HOST_PATH_ERROR)
        if isinstance(command, NvmeCommand) and self.address.interface == "nvme":
            return nvme_controller.answer(self._device, command)
        if isinstance(command, AtaCommand) and self.address.interface == "sata":
            return ata_controller.answer(self._device, command)
        return host_error(errno.ENOTTY)

    def smartctl(self, timeout_s: float) -> str:
        if self.address.interface != "sata":
            raise BenchError("smartctl is simulated for SATA only. Read the NVMe SMART log instead.")
        self._device.security.prepared = False
        self._timed("smartctl", lambda: None, timeout_s)
        self._device.smart_reads += 1
        return smartctl.report(self._device, self.address.node)

    def start(self, load: ResolvedWorkload, folder: Path, no_progress_s: float) -> Running:
        self._require_present(load.name)
        start = partial(SimRunning, self._device, no_progress_s=no_progress_s)
        return (
            SimulatedJobFile(self._device, load, start) if load.plan and load.plan.simulated else start(load)
        )

    def mounted(self, timeout_s: float) -> AbstractContextManager[None]:
        return nullcontext()

    def kernel_messages(self) -> Sequence[tuple[float, str]]:
        return tuple(self._device.kernel_log)

    def claim_namespace(self, namespace: int) -> None:
        if namespace != self.address.namespace:
            raise Refused(f"{self.address.node} has no namespace {namespace}. Leave the namespace out.")

    def close(self) -> None:
        self._device.drop_load()


def open_simulated(spec: str) -> SimBackend:
    """A new, empty drive for `sim:PROFILE[,OPTION=VALUE]...`."""
    return SimBackend(Device(parse_spec(spec)), spec)
