"""The user's power switch."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from typing import Any, Protocol, cast

from ssdgate import registry
from ssdgate.errors import BenchError, Refused
from ssdgate.text import one_line
from ssdgate.units import show

COMMANDS = "commands"


class Switch(Protocol):
    """A drive's power. Each call returns once the switch has acted, and raises if it could not."""

    def off(self) -> object:
        """Cuts the power, without warning the drive."""

    def on(self) -> object:
        """Restores the power."""


@dataclass(frozen=True)
class SwitchSettings:
    """As the bench file gives them. `kind` names an entry point of `ssdgate.switches`."""

    kind: str
    settings: dict[str, Any]


def is_switch(candidate: object) -> bool:
    return all(callable(getattr(candidate, way, None)) for way in ("off", "on"))


def open_switch(written: SwitchSettings, serial: str, deadline_s: float) -> Switch:
    """It switches nothing."""
    make = registry.load("switches", written.kind)
    if make is CommandSwitch:
        return CommandSwitch(serial, written.settings, deadline_s)
    with registry.calling("switches", written.kind):
        switch = make(serial, dict(written.settings))
    if not is_switch(switch):
        raise registry.broken("switches", written.kind, f"it returned {switch!r}, which lacks off() or on()")
    return cast(Switch, switch)


class CommandSwitch:
    """Runs the words of `off` and `on` without a shell, on the host that has the drive."""

    def __init__(self, serial: str, settings: dict[str, Any], deadline_s: float = 60) -> None:
        self._commands, self._serial, self._deadline_s = settings, serial, deadline_s
        for program, *_ in (settings["off"], settings["on"]):
            if not shutil.which(program):
                raise Refused(f"the switch of {serial} needs {program!r}, which is not a program. Check it.")

    def off(self) -> None:
        self._run(self._commands["off"])

    def on(self) -> None:
        self._run(self._commands["on"])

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
