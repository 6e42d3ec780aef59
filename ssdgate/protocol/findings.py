"""What both interfaces' logs say, in one shape."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ErrorEntry:
    number: int
    """The drive's count of errors, with this one."""
    words: str
    lba: int
    bad_request: bool
    """The command was invalid or unsupported: the host's doing, not a fault."""


@dataclass(frozen=True)
class SelfTest:
    running: bool
    progress: float
    passed: bool | None
    """Of the latest test. None if it was aborted, or there was none."""
    words: str
