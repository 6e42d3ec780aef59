"""An sshd on loopback with keys of its own, standing in for another host."""

import contextlib
import getpass
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

from ci.processes import family

_PATIENCE_S = 30


class Sshd:
    def __init__(self, folder: Path) -> None:
        self.folder, self.scratch, self.config = folder, folder / "tmp", folder / "ssh_config"
        self.scratch.mkdir(parents=True)
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{self.port} {(folder / 'host.pub').read_text()}")
        self.config.write_text(
            f"User {getpass.getuser()}\nIdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {folder}/known_hosts\n"
        )
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {folder}/user.pub\nAuthenticationMethods publickey\nUsePAM no\n"
            f"SetEnv TMPDIR={self.scratch} HOME={folder}\n"
        )
        self.start()

    def start(self) -> None:
        if not os.geteuid():
            Path("/run/sshd").mkdir(exist_ok=True)
        line = ["/usr/sbin/sshd", "-D", "-f", f"{self.folder}/sshd_config", "-E", f"{self.folder}/log"]
        self._process = subprocess.Popen(line, stdin=subprocess.DEVNULL)
        give_up = time.monotonic() + _PATIENCE_S
        while self._process.poll() is None and time.monotonic() < give_up:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        raise RuntimeError(f"sshd did not start: see {self.folder}/log")

    def kill(self, *, workers_too: bool = True) -> None:
        """With its workers, as when the host dies; without, as when the network does."""
        if self._process.poll() is None:
            for pid in family(self._process.pid):
                with contextlib.suppress(OSError):
                    if workers_too or Path(f"/proc/{pid}/comm").read_text().startswith("sshd"):
                        os.kill(pid, signal.SIGKILL)
        self._process.wait()
