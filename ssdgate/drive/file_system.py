"""`drive.file_system()`: files on ext4 with discard. Without a kernel, the same I/O on bare regions."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from ssdgate import units
from ssdgate.access.channel import Channel
from ssdgate.backends.base import FileSystem
from ssdgate.drive.block_layer import BlockLayer
from ssdgate.errors import BenchError, Refused
from ssdgate.protocol.commands import Reply
from ssdgate.units import Quantity, show
from ssdgate.workload.kinds import Region, SequentialMix, SequentialWrite, Work, Workload
from ssdgate.workload.load import ResolvedWorkload

_BLOCK = 128 * 1024
_DISCARD_PATIENCE_S = 60


@dataclass(frozen=True)
class _OnFiles(Work):
    workload: Workload
    paths: tuple[str, ...]
    size: int

    def resolve(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        load = self.workload.resolve(whole, seed, open_ended=open_ended)
        return replace(load, files=self.paths, offset=0, span=self.size) if self.paths else load


class _Drive(Protocol):
    block_layer: BlockLayer

    @property
    def capacity(self) -> int: ...
    def region(self, start: Quantity, *, size: Quantity) -> Region: ...
    def blocks(self, lba: int, count: int) -> Region: ...
    def run(self, workload: Work, *, judged: bool) -> object: ...


class MountedFiles:
    """Files on the drive under test."""

    def __init__(self, drive: _Drive, channel: Channel, mounted: FileSystem | None) -> None:
        self._drive, self._channel, self._mounted = drive, channel, mounted
        self._regions: dict[str, Region] = {}
        self._used_bytes = self.deleted_bytes = 0
        """:meta private:"""

    def _do(self, what: str, act: Callable[[], None]) -> None:
        began = self._channel.backend.now()
        with self._channel.watching():
            act()
        reply = Reply(True, "success", start_s=began, duration_s=self._channel.backend.now() - began)
        self._channel.evidence.log(what, reply, None)

    def _region(self, name: str) -> Region:
        if name not in self._regions:
            raise Refused(f"there is no file {name!r}. Reserve or write it first.")
        return self._regions[name]

    def _on(self, workload: Workload, *names: str) -> Work:
        paths = tuple(self._mounted.path(name) for name in names) if self._mounted else ()
        return _OnFiles(workload, paths, min(self._region(name).size for name in names))

    def reserve(self, name: str, size: Quantity) -> None:
        """Gives a file its blocks, without writing them. On a filled drive they hold data all the same."""
        length = max(1, units.size(size, of=self._drive.capacity) // _BLOCK) * _BLOCK
        if name in self._regions or not re.fullmatch(r"\w[\w.-]*", name):
            raise Refused(f"{name!r} is taken, or is not a plain file name. Choose another.")
        if self._used_bytes + length > self._drive.capacity * 0.8:
            raise Refused(f"{show(length, 'B')} more would fill over 80 % of the drive. Make it smaller.")
        self._regions[name] = self._drive.region(self._used_bytes, size=length)
        self._used_bytes += length
        if mounted := self._mounted:
            self._do(f"reserve file {name}", lambda: mounted.reserve(name, length))

    def write(self, name: str, size: Quantity) -> None:
        """Creates a file of this size, and fills it."""
        self.reserve(name, size)
        writes = SequentialWrite(_BLOCK, span=self._region(name), name=f"write file {name}")
        self._drive.run(self._on(writes, name), judged=False)

    def copying(self, source: str, destination: str) -> Work:
        """A workload for `drive.running`: it copies again and again."""
        first, second = sorted((self._region(source), self._region(destination)), key=lambda each: each.lba)
        both = self._drive.blocks(first.lba, second.lba + second.blocks - first.lba)
        copy = SequentialMix(_BLOCK, writes="50 %", queue_depth=4, span=both, name="file copy")
        return self._on(copy, source, destination)

    def delete(self, name: str) -> None:
        """Deletes a file."""
        region = self._region(name)
        del self._regions[name]
        self.deleted_bytes += region.size
        if mounted := self._mounted:
            self._do(f"delete file {name}", lambda: mounted.delete(name))
        else:
            self._drive.block_layer.discard(region)

    def __enter__(self) -> "MountedFiles":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        """A delete that sent no TRIM has tested nothing. The kernel counts one when it completes."""
        if error:
            return
        give_up = self._channel.backend.now() + _DISCARD_PATIENCE_S
        while self._mounted and (sent := self._mounted.discarded_bytes()) < self.deleted_bytes / 2:
            if self._channel.backend.now() > give_up:
                raise BenchError(
                    f"the kernel discarded {show(sent, 'B')} of {show(self.deleted_bytes, 'B')} deleted"
                )
            self._channel.backend.sleep(0.5)
