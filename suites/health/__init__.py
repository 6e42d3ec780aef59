"""SMART tells the truth, and the drive is well by its own account."""

from ssdgate.extend import Suite

SUITE = Suite(
    "health", plans=["smoke", "nightly", "release", "qualification"], position=40, opt_ins=["whole-error-log"]
)
