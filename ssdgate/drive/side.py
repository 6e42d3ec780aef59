"""What differs between NVMe and SATA, behind one interface."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from ssdgate.health.snapshot import Health
from ssdgate.protocol.commands import Command

Range = tuple[int, int]
"""The first LBA and the number of blocks."""


@dataclass(frozen=True)
class Identity:
    serial: str
    model: str
    firmware: str
    interface: str
    namespace: int | None
    blocks: int
    block_size: int
    simulated: bool


@dataclass(frozen=True)
class Limits:
    """The most that one command takes, by the drive's limit and the host's."""

    transfer_blocks: int
    trim_ranges: int
    trim_range_blocks: int
    trim_blocks: int | None = None


class Side(Protocol):
    identity: Identity
    capabilities: frozenset[str]
    limits: Limits

    def identify(self) -> None:
        """Asks the drive again, and updates the attributes above."""

    def read(self, lba: int, blocks: int) -> Command: ...

    def write(self, lba: int, data: bytes, fua: bool) -> Command: ...

    def flush(self) -> Command: ...

    def trim(self, ranges: Sequence[Range]) -> Command: ...

    def require_erase_permitted(self) -> None: ...

    def secure_erase(self) -> str:
        """Returns the method, in words."""

    def health(self, label: str) -> Health:
        """Keeps the raw pages in the evidence, under the label."""


def split(lba: int, blocks: int, most: int) -> Iterator[Range]:
    for first in range(lba, lba + blocks, most):
        yield first, min(most, lba + blocks - first)


def trim_batches(ranges: Iterable[Range], limits: Limits) -> Iterator[list[Range]]:
    """A drive may skip what exceeds its limits without saying so."""
    per_command = limits.trim_blocks or 2**64
    batch: list[Range] = []
    batch_blocks = 0
    for whole in ranges:
        for lba, blocks in split(*whole, min(limits.trim_range_blocks, per_command)):
            if len(batch) == limits.trim_ranges or batch_blocks + blocks > per_command:
                yield batch
                batch, batch_blocks = [], 0
            batch.append((lba, blocks))
            batch_blocks += blocks
    if batch:
        yield batch
