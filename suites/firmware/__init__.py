"""A firmware update loses nothing and stops little."""

from ssdgate.extend import Suite

SUITE = Suite("firmware", plans=["release", "qualification"], position=70)
