"""What each command does to the data, and what a faulty firmware does instead."""

import random
from itertools import islice

from ssdgate.analysis.mismatch import Mismatch
from ssdgate.backends.sim.active_faults import Faults
from ssdgate.backends.sim.bugs import BUGS, Activity, Firmware
from ssdgate.backends.sim.contents import Contents
from ssdgate.backends.sim.spec import BLOCK_SIZE, Spec
from ssdgate.protocol.commands import Range
from ssdgate.workload.load import ResolvedWorkload

_ZEROES, _HALF = bytes(BLOCK_SIZE), BLOCK_SIZE // 2
_MOST_WRONG = 4096
_TRIM_UNITS = {"nvme": 32, "sata": 8}


def _with_a_flipped_bit(data: bytes) -> bytes:
    return data[:_HALF] + bytes([data[_HALF] ^ 1]) + data[_HALF + 1 :]


class Media:
    def __init__(self, spec: Spec, faults: Faults) -> None:
        self._faults, self._blocks, self._seed = faults, spec.blocks, spec.seed
        self.contents, self.activity = Contents(), Activity()
        self.trim_unit = _TRIM_UNITS[spec.interface] if "partial-trim" in spec.quirks else 1
        self._noise = random.Random(spec.serial)
        self._writes = 0
        self._last_write: Range = (0, 0)
        self._last_trim: list[Range] = []
        self._erases = 0
        self.since_erase: set[str] = set()
        """The faults that the drive has had ever since an erase."""
        self.unreadable: set[int] = set()
        """After Write Uncorrectable, until they are written, trimmed or erased."""
        self.metadata: dict[int, bytes] = {}
        """By the first sector of its block, and for as long."""
        self.boot()

    def boot(self) -> None:
        """A new firmware has none of the old one's state."""
        self.since_erase &= self._faults
        self._last_trim = []
        self.bugs: list[Firmware] = []
        for name in sorted(self._faults & BUGS.keys()):
            below = self.bugs[-1] if self.bugs else None
            self.bugs.append(BUGS[name](self.contents, self._seed, self.activity, below))
        self.firmware = (
            self.bugs[-1] if self.bugs else Firmware(self.contents, self._seed, self.activity, None)
        )

    def first_unreadable(self, lba: int, blocks: int) -> int | None:
        return min((each for each in self.unreadable if lba <= each < lba + blocks), default=None)

    def _forget(self, lba: int, blocks: int) -> None:
        if self.metadata:
            gone = range(lba, lba + blocks)
            for each in gone if blocks < len(self.metadata) else [it for it in self.metadata if it in gone]:
                self.metadata.pop(each, None)
        if self.unreadable:
            self.unreadable = {each for each in self.unreadable if not lba <= each < lba + blocks}

    def _address(self, lba: int) -> int:
        return lba % 2**32 if "address-wrap" in self._faults else lba

    def read(self, lba: int, blocks: int) -> bytes:
        data = self.firmware.read(self._address(lba), blocks)
        if "trim-unstable" in self._faults:
            each = (data[at : at + BLOCK_SIZE] for at in range(0, len(data), BLOCK_SIZE))
            return b"".join(self._noise.randbytes(BLOCK_SIZE) if one == _ZEROES else one for one in each)
        return data

    def write(self, lba: int, data: bytes, fua: bool = False) -> None:
        lba, blocks = self._address(lba), len(data) // BLOCK_SIZE
        self._writes += 1
        self._forget(lba, blocks)
        if "erase-drops-writes" in self.since_erase:
            return
        for fault in sorted(self._faults) if self._writes % 3 == 2 else ():
            match fault:
                case "lost-write":
                    return
                case "misdirected-write":
                    lba = (lba - 1) % self._blocks
                case "torn-write":
                    data = data[:-_HALF] + self.contents.read(lba + blocks - 1, 1)[_HALF:]
                case "corrupt-write":
                    data = _with_a_flipped_bit(data)
        self.firmware.write(lba, data, fua)
        self._last_write = lba, blocks
        while "trim-late" in self._faults and self._last_trim:
            self.contents.clear(*self._last_trim.pop())

    def write_zeroes(self, lba: int, blocks: int) -> None:
        self._forget(lba, blocks)
        self.contents.clear(
            lba, blocks + ("zeroes-overrun" in self._faults) - ("zeroes-miss" in self._faults)
        )

    def trim(self, ranges: list[Range]) -> None:
        self._last_trim = list(ranges)
        if "trim-keeps-data" not in self._faults:
            for lba, blocks in ranges:
                self._forget(lba, blocks)
                for bug in self.bugs:
                    bug.trim(lba, blocks)
                first, end = lba + -lba % self.trim_unit, lba + blocks
                end -= end % self.trim_unit if end < self._blocks else 0
                self.contents.clear(first, max(0, end - first) + ("trim-takes-neighbour" in self._faults))

    def erase(self, pattern: bytes | None) -> None:
        """Without a pattern the key is changed, so that every block decrypts to garbage."""
        self._erases += 1
        self.since_erase = set(self._faults)
        self._forget(0, self._blocks)
        self.activity.collects = False
        for bug in self.bugs:
            bug.saved = None
        kept = {"erase-does-nothing": self._blocks, "erase-misses-region": self._blocks // 16}
        self.contents.fill(0, self._blocks - self._faults.choose(kept, 0), pattern or -self._erases)

    def flip_a_bit(self, lba: int) -> None:
        self.write(lba, _with_a_flipped_bit(self.read(lba, 1)))

    def lose_last_write(self) -> None:
        self.contents.clear(*self._last_write)

    def store(self, load: ResolvedWorkload, done: int, writes: int) -> None:
        """Puts filler where the load's writes from `done` on went. Random ones may have hit any block."""
        first, per_io = load.offset // BLOCK_SIZE, -(-load.block_size // BLOCK_SIZE)
        span = load.span // load.block_size * load.block_size // BLOCK_SIZE
        start, length = done * per_io % span, min(span, (writes - done) * per_io)
        # A verified load writes each block once, so its order does not matter.
        if (load.random or load.read_share) and not load.verify:
            start, length = 0, span
        self._last_write = first + start, min(length, span - start)
        for part in (self._last_write, (first, max(0, start + length - span))):
            self._forget(*part)
            self.contents.fill(*part, load.seed)
        if load.random and not load.verify and self.activity.collects:
            for bug in self.bugs:
                bug.collected(first, span)
            if "data-rots" in self._faults:
                lba = first + self._noise.randrange(span)
                self.contents.write(lba, _with_a_flipped_bit(self.contents.read(lba, 1)))
        if "corrupt-at-depth" in self._faults and load.queue_depth * load.jobs > 1:
            self.contents.clear(first + start + self._noise.randrange(self._last_write[1]), 1)

    def spoil_a_write(self, load: ResolvedWorkload) -> None:
        """A load sends no single commands, so one block stands for every third write."""
        lba = load.offset // BLOCK_SIZE
        if self._faults & {"lost-write", "misdirected-write"}:
            self.contents.clear(lba, 1)
        elif self._faults & {"torn-write", "corrupt-write"}:
            self.contents.write(lba, _with_a_flipped_bit(self.contents.read(lba, 1)))

    def wrong(self, load: ResolvedWorkload, reads: int, sectors: int) -> list[Mismatch]:
        """The blocks in that many reads that lack the data of this load; or of any, if it only reads."""
        blocks, seed = reads * load.block_size // BLOCK_SIZE, load.seed if load.passes > 1 else None
        lacking = islice(self.contents.without(load.offset // BLOCK_SIZE, blocks, seed), _MOST_WRONG)
        lbas = dict.fromkeys(each // sectors for each in lacking)
        found = ((lba, self.contents.read(lba * sectors, sectors)) for lba in lbas)
        return [Mismatch(lba, "corrupt" if any(data) else "zeroed", "", data) for lba, data in found]
