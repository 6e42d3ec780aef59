"""What every transport does: carry one command over an open descriptor, once."""

import ctypes
import mmap
import os
from typing import Protocol, TypeVar

from ssdgate.protocol.commands import Command, Reply

_C = TypeVar("_C", bound=Command, contravariant=True)


class Transport(Protocol[_C]):
    tools: dict[str, str]
    """Name and version, for the record."""

    def send(self, descriptor: int, command: _C, timeout_s: float) -> Reply: ...


class Buffer:
    """Page-aligned memory for a command's data, so that the kernel maps it in the fewest segments."""

    def __init__(self, command: Command) -> None:
        self.length = len(command.payload) or command.read_length
        self._read_length = command.read_length
        self._memory = mmap.mmap(-1, max(self.length, 1))
        self._memory.write(command.payload)
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory)) if self.length else 0

    def received(self) -> bytes:
        return self._memory[: self._read_length]


def loaded_file(library: str) -> str:
    """The name of the file behind a loaded library: it carries the version."""
    with open("/proc/self/maps") as maps:
        names = (os.path.basename(line.rstrip()) for line in maps)
        return next((name for name in names if name.startswith(library)), library)
