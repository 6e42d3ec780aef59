"""What a simulated drive says of its own health, and the faults that show only there."""

import math
from collections import deque
from typing import NamedTuple

from ssdgate.backends.sim.active_faults import Faults

ERROR_LOG_ENTRIES = 64
RESET_EVENT, FORMAT_EVENTS = 4, (7, 8)
SPARE_THRESHOLD_PERCENT, TEMPERATURE_LIMIT_C = 10, 77
_COUNTER_SCALE = {"counters-high": 2, "counters-low": 0.5}
_COUNTED_CUTS = {"cut-not-counted": 0, "cut-counted-twice": 2}
_LAG_S, _STALE_S = 300, 86_400
_WRAP_BYTES = 2**32 * 512
# Feature not saveable, none, an invalid queue, and an abort as its queue was deleted.
_HARMLESS_AT_RESET = (0x10D, 0x000, 0x101, 0x008)


class LoggedError(NamedTuple):
    number: int
    nvme_status: int
    ata_error: int
    lba: int


class Shown(NamedTuple):
    read_bytes: int
    written_bytes: int
    media_errors: int
    unsafe_shutdowns: int


class Counters:
    def __init__(self, faults: Faults, quirks: frozenset[str]) -> None:
        self._faults, self._quirks = faults, quirks
        self.power_cycles = 1
        self.incomplete_shutdowns = self.uncorrectable_reads = self.end_to_end_errors = 0
        self.reads = self.writes = self.read_bytes = self.written_bytes = 0
        self.media_errors = self.reallocated_sectors = self.pending_sectors = self.crc_errors = 0
        self.unsafe_shutdowns = self.throttle_events = self.resets = 0
        self.extra_wear_percent = self._lost_spare_percent = 0
        self.sensor_c = 35
        self._scale, self._miscounted_bytes = 1.0, [0.0, 0.0]
        self.unreliable = False
        self.error_count = 0
        self.errors: deque[LoggedError] = deque(maxlen=ERROR_LOG_ENTRIES)
        """Newest first."""
        self.events: list[int] = []
        """The types of those in the persistent event log, oldest first."""
        self._shown, self._shown_at_s = Shown(0, 0, 0, 0), -math.inf
        self.boot()

    def boot(self) -> None:
        """A new firmware counts on from where the old one was."""
        scale, sizes = self._faults.choose(_COUNTER_SCALE, 1.0), (self.read_bytes, self.written_bytes)
        for at, size in enumerate(sizes):
            self._miscounted_bytes[at] += size * (self._scale - scale)
        self._scale = scale
        self.unreliable &= "turns-unreliable" in self._faults
        if "wear-falls" in self._faults:
            self.extra_wear_percent = max(5, self.extra_wear_percent)

    @property
    def spare_percent(self) -> int:
        return 5 if "low-spare" in self._faults else max(0, 100 - self._lost_spare_percent)

    @property
    def temperature_c(self) -> int:
        return 90 if "overheating" in self._faults else self.sensor_c

    def shown(self, now_s: float) -> Shown:
        """The counters that may lag, as SMART has them."""
        period_s = _LAG_S if "counters-lag" in self._quirks else 0
        if now_s - self._shown_at_s >= (_STALE_S if "counters-stale" in self._faults else period_s):
            read, written = (
                int(size * self._scale + off)
                for size, off in zip(
                    (self.read_bytes, self.written_bytes), self._miscounted_bytes, strict=True
                )
            )
            if "counters-wrap" in self._quirks:
                read, written = ((size - 2**24) % _WRAP_BYTES for size in (read, written))
            self._shown = Shown(read, written, self.media_errors, self.unsafe_shutdowns)
            self._shown_at_s = now_s
        return self._shown

    def log_error(self, *, nvme_status: int = 0, ata_error: int = 0, lba: int = 0) -> None:
        self.error_count += 1
        self.errors.appendleft(LoggedError(self.error_count, nvme_status, ata_error, lba))

    def note_write(self, lba: int) -> None:
        """Once for a write command, and once for a whole workload."""
        faults = self._faults
        self.media_errors += "media-errors" in faults
        self.uncorrectable_reads += "uncorrectable-reads" in faults
        self.end_to_end_errors += "end-to-end-errors" in faults
        self.reallocated_sectors += "reallocated-sectors" in faults
        self.pending_sectors += "pending-sectors" in faults
        self.crc_errors += "crc-errors" in faults
        self.throttle_events += "throttling" in faults
        self.extra_wear_percent += "wear-rises" in faults
        self._lost_spare_percent += "spare-falls" in faults
        self.unreliable = "turns-unreliable" in faults
        if "device-errors" in faults:
            self.log_error(nvme_status=0x281, ata_error=0x40, lba=lba)  # unrecovered, uncorrectable
        if "error-flood" in faults:
            for _ in range(ERROR_LOG_ENTRIES + 1):
                self.log_error(nvme_status=0x002, ata_error=0x04)  # invalid field, aborted

    def note_cut(self) -> None:
        self.unsafe_shutdowns += self._faults.choose(_COUNTED_CUTS, 1)
        self.incomplete_shutdowns += "cut-incomplete" in self._faults
        if "counters-roll-back" in self._quirks:
            self.read_bytes -= self.read_bytes // 100
            self.written_bytes -= self.written_bytes // 100

    def note_start(self) -> None:
        """At a reset, and at power on."""
        self.events.append(RESET_EVENT)
        if "error-log-cleared" in self._quirks:
            self.errors.clear()
        if "harmless-errors" in self._quirks:
            for status in _HARMLESS_AT_RESET:
                self.log_error(nvme_status=status)

    def note_reset(self) -> None:
        self.note_start()
        self.resets += 1
        self.unsafe_shutdowns += "unsafe-shutdowns" in self._faults
        if "wear-falls" in self._faults:
            self.extra_wear_percent = 0
