"""A QEMU guest with emulated NVMe and SATA drives that runs the host's own tools and Python.

The guest sees the host's files read-only and caches them, so it misses changes made after it has booted.
Pass files through `Guest.shared`, which is never cached.
"""

from ci.guest.channel import Completed, Process
from ci.guest.drives import Nvme, Sata
from ci.guest.errors import GuestError, GuestTimeout
from ci.guest.machine import Guest
from ci.guest.storage import Storage

__all__ = ["Completed", "Guest", "GuestError", "GuestTimeout", "Nvme", "Process", "Sata", "Storage"]
