"""The firmware revisions of the simulated model, each a set of mechanism parameters."""

import math
from dataclasses import dataclass, replace

MODEL = "ssdgate simulated SSD"


@dataclass(frozen=True)
class Swing:
    """Garbage collection between two marks. An effort is the work done, over what the writes cause."""

    easy_effort: float
    """Under 1, so the backlog grows to its limit."""
    hard_effort: float
    """Over 1, from the limit down to the low mark."""
    depth_bytes: float
    """From the limit to the low mark, on average."""


@dataclass(frozen=True)
class Profile:
    revision: str
    write_iops: float
    """With no garbage collection to pay for."""
    copy_bytes_per_s: float
    """How fast garbage collection moves valid data out of a block."""
    backlog_share: float
    """The share of the capacity that the host may write before garbage collection must run."""
    batch_bytes: float | None = None
    """The room that one full stop frees. None: each write pays for its own garbage collection."""
    swing: Swing | None = None
    read_iops: float = 95_000
    trim_bytes_per_s: float = 500e9
    trim_blocks_io: bool = False
    map_flush_period_s: float = math.inf
    """How often a firmware without a journal stops writes to save its whole map."""
    journal_leak: float = 0.0
    """What each second of random writes adds to the time of every later write, until an erase."""
    cache_share: float = 0.0
    """Of the capacity: writes go there at a higher rate, and idle time empties it."""
    speed: float = 1.0
    """It scales every rate of the flash and of the controller."""
    fault: str = ""
    """Of an image. It lasts while that runs."""


_STEADY = Profile("STEADY", write_iops=80_000, copy_bytes_per_s=700e6, backlog_share=0.1)

# Fitted to published reviews, which docs/reference/simulator.md names.
PROFILES = {
    "steady": _STEADY,
    "steady-slower": replace(_STEADY, revision="SLOWER", write_iops=72_000, copy_bytes_per_s=630e6),
    "active-gc": replace(
        _STEADY, revision="ACTIVEGC", copy_bytes_per_s=300e6, swing=Swing(0.42, 2.05, 100e6)
    ),
    "bursty-gc": replace(
        _STEADY, revision="BURSTYGC", write_iops=70_000, copy_bytes_per_s=500e6, swing=Swing(0, 12.3, 400e6)
    ),
    "lazy-gc": Profile(
        "LAZY-GC", write_iops=50_000, copy_bytes_per_s=205e6, backlog_share=0.325, batch_bytes=54e6
    ),
    "hitching": replace(_STEADY, revision="HITCHING", map_flush_period_s=20),
    "slow-trim": replace(_STEADY, revision="SLOWTRIM", trim_bytes_per_s=4e9, trim_blocks_io=True),
    "hitching-slow-trim": replace(
        _STEADY, revision="HITCHTRM", map_flush_period_s=20, trim_bytes_per_s=4e9, trim_blocks_io=True
    ),
    "slc-cache": replace(_STEADY, revision="SLCCACHE", cache_share=0.12),
    "never-steady": replace(_STEADY, revision="UNSTEADY", journal_leak=0.1e-6),
    "swinging-gc": replace(_STEADY, revision="SWINGGC", swing=Swing(0.2, 6, 400e6)),
}
