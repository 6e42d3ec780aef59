"""One simulated drive, whatever its interface: its clock, its state and the load that it runs."""

import hashlib
import math
from dataclasses import dataclass, replace
from typing import Literal

from ssdgate.backends.sim.active_faults import Faults
from ssdgate.backends.sim.ata.security import Security
from ssdgate.backends.sim.counters import Counters
from ssdgate.backends.sim.firmware import Slots
from ssdgate.backends.sim.flash import Flash
from ssdgate.backends.sim.flow import READ_LATENCY_S, WRITE_LATENCY_S, Flow
from ssdgate.backends.sim.heat import THERMAL_FEATURE, Heat
from ssdgate.backends.sim.lba_format import LbaFormat
from ssdgate.backends.sim.media import Media
from ssdgate.backends.sim.power import Cache, Supply
from ssdgate.backends.sim.profiles import PROFILES, Profile
from ssdgate.backends.sim.spec import BLOCK_SIZE, Spec
from ssdgate.errors import BenchError, DriveFailure
from ssdgate.protocol.commands import Range
from ssdgate.workload.load import ResolvedWorkload

State = Literal["none", "running", "passed", "failed", "aborted"]

ZEROES = bytes(4)
EXTENDED_SELF_TEST_S = 600
_LINK_BYTES_PER_S = {"nvme": 3500e6, "sata": 530e6}
_ERASE_S, _SANITIZE_S, _FLUSH_S, _RESET_S = 2.0, 10.0, 0.5e-3, 0.5
_OVERWRITE_BYTES_PER_S = 1000e6
_RESUME_S, _BLOCKING_LOG_S, _SLOW_FLUSH_S = 1e-3, 0.3, 3.0
_DEEP_SLEEP_AFTER_S, _SLOW_WAKE_S = 10.0, 0.8
_AWAY_S = {"never-returns": math.inf, "leaves-bus": 5.0}
_RATED_CYCLES, _POOR_CYCLES = 3000, 60
_CUT_LINES = {"nvme": "nvme nvme0: controller is down; will reset", "sata": "ata1: SATA link down"}
_SHUTDOWN_LINES = {"nvme": (), "sata": ("sd 0:0:0:0: [sda] Stopping disk", "ata1: SATA link down")}
_RESET_LINES = {"nvme": "nvme nvme0: resetting controller", "sata": "ata1: hard resetting link"}


@dataclass
class Task:
    """Work that the drive does in the background: a sanitize or a self-test."""

    code: int = 0
    """The command's own word for it, which its log repeats."""
    start_s: float = 0.0
    length_s: float = 1.0
    result: State = "none"
    stops_at: float = 1.0
    may_be_cleared: bool = True
    """Of a sanitize: its failure ends on request, and not only with another sanitize."""
    aborted_by: str = ""
    """Of a self-test: "command", "reset", "erase" or "sanitize"."""

    def progress(self, now_s: float) -> float:
        return min((now_s - self.start_s) / self.length_s, self.stops_at)

    def state(self, now_s: float) -> State:
        if now_s < self.start_s:
            return "none"
        return "running" if self.result in ("passed", "failed") and self.progress(now_s) < 1 else self.result

    def abort(self, now_s: float, by: str) -> None:
        if self.state(now_s) == "running":
            self.result, self.aborted_by = "aborted", by


