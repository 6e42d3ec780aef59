"""Metadata, and the 8 bytes of protection in it: a guard, an application tag and a reference tag."""

import struct
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.lba_format import LbaFormat
from ssdgate.backends.sim.nvme.handlers import require
from ssdgate.protocol.nvme.status import Status

PRACT, GUARD, APPLICATION, REFERENCE = 8, 4, 2, 1
_POLYNOMIAL = 0x18BB7


def _remainder(number: int) -> int:
    while (length := number.bit_length()) > 16:
        number ^= _POLYNOMIAL << length - 17
    return number


@cache
def _terms(power: int) -> list[int]:
    """Those of x^power modulo the polynomial."""
    left = _remainder(1 << power)
    return [bit for bit in range(16) if left >> bit & 1]


def _crc(data: bytes) -> int:
    """Folds the upper half onto the lower, which is many times faster in Python than a table of bytes."""
    number, half = int.from_bytes(data, "big") << 16, 8 * len(data)
    while (half := half // 2) >= 16:
        upper, number = number >> half, number & (1 << half) - 1
        for bit in _terms(half):
            number ^= upper << bit
    return _remainder(number)


class Tags(NamedTuple):
    """What a command says of its protection."""

    bits: int
    """PRINFO."""
    reference: int
    application: int = 0
    mask: int = 0

    def reference_of(self, it: LbaFormat, index: int) -> int:
        return (self.reference + index * (it.protection != 3)) % 2**32

    def require_valid(self, it: LbaFormat, lba: int) -> None:
        is_checked = it.protection == 1 and self.bits & REFERENCE
        require(not is_checked or self.reference == lba % 2**32, Status.INVALID_PROTECTION_INFORMATION)

    def strips(self, it: LbaFormat) -> bool:
        """No metadata passes between the host and the drive."""
        return bool(it.protection and self.bits & PRACT and it.metadata_bytes == 8)


def _place(it: LbaFormat) -> int:
    """The guard also covers the metadata before it."""
    return 0 if it.protection_first else it.metadata_bytes - 8


def _with(it: LbaFormat, metadata: bytes, protection: bytes) -> bytes:
    return metadata[: _place(it)] + protection + metadata[_place(it) + 8 :]


def without_protection(it: LbaFormat, metadata: bytes) -> bytes:
    return _with(it, metadata, b"") if it.protection else metadata


def _protected(it: LbaFormat, data: bytes, metadata: bytes, application: int, reference: int) -> bytes:
    guard = _crc(data + metadata[: _place(it)])
    return _with(it, metadata, struct.pack(">HHI", guard, application, reference))


def _each(it: LbaFormat, data: bytes) -> Iterator[bytes]:
    return (data[at : at + it.block_size] for at in range(0, len(data), it.block_size))


def stored(device: Device, first_lba: int, data: bytes) -> list[bytes]:
    """Of each block. The media keeps only what differs from zeroes with the protection that Linux writes."""
    it, media, found = device.lba_format, device.media, []
    blank = bytes(it.metadata_bytes)
    for lba, block in enumerate(_each(it, data), first_lba):
        if (sector := lba * it.sectors) in media.metadata or not it.protection:
            found.append(media.metadata.get(sector, blank))
        elif media.contents.is_in_use(sector, it.sectors):
            found.append(_protected(it, block, blank, 0, lba % 2**32))
        else:
            found.append(_with(it, blank, b"\xff" * 8))
    return found


def keep(device: Device, lba: int, data: bytes, metadata: list[bytes], tags: Tags) -> None:
    """After the data was written."""
    it = device.lba_format
    for index, (block, own) in enumerate(zip(_each(it, data), metadata, strict=True)):
        is_usual = not it.protection and not any(own)
        if it.protection and tags.bits & PRACT:
            made = (tags.application, tags.reference_of(it, index))
            is_usual = not any(own) and made == (0, (lba + index) % 2**32)
            own = own if is_usual else _protected(it, block, own, *made)
        if not is_usual:
            device.media.metadata[(lba + index) * it.sectors] = own


def are_checked(it: LbaFormat, tags: Tags) -> bool:
    return bool(it.protection and tags.bits & ~PRACT)


def first_error(it: LbaFormat, data: bytes, metadata: list[bytes], tags: Tags) -> Status:
    for index, (block, own) in enumerate(zip(_each(it, data), metadata, strict=True)):
        guard, application, reference = struct.unpack_from(">HHI", own, _place(it))
        if application == 0xFFFF and (it.protection != 3 or reference == 0xFFFFFFFF):
            continue
        if tags.bits & GUARD and guard != _crc(block + own[: _place(it)]):
            return Status.GUARD_CHECK_ERROR
        if tags.bits & APPLICATION and (application ^ tags.application) & tags.mask:
            return Status.APPLICATION_TAG_CHECK_ERROR
        if tags.bits & REFERENCE and it.protection != 3 and reference != tags.reference_of(it, index):
            return Status.REFERENCE_TAG_CHECK_ERROR
    return Status.SUCCESS
