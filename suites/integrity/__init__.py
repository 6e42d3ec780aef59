"""What is written is what is read."""

from ssdgate.extend import Suite

SUITE = Suite("integrity", plans=["smoke", "release", "qualification"], position=10)
