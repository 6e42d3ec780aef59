"""TRIM takes the blocks that it is given and no others, and they then read as the drive claims."""

from ssdgate.extend import Suite

SUITE = Suite(
    "trim",
    plans=["smoke", "nightly", "release", "qualification"],
    position=30,
    shaped_by=["integrity.verify_size"],
)
