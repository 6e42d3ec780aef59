"""What a simulated drive says of its own health, and the faults that show only there."""

import math
from collections import deque
from typing import NamedTuple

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
    def __init__(self, fault: str, quirks: frozenset[str]) -> None:
        self._fault, self._quirks = fault, quirks
        self.power_cycles = 1
        self.incomplete_shutdowns = self.uncorrectable_reads = self.end_to_end_errors = 0
        self.reads = self.writes = self.read_bytes = self.written_bytes = 0
        self.media_errors = self.reallocated_sectors = self.pending_sectors = self.crc_errors = 0
        self.unsafe_shutdowns = self.throttle_events = self.resets = 0
        self.extra_wear_percent = 5 if fault == "wear-falls" else 0
        self.spare_percent = 5 if fault == "low-spare" else 100
        self.temperature_c = 90 if fault == "overheating" else 35
        self.unreliable = False
        self.error_count = 0
        self.errors: deque[LoggedError] = deque(maxlen=ERROR_LOG_ENTRIES)
        """Newest first."""
        self.events: list[int] = []
        """The types of those in the persistent event log, oldest first."""
        self._shown, self._shown_at_s = Shown(0, 0, 0, 0), -math.inf

    def shown(self, now_s: float) -> Shown:
        """The counters that may lag, as SMART has them."""
        period_s = _LAG_S if "counters-lag" in self._quirks else 0
        if now_s - self._shown_at_s >= (_STALE_S if self._fault == "counters-stale" else period_s):
            read, written = (
                int(size * _COUNTER_SCALE.get(self._fault, 1))
                for size in (self.read_bytes, self.written_bytes)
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
        fault = self._fault
        self.media_errors += fault == "media-errors"
        self.uncorrectable_reads += fault == "uncorrectable-reads"
        self.end_to_end_errors += fault == "end-to-end-errors"
        self.reallocated_sectors += fault == "reallocated-sectors"
        self.pending_sectors += fault == "pending-sectors"
        self.crc_errors += fault == "crc-errors"
        self.throttle_events += fault == "throttling"
        self.extra_wear_percent += fault == "wear-rises"
        self.spare_percent -= fault == "spare-falls" and self.spare_percent > 0
        self.unreliable = fault == "turns-unreliable"
        if fault == "device-errors":
            self.log_error(nvme_status=0x281, ata_error=0x40, lba=lba)  # unrecovered, uncorrectable
        if fault == "error-flood":
            for _ in range(ERROR_LOG_ENTRIES + 1):
                self.log_error(nvme_status=0x002, ata_error=0x04)  # invalid field, aborted

    def note_cut(self) -> None:
        self.unsafe_shutdowns += _COUNTED_CUTS.get(self._fault, 1)
        self.incomplete_shutdowns += self._fault == "cut-incomplete"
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
        self.unsafe_shutdowns += self._fault == "unsafe-shutdowns"
        if self._fault == "wear-falls":
            self.extra_wear_percent = 0
