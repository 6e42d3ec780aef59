"""From the DRIVE of a command line to a backend."""

from ssdgate.access.channel import Channel
from ssdgate.access.guard import Permissions
from ssdgate.backends.base import Backend
from ssdgate.errors import Refused
from ssdgate.policy import load
from ssdgate.text import suggest

_TRANSPORTS = ("libnvme", "nvme-cli")


def open_backend(name: str, *, exclusive: bool, transport: str | None = None) -> Backend:
    if transport is not None and transport not in _TRANSPORTS:
        raise Refused(f"unknown transport {transport!r}. {suggest(transport, _TRANSPORTS, 'transports')}")
    # Each kind is imported on need: the simulator brings numpy, which is slow to load.
    if name == "sim" or name.startswith("sim:"):
        from ssdgate.backends.sim.backend import open_simulated

        return open_simulated(name)
    from ssdgate.backends.linux import choose_disk as selection
    from ssdgate.backends.linux import sysfs
    from ssdgate.backends.linux.backend import LinuxBackend

    return LinuxBackend(selection.select(name, sysfs.disks()), exclusive=exclusive, transport=transport)


def open_channel(name: str, transport: str | None = None) -> Channel:
    """With no permission to write, so a drive in use will do. The caller closes its backend."""
    deadlines = load.load().deadlines
    return Channel(open_backend(name, exclusive=False, transport=transport), Permissions(), deadlines)
