"""What differs between NVMe and SATA, behind one interface."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from ssdgate.conditions import Condition
from ssdgate.errors import Refused
from ssdgate.health.snapshot import Health
from ssdgate.health.verdict import HealthFinding
from ssdgate.protocol.commands import Command, Range
from ssdgate.protocol.log_entries import ErrorEntry, SelfTest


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
    unique_id: str
    """NGUID and EUI-64, or the world wide name."""
    layout: int
    """NVMe: the LBA format and the protection settings, as Format takes them."""
    after_trim: str
    """What the drive claims that trimmed blocks read as: zeroes, ones, stable or unspecified."""
    trim_unit_blocks: int
    """It may ignore a TRIM of less than this, or of a part that is not aligned to it."""


@dataclass(frozen=True)
class Limits:
    """The most that one command takes, by the drive's limit and the host's."""

    transfer_blocks: int
    trim_ranges: int
    trim_range_blocks: int
    trim_blocks: int | None = None
    zeroes_blocks: int = 0
    deallocating_zeroes_blocks: int = 0
    """Such a Write Zeroes touches no data, so only the drive's own limit holds."""
    activation_s: float | None = None
    """The longest that the drive says it stops to activate firmware (MTFA)."""


@dataclass(frozen=True)
class FirmwareRules:
    alignment: int
    chunk_bytes: int
    actions: tuple[str, ...]
    """The values of `firmware.action` that the drive takes, the best first."""
    granule_bytes: int
    slots: range = range(0)
    max_image_bytes: int | None = None


class Interface(Protocol):
    health_remarks: tuple[HealthFinding, ...]
    """What the latest reading of SMART said beyond its snapshot."""
    identity: Identity
    capabilities: frozenset[str]
    limits: Limits
    firmware_rules: FirmwareRules
    pages: dict[str, bytes]
    """Identify, as the drive last sent it."""
    short_self_test_s: float
    """As the drive states it, or 0."""

    def probe(self) -> None:
        """Finds the pages and limits that the running firmware has, and identifies the drive."""

    def identify(self) -> None:
        """Asks the drive again, and updates the attributes above."""

    def read(self, lba: int, blocks: int) -> Command: ...

    def write(self, lba: int, data: bytes, fua: bool) -> Command: ...

    def queued_read(self, lba: int, blocks: int) -> Command:
        """As `read`, in a form of which several can be in flight."""

    def queued_write(self, lba: int, data: bytes, fua: bool) -> Command: ...

    def flush(self) -> Command: ...

    def trim(self, ranges: Sequence[Range]) -> Command: ...

    def conditions(self) -> list[Condition]:
        """What the drive shows that would spoil a run. It changes nothing."""

    def require_usable(self) -> None:
        """Raises BenchError where the drive takes no I/O through no fault of its own."""

    def require_erase_permitted(self) -> None: ...

    def erase(self, method: str) -> str:
        """Takes an erase capability. Returns the method, in words."""

    def start_self_test(self, extended: bool) -> Command: ...

    def self_test(self) -> SelfTest: ...

    def self_test_results(self) -> bytes | None:
        """The log of past tests, where the drive has one."""

    def errors(self, *, whole: bool = False) -> list[ErrorEntry]: ...

    def write_cache(self) -> bool: ...

    def set_write_cache(self, on: bool) -> Command: ...

    def debug_pages(self) -> Iterator[tuple[str, Callable[[], bytes]]]:
        """What a firmware engineer wants after a failure: a file name, and how to read it."""

    def health(self, label: str) -> Health:
        """Keeps the raw pages in the evidence, under the label."""


def whole_blocks(data: bytes, block_size: int) -> int:
    blocks, rest = divmod(len(data), block_size)
    if rest or not blocks:
        raise Refused(f"{len(data)} bytes are not whole blocks of {block_size}. Pad the data.")
    return blocks


def capabilities_of(has: dict[str, bool], blocks: int, can_discard: bool) -> frozenset[str]:
    has = has | {"over-2^32-blocks": blocks > 2**32, "discard": has["trim"] and can_discard}
    has["erase"] = has["secure-erase"] or has["trim"]
    return frozenset(name for name in has if has[name])


def split(lba: int, blocks: int, most: int) -> Iterator[Range]:
    for first in range(lba, lba + blocks, most):
        yield first, min(most, lba + blocks - first)


def _split_between_units(lba: int, blocks: int, most: int, unit: int) -> Iterator[Range]:
    """A unit that two ranges share may stay mapped."""
    if blocks > most >= unit:
        most -= most % unit
        yield lba, (first := most - lba % unit)
        lba, blocks = lba + first, blocks - first
    yield from split(lba, blocks, most)


def trim_batches(ranges: Iterable[Range], limits: Limits, unit: int = 1) -> Iterator[list[Range]]:
    """A drive may skip what exceeds its limits without saying so."""
    per_command = limits.trim_blocks or 2**64
    batch: list[Range] = []
    batch_blocks = 0
    for whole in ranges:
        for lba, blocks in _split_between_units(*whole, min(limits.trim_range_blocks, per_command), unit):
            if len(batch) == limits.trim_ranges or batch_blocks + blocks > per_command:
                yield batch
                batch, batch_blocks = [], 0
            batch.append((lba, blocks))
            batch_blocks += blocks
    if batch:
        yield batch
