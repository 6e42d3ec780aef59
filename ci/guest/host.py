"""Programs on the host: finding them, running them, and making sure that they end with us."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ci.guest.errors import GuestError

CHECKOUT = Path(__file__).resolve().parents[2]
SOURCES = [CHECKOUT / name for name in ("ssdgate", "plugins", "fixtures", "suites", "ci")]
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

# The parent-death signal fires when the starting *thread* ends, so one lasting thread starts them all.
_starter = ThreadPoolExecutor(max_workers=1)


def tool(name: str) -> str:
    path = shutil.which(name, path=f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}")
    if path is None:
        raise GuestError(f"{name} is not installed: run `ci/setup.sh test`")
    return path


def output_of(name: str, *args: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    env = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run([tool(name), *args], cwd=cwd, env=env, input=stdin, capture_output=True)
    if done.returncode:
        raise GuestError(f"{name} {' '.join(map(str, args))} failed:\n{done.stderr.decode(errors='replace')}")
    return done.stdout


class Daemon:
    """A server that dies with this process, even by SIGKILL, and that the terminal's Ctrl-C misses."""

    def __init__(self, name: str, args: Sequence[str], log: Path, fds: Sequence[int] = ()) -> None:
        with log.open("ab") as sink:
            self.process = _starter.submit(
                subprocess.Popen,
                [tool("setpriv"), "--pdeathsig", "KILL", tool(name), *args],
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                pass_fds=fds,
                start_new_session=True,
            ).result()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def tail(log: Path, lines: int = 40) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-lines:])
