"""ssdgate's I/O process, with system calls on a loop device in place of NVMe's ioctl."""

import ctypes
import fcntl
import os
import struct

from ssdgate.backends.linux.io_process import IoProcess
from ssdgate.backends.linux.rpc import serve
from ssdgate.backends.linux.transports.libnvme import NvmeIoctl, _Passthrough

_FLUSH, _WRITE, _READ, _TRIM = 0x00, 0x01, 0x02, 0x09
_BLKDISCARD, _BLOCK = 0x1277, 512
_LIBC = ctypes.CDLL(None, use_errno=True)
for _call in (_LIBC.pread, _LIBC.pwrite):
    _call.argtypes = (ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int64)


class _Loop(NvmeIoctl):
    def _submit(self, descriptor: int, admin: bool, request: _Passthrough) -> int:
        offset = (request.cdw10 | request.cdw11 << 32) * _BLOCK
        if request.opcode in (_READ, _WRITE):
            move = _LIBC.pread if request.opcode == _READ else _LIBC.pwrite
            return min(0, int(move(descriptor, request.addr, request.data_len, offset)))
        if request.opcode == _FLUSH:
            os.fsync(descriptor)
            return 0
        blocks, lba = (request.cdw12 & 0xFFFF) + 1, offset // _BLOCK
        if request.opcode == _TRIM:
            _, blocks, lba = struct.unpack("<IIQ", ctypes.string_at(request.addr, 16))
        fcntl.ioctl(descriptor, _BLKDISCARD, struct.pack("QQ", lba * _BLOCK, blocks * _BLOCK))
        return 0


class _Holder(IoProcess):
    def open_loop(self, node: str) -> None:
        self._descriptor, self._transport = os.open(node, os.O_RDWR | os.O_DIRECT), _Loop()


def main() -> None:
    serve(_Holder())
