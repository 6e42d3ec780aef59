"""What is written is what is read."""

from ssdgate.extend import Suite

SUITE = Suite("integrity", plans=["smoke", "nightly", "release", "qualification"], position=10)
