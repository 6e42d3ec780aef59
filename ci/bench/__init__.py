"""Benchmarks. Each module has `measure(small) -> lines`; CI runs the small case of each."""
