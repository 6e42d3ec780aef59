"""The user's power switch."""

import tempfile
from dataclasses import dataclass
from typing import Any, Protocol, cast

from ssdgate import registry
from ssdgate.bench import commands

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
        for way in ("off", "on"):
            commands.require_program(settings[way], f"the switch of {serial}")

    def off(self) -> None:
        self._run(self._commands["off"])

    def on(self) -> None:
        self._run(self._commands["on"])

    def _run(self, arguments: tuple[str, ...]) -> None:
        with tempfile.TemporaryFile() as output:
            commands.run(arguments, {"SSDGATE_SERIAL": self._serial}, self._deadline_s, output)
