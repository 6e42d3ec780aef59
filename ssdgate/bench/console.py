"""The output of the bench file's `console` command, such as a drive's serial port, kept for each test."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Sequence

from ssdgate import tools

_LONGEST_LINE, _MOST_LINES = 4096, 200_000
_LAST_WORDS_S = 0.05


class Console:
    """One process serves the whole run, so that no line is lost between two tests."""

    def __init__(self, command: Sequence[str], serial: str) -> None:
        self._command, self._serial = command, serial
        self._process: subprocess.Popen[bytes] | None = None
        self._lines: deque[tuple[float, bytes]] = deque(maxlen=_MOST_LINES)
        self._begun, self._lock = b"", threading.Lock()

    def start(self) -> None:
        """Also again, if it has ended: a power cut may take a USB serial port away."""
        if self._process and self._process.poll() is None:
            return
        self.close()
        try:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,  # a terminal program ends when its input does
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                env={**os.environ, "SSDGATE_SERIAL": self._serial},
                preexec_fn=tools.die_with_parent(),
            )
        except OSError as error:
            self._lines.append(
                (time.time(), f"ssdgate: the command does not start: {error.strerror}".encode())
            )
        else:
            threading.Thread(target=self._read, args=(self._process,), daemon=True).start()

    def _read(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout and process.stdin
        with process.stdout as output, process.stdin:
            while chunk := os.read(output.fileno(), _LONGEST_LINE):
                with self._lock:
                    *lines, self._begun = (self._begun + chunk).split(b"\n")
                    self._lines.extend((time.time(), line.rstrip(b"\r")) for line in lines)
                if len(self._begun) >= _LONGEST_LINE:
                    self._end_line()
        self._end_line()
        self._lines.append(
            (time.time(), f"ssdgate: the command ended with exit code {process.wait()}".encode())
        )

    def _end_line(self) -> None:
        """The last words of a firmware often lack their line end."""
        with self._lock:
            if self._begun:
                self._lines.append((time.time(), self._begun))
            self._begun = b""

    def take(self) -> list[tuple[float, str]]:
        """The latest lines since the last call, each with its Unix time."""
        time.sleep(_LAST_WORDS_S)
        self._end_line()
        lines = (self._lines.popleft() for _ in range(len(self._lines)))
        return [(unix_s, line.decode(errors="backslashreplace")) for unix_s, line in lines]

    def close(self) -> None:
        if self._process:
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process = None
