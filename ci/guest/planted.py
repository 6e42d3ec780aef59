"""An nbdkit plugin: storage in memory, with bugs of its own that share no code with the simulator's.

The file named by `bug=` holds the name of the bug that is active. Without that file, the storage is sound.
"""

import contextlib
import random
from pathlib import Path

API_VERSION = 2
PAGE = 4096
_settings: dict[str, str] = {}


class Sound:
    def __init__(self, disk: bytearray) -> None:
        self.disk, self.dice = disk, random.Random(1)

    def read(self, offset: int, length: int) -> bytes:
        return bytes(self.disk[offset : offset + length])

    def write(self, offset: int, data: bytes) -> None:
        self.disk[offset : offset + len(data)] = data

    def trim(self, offset: int, length: int) -> None:
        self.disk[offset : offset + length] = bytes(length)

    def flush(self) -> None:
        pass


class LostOverwrite(Sound):
    """Exactly once: the hundredth write that is smaller than a page."""

    small = 0

    def write(self, offset: int, data: bytes) -> None:
        self.small += len(data) < PAGE
        if self.small != 100 or len(data) >= PAGE:
            super().write(offset, data)


class SlowTrim(Sound):
    """A TRIM is done again at the next flush, whatever was written since."""

    again = (0, 0)

    def trim(self, offset: int, length: int) -> None:
        super().trim(offset, length)
        self.again = offset, length

    def flush(self) -> None:
        super().trim(*self.again)
        self.again = 0, 0


class StaleCache(Sound):
    """It keeps the last read, and only a write to the same start drops that."""

    cached: tuple[int, bytes] = (-1, b"")

    def read(self, offset: int, length: int) -> bytes:
        if (offset, length) != (self.cached[0], len(self.cached[1])):
            self.cached = offset, super().read(offset, length)
        return self.cached[1]

    def write(self, offset: int, data: bytes) -> None:
        super().write(offset, data)
        self.cached = (-1, b"") if offset == self.cached[0] else self.cached

    def trim(self, offset: int, length: int) -> None:
        super().trim(offset, length)
        self.cached = -1, b""


class LateRollback(Sound):
    """One write in 200 is taken back 50 writes later."""

    undo: tuple[int, bytes] = (0, b"")
    writes = 0

    def write(self, offset: int, data: bytes) -> None:
        self.writes += 1
        if self.writes % 200 == 0:
            self.undo = offset, self.read(offset, len(data))
        super().write(offset, data)
        if self.writes % 200 == 50:
            super().write(*self.undo)


class ColdSwap(Sound):
    """After every 500 writes of one page, two other pages change places."""

    pages = 0

    def write(self, offset: int, data: bytes) -> None:
        super().write(offset, data)
        self.pages += len(data) == PAGE
        if len(data) == PAGE and self.pages % 500 == 0:
            one, other = (self.dice.randrange(len(self.disk) // PAGE) * PAGE for _ in range(2))
            first, second = self.read(one, PAGE), self.read(other, PAGE)
            super().write(one, second)
            super().write(other, first)


_BUGS = {bug.__name__: bug for bug in Sound.__subclasses__()}
_storage = [Sound(bytearray())]


def _now() -> Sound:
    kind = Sound
    with contextlib.suppress(FileNotFoundError):
        kind = _BUGS[Path(_settings["bug"]).read_text()]
    if type(_storage[0]) is not kind:
        _storage[0] = kind(_storage[0].disk)
    return _storage[0]


def config(key: str, value: str) -> None:
    _settings[key] = value


def config_complete() -> None:
    _storage[0] = Sound(bytearray(int(_settings["size"])))


def open(readonly: bool) -> int:
    return 1


def get_size(handle: int) -> int:
    return len(_storage[0].disk)


def pread(handle: int, buffer: memoryview, offset: int, flags: int) -> None:
    buffer[:] = _now().read(offset, len(buffer))


def pwrite(handle: int, buffer: memoryview, offset: int, flags: int) -> None:
    _now().write(offset, bytes(buffer))


def trim(handle: int, length: int, offset: int, flags: int) -> None:
    _now().trim(offset, length)


def zero(handle: int, length: int, offset: int, flags: int) -> None:
    _now().trim(offset, length)


def flush(handle: int, flags: int) -> None:
    _now().flush()
