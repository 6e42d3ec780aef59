"""The user's power switch."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
from dataclasses import dataclass

from ssdgate.errors import BenchError
from ssdgate.text import one_line
from ssdgate.units import show


@dataclass(frozen=True)
class SwitchCommands:
    """Programs with their arguments. They run without a shell, on the host that has the drive."""

    off: tuple[str, ...]
    on: tuple[str, ...]


class CommandSwitch:
    def __init__(self, commands: SwitchCommands, serial: str, deadline_s: float) -> None:
        self._commands, self._serial, self._deadline_s = commands, serial, deadline_s

    def off(self) -> None:
        self._run(self._commands.off)

    def on(self) -> None:
        self._run(self._commands.on)

    def _run(self, arguments: tuple[str, ...]) -> None:
        line = f"`{shlex.join(arguments)}`"
        with tempfile.TemporaryFile() as output:
            try:
                # In a session of its own, so that Ctrl-C cannot stop it half-way.
                process = subprocess.Popen(
                    arguments,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    start_new_session=True,
                    env={**os.environ, "SSDGATE_SERIAL": self._serial},
                )
            except OSError as error:
                raise BenchError(f"{line} does not start: {error.strerror}") from None
            try:
                code = process.wait(self._deadline_s)
            except subprocess.TimeoutExpired:
                # With its children: one of them could still cut the power later.
                with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait(1)
                raise BenchError(f"{line} did not end within {show(self._deadline_s, 's')}") from None
            if code:
                output.seek(0)
                said = one_line(output.read().decode(errors="replace").strip()[-300:])
                raise BenchError(f"{line} exited with {code}{f': {said}' if said else ''}")
