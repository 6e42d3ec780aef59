"""The vendor-neutral drive that a test works with."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

from ssdgate import units
from ssdgate.access.channel import Channel
from ssdgate.analysis.mismatch import Mismatch
from ssdgate.analysis.phases import joined
from ssdgate.analysis.trace import CommandSpan, Trace
from ssdgate.capabilities import COUNTERS, ERASE_METHODS, require_known
from ssdgate.drive import erasing, firmware
from ssdgate.drive.ata import Ata
from ssdgate.drive.block_layer import BlockLayer
from ssdgate.drive.file_system import MountedFiles
from ssdgate.drive.host import Host
from ssdgate.drive.job import Job
from ssdgate.drive.logs import Logs
from ssdgate.drive.nvme import Nvme
from ssdgate.drive.raw import Raw
from ssdgate.drive.read_back import read_back
from ssdgate.drive.settings import Settings
from ssdgate.drive.updater import Updater
from ssdgate.errors import DriveFailure, Refused, Unsupported
from ssdgate.health.snapshot import Health
from ssdgate.interfaces import self_test
from ssdgate.interfaces.base import Identity, Interface, Limits, split, trim_batches, whole_blocks
from ssdgate.policy import load
from ssdgate.policy.model import Policy
from ssdgate.protocol.commands import Effect
from ssdgate.protocol.log_entries import SelfTest
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.text import suggest
from ssdgate.units import Quantity
from ssdgate.workload.kinds import Fill, Idle, Region, Work
from ssdgate.workload.load import CHECKED_UNIT

_ALIGNMENT = 4096
_LONGEST_POLL_S = 5
_FILL_BLOCK = 128 * 1024


class Drive:
    """The drive under test. Plain numbers are seconds and bytes.

    Block counts start at 1, not at 0 as in NVMe. A transfer is split to fit the drive and the host.
    """

    def __init__(
        self,
        channel: Channel,
        interface: Interface,
        seed: str,
        policy: Policy | None = None,
        settings: Settings | None = None,
        host: Host | None = None,
    ) -> None:
        self._channel, self._interface, self._policy = channel, interface, policy or load.load()
        self._job: Job | None = None
        self._host = host or Host(channel, self._policy.host)
        self._settings = settings or Settings(channel, lambda: interface)
        self.raw = Raw(channel, interface, self.require, self._settings)
        self.nvme = Nvme(channel, interface, partial(self.require, "nvme"), self._settings)
        self.ata = Ata(channel, interface, partial(self.require, "sata"), self._settings)
        self.logs = Logs(channel, interface, self.require)
        self.block_layer = BlockLayer(channel, interface, self.require)
        self.random = random.Random(seed)
        """Seeded by the run's seed and the test's name, so that a failure can be repeated."""

    @property
    def identity(self) -> Identity:
        return self._interface.identity

    @property
    def capabilities(self) -> frozenset[str]:
        return self._interface.capabilities

    @property
    def limits(self) -> Limits:
        return self._interface.limits

    @property
    def block_size(self) -> int:
        return self.identity.block_size

    @property
    def capacity(self) -> int:
        return self.identity.blocks * self.block_size

    def identify(self) -> Identity:
        """Asks the drive afresh."""
        self._interface.identify()
        return self.identity

    def supports(self, capability: str) -> bool:
        """Whether the drive has a capability, such as "trim"."""
        require_known([capability])
        if capability in COUNTERS:
            return getattr(self.health(), COUNTERS[capability]) is not None
        return capability in self.capabilities

    def require(self, *capabilities: str) -> None:
        """Ends the test as `unsupported` unless the drive has them all."""
        for capability in capabilities:
            if not self.supports(capability):
                raise Unsupported(capability)

    def note(self, text: str) -> None:
        """Adds a remark to the test's record."""
        self._channel.evidence.note(text)

    def now(self) -> float:
        """The drive's clock, which the simulator runs faster than ours."""
        return self._channel.backend.now()

    def sleep(self, time: Quantity) -> None:
        """Waits on the drive's clock. A running workload continues."""
        until = self.now() + units.seconds(time)
        if self._job and not self._job.wait(time):
            return
        self._channel.fill_state.rested(until - self.now())
        while (left := until - self.now()) > 1e-6:
            self._channel.show_progress("idle", left, None)
            self._channel.backend.sleep(min(left, 1))

    def wait_until(self, condition: Callable[[], object], patience: Quantity) -> float:
        """Polls until `condition()` is true. Returns the seconds for which it was seen to be false.

        The result is more than `patience` if it never became true.
        """
        began, waited_s = self.now(), 0.0
        while waited_s <= units.seconds(patience):
            asked_s = self.now() - began
            if condition():
                break
            waited_s = asked_s
            self.sleep(min(_LONGEST_POLL_S, max(0.1, waited_s)))
        return waited_s

    def commands(self, since: float = 0.0) -> list[CommandSpan]:
        """The commands that this test has sent after the time `since`. Their times count from then."""
        return self._channel.evidence.sent_since(since)

    def expect_wear(self, percent: float) -> None:
        """Tells the SMART check that this test uses this much of the drive's endurance on purpose."""
        self._channel.evidence.planned_wear_percent = int(percent)

    def expect_throttling(self, events: int) -> None:
        """Tells the SMART check that this test has made the drive throttle this many times on purpose."""
        self._channel.evidence.planned_throttle_events = events

    def expect_media_errors(self, count: int) -> None:
        """Tells the SMART check that this test reads blocks that it has made unreadable, this many times."""
        self._channel.evidence.planned_media_errors += count

    def spread(self, count: int, blocks: int) -> list[Region]:
        """One region in each of `count` equal parts. The first begins the drive, and the last ends it."""
        total = self.identity.blocks
        if count < 2 or (part := total // count) <= blocks:
            raise Refused(f"{count} regions of {blocks} blocks do not fit. Give two or more that do.")
        inner = [index * part + self.random.randrange(part - blocks) for index in range(1, count - 1)]
        return [self.blocks(lba, blocks) for lba in (0, *inner, total - blocks)]

    def region(self, start: Quantity = 0, *, size: Quantity | None = None) -> Region:
        """By sizes or percentages, rounded down to 4 KiB. It is cut off at the drive's end."""
        step = max(_ALIGNMENT, self.block_size)
        offset = units.size(start, of=self.capacity) // step * step
        if offset >= self.capacity:
            raise Refused(f"a start of {start!r} is not within the drive. Give a percentage.")
        length = self.capacity if size is None else units.size(size, of=self.capacity)
        if offset + length < self.capacity:
            length = length // step * step or length
        return self.blocks(offset // self.block_size, min(length, self.capacity - offset) // self.block_size)

    def blocks(self, lba: int, count: int = 1) -> Region:
        """The region of `count` blocks that starts at `lba`."""
        if lba < 0 or count < 1 or lba + count > self.identity.blocks:
            raise Refused(
                f"{count} blocks at LBA {lba} are not within the drive's {self.identity.blocks}. "
                "Check the start and the size."
            )
        return Region(lba, count, self.block_size)

    def read(self, lba: int, blocks: int = 1) -> bytes:
        """A range past the end is sent as it is, for the drive to refuse."""
        self._require_addressable(lba, blocks)
        pieces = split(lba, blocks, self.limits.transfer_blocks)
        return b"".join(self._channel.send(self._interface.read(*piece)).data for piece in pieces)

    def write(self, lba: int, data: bytes, *, fua: bool = False) -> None:
        """Writes whole blocks with passthrough commands. `fua` sets Force Unit Access."""
        blocks = whole_blocks(data, self.block_size)
        self._require_addressable(lba, blocks)
        if fua:
            self.require("fua")
        for first, count in split(lba, blocks, self.limits.transfer_blocks):
            at = (first - lba) * self.block_size
            piece = bytes(data[at : at + count * self.block_size])
            self._channel.send(self._interface.write(first, piece, fua))
            self._channel.evidence.written_bytes += count * self.block_size

    def _require_addressable(self, lba: int, blocks: int) -> None:
        if lba < 0 or blocks < 1 or lba + blocks > 2**48:
            raise Refused(f"cannot address {blocks} blocks at LBA {lba}. Give one or more, from LBA 0 up.")

    def flush(self) -> float:
        """Sends Flush, or FLUSH CACHE on SATA. Returns the seconds that the drive took."""
        return self._channel.send(self._interface.flush()).duration_s

    def trim(self, *regions: Region) -> float:
        """Returns the seconds that the drive took."""
        self.require("trim")
        if not regions or not all(isinstance(region, Region) for region in regions):
            raise Refused(
                "trim takes regions: drive.region(...), drive.blocks(...), or drive.region() for all."
            )
        ranges = ((region.lba, region.blocks) for region in regions)
        batches = trim_batches(ranges, self.limits, self.identity.trim_unit_blocks)
        deadline = self._channel.deadlines.trim
        with self._channel.fill_state.explaining():
            seconds = sum(
                self._channel.send(self._interface.trim(batch), deadline).duration_s for batch in batches
            )
        self._channel.fill_state.trimmed(regions, self.capacity)
        return seconds

    def write_zeroes(self, region: Region, *, deallocate: bool = False) -> float:
        """Returns the seconds that the drive took."""
        self.require("write-zeroes")
        nsid = self.identity.namespace or 1
        pieces = split(region.lba, region.blocks, self.limits.zeroes_blocks)
        commands = (nvme.write_zeroes(nsid, *piece, deallocate=deallocate) for piece in pieces)
        return sum(self._channel.send(command).duration_s for command in commands)

    def erase(self, method: str | None = None) -> float:
        """By the method named, or as preconditioning does. Returns the seconds that it took."""
        if method is not None and method not in ERASE_METHODS:
            raise Refused(f"unknown erase method {method!r}. {suggest(method, ERASE_METHODS, 'methods')}")
        if self._job:
            raise Refused("a drive cannot be erased while a workload runs. End the workload first.")
        channel, chosen = self._channel, method or self._policy.erase.preparation
        methods = erasing.preparations(channel, self._interface, chosen)
        self.require(*methods or ["erase"])
        return erasing.by_first_that_works(channel, methods, self._erase_by)

    @property
    def erase_method(self) -> str | None:
        """How this test last erased the drive, in words."""
        return self._channel.evidence.erase_method

    def _erase_by(self, method: str) -> float:
        channel, began = self._channel, self.now()
        channel.guard.require(erasing.effect_of(method))
        if method == erasing.TRIM:
            channel.show_progress("erase", None, None)
            channel.confirm_serial()
            self.trim(self.region())
            channel.evidence.erase_method = "whole-drive TRIM, standing in for a secure erase"
        else:
            channel.evidence.erase_method = self._interface.erase(method)
        if method != "sanitize-overwrite":  # which leaves every block written
            channel.fill_state.erased()
        return self.now() - began

    def reset(self) -> float:
        """Resets the controller or the link, and identifies the drive again. Returns the seconds."""
        seconds = self._channel.reset()
        self.identify()
        return seconds

    def update_firmware(self, image: firmware.Image | str | Path) -> firmware.Update:
        """Downloads and activates it, with the reset or power cycle that it needs, and identifies afresh."""
        self.require("firmware-update")
        if not isinstance(image, firmware.Image):
            image = firmware.Image.read(image)
        return Updater(self._channel, self._interface, image, self._policy.firmware).download().activate()

    def self_test(self, *, extended: bool = False) -> SelfTest:
        """Waits for the result: `passed`, which is None for an aborted test, and `words`."""
        self.require("self-test")
        return self_test.run(self._channel, self._interface, extended=extended)

    def write_cache(self) -> bool:
        """Whether a volatile write cache is on."""
        return self.supports("write-cache") and self._interface.write_cache()

    def set_write_cache(self, on: bool) -> None:
        """Until the test ends. A drive without a cache has it off already."""
        if self.write_cache() == on:
            return
        self.require("write-cache")
        self._settings.send(self._interface.set_write_cache(on))
        self._channel.backend.rescan()  # or the kernel may go on dropping flushes
        if self.write_cache() != on:
            raise DriveFailure(
                f"the drive accepted the command, but its write cache is still {'off' if on else 'on'}"
            )

    def fill(self, region: Region | None = None) -> Trace | None:
        """Writes every block once, sequentially. This is preconditioning: it is recorded, not judged.

        Returns its trace, unless the region is under 128 KiB.
        """
        region = region or self.region()
        unit, fill_state = max(CHECKED_UNIT, self.block_size), self._channel.fill_state
        tail = region.size % _FILL_BLOCK
        most = Fill(_FILL_BLOCK, span=region, name="fill")
        trace = self.run(most, judged=False) if region.size > tail else None
        end, rest = region.lba + region.blocks, tail % unit
        with fill_state.explaining() if region.size > tail else nullcontext():
            if tail > rest:
                span = self.blocks(end - tail // self.block_size, tail // self.block_size)
                self.run(Fill(unit, span=span, name="end of the fill"), judged=False)
            if rest:
                self.write(end - rest // self.block_size, self.random.randbytes(rest))
                fill_state.has_headers &= end == self.identity.blocks
        return trace

    def read_back(self) -> list[Mismatch]:
        """Reads the whole drive once, and returns the wrong blocks. The drive must be `aged`.

        It finds a block that is damaged, lost or misplaced, but not one that holds its own older data.
        """
        state = self._channel.fill_state
        if state.state not in ("filled", "used") or not state.has_headers or state.holes or state.stamps:
            raise Refused(
                'not every block can be checked. Mark the test drive_state("aged"), and read first.'
            )
        return read_back(self.run, self._channel, self.region())

    def health(self) -> Health:
        """Reads the SMART data now."""
        return self._interface.health("latest")

    def run(self, workload: Work, *phases: Work | Idle, judged: bool = True) -> Trace:
        """Several phases run one after another, and give one trace. The record has each by itself."""
        if isinstance(workload, Idle):
            raise Refused("a run begins with a workload. To wait first, call drive.sleep.")
        traces = []
        for phase in (workload, *phases):
            if isinstance(phase, Idle):
                self.sleep(phase.time)
                continue
            with self._started(phase, judged, open_ended=False) as job:
                job.wait()
            traces.append((job.started, job.trace))
        return traces[0][1] if len(traces) == 1 else joined(traces)

    @contextmanager
    def file_system(self) -> Iterator[MountedFiles]:
        """A fresh ext4 with discard, which no other process sees and which cannot outlive the run."""
        channel = self._channel
        channel.guard.require(Effect.DESTRUCTIVE)
        channel.confirm_serial()
        channel.changes += 1
        was_filled = channel.fill_state.state == "filled"
        channel.fill_state.forget()
        mounting = channel.backend.mounted
        with (
            channel.watching(),
            mounting(channel.deadlines.trim) as root,
            MountedFiles(self, channel, root) as files,
        ):
            yield files
        channel.fill_state.forget()
        if was_filled and files.deleted_bytes <= self.capacity / 20:
            channel.fill_state.state = "written"
        channel.confirm_serial()

    @contextmanager
    def running(self, workload: Work, *, judged: bool = True) -> Iterator[Job]:
        """Runs beside the block. Leaving it stops the workload, or waits for one that has an end."""
        with self._started(workload, judged, open_ended=True) as job:
            yield job
            if self._channel.evidence.loads[-1].load.has_end:
                job.wait()
            job.stop()

    @contextmanager
    def _started(self, workload: Work, judged: bool, *, open_ended: bool) -> Iterator[Job]:
        if not isinstance(workload, Work):
            raise Refused(f"{workload!r} is not a workload. Pass one such as RandomWrite('4 KiB').")
        if self._job:
            raise Refused("one workload runs at a time: the kernel's counters cannot tell two apart.")
        load = workload.resolve(self.region(), self.random.getrandbits(31), open_ended=open_ended)
        load = self._host.made(load)
        for note in (
            load.plan.notes_on(simulated=self._channel.backend.address.simulated) if load.plan else ()
        ):
            self.note(note)
        ran = self._channel.evidence.new_load(load, judged and not load.verify, self.now())
        fill_state = self._channel.fill_state
        try:
            with Job(self._channel, ran, self._policy.host.sample_every) as self._job:
                yield self._job
            trace = self._job.trace
            fill_state.ran(load, trace.written_bytes, trace.duration_s, self.capacity)
        except BaseException:
            fill_state.forget()
            raise
        finally:
            self._job = None
