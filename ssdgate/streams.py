"""Output that may have no reader. That must neither end a run nor change its exit code."""

import errno
import io
import os
import select
import sys
from typing import Any

_NO_READER = (errno.EPIPE, errno.EIO, errno.EBADF, errno.ECONNRESET)


class _File(io.FileIO):
    failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            while (written := super().write(data)) is None:  # another program left it non-blocking
                select.select([], [self], [])
            return written
        except OSError as error:
            if error.errno not in _NO_READER:
                self.failure = error
            return len(data)


def open_output(descriptor: int, encoding: str | None = None) -> io.TextIOWrapper:
    """What cannot be written is dropped."""
    buffer = io.BufferedWriter(_File(descriptor, "w", closefd=False))
    return io.TextIOWrapper(buffer, encoding, errors="backslashreplace", line_buffering=True)


def protect_streams() -> None:
    """Streams that a caller has replaced are the caller's."""
    # The next file to be opened, which may be the drive, would take a closed stream's number and its text.
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        if (stream := getattr(sys, name)) is getattr(sys, f"__{name}__"):
            setattr(sys, name, open_output(descriptor, stream and stream.encoding))


def output_failure() -> OSError | None:
    """Why a reader that is still there, such as a file on a full disk, lacks a part of the output."""
    sys.stdout.flush()
    file = getattr(getattr(sys.stdout, "buffer", None), "raw", None)
    return file.failure if isinstance(file, _File) else None
