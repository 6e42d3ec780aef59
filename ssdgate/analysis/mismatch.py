"""A block that holds wrong data."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from ssdgate.errors import DriveFailure

_SHOWN_RANGES = 8


@dataclass(frozen=True)
class Mismatch:
    """A block with wrong data. When a check fails on it, the evidence keeps `found` and `expected`."""

    lba: int
    kind: str
    detail: str = ""
    found: bytes = field(default=b"", repr=False, compare=False)
    expected: bytes = field(default=b"", repr=False, compare=False)
    """Empty where it is not known."""
    promise: str = field(default="", repr=False, compare=False)
    """After a reset or a power cut, the promise that it breaks: flushed, acknowledged or old-or-new."""

    def __str__(self) -> str:
        return f"LBA {self.lba} is {self.kind}{f' ({self.detail})' if self.detail else ''}"


def lba_ranges(mismatches: Iterable[Mismatch]) -> str:
    """Such as "LBAs 8-15, 40"."""
    lbas = sorted({mismatch.lba for mismatch in mismatches})
    runs = [[lba for _, lba in run] for _, run in groupby(enumerate(lbas), lambda pair: pair[1] - pair[0])]
    shown = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else f"{run[0]}" for run in runs[:_SHOWN_RANGES])
    more = f" and {len(runs) - _SHOWN_RANGES} more ranges" if len(runs) > _SHOWN_RANGES else ""
    return f"LBA{'s' if lbas[1:] else ''} {shown}{more}"


class WrongData(DriveFailure):
    """Blocks were read back wrong. `mismatches` has them."""

    def __init__(self, context: str, mismatches: list[Mismatch]) -> None:
        super().__init__(f"{context}: wrong data was read back at {lba_ranges(mismatches)}.")
        self.mismatches = mismatches
