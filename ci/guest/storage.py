"""The memory behind one drive or namespace, and the faults that the host can give it."""

import hashlib
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ci.guest.drives import Drive
from ci.guest.errors import GuestError
from ci.guest.host import Daemon, tail
from ci.guest.nbd import read_export
from ci.guest.qemu import Monitor

_PLANTED = Path(__file__).with_name("planted.py")


class Storage:
    def __init__(self, name: str, drive: Drive, folder: Path, monitor: Monitor) -> None:
        self.socket = folder / f"{name}.sock"
        self._name = name
        self._monitor = monitor
        self._trigger = folder / f"{name}.failing"
        self._pid_file = folder / f"{name}.pid"
        self._log = folder / f"{name}.log"
        server = ["--foreground", "--unix", str(self.socket), "--pidfile", str(self._pid_file)]
        self._bug = folder / f"{name}.bug"
        kind = ["python", str(_PLANTED), f"bug={self._bug}"] if drive.takes_bugs else ["memory"]
        plugin = ["--filter=error", "--filter=delay", *kind, f"size={drive.size}"]
        errors = ["error=EIO", "error-rate=100%", f"error-file={self._trigger}"]
        delay = f"delay-trim={round(drive.trim_delay_s * 1000)}ms"
        self._server = Daemon("nbdkit", [*server, *plugin, *errors, delay], self._log)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + 30
        while not self._pid_file.exists():
            if self._server.process.poll() is not None or time.monotonic() > deadline:
                raise GuestError(f"nbdkit did not start:\n{tail(self._log)}")
            time.sleep(0.005)

    def pause(self, seconds: float) -> float:
        """Answers nothing for that long, and returns the length that the pause really had.

        Stay under the guest's 30 s I/O timeout: the reset that follows it blocks all of QEMU.
        """
        self._server.process.send_signal(signal.SIGSTOP)
        start = time.monotonic()
        try:
            time.sleep(seconds)
            # Read first: the woken server may take this CPU.
            return time.monotonic() - start
        finally:
            self._server.process.send_signal(signal.SIGCONT)

    @contextmanager
    def failing(self) -> Iterator[None]:
        """Every read, write and trim fails with EIO inside the block."""
        self._trigger.touch()
        try:
            yield
        finally:
            self._trigger.unlink()

    @contextmanager
    def planted(self, bug: str) -> Iterator[None]:
        """The drive must take bugs. The name is that of a class in planted.py."""
        self._bug.write_text(bug)
        try:
            yield
        finally:
            self._bug.unlink()

    def throttle(self, iops: int | None, bytes_per_s: int = 0) -> None:
        others = dict.fromkeys(("iops_rd", "iops_wr", "bps", "bps_rd", "bps_wr"), 0)
        others["bps"] = bytes_per_s
        self._monitor.execute("block_set_io_throttle", device=self._name, iops=iops or 0, **others)

    def digest(self) -> str:
        """The SHA-256 of its bytes, in hex. What the guest's page cache still holds is not in it."""
        digest = hashlib.sha256()
        for chunk in read_export(self.socket):
            digest.update(chunk)
        return digest.hexdigest()

    def close(self) -> None:
        self._server.close()
