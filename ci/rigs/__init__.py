"""Rigs that hold the simulator and ssdgate against the real kernel and tools. docs/rigs.md describes them."""
