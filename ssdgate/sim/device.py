"""One simulated drive, whatever its interface: its clock, data, counters and the load that it runs."""

from dataclasses import dataclass

from ssdgate.errors import BenchError
from ssdgate.sim.contents import Contents
from ssdgate.sim.flash import Flash
from ssdgate.sim.flow import READ_LATENCY_S, WRITE_LATENCY_S, Flow
from ssdgate.sim.profiles import PROFILES
from ssdgate.sim.spec import BLOCK_SIZE, Spec
from ssdgate.workload.load import Load

_LINK_BYTES_PER_S = {"nvme": 3500e6, "sata": 530e6}
_ERASE_S, _FLUSH_S = 2.0, 0.5e-3
_RATED_CYCLES = 3000


@dataclass
class Counters:
    reads: int = 0
    writes: int = 0
    read_bytes: int = 0
    written_bytes: int = 0
    power_cycles: int = 1
    media_errors: int = 0
    temperature_c: int = 35


class Device:
    """Each command takes its time on the virtual clock, and the load runs on meanwhile."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.profile = PROFILES[spec.profile]
        self.now_s = 0.0
        self.counters = Counters()
        self._link_bytes_per_s = _LINK_BYTES_PER_S[spec.interface]
        self._flash = Flash(self.profile, spec.capacity, spec.seed)
        self._contents = Contents()
        self._flow: Flow | None = None
        self._booked_reads = self._booked_writes = self._stored_writes = 0

    @property
    def power_on_hours(self) -> int:
        return int(self.now_s // 3600)

    @property
    def wear_percent(self) -> int:
        # Small drives exist to keep tests short, and one test would wear them out.
        rated_bytes = _RATED_CYCLES * max(self.spec.capacity, Spec.capacity)
        return min(255, int(100 * self._flash.programmed_bytes / rated_bytes))

    def holds(self, lba: int, blocks: int) -> bool:
        return lba + blocks <= self.spec.blocks

    def sleep(self, seconds: float) -> None:
        idle_s = max(0.0, seconds - self.run_load(seconds))
        self._flash.rest(idle_s)
        self.now_s += idle_s

    def read(self, lba: int, blocks: int) -> bytes:
        self._take(READ_LATENCY_S + blocks * BLOCK_SIZE / self._link_bytes_per_s)
        self.counters.reads += 1
        self.counters.read_bytes += blocks * BLOCK_SIZE
        return self._contents.read(lba, blocks)

    def write(self, lba: int, data: bytes) -> None:
        """Single commands are too small to show in the page map."""
        self._take(WRITE_LATENCY_S + len(data) / self._link_bytes_per_s)
        self.counters.writes += 1
        self.counters.written_bytes += len(data)
        self._contents.write(lba, data)

    def flush(self) -> None:
        self._take(_FLUSH_S)

    def trim(self, ranges: list[tuple[int, int]]) -> None:
        """Ranges of (first LBA, blocks)."""
        size = BLOCK_SIZE * sum(blocks for _, blocks in ranges)
        self._take(WRITE_LATENCY_S + size / self.profile.trim_bytes_per_s)
        for lba, blocks in ranges:
            self._contents.clear(lba, blocks)
            self._flash.trim(lba * BLOCK_SIZE, blocks * BLOCK_SIZE)

    def erase(self) -> None:
        self._flash.stop_left_s += _ERASE_S
        self._take(0)
        self._contents.clear(0, self.spec.blocks)
        self._flash.erase()

    def start_load(self, load: Load) -> Flow:
        if self._flow:
            raise BenchError(f"{self._flow.load.name} still runs. Finish it before starting {load.name}.")
        if load.offset < 0 or not 0 < load.block_size <= load.span <= self.spec.capacity - load.offset:
            raise BenchError(f"{load.name} does not fit the drive. Check its offset, span and block size.")
        self._flow = Flow(load, self._flash, self._link_bytes_per_s, self.spec.seed)
        self._booked_reads = self._booked_writes = self._stored_writes = 0
        return self._flow

    def run_load(self, seconds: float) -> float:
        """For that long, or until it ends. Returns the time taken."""
        if not (flow := self._flow):
            return 0.0
        taken_s = flow.advance(seconds)
        self.now_s += taken_s
        self._count(flow)
        if flow.ended:
            self.drop_load()
        return taken_s

    def drop_load(self) -> None:
        if self._flow:
            self._flow.end()
            self._store(self._flow)
        self._flow = None

    def _take(self, seconds: float) -> None:
        """A command that needs the flash waits out a full stop, and sees what the load has written."""
        self.sleep(self._flash.stop_left_s + seconds)
        if self._flow:
            self._store(self._flow)

    def _count(self, flow: Flow) -> None:
        reads = flow.recorder.read_ios - self._booked_reads
        writes = flow.recorder.written_ios - self._booked_writes
        self._booked_reads += reads
        self._booked_writes += writes
        self.counters.reads += reads
        self.counters.writes += writes
        self.counters.read_bytes += reads * flow.load.block_size
        self.counters.written_bytes += writes * flow.load.block_size

    def _store(self, flow: Flow) -> None:
        """Put filler where the load has written since the last call. A random one may have hit any block."""
        load, writes = flow.load, flow.recorder.written_ios
        if writes == self._stored_writes:
            return
        first, per_io = load.offset // BLOCK_SIZE, -(-load.block_size // BLOCK_SIZE)
        span = load.span // load.block_size * load.block_size // BLOCK_SIZE
        start, length = (
            self._stored_writes * per_io % span,
            min(span, (writes - self._stored_writes) * per_io),
        )
        if load.random or load.read_share:
            start, length = 0, span
        self._contents.fill(first + start, min(length, span - start), load.seed)
        self._contents.fill(first, max(0, start + length - span), load.seed)
        self._stored_writes = writes
