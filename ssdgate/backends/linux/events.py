"""The asynchronous events of an NVMe controller. Linux passes them on as uevents."""

import re
import socket
from collections.abc import Collection, Iterator
from contextlib import suppress

_UEVENTS, _FROM_THE_KERNEL = 15, 1
_EVENT = re.compile(rb"change@\S*/(nvme\d+)\0.*\0NVME_AEN=(0x[0-9a-f]+)\0", re.DOTALL)


class Events:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK, _UEVENTS)
        self._socket.bind((0, _FROM_THE_KERNEL))

    def take(self, controllers: Collection[str]) -> Iterator[int]:
        with suppress(BlockingIOError):
            while True:
                if (found := _EVENT.match(self._socket.recv(8192))) and found[1].decode() in controllers:
                    yield int(found[2], 16)

    def close(self) -> None:
        self._socket.close()
