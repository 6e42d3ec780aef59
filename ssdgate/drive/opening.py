"""From the DRIVE of a command line to a backend."""

from ssdgate.backend import Backend


def open_backend(name: str, *, exclusive: bool) -> Backend:
    # Each kind is imported on need: the simulator brings numpy, which is slow to load.
    if name == "sim" or name.startswith("sim:"):
        from ssdgate.sim.backend import open_simulated

        return open_simulated(name)
    from ssdgate.linux import selection, sysfs
    from ssdgate.linux.backend import LinuxBackend

    return LinuxBackend(selection.select(name, sysfs.disks()), exclusive=exclusive)
