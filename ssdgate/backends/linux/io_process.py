"""The child process that holds one drive open, and sends and times its commands.

A process with a thread stuck in the kernel cannot exit, so every call that may stick is made here.
"""

import errno
import fcntl
import os
import stat
import time
from collections.abc import Callable
from typing import Any

from ssdgate.backends.linux import block_io, users
from ssdgate.backends.linux.rpc import serve
from ssdgate.backends.linux.transports.base import Transport
from ssdgate.backends.linux.transports.libnvme import Libnvme, NvmeIoctl
from ssdgate.backends.linux.transports.nvme_cli import NvmeCli
from ssdgate.backends.linux.transports.sgutils import Sgutils
from ssdgate.backends.linux.workers import Workers
from ssdgate.errors import Refused
from ssdgate.protocol.commands import BlockRequest, Command, Reply, host_error

_NVME_IOCTL_ID = 0x4E40
# udev, or `ssdgate drives`, may hold a disk for a moment.
_BUSY_PATIENCE_S = 0.5
_LOCK_PATIENCE_S = 5.0
_TRANSPORTS: dict[str, type[Transport[Any]]] = {"sgutils": Sgutils, "libnvme": Libnvme, "nvme-cli": NvmeCli}


def _open(node: str, device_number: int, exclusive: bool, patience_s: float = _BUSY_PATIENCE_S) -> int:
    give_up = time.monotonic() + patience_s
    access = os.O_RDWR | os.O_EXCL if exclusive else os.O_RDONLY
    while True:
        try:
            descriptor = os.open(node, access | os.O_DIRECT)
            break
        except OSError as error:
            if error.errno != errno.EBUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.05)
    opened = os.fstat(descriptor)
    if not stat.S_ISBLK(opened.st_mode) or opened.st_rdev != device_number:
        os.close(descriptor)
        raise Refused(f"{node} is not the device that the kernel lists under that name. Check /dev.")
    return descriptor


def _keep_udev_away(descriptor: int) -> None:
    give_up = time.monotonic() + _LOCK_PATIENCE_S
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > give_up:
                raise OSError(errno.EBUSY, "locked") from None
            time.sleep(0.05)


def _any_nvme_transport() -> NvmeIoctl:
    try:
        return Libnvme()
    except Refused:
        return NvmeIoctl()


def _timed(act: Callable[[], Reply]) -> Reply:
    start = time.monotonic()
    try:
        reply = act()
    except OSError as error:
        reply = host_error(error.errno or errno.EIO)
    # The reply is still ours alone, and a copy would cost as much as a fast command.
    vars(reply).update(start_s=start, duration_s=time.monotonic() - start)
    return reply


class IoProcess:
    _transport: Transport[Any]
    _descriptor: int
    _latest: int

    def __init__(self) -> None:
        self.exchange = Workers(self.send).exchange

    def load_transport(self, name: str) -> dict[str, str]:
        self._transport = _TRANSPORTS.get(name, _any_nvme_transport)()
        return self._transport.tools

    def open(self, node: str, device_number: int, exclusive: bool) -> str:
        """Returns a path that opens this very device, whatever becomes of its name."""
        self._descriptor = self._latest = _open(node, device_number, exclusive)
        if exclusive:
            _keep_udev_away(self._descriptor)
        return f"/proc/{os.getpid()}/fd/{self._descriptor}"

    def claim(self, node: str, device_number: int) -> None:
        self._latest = _open(node, device_number, exclusive=True)
        _keep_udev_away(self._latest)

    def other_user(self, ways: users.Ways, own_parent: int | None) -> str | None:
        """Of the disk that was opened or claimed last. A claim on a disk in use is given up."""
        found = users.other_user(ways, self._latest, own_parent)
        if found and self._latest != self._descriptor:
            os.close(self._latest)
        return found

    def reopen(self, exclusive: bool, patience_s: float) -> None:
        """Gives the exclusive open up, or takes it back. The descriptor never leaves the device."""
        own = f"/proc/self/fd/{self._descriptor}"
        fresh = _open(own, os.fstat(self._descriptor).st_rdev, exclusive, patience_s)
        os.dup2(fresh, self._descriptor, inheritable=False)
        os.close(fresh)
        _keep_udev_away(self._descriptor)

    def namespace(self) -> int:
        return fcntl.ioctl(self._descriptor, _NVME_IOCTL_ID)

    def send(self, command: Command, timeout_s: float) -> Reply:
        return _timed(lambda: self._transport.send(self._descriptor, command, timeout_s))

    def send_to(self, node: str, device_number: int, command: Command, timeout_s: float) -> Reply:
        """Linux takes an I/O command only at the node of its own namespace."""

        def send() -> Reply:
            with open(_open(node, device_number, exclusive=False), "rb", buffering=0) as other:
                return self._transport.send(other.fileno(), command, timeout_s)

        return _timed(send)

    def request(self, request: BlockRequest) -> Reply:
        return _timed(lambda: block_io.request(self._descriptor, request))

    def trigger(self, trigger: tuple[str, str]) -> Reply:
        return _timed(lambda: block_io.trigger(*trigger))

    def reset_scsi_device(self) -> Reply:
        return _timed(lambda: block_io.reset_scsi_device(self._descriptor))


def main() -> None:
    serve(IoProcess())
