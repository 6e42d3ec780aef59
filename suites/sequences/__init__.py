"""Random commands in any order leave the data that the model expects."""

from ssdgate.extend import Suite

SUITE = Suite("sequences", plans=["nightly", "release", "qualification"], position=35)
