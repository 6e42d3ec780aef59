"""Keeping other runs off a drive, and saying who has it."""

import fcntl
import os
from pathlib import Path

from ssdgate.backends.linux.sysfs import Disk, attribute, device_number
from ssdgate.backends.linux.users import Ways
from ssdgate.errors import Forbidden, Refused
from ssdgate.text import file_name, one_line

LOCKS = Path("/run/lock")


def lock_serial(serial: str) -> int:
    """Returns the descriptor that holds the lock."""
    path = LOCKS / f"ssdgate-{file_name(serial)}.lock"
    try:
        LOCKS.mkdir(exist_ok=True)
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644)
    except OSError as error:
        raise Refused(f"cannot create {path}: {error.strerror}. Run as root.") from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise Refused(f"{serial} is held by another ssdgate run. Wait for it to end, or stop it.") from None
    return descriptor


def _parts(disk: Disk) -> list[Path]:
    return [disk.folder, *(partition.parent for partition in disk.folder.glob("*/partition"))]


def ways(disk: Disk) -> Ways:
    """Its block devices, and the character devices that pass commands to it."""
    # A namespace's character device has only its name to tell which it is.
    patterns = ("scsi_generic/*", "bsg/*", f"ng*n{disk.folder.name.rpartition('n')[2]}")
    parents = {disk.owner, *disk.controllers}
    characters = [*parents, *(found for each in parents for name in patterns for found in each.glob(name))]
    return Ways(
        frozenset(filter(None, [disk.device_number, *map(device_number, _parts(disk))])),
        frozenset(filter(None, map(device_number, characters))),
        tuple(int(attribute(part / "start") or 0) * 512 for part in _parts(disk)),
    )


def used_by(disk: Disk, how: str) -> Forbidden:
    return Forbidden(f"{disk.node} ({disk.serial}) is in use: {one_line(how)}, or choose another drive.")


def in_use(disk: Disk) -> Forbidden:
    """Words for the kernel's refusal of an exclusive open. They decide nothing."""
    parts = _parts(disk)
    numbers = {attribute(part / "dev") for part in parts}
    mounts = [line.split() for line in attribute(Path("/proc/self/mountinfo")).splitlines()]
    swaps = {Path(line.split()[0]).name for line in attribute(Path("/proc/swaps")).splitlines()}
    holders = [holder.name for part in parts for holder in part.glob("holders/*")]
    if mounted := [fields[4] for fields in mounts if fields[2] in numbers]:
        how = f"it is mounted at {mounted[0]}. Unmount it"
    elif swaps & {part.name for part in parts}:
        how = "it is swap. Run `swapoff` on it"
    elif holders:
        how = f"it is part of {holders[0]} (LVM, RAID or dm-crypt). Take that down"
    else:
        how = "another program holds it, or it is mounted in another mount namespace. Release it"
    return used_by(disk, how)
