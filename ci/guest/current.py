"""The second guest: Debian 13, with its own kernel, QEMU, tools and Python. Nothing is installed on the host.

Its packages are only unpacked, so no script of theirs runs and the build needs no root.
"""

import configparser
import shutil
import sys
import sysconfig
from pathlib import Path

from ci.guest.bytecode import UNUSED
from ci.guest.errors import GuestError
from ci.guest.host import CHECKOUT, output_of
from ci.guest.image import Image, cached, write_boot_files

SUITE, PYTHON = "trixie", "3.13"
PACKAGES = """
    base-files base-passwd bash dash coreutils diffutils findutils grep sed libc-bin util-linux mount procps
    kmod fdisk e2fsprogs dmsetup python3 fio nvme-cli libnvme1t64 sg3-utils smartmontools hdparm
    linux-image-amd64 qemu-system-x86
"""
_LIBRARIES = "usr/lib/x86_64-linux-gnu"
_SITE = f"usr/local/lib/python{PYTHON}/dist-packages"
_SCRIPTS = "usr/local/bin"
_COMMAND = f"""\
#!/{_SCRIPTS}/python
import sys
from ssdgate.cli.main import main
sys.exit(main())
"""


def current_image() -> Image:
    folder = cached(_build, Path(__file__).read_text() + " ".join(_requirements()))
    root = folder / "root"
    _install_checkout(root)
    firmware = [word for name in ("qemu", "seabios") for word in ("-L", f"{root}/usr/share/{name}")]
    qemu = ["env", f"QEMU_MODULE_DIR={root}/{_LIBRARIES}/qemu", *_on_host(root, "qemu-system-x86_64")]
    return Image(folder, root, f"/{_SCRIPTS}/python", _on_host(root, "python3"), [*qemu, *firmware])


def _build(scratch: Path, result: Path) -> None:
    root = result / "root"
    packages = f"--include={','.join(PACKAGES.split())}"
    source = f"deb {_archive()} {SUITE} main"
    output_of("mmdebstrap", "--mode=chrootless", "--variant=extract", packages, SUITE, root, source)
    shutil.rmtree(root / "dev")  # its nodes would keep the cache from being copied
    (root / "dev").mkdir()
    # What the packages' scripts would have done.
    for name in ("passwd", "group"):
        shutil.copy(root / f"usr/share/base-passwd/{name}.master", root / "etc" / name)
    output_of(str(root / "usr/sbin/ldconfig"), "-r", root)

    write_boot_files(root, scratch, result)
    (result / "lib").symlink_to("root/usr/lib")
    (result / "usr").symlink_to("root/usr")

    site = str(root / _SITE)
    wheels = ["--python-version", PYTHON, "--only-binary=:all:", "--no-compile", "--target", site]
    output_of(sys.executable, "-m", "pip", "install", "-q", *wheels, *_requirements())
    scripts = root / _SCRIPTS
    scripts.mkdir(parents=True, exist_ok=True)
    (scripts / "python").symlink_to("../../bin/python3")
    (scripts / "ssdgate").write_text(_COMMAND)
    (scripts / "ssdgate").chmod(0o755)
    compiling = ["-m", "compileall", "-qq", "-x", UNUSED, f"{root}/usr/lib/python{PYTHON}", site]
    output_of(*_on_host(root, "python3"), "-I", *compiling)


def _archive() -> str:
    """Where the host's apt gets Debian's packages."""
    found = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not found:
        raise GuestError("the Debian 13 guest needs a host whose apt has a source for Debian's own archive")
    return found[0].decode()


def _requirements() -> list[str]:
    setup = configparser.ConfigParser()
    setup.read(CHECKOUT / "setup.cfg")
    return setup["options"]["install_requires"].strip().splitlines()


def _install_checkout(root: Path) -> None:
    """Copies the host's editable install. It names the checkout's folder, so it is renewed for each boot."""
    for path in Path(sysconfig.get_path("purelib")).glob("*pytest_ssdgate*"):
        if path.is_dir():
            shutil.copytree(path, root / _SITE / path.name, dirs_exist_ok=True)
        else:
            shutil.copy2(path, root / _SITE)


def _on_host(root: Path, program: str) -> list[str]:
    """Through the root's own loader, since the host's C library is too old for it."""
    libraries = root / _LIBRARIES
    return [
        f"{libraries}/ld-linux-x86-64.so.2",
        "--library-path",
        str(libraries),
        f"{root}/usr/bin/{program}",
    ]
