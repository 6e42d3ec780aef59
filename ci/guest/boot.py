"""The script that lays out the guest's file systems and starts the agent."""

import sys
from collections.abc import Sequence
from pathlib import Path
from shlex import join, quote

from ci.guest.host import CHECKOUT, SOURCES
from ci.guest.image import Image

AGENT = Path(__file__).resolve().with_name("agent.py")

_OVERLAY = """\
mkdir -p /new /lower /scratch
mount -t tmpfs tmpfs /scratch
mkdir -m 1777 /scratch/upper /scratch/work
overlay() {
    mount --bind "/host$1" /lower
    mount -t overlay -o lowerdir=/lower,upperdir=/scratch/upper,workdir=/scratch/work overlay "$2"
}
"""
_MOUNTS = """\
mount -t proc proc /new/proc
mount -t sysfs sysfs /new/sys
mount -t devtmpfs devtmpfs /new/dev
mkdir /new/dev/pts /new/dev/shm
mount -t devpts devpts /new/dev/pts
mount -t tmpfs tmpfs /new/dev/shm
ln -s /proc/self/fd /new/dev/fd
ln -s fd/0 /new/dev/stdin
ln -s fd/1 /new/dev/stdout
ln -s fd/2 /new/dev/stderr
mount -t tmpfs -o mode=755 tmpfs /new/run
mkdir -m 1777 /new/run/lock
"""


def boot_script(image: Image, writable: Sequence[Path]) -> str:
    """`writable[n]` is the folder behind the 9p tag `rw{n}`."""
    if image.root == Path("/"):
        # An overlay, since a tmpfs would hide a checkout or an environment under /tmp.
        lines = [_OVERLAY, "mount --bind /host /new", "overlay /tmp /new/tmp", _MOUNTS]
    else:
        lines = [_OVERLAY, f"overlay {quote(str(image.root))} /new", _MOUNTS, _from_host(CHECKOUT)]
    for number, folder in enumerate(writable):
        target = quote(f"/new{folder}")
        lines.append(f"mkdir -p {target}")
        lines.append(f"mount -t 9p -o trans=virtio,version=9p2000.L,msize=512000 rw{number} {target}")
    # Code that those mounts cover comes back from the cached share: uncached imports are slow.
    covering = {*writable, Path("/run"), Path("/dev")}
    for code in sorted({Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve(), *SOURCES}):
        if covering.intersection(code.parents):
            lines.append(_from_host(code))
    # The shell stays as process 1 to reap orphans. Unlike chroot, switch_root lets `unshare -m` work.
    agent = join([image.python, "-I", "-S", "-B", str(AGENT)])
    lines.append(f"exec switch_root /new /bin/sh -c {quote(f'{agent}; exit')}\n")
    return "\n".join(lines)


def _from_host(folder: Path) -> str:
    target = quote(f"/new{folder}")
    return f"mkdir -p {target}\nmount --bind {quote(f'/host{folder}')} {target}"
