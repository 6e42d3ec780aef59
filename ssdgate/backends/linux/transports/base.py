"""What every transport does: carry one command over an open descriptor, once."""

import ctypes
import mmap
import os
import threading
from typing import Protocol, TypeVar

from ssdgate.protocol.commands import Command, NvmeCommand, Reply

_C = TypeVar("_C", bound=Command, contravariant=True)
_SECTOR = 512


class Transport(Protocol[_C]):
    tools: dict[str, str]
    """Name and version, for the record."""

    def send(self, descriptor: int, command: _C, timeout_s: float) -> Reply: ...


class Buffer(threading.local):
    """Page-aligned memory for a command's data, so that the kernel maps it in the fewest segments.

    Each thread keeps one between commands: the faults of fresh pages would count as the drive's time.
    """

    def __init__(self) -> None:
        self._allocate(mmap.PAGESIZE)
        self._fill = os.urandom(_SECTOR)

    def _allocate(self, size: int) -> None:
        self._memory = mmap.mmap(-1, size)
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))

    def load(self, command: Command) -> tuple[int, int]:
        """Returns the address and the length. A short read must show neither earlier data nor zeroes."""
        length = command.read_length
        if command.payload:
            data = command.payload
        elif isinstance(command, NvmeCommand) and command.admin:
            data = bytes(length)  # a log may be shorter than was asked for, and its rest is reserved
        else:
            data = (self._fill * -(-length // _SECTOR))[:length]
        return self.hold(data)

    def hold(self, data: bytes) -> tuple[int, int]:
        if len(data) > len(self._memory):
            self._allocate(len(data))
        self._memory[: len(data)] = data
        return self._address if data else 0, len(data)

    def received(self, command: Command) -> bytes:
        return self.first(command.read_length)

    def first(self, length: int) -> bytes:
        return self._memory[:length]

    def ends_unwritten(self, command: Command) -> bool:
        """Whether a read left its last sector as it was. Not every driver counts what it moved."""
        return self._memory[max(0, command.read_length - _SECTOR) : command.read_length] == self._fill


def loaded_file(library: str) -> str:
    """The name of the file behind a loaded library: it carries the version."""
    with open("/proc/self/maps") as maps:
        names = (os.path.basename(line.rstrip()) for line in maps)
        return next((name for name in names if name.startswith(library)), library)
