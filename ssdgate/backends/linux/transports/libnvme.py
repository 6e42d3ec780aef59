"""NVMe passthrough through libnvme 1.x, or straight to the kernel. libnvme's Python binding sends nothing."""

import ctypes
from ctypes import c_int, c_uint8, c_uint16, c_uint32, c_uint64, c_ulong
from dataclasses import replace

from ssdgate import tools
from ssdgate.backends.linux.transports.base import Buffer, loaded_file
from ssdgate.protocol.commands import NvmeCommand, Reply, host_error
from ssdgate.protocol.nvme import status as nvme_status

_NVME_IOCTL_ADMIN_CMD, _NVME_IOCTL_IO_CMD = 0xC0484E41, 0xC0484E43


class _Passthrough(ctypes.Structure):
    _fields_ = (
        ("opcode", c_uint8),
        ("flags", c_uint8),
        ("reserved", c_uint16),
        ("nsid", c_uint32),
        ("cdw2", c_uint32),
        ("cdw3", c_uint32),
        ("metadata", c_uint64),
        ("addr", c_uint64),
        ("metadata_len", c_uint32),
        ("data_len", c_uint32),
        *((f"cdw{n}", c_uint32) for n in range(10, 16)),
        ("timeout_ms", c_uint32),
        ("result", c_uint32),
    )


class NvmeIoctl:
    def __init__(self) -> None:
        # Not `fcntl.ioctl`: from Python 3.14 on, it sends an interrupted command again.
        self._ioctl = ctypes.CDLL(None, use_errno=True).ioctl
        self._buffer, self._metadata = Buffer(), Buffer()
        self.tools = {"nvme-transport": "ioctl"}

    def _submit(self, descriptor: int, admin: bool, request: _Passthrough) -> int:
        code = _NVME_IOCTL_ADMIN_CMD if admin else _NVME_IOCTL_IO_CMD
        return int(self._ioctl(descriptor, c_ulong(code), ctypes.byref(request)))

    def send(self, descriptor: int, command: NvmeCommand, timeout_s: float) -> Reply:
        address, length = self._buffer.load(command)
        request = _Passthrough(
            opcode=command.opcode,
            nsid=command.nsid,
            addr=address,
            data_len=length,
            timeout_ms=min(max(1, round(timeout_s * 1000)), 2**31 - 1),
            **command.words,
        )
        if command.metadata:
            request.metadata, request.metadata_len = self._metadata.hold(command.metadata)
        status = self._submit(descriptor, command.admin, request)
        if status < 0:
            return host_error(ctypes.get_errno())
        reply = nvme_status.reply(status, self._buffer.received(command), request.result)
        if command.metadata and command.read_length:
            return replace(reply, metadata=self._metadata.first(len(command.metadata)))
        return reply


class Libnvme(NvmeIoctl):
    def __init__(self) -> None:
        try:
            library = ctypes.CDLL("libnvme.so.1", use_errno=True)
            self._admin, self._io = library.nvme_submit_admin_passthru, library.nvme_submit_io_passthru
        except (OSError, AttributeError):
            raise tools.missing("libnvme") from None
        for submit in (self._admin, self._io):
            submit.argtypes = (c_int, ctypes.POINTER(_Passthrough), ctypes.POINTER(c_uint32))
        super().__init__()
        self.tools = {"libnvme": loaded_file("libnvme.so").removeprefix("libnvme.so.")}

    def _submit(self, descriptor: int, admin: bool, request: _Passthrough) -> int:
        return int((self._admin if admin else self._io)(descriptor, request, None))
