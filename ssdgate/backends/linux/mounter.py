"""The child process that has the drive mounted.

The mount lives in a mount namespace of this process alone, so it ends with it, however that comes.
"""

import ctypes
import os

from ssdgate import tools
from ssdgate.backends.linux.rpc import serve
from ssdgate.errors import BenchError

_CLONE_NEWNS, _MS_REC, _MS_PRIVATE = 0x20000, 0x4000, 0x40000
# Any folder will do: nobody else sees what is mounted over it.
_MOUNT_POINT = b"/run/lock"
# No discard of the whole drive, which would undo its preconditioning, and no background writes.
_MKFS_OPTIONS = ("-q", "-F", "-b", "4096", "-N", "1024", "-m", "0", "-E", "nodiscard,lazy_journal_init=1")


class Mounter:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._libc.mount.argtypes = (*[ctypes.c_char_p] * 3, ctypes.c_ulong, ctypes.c_char_p)

    def _check(self, what: str, code: int) -> None:
        if code:
            raise BenchError(
                f"cannot {what}: {os.strerror(ctypes.get_errno())}. Check that the kernel has ext4."
            )

    def mount(self, device: str, mkfs: str, timeout_s: float) -> str:
        """Returns the path by which other processes reach the files."""
        made = tools.run([mkfs, *_MKFS_OPTIONS, device], timeout_s)
        if made.code:
            raise BenchError(f"mkfs.ext4 failed: {made.stderr.strip()[-200:]}")
        self._check("make a mount namespace", self._libc.unshare(_CLONE_NEWNS))
        self._check("make it private", self._libc.mount(None, b"/", None, _MS_REC | _MS_PRIVATE, None))
        options = b"discard,noinit_itable"
        self._check("mount", self._libc.mount(device.encode(), _MOUNT_POINT, b"ext4", 0, options))
        os.chdir(_MOUNT_POINT)
        return f"/proc/{os.getpid()}/cwd"

    def _commit(self) -> None:
        folder = os.open(".", os.O_RDONLY)
        try:
            if self._libc.syncfs(folder):
                raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        finally:
            os.close(folder)

    def reserve(self, name: str, size: int) -> None:
        with open(name, "xb") as file:
            os.posix_fallocate(file.fileno(), 0, size)
        self._commit()

    def delete(self, name: str) -> None:
        os.unlink(name)
        self._commit()  # ext4 discards once its journal has the delete


def main() -> None:
    serve(Mounter())
