"""A fresh ext4 on the drive under test."""

import errno
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ssdgate import tools
from ssdgate.backends.linux.rpc import Child
from ssdgate.backends.linux.sysfs import attribute
from ssdgate.errors import BenchError, DriveFailure, DriveLost

_DISCARDED_SECTORS = 13


class Ext4:
    def __init__(self, device: str, counters: Sequence[Path], timeout_s: float) -> None:
        self._counters, self._timeout_s = counters, timeout_s
        mkfs = tools.locate("mkfs.ext4")
        self._child = Child("ssdgate.backends.linux.mounter")
        try:
            self._folder = self._call("mount", device, mkfs, timeout_s)
        except BaseException:
            self.close()
            raise
        self._discarded_before = 0
        self._discarded_before = self.discarded_bytes()

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            return self._child.call(self._timeout_s, method, *arguments)
        except TimeoutError:
            raise DriveLost(f"the drive hung: the file system's {method} did not end") from None
        except OSError as error:
            blamed = DriveFailure if error.errno in (errno.EIO, errno.EROFS, errno.EUCLEAN) else BenchError
            raise blamed(f"the file system's {method} failed: {error.strerror}") from None

    def path(self, name: str) -> str:
        return f"{self._folder}/{name}"

    def reserve(self, name: str, size: int) -> None:
        self._call("reserve", name, size)

    def delete(self, name: str) -> None:
        self._call("delete", name)

    def discarded_bytes(self) -> int:
        stats = (attribute(folder / "stat").split() for folder in self._counters)
        sectors = sum(int(fields[_DISCARDED_SECTORS]) for fields in stats)
        return sectors * 512 - self._discarded_before

    def close(self) -> None:
        self._child.close()
