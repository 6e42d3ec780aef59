"""Every erase that the drive advertises leaves none of the data, and a drive that works."""

from ssdgate.extend import Suite

SUITE = Suite("erase", plans=["smoke", "nightly", "release", "qualification"], position=20)
