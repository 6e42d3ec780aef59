"""The firmware revisions of the simulated model, each a set of mechanism parameters."""

from dataclasses import dataclass

MODEL = "ssdgate simulated SSD"


@dataclass(frozen=True)
class Profile:
    revision: str
    write_iops: float
    """With no cleaning to pay for."""
    copy_bytes_per_s: float
    """How fast cleaning moves valid data out of a block."""
    backlog_share: float
    """The share of the capacity that the host may write before cleaning can no longer be put off."""
    batch_bytes: float | None = None
    """The room that one full stop frees. None: each write pays for its own cleaning, and nothing stops."""
    read_iops: float = 95_000
    trim_bytes_per_s: float = 500e9


# Fitted to published reviews: `steady` to the Samsung 850 Pro's shape, `lazy-gc` to the Plextor M5M.
PROFILES = {
    "steady": Profile("STEADY", write_iops=80_000, copy_bytes_per_s=700e6, backlog_share=0.1),
    "lazy-gc": Profile(
        "LAZY-GC", write_iops=50_000, copy_bytes_per_s=205e6, backlog_share=0.325, batch_bytes=54e6
    ),
}
