"""Looking for a SATA drive that has left its port."""

import contextlib
import time
from collections.abc import Iterator
from itertools import chain, count

from ssdgate.backends.linux import host_checks
from ssdgate.backends.linux.rpc import Child
from ssdgate.backends.linux.sysfs import Disk

# libata slows a link to 1.5 Gb/s at its third probe within a minute, so scans are few.
_SCAN_EVERY_S = 61.0
_FIRST_SCANS_WITHOUT_HOT_PLUG_S = (2.0, 10.0)


class PortScanner:
    """Has libata look at the drive's own port: with link power management, it sees no drive arrive."""

    def __init__(self, disk: Disk, timeout_s: float) -> None:
        self._disk, self._began = disk, time.monotonic()
        blind = host_checks.link_power_management(disk)
        first = _FIRST_SCANS_WITHOUT_HOT_PLUG_S if blind else (min(_SCAN_EVERY_S, timeout_s / 2),)
        self._times: Iterator[float] = chain(first, count(first[-1] + _SCAN_EVERY_S, _SCAN_EVERY_S))
        self._next_s = next(self._times)
        self._child: Child | None = None

    def scan_if_due(self) -> None:
        # A scan resets the port, with whatever is on it.
        if time.monotonic() - self._began >= self._next_s and self._disk.port_is_empty:
            while self._next_s <= time.monotonic() - self._began:
                self._next_s = next(self._times)
            self._child = self._child or Child("ssdgate.backends.linux.io_process")
            with contextlib.suppress(TimeoutError):  # the scan may stick, so nothing waits for it
                self._child.call(0, "trigger", self._disk.reset_trigger())

    def close(self) -> None:
        if self._child:
            self._child.close()
