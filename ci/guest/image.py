"""The kernel and the initramfs, made from the distribution's packages and cached."""

import fcntl
import hashlib
import platform
import re
import shutil
import struct
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ci.guest.errors import GuestError
from ci.guest.host import CHECKOUT, output_of, tool

CACHE = CHECKOUT / ".cache" / "guest"
META_PACKAGES = ("linux-image-amd64", "linux-image-generic")  # Debian's, Ubuntu's
MODULES = "virtio_pci virtio_console 9p 9pnet_virtio overlay crc32c ext4 nvme ahci sd_mod sg"
# Debian 12 builds no nvme-loop: there the kernel's target is reached by nvmet-tcp, on the loopback interface.
ON_DEMAND = "loop scsi_debug dm-mod configfs nvmet nvmet-tcp nvme-tcp null_blk"

# The kernel hands `boot=` from its command line to init as a variable.
INIT = """\
#!/bin/busybox sh
set -e
/bin/busybox --install -s /bin
for module in /modules/*; do insmod "$module" || true; done  # some are for other CPUs
ip link set lo up
mkdir /host
mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=512000,cache=loose host /host
. "/host$boot"
"""


@dataclass(frozen=True)
class Image:
    folder: Path  # holds `kernel`, `initramfs` and, for `modprobe -d`, `lib/modules`
    root: Path = Path("/")  # the guest's
    python: str = sys.executable  # as the guest names it
    # How the host starts the programs that belong to this root.
    host_python: Sequence[str] = (sys.executable,)
    host_qemu: Sequence[str] = ("qemu-system-x86_64",)


def cached_image() -> Image:
    """The host's own distribution."""
    return Image(cached(_build))


def cached(build: Callable[[Path, Path], None], recipe: str = "") -> Path:
    """The folder that `build(scratch, result)` fills. A change of the recipe or this file renews it."""
    if platform.machine() != "x86_64":
        raise GuestError("the guest runs the host's own programs, so it needs an x86-64 host")
    folder = CACHE / hashlib.sha256(Path(__file__).read_bytes() + recipe.encode()).hexdigest()[:12]
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
                result = Path(scratch, "result")
                result.mkdir()
                build(Path(scratch), result)
                result.rename(folder)
    return folder


def _build(scratch: Path, result: Path) -> None:
    unpacked = scratch / "unpacked"
    for folder in (unpacked / "usr/lib/modules", unpacked / "lib"):
        folder.mkdir(parents=True)
    output_of("apt-get", "download", *_kernel_packages(), cwd=scratch)
    for package in scratch.glob("*.deb"):
        output_of("dpkg-deb", "-x", package, unpacked)
    _merge_module_folders(unpacked)
    version = write_boot_files(unpacked, scratch, result)
    _keep_modules(unpacked, version, result)


def write_boot_files(root: Path, scratch: Path, result: Path) -> str:
    """From the kernel that is unpacked under `root`. Returns its version."""
    version = next((root / "lib/modules").iterdir()).name
    output_of("depmod", "-b", root, version)
    (result / "kernel").write_bytes(_kernel(root))
    tree = scratch / "initramfs"
    for folder in (tree / "bin", tree / "modules"):
        folder.mkdir(parents=True)
    for order, module in enumerate(_modules(root, version, MODULES)):
        name = f"{order:02}-{module.name.split('.')[0]}.ko"
        (tree / "modules" / name).write_bytes(_decompress(module.read_bytes()))
    shutil.copy(tool("busybox"), tree / "bin")
    (tree / "init").write_text(INIT)
    (tree / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    archive = output_of("cpio", "-o", "-H", "newc", "-R", "0:0", cwd=tree, stdin=names.encode())
    (result / "initramfs").write_bytes(archive)
    return version


def _kernel_packages() -> list[str]:
    """The image that the meta package stands for, and its modules where they are packed apart."""
    for meta in META_PACKAGES:
        if output_of("apt-cache", "pkgnames", meta).split().count(meta.encode()):
            direct = _kernel_dependencies(meta)
            if direct:
                return sorted(direct.union(*map(_kernel_dependencies, direct)))
    raise GuestError(f"apt knows neither {' nor '.join(META_PACKAGES)}: run `apt-get update`")


def _kernel_dependencies(package: str) -> set[str]:
    listing = output_of("apt-cache", "depends", package).decode()
    return set(re.findall(r"\bDepends: (linux-(?:image|binary|modules|modules-extra)-\d\S+)", listing))


def _merge_module_folders(root: Path) -> None:
    """Packages and kmod each use /lib/modules or /usr/lib/modules, by release: make them the same."""
    old, new = root / "lib/modules", root / "usr/lib/modules"
    if old.exists():
        old.replace(new)
    old.symlink_to(new)


def _keep_modules(root: Path, version: str, result: Path) -> None:
    kept = result / "lib/modules" / version
    kept.mkdir(parents=True)
    lists = (root / "lib/modules" / version).glob("modules.builtin*")
    for file in (*lists, *_modules(root, version, ON_DEMAND)):
        shutil.copy(file, kept)
    (result / "usr").symlink_to(".")
    output_of("depmod", "-b", result, version)


def _modules(root: Path, version: str, names: str) -> list[Path]:
    listing = output_of(
        "modprobe", "-C", "/dev/null", "-d", root, "-S", version, "--show-depends", "-a", *names.split()
    )
    paths = re.findall(r"^insmod (.+\.ko(?:\.\w+)?)", listing.decode(), re.MULTILINE)
    return [Path(path) for path in dict.fromkeys(paths)]


def _kernel(root: Path) -> bytes:
    """Unpacked where QEMU can boot it so, since the guest takes seconds to unpack it."""
    packed = next(root.rglob("vmlinuz*")).read_bytes()
    if not any("CONFIG_PVH=y" in config.read_text() for config in root.glob("boot/config-*")):
        return packed
    # By the x86 boot protocol; the payload's last four bytes are its unpacked size.
    offset, length = struct.unpack_from("<II", packed, 0x248)
    start = (packed[0x1F1] + 1) * 512 + offset
    kernel = _decompress(packed[start : start + length - 4])
    return kernel if kernel.startswith(b"\x7fELF") else packed


def _decompress(data: bytes) -> bytes:
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        return output_of("zstd", "-dc", stdin=data)
    if data.startswith(b"\xfd7zXZ"):
        return output_of("xz", "-dc", stdin=data)
    return data
