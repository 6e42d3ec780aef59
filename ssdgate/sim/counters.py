"""What a simulated drive says of its own health, and the faults that show only there."""

import math
from collections import deque
from typing import NamedTuple

ERROR_LOG_ENTRIES = 64
SPARE_THRESHOLD_PERCENT, TEMPERATURE_LIMIT_C = 10, 77
_COUNTER_SCALE = {"counters-high": 2, "counters-low": 0.5}
_COUNTED_CUTS = {"cut-not-counted": 0, "cut-counted-twice": 2}
_COUNTER_PERIOD_S = {"counters-lag": 300, "counters-stale": 86_400}


class LoggedError(NamedTuple):
    number: int
    nvme_status: int
    ata_error: int
    lba: int


class Counters:
    def __init__(self, fault: str) -> None:
        self._fault = fault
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
        self._shown, self._shown_at_s = (0, 0), -math.inf

    def host_bytes(self, now_s: float) -> tuple[int, int]:
        """Read and written, as SMART shows them."""
        if now_s - self._shown_at_s >= _COUNTER_PERIOD_S.get(self._fault, 0):
            scale = _COUNTER_SCALE.get(self._fault, 1)
            self._shown = int(self.read_bytes * scale), int(self.written_bytes * scale)
            self._shown_at_s = now_s
        return self._shown

    def log_error(self, *, nvme_status: int = 0, ata_error: int = 0, lba: int = 0) -> None:
        self.error_count += 1
        self.errors.appendleft(LoggedError(self.error_count, nvme_status, ata_error, lba))

    def note_write(self, lba: int) -> None:
        """Once for a write command, and once for a whole workload."""
        fault = self._fault
        self.media_errors += fault == "media-errors"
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

    def note_reset(self) -> None:
        self.resets += 1
        self.unsafe_shutdowns += self._fault == "unsafe-shutdowns"
        if self._fault == "wear-falls":
            self.extra_wear_percent = 0
