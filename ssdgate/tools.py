"""The system programs and libraries that a real drive needs."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ssdgate.errors import Refused

_PACKAGES = {
    "fio": ("fio", "fio"),
    "smartctl": ("smartmontools", "smartmontools"),
    "mkfs.ext4": ("e2fsprogs", "e2fsprogs"),
    "ssh": ("openssh-client", "openssh-clients"),
    "nvme": ("nvme-cli", "nvme-cli"),
    "libnvme": ("libnvme1", "libnvme"),
    "libsgutils2": ("sg3-utils", "sg3_utils"),
}
_PR_SET_PDEATHSIG = 1


def missing(tool: str) -> Refused:
    debian, fedora = _PACKAGES[tool]
    return Refused(f"{tool} is not installed. Run `apt install {debian}` or `dnf install {fedora}`.")


def locate(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise missing(program)


def own_program(module: str) -> list[str]:
    """Runs the `main` of a module that needs only the standard library, and none of the user's set-up."""
    home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    start = f"import sys; sys.path.append(sys.argv.pop(1)); import {module}; {module}.main()"
    return [sys.executable, "-I", "-S", "-c", start, home]


def die_with_parent(parent: int | None = None) -> Callable[[], None]:
    """For a child to call, so that not even SIGKILL leaves it writing to a drive."""
    prctl, parent = ctypes.CDLL(None).prctl, parent or os.getpid()

    def arm() -> None:
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)

    return arm


@dataclass(frozen=True)
class Output:
    code: int
    stdout: bytes
    stderr: str


def run(arguments: Sequence[str], timeout_s: float) -> Output:
    """Raises TimeoutError, and abandons the program: stuck in the kernel, it cannot be waited for."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            env={**os.environ, "LC_ALL": "C"},
        )
        try:
            process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            raise TimeoutError(arguments[0]) from None
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return Output(process.returncode, stdout.read(), stderr.read().decode(errors="replace"))


def version(program: str) -> str:
    try:
        output = run([locate(program), "--version"], 60)
    except (OSError, TimeoutError) as error:
        raise Refused(f"{program} does not run: {error}. Install it again.") from None
    if output.code or not (found := re.search(rb"\d+\.\d+[\w.-]*", output.stdout)):
        raise Refused(f"`{program} --version` failed: {output.stderr.strip()[:200]}. Install it again.")
    return found[0].decode()


def require_fio_engine() -> None:
    """Some systems put it into a package of its own."""
    try:
        loads = run([locate("fio"), "--enghelp=libaio"], 60).code == 0
    except OSError:
        loads = False
    if not loads:
        raise Refused("fio has no libaio engine. Run `dnf install fio-engine-libaio`, or build fio with it.")


def fio_runs(options: Mapping[str, object]) -> bool:
    """Whether fio can read /dev/zero with these. A kernel or a container may forbid an engine."""
    words = ["--name=probe", "--filename=/dev/zero", "--size=4k", "--readonly", "--thread"]
    try:
        return not run(
            [locate("fio"), *words, *(f"--{key}={value}" for key, value in options.items())], 60
        ).code
    except (OSError, Refused):
        return False
