"""What both interfaces' logs say, in one shape."""

from dataclasses import dataclass

from ssdgate.errors import BenchError


@dataclass(frozen=True)
class ErrorEntry:
    number: int
    """The drive's count of errors, with this one."""
    words: str
    lba: int
    bad_request: bool
    """The command was invalid or unsupported: the host's doing, not a fault."""
    cut_short: bool = False
    """The command was ended by a reset, a loss of power or a sanitize."""


@dataclass(frozen=True)
class SelfTest:
    running: bool
    progress: float
    passed: bool | None
    """Of the latest test. None if it was aborted, or there was none."""
    words: str

    def __bool__(self) -> bool:
        if self.passed is None:
            raise BenchError(f"the self-test has no result: {self.words}")
        return self.passed
