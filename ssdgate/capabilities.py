"""The names by which tests and policies ask for what a drive can do."""

from collections.abc import Iterable

from ssdgate.errors import Refused
from ssdgate.text import suggest

CAPABILITIES = ("nvme", "sata", "erase", "secure-erase", "trim", "fua")


def require_known(names: Iterable[object]) -> None:
    """A misspelt capability would turn a test into `unsupported`, which passes."""
    for name in names:
        if name not in CAPABILITIES:
            raise Refused(f"unknown capability {name!r}. {suggest(str(name), CAPABILITIES, 'capabilities')}")
