"""Set-up, the guest and the benchmarks: what checks ssdgate, and is not shipped with it."""