class Device:
    """Each command takes its time on the virtual clock, and the load runs on meanwhile.

    Addresses and counts are in sectors of 512 bytes, whatever the LBA format.
    """

    def __init__(self, spec: Spec) -> None:
        self.spec, self.faults, self.quirks = spec, Faults({spec.fault}), spec.quirks
        self.profile = replace(PROFILES[spec.profile], speed=spec.speed)
        self.now_s = 0.0
        self.counters, self.security = Counters(self.faults, spec.quirks), Security(spec.quirks)
        self.sanitize = Task()
        if "sanitizing" in self.quirks:
            self.sanitize = Task(2, -60, 600, "passed")
        if "sanitize-failed" in self.quirks:
            self.sanitize = Task(2, -60, 1, "failed")
        self.self_tests: list[Task] = []
        self.short_self_test_s = 900 if "long-self-test" in self.quirks else 60
        self.features: dict[int, int] = {}
        """Those that change nothing but what the drive reports."""
        self.command_states: dict[type, object] = {}
        self.async_events: list[int] = []
        self.activations = self.smart_reads = 0
        self.unit_attention = False
        self.writes_at_s = -math.inf
        self.write_cache = True
        self.hung = False
        self.slot = Slots(spec, self.faults)
        self.back_at_s: float | None = None
        """Set once the drive has left its bus, until the host has found it again."""
        self.kernel_log: list[tuple[float, str]] = []
        self.flash = Flash(self.profile, spec.capacity, spec.seed, self.faults)
        self._heat = Heat(self.faults)
        self._link_bytes_per_s = _LINK_BYTES_PER_S[spec.interface]
        self._id_changes = 0
        self._worn_percent = self._programmed_bytes = 0.0
        """Under the earlier firmware."""
        self._last_busy_s = 0.0
        self.media = Media(spec, self.faults)
        self.lba_format = LbaFormat(2 if "metadata" in self.quirks else 0)
        self.cache, self.supply = Cache(self.media, spec, self.faults), Supply(spec, self.faults)
        self._last_written_lba: int | None = None
        self._flow: Flow | None = None
        self._stored_writes = 0

    def notify(self, event: str) -> None:
        """Calls `on_EVENT(device)` of each module's state that has it."""
        for state in list(self.command_states.values()):
            if listener := getattr(state, f"on_{event}", None):
                listener(self)

    @property
    def power_on_hours(self) -> int:
        return int(self.now_s // 3600)

    @property
    def _erase_delay_s(self) -> float:
        return 15 * 60 if "erase-slow" in self.faults else 0

    @property
    def _flash_wear_percent(self) -> float:
        # Small drives exist to keep tests short, and one test would wear them out.
        rated_bytes = _RATED_CYCLES * max(self.spec.capacity, Spec.capacity)
        if "wears-fast" in self.faults:
            rated_bytes = _POOR_CYCLES * self.spec.capacity
        return self._worn_percent + 100 * (self.flash.programmed_bytes - self._programmed_bytes) / rated_bytes

    @property
    def wear_percent(self) -> int:
        return min(255, int(self._flash_wear_percent) + self.counters.extra_wear_percent)

    @property
    def unique_id(self) -> bytes:
        return hashlib.shake_128(f"{self.spec.serial} {self._id_changes}".encode()).digest(16)

    @property
    def read_only(self) -> bool:
        return "erase-refuses-writes" in self.media.since_erase

    @property
    def sanitize_state(self) -> State:
        return self.sanitize.state(self.now_s)

    @property
    def self_test(self) -> Task:
        """The latest that has begun."""
        return next((test for test in reversed(self.self_tests) if test.start_s <= self.now_s), Task())

    @property
    def ended_self_tests(self) -> list[Task]:
        return [test for test in self.self_tests if test.state(self.now_s) not in ("none", "running")]

    def refuses(self, *, writes: bool) -> bool:
        barred = self.security.locked or self.sanitize_state in ("running", "failed")
        return barred or (writes and self.read_only)

    def holds(self, lba: int, blocks: int, *, reading: bool = False) -> bool:
        return lba + blocks <= self.spec.blocks or (reading and "reads-past-end" in self.faults)

    def sleep(self, seconds: float) -> None:
        idle_s = max(0.0, seconds - self.run_load(seconds))
        self.flash.rest(idle_s, collects="no-idle-cleaning" not in self.faults)
        self.now_s += idle_s
        self._warm(idle_s, busy=False)

    def _warm(self, seconds: float, *, busy: bool) -> None:
        self._heat.advance(seconds, busy, self.features.get(THERMAL_FEATURE, 0), self.counters)
        if "throttle-stalls" in self.faults and busy and self._heat.speed < 1 and self.now_s % 10 < seconds:
            self.flash.stop_left_s += 2

    def idle(self, seconds: float) -> None:
        """The host sends no command meanwhile."""
        self.sleep(seconds)
        for bug in self.media.bugs:
            bug.idle(seconds)

    def read(self, lba: int, blocks: int, *, counts: bool = True) -> bytes:
        self._take((READ_LATENCY_S + blocks * BLOCK_SIZE / self._link_bytes_per_s) / self.profile.speed)
        self.counters.reads += counts
        self.counters.read_bytes += blocks * BLOCK_SIZE
        return self.media.read(lba, blocks)

    def write(self, lba: int, data: bytes, fua: bool = False) -> None:
        """Single commands are too small to show in the page map."""
        self._take((WRITE_LATENCY_S + len(data) / self._link_bytes_per_s) / self.profile.speed)
        if self.now_s >= self.supply.fails_at_s:
            if "cut-tears-write" in self.faults:
                half = BLOCK_SIZE // 2
                self.media.write(lba, data[:half] + self.media.read(lba, 1)[half:])
            return
        if (self.write_cache or "cache-stays-on" in self.faults) and not fua:
            self.cache.admit(lba, len(data) // BLOCK_SIZE, self.now_s)
        else:
            self.cache.drain()
        self._last_written_lba = lba
        self.counters.writes += 1
        self.counters.written_bytes += len(data)
        self.media.write(lba, data, fua)
        self._note_write(lba)

    def _note_write(self, lba: int) -> None:
        self.writes_at_s = self.now_s
        self.counters.note_write(lba)
        if "kernel-reset" in self.faults:
            self.reset()
        if "hang" in self.faults:
            self.hung, self.flash.stop_left_s = True, math.inf

    def write_zeroes(self, lba: int, blocks: int) -> None:
        self._take(1e-3 if "small-write-zeroes" in self.quirks else WRITE_LATENCY_S)
        self.cache.drain()
        self.media.write_zeroes(lba, blocks)

    def flush(self) -> None:
        if "slow-flush" in self.faults and self._flow and self._flow.load.direction != "read":
            self._stop(_SLOW_FLUSH_S)
        self._take(_FLUSH_S / self.profile.speed)
        if "flush-ignored" not in self.faults and self.now_s < self.supply.fails_at_s:
            self.cache.flush(self.now_s)
        for bug in self.media.bugs:
            bug.flush()

    def has_power(self) -> bool:
        """Carries out a cut whose time has come."""
        supply = self.supply
        if self.now_s >= (failed_s := supply.fails_at_s):
            supply.is_off, supply.fails_at_s, self.back_at_s = True, math.inf, math.inf
            if "orderly-switch" in self.quirks:
                self.cache.drain()
                self.kernel_log += [(self.now_s, line) for line in _SHUTDOWN_LINES[self.spec.interface]]
                return False
            self.cache.lose(failed_s)
            self.counters.note_cut()
            self.kernel_log.append((self.now_s, _CUT_LINES[self.spec.interface]))
            if "cut-damages-rest" in self.faults:
                self.media.flip_a_bit(self.spec.blocks - 1)
        return not supply.is_off

    def power_on(self) -> None:
        if self.has_power():
            self.supply.fails_at_s = math.inf
            return
        self.supply.is_off, self.back_at_s = False, self.now_s + self.supply.boot_s
        self.write_cache = True
        self.features.clear()
        self.security.power_on()
        self.self_test.abort(self.now_s, "reset")
        self.counters.power_cycles += 1
        self.counters.note_start()
        self.notify("power_on")
        self.slot.waits_for_power = False
        self.activate(waits=False)

    def note_other_command(self) -> None:
        """Any but a part of a download."""
        if "download-discarded" in self.quirks and self.slot.mode == 3:
            self.slot.received.clear()

    def read_smart(self) -> None:
        self.smart_reads += 1
        if "smart-blocks-io" in self.faults:
            self._stop(_BLOCKING_LOG_S)

    def trim(self, ranges: list[Range], *, queued: bool = False) -> None:
        size = BLOCK_SIZE * sum(blocks for _, blocks in ranges)
        seconds = (WRITE_LATENCY_S + size / self.profile.trim_bytes_per_s) / self.profile.speed
        if self.profile.trim_blocks_io:
            self._stop(seconds)
            # The next command of a split TRIM arrives before the queue moves again.
            self.flash.stop_left_s += _RESUME_S
        elif "large-trim-blocks" in self.quirks and size > 2**31 and not queued:  # Linux splits a discard
            self._stop(1)
        else:
            self._take(seconds)
        self.unmap(ranges)
        if "discard-corrupts" in self.faults and queued and self._flow and self._stored_writes:
            self.media.lose_last_write()

    def unmap(self, ranges: list[Range]) -> None:
        self.cache.drain()
        self.media.trim(ranges)
        if "trim-frees-nothing" not in self.faults:
            for lba, blocks in ranges:
                self.flash.trim(lba * BLOCK_SIZE, blocks * BLOCK_SIZE)

    def reset(self) -> None:
        """A sanitize carries on, and so does an extended self-test on NVMe."""
        self.kernel_log.append((self.now_s, _RESET_LINES[self.spec.interface]))
        if self.spec.interface == "sata" or self.self_test.code == 1:
            self.self_test.abort(self.now_s, "reset")
        self._stop(_RESET_S)
        self.counters.note_reset()
        self.notify("reset")
        self.cache.reset()
        for bug in self.media.bugs:
            bug.reset()
        self._id_changes += "reset-changes-id" in self.faults
        if "lost-at-reset" in self.faults:
            self.media.lose_last_write()
        self.unit_attention = "unit-attention" in self.quirks
        self.activate()

    def activate(self, *, waits: bool = True) -> None:
        """Runs the committed firmware, if there is one. Without `waits`, the command ends before the stop."""
        if not (image := self.slot.waiting) or self.slot.waits_for_power:
            return
        self.slot.waiting = None
        self.activations += 1
        self.unit_attention = "unit-attention" in self.quirks
        # The new firmware starts itself, so its own fault counts from here on.
        starts = "keeps-old-firmware" not in (self.spec.fault, image.fault)
        if starts:
            self._change_faults(image)
        if waits:
            self._stop(self.slot.activation_s)
        else:
            self.flash.stop_left_s += self.slot.activation_s
        if starts:
            self.profile = image
            self.flash.boot(image)
        if "update-loses-data" in self.faults:
            self.media.erase(ZEROES)
        if "update-loses-counters" in self.faults:
            self.counters = Counters(self.faults, self.quirks)
        if self._flow:
            self._flow.retune()
        if away_s := self.faults.choose(_AWAY_S, 0.0):
            self.back_at_s = self.now_s + away_s
            if self._flow:
                self._flow.cut_off = True
                self.drop_load()

    def _change_faults(self, image: Profile) -> None:
        """What the old fault did to the data, the counters and the flash stays."""
        if image.fault != self.profile.fault:
            self._worn_percent, self._programmed_bytes = self._flash_wear_percent, self.flash.programmed_bytes
            self.faults.clear()
            self.faults.update((self.spec.fault, image.fault))
            self.counters.boot()
            self.media.boot()

    def erase(self, pattern: bytes | None) -> None:
        """Leaves the pattern in every block. None is a crypto erase."""
        self.self_test.abort(self.now_s, "erase")
        self._stop(_ERASE_S + self._erase_delay_s)
        self.cache.drain()
        self._wipe(pattern)
        self.notify("erase")

    def _wipe(self, pattern: bytes | None) -> None:
        self.media.erase(pattern)
        self.flash.erase()
        self._id_changes += "erase-changes-id" in self.faults
        if "erase-changes-format" in self.faults:
            self.lba_format = LbaFormat(1)

    def start_sanitize(self, code: int, pattern: bytes | None, passes: int, clearable: bool) -> None:
        length_s = _SANITIZE_S + passes * self.spec.capacity / _OVERWRITE_BYTES_PER_S + self._erase_delay_s
        result: State = "failed" if "sanitize-fails" in self.faults else "passed"
        self._take(0)
        stops_at = 0.01 if "sanitize-never-ends" in self.faults else 1
        self.sanitize = Task(code, self.now_s, length_s, result, stops_at, clearable)
        self.self_test.abort(self.now_s, "sanitize")
        # At once, since nothing can be read until it ends.
        self._wipe(pattern)
        self.notify("sanitize")

    def clear_sanitize_failure(self) -> bool:
        """False where only another sanitize will do."""
        if self.sanitize_state == "failed" and self.sanitize.may_be_cleared:
            self.sanitize = Task()
        return self.sanitize_state != "failed"

    def start_self_test(self, code: int) -> None:
        """On both interfaces, 1 is the short test and 2 the extended one."""
        result: State = "failed" if "self-test-fails" in self.faults else "passed"
        length_s = self.short_self_test_s if code == 1 else EXTENDED_SELF_TEST_S
        start_s = self.now_s + (1 if "late-self-test" in self.quirks else 0)
        if "self-test-ignored" not in self.faults:
            self.self_tests.append(Task(code, start_s, length_s, result))

    def start_load(self, load: ResolvedWorkload) -> Flow:
        if self._flow:
            raise BenchError(f"{self._flow.load.name} still runs. Finish it before starting {load.name}.")
        if load.offset < 0 or not 0 < load.block_size <= load.span <= self.spec.capacity - load.offset:
            raise BenchError(f"{load.name} does not fit the drive. Check its offset, span and block size.")
        if (load.offset | load.block_size) % (size := self.lba_format.block_size):
            raise BenchError(f"{load.name} does not keep to blocks of {size} bytes. Check its block size.")
        self.security.prepared = False
        if self.refuses(writes=load.direction != "read"):
            raise DriveFailure(f"{load.name}: the drive failed its I/O.")
        if load.direction != "read":
            self._note_write(load.offset // BLOCK_SIZE)
        self.cache.drain()
        flush_s = _SLOW_FLUSH_S if "slow-flush" in self.faults else _FLUSH_S
        self._flow = Flow(load, self.flash, self._link_bytes_per_s, self.spec.seed, flush_s)
        self._stored_writes = 0
        return self._flow

    def run_load(self, seconds: float) -> float:
        """For that long, or until it ends. Returns the time taken."""
        if not (flow := self._flow):
            return 0.0
        self.note_other_command()
        reads, writes = flow.builder.read_ios, flow.builder.written_ios
        read_bytes, flow.speed = flow.read_bytes, self._heat.speed
        taken_s = flow.advance(seconds)
        self._warm(taken_s, busy=True)
        self.counters.read_bytes += flow.read_bytes - read_bytes
        self.now_s += taken_s
        self._last_busy_s = self.now_s
        self._count(flow.builder.read_ios - reads, flow.builder.written_ios - writes, flow.load.block_size)
        if flow.ended:
            self.drop_load()
        return taken_s

    def drop_load(self) -> None:
        if flow := self._flow:
            flow.end()
            self._store(flow)
            if flow.load.verify:
                flow.wrong = self.media.wrong(flow.load, flow.builder.read_ios, self.lba_format.sectors)
        self._flow = None

    def _stop(self, seconds: float) -> None:
        self.flash.stop_left_s += seconds
        self._take(0)

    def _take(self, seconds: float) -> None:
        """A command that needs the flash waits out a full stop, and sees what the load has written."""
        if "slow-wake" in self.faults and self.now_s - self._last_busy_s > _DEEP_SLEEP_AFTER_S:
            seconds += _SLOW_WAKE_S
        self.sleep(self.flash.stop_left_s + seconds)
        self._last_busy_s = self.now_s
        if self._flow:
            self._store(self._flow)

    def _count(self, reads: int, writes: int, block_size: int) -> None:
        self.counters.reads += reads
        self.counters.writes += writes
        period = 3 * self.spec.capacity
        periods = self.counters.written_bytes // period
        self.counters.written_bytes += writes * block_size
        rots = "data-rots" in self.faults and self.counters.written_bytes // period > periods
        if rots and self._last_written_lba is not None:
            self.media.flip_a_bit(self._last_written_lba)

    def _store(self, flow: Flow) -> None:
        if (writes := flow.builder.written_ios) != self._stored_writes:
            self.media.activity.collects = self.flash.collects
            self.media.store(flow.load, self._stored_writes, writes)
            self._stored_writes = writes
