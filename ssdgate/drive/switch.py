"""The user's power switch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SwitchCommands:
    """Programs with their arguments. They run without a shell, on the host that has the drive."""

    off: tuple[str, ...]
    on: tuple[str, ...]
