"""Who uses a drive without the exclusive claim that the kernel would tell us of.

It runs in the I/O process: a look at another program's file sticks if that is on a dead network share.
"""

import contextlib
import fcntl
import os
import re
import stat
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass
from glob import glob

from ssdgate.backends.linux import block_io
from ssdgate.protocol.commands import BlockRequest

PROC, SYS, DEV = "/proc", "/sys", "/dev"
# udev and smartd open a drive for a moment.
_PATIENCE_S = 2.0
_LOOP_GET_STATUS64, _LOOP_INFO = 0x4C05, struct.Struct("16xQ208x")
_LVM_LABEL_BYTES, _LVM_METADATA_BYTES = 4096, 2**20


@dataclass(frozen=True)
class Ways:
    """All that leads to one disk."""

    block_numbers: frozenset[int]
    character_numbers: frozenset[int]
    starts: tuple[int, ...]
    """Of the disk and its partitions, in bytes."""

    def include(self, path: str) -> bool:
        try:
            found = os.stat(path)
        except OSError:
            return False
        numbers = {stat.S_IFBLK: self.block_numbers, stat.S_IFCHR: self.character_numbers}
        return found.st_rdev in numbers.get(stat.S_IFMT(found.st_mode), ())


def _text(path: str) -> str:
    try:
        with open(path, errors="surrogateescape") as file:
            return file.read().rstrip("\n")
    except OSError:
        return ""


def _backing_number(loop: str) -> int | None:
    """The loop device knows it, also where its path was deleted or is another mount namespace's."""
    with contextlib.suppress(OSError), open(f"{DEV}/{loop}", "rb", buffering=0) as node:
        return int(_LOOP_INFO.unpack(fcntl.ioctl(node, _LOOP_GET_STATUS64, bytes(_LOOP_INFO.size)))[0])
    return None


def _in_kernel(ways: Ways) -> Iterator[str]:
    for backing in sorted(glob(f"{SYS}/block/*/loop/backing_file")):
        loop = backing.split("/")[-3]
        number = _backing_number(loop)
        if ways.include(_text(backing)) if number is None else number in ways.block_numbers:
            yield f"the loop device /dev/{loop} is set up on it. Unmount that and run `losetup -d` on it"
    for folder in glob(f"{SYS}/kernel/config/nvmet/subsystems/*/namespaces/*"):
        if _text(f"{folder}/enable") == "1" and ways.include(_text(f"{folder}/device_path")):
            yield f"the kernel's NVMe target exports it. Write 0 to {folder}/enable"


def _in_volume_group(ways: Ways, descriptor: int) -> Iterator[str]:
    """LVM claims only the members that hold an active volume. The others name the group in their label."""

    def read(offset: int, length: int) -> bytes:
        try:
            return block_io.request(descriptor, BlockRequest("read", offset, length)).data
        except OSError:
            return b""

    volumes = {_text(f"{dm}/uuid")[:36]: _text(f"{dm}/name") for dm in glob(f"{SYS}/block/*/dm")}
    active = {uuid[4:].encode(): name for uuid, name in volumes.items() if uuid.startswith("LVM-")}
    for start in ways.starts if active else ():
        if b"LABELONE" in read(start, _LVM_LABEL_BYTES):
            for uuid in re.findall(rb'id = "([^"]{38})"', read(start, _LVM_METADATA_BYTES)):
                if volume := active.get(uuid.replace(b"-", b"")):
                    yield f"it is in the LVM group of {volume}. Run `vgreduce` and `pvremove` on it"


def _writers(ways: Ways, own_parent: int | None) -> Iterator[str]:
    for process in glob(f"{PROC}/[0-9]*"):
        pid = int(os.path.basename(process))
        for link in _open_for_writing(process) if pid != os.getpid() else ():
            if ways.include(link):
                name, _, fields = _text(f"{process}/stat").partition("(")[2].rpartition(") ")
                if fields and int(fields.split()[1]) != own_parent:
                    yield f"process {pid} ({name}) has it open for writing. Stop that process"


def _open_for_writing(process: str) -> Iterator[str]:
    with contextlib.suppress(OSError):
        for name in os.listdir(f"{process}/fd"):
            # The link's own mode tells how the file was opened.
            with contextlib.suppress(OSError):
                if os.lstat(link := f"{process}/fd/{name}").st_mode & stat.S_IWUSR:
                    yield link


def other_user(ways: Ways, descriptor: int, own_parent: int | None) -> str | None:
    """Who it is, and the remedy. The children of `own_parent` are our own."""
    if found := next(_in_kernel(ways), None) or next(_in_volume_group(ways, descriptor), None):
        return found
    give_up = time.monotonic() + _PATIENCE_S
    while (found := next(_writers(ways, own_parent), None)) and time.monotonic() < give_up:
        time.sleep(0.1)
    return found
