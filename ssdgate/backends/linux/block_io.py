"""What the I/O process asks of the kernel besides passthrough: block I/O, resets and scans."""

import errno
import fcntl
import mmap
import os
import struct

from ssdgate.protocol.commands import BlockRequest, Reply, host_error

_BLKDISCARD = 0x1277
_SG_SCSI_RESET, _DEVICE_ONLY = 0x2284, 0x101


def request(descriptor: int, request: BlockRequest) -> Reply:
    if request.operation == "discard":
        fcntl.ioctl(descriptor, _BLKDISCARD, struct.pack("QQ", request.offset, request.length))
        return Reply(True, "success")
    # Direct I/O needs aligned memory.
    with mmap.mmap(-1, request.length) as memory:
        memory.write(request.payload)
        move = os.preadv if request.operation == "read" else os.pwritev
        if move(descriptor, [memory], request.offset) < request.length:
            return host_error(errno.EINVAL, "the range passes the drive's end")
        return Reply(True, "success", memory[:] if request.operation == "read" else b"")


def trigger(sysfs_file: str, text: str) -> Reply:
    with open(sysfs_file, "w") as file:
        file.write(text)
    return Reply(True, "success")


def reset_scsi_device(descriptor: int) -> Reply:
    fcntl.ioctl(descriptor, _SG_SCSI_RESET, struct.pack("i", _DEVICE_ONLY))
    return Reply(True, "success")
