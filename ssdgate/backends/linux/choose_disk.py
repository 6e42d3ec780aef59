"""From what the user typed to exactly one disk."""

import os
import stat
from collections.abc import Sequence

from ssdgate.backends.linux.sysfs import Disk, scsi_disks
from ssdgate.errors import NoSuchDrive, Refused

_SEE_DRIVES = "`ssdgate drives` lists them."


def label(disk: Disk, among: Sequence[Disk]) -> str:
    several = sum(other.owner == disk.owner for other in among) > 1
    return f"{disk.serial}:{disk.namespace}" if several else disk.serial


def require_own_serial(disk: Disk, among: Sequence[Disk]) -> None:
    """Permission goes by serial number, so the number must mean one drive."""
    if not disk.serial:
        raise Refused(f"{disk.node} has a blank serial number, so it cannot be authorised. Give it one.")
    twins = [other.node for other in among if other.serial == disk.serial and other.owner != disk.owner]
    if twins:
        nodes = " and ".join([disk.node, *twins])
        raise Refused(f"{nodes} share the serial number {disk.serial!r}. Disconnect all but one.")


def _is_scsi(name: str) -> Refused:
    return Refused(
        f"{name} is a SCSI, SAS or USB disk, and SCSI disks are not supported. "
        f"Name an NVMe or SATA drive; {_SEE_DRIVES}"
    )


def _by_path(path: str, among: Sequence[Disk]) -> Disk:
    try:
        found = os.stat(path)
    except OSError as error:
        raise Refused(f"cannot find {path}: {error.strerror}. Name a drive; {_SEE_DRIVES}") from None
    for disk in among:
        if stat.S_ISBLK(found.st_mode) and disk.device_number == found.st_rdev:
            return disk
    if stat.S_ISBLK(found.st_mode) and any(number == found.st_rdev for number, _ in scsi_disks()):
        raise _is_scsi(path)
    raise Refused(
        f"{path} is not a whole NVMe namespace or SATA drive. Name one, not a partition, "
        f"controller or file; {_SEE_DRIVES}"
    )


def select(name: str, among: Sequence[Disk]) -> Disk:
    matches = [disk for disk in among if name and name == disk.serial]
    matches += [disk for disk in among if disk.namespace and name == f"{disk.serial}:{disk.namespace}"]
    if not matches and "/" in name:
        matches = [_by_path(name, among)]
    if not matches and name and any(serial == name for _, serial in scsi_disks()):
        raise _is_scsi(repr(name))
    if not matches:
        raise NoSuchDrive(f"no drive has the serial number {name!r}. Give the whole number; {_SEE_DRIVES}")
    require_own_serial(matches[0], among)
    if len(matches) > 1:
        choices = ", ".join(label(disk, among) for disk in matches)
        raise Refused(f"{name!r} has several namespaces. Name one of {choices}.")
    return matches[0]
