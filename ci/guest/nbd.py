"""Just enough of the NBD protocol to read an export from end to end."""

import os
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

from ci.guest.errors import GuestError

_FIXED_NEWSTYLE_NO_ZEROES = 3
_OPTION_EXPORT_NAME = 1
_REQUEST_MAGIC = 0x25609513
_READ, _DISCONNECT = 0, 2
_CHUNK = 4 << 20


def read_export(path: Path) -> Iterator[bytes]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(60)
        connection.connect(str(path))
        with connection.makefile("rb") as stream:
            stream.read(18)  # the greeting
            option = struct.pack(">I8sII", _FIXED_NEWSTYLE_NO_ZEROES, b"IHAVEOPT", _OPTION_EXPORT_NAME, 0)
            connection.sendall(option)
            size, _flags = struct.unpack(">QH", stream.read(10))
            for offset in range(0, size, _CHUNK):
                length = min(_CHUNK, size - offset)
                connection.sendall(_request(_READ, offset, length))
                _magic, error, _handle = struct.unpack(">IIQ", stream.read(16))
                if error:
                    raise GuestError(f"the storage cannot be read: {os.strerror(error)}")
                yield stream.read(length)
            connection.sendall(_request(_DISCONNECT, 0, 0))


def _request(kind: int, offset: int, length: int) -> bytes:
    return struct.pack(">IHHQQI", _REQUEST_MAGIC, 0, kind, 0, offset, length)
