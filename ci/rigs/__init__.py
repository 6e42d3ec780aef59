"""Rigs that hold the simulator and ssdgate against the real kernel and tools. See docs/dev/rigs.md."""
