"""A block that says where, when and by whom it was written, so that a wrong one says what went wrong."""

import hashlib
import struct
import zlib
from typing import Literal, NamedTuple

Damage = Literal["stale", "misplaced", "zeroed", "torn", "corrupt"]

_MAGIC = b"ssdgate1"
_FIELDS = struct.Struct("<8sQQI")
_LABEL_BYTES = _FIELDS.size + 4
_BODIES = 2**16
_NOISE = hashlib.shake_128(_MAGIC).digest(2 * _BODIES)


class Label(NamedTuple):
    run: int
    lba: int
    generation: int


def block(label: Label, size: int) -> bytes:
    """The label stands at both ends, around noise that follows from it."""
    return blocks(label, 1, size)


def blocks(first: Label, count: int, size: int) -> bytes:
    """Those of one write, from its first LBA on."""
    run, start, generation = first
    pack, crc, length = _FIELDS.pack, zlib.crc32, size - 2 * _LABEL_BYTES
    parts: list[bytes] = []
    for lba in range(start, start + count):
        checksum = crc(fields := pack(_MAGIC, run, lba, generation))
        end, at = fields + checksum.to_bytes(4, "little"), checksum % _BODIES
        parts += (end, _NOISE[at : at + length], end)
    return b"".join(parts)


def is_in(data: bytes) -> bool:
    """Whether any of these blocks may have a label."""
    return _MAGIC in data


def _label(raw: bytes) -> Label | None:
    magic, *fields = _FIELDS.unpack_from(raw)
    sound = magic == _MAGIC and zlib.crc32(raw[: _FIELDS.size]).to_bytes(4, "little") == raw[_FIELDS.size :]
    return Label(*fields) if sound else None


def labels(data: bytes) -> tuple[Label | None, Label | None]:
    """Those at a block's two ends."""
    return _label(data[:_LABEL_BYTES]), _label(data[-_LABEL_BYTES:])


def diagnose(data: bytes, expected: Label) -> tuple[Damage, str] | None:
    """None for the right block."""
    right = block(expected, len(data))
    if data == right:
        return None
    if not any(data):
        return "zeroed", ""
    head, tail = labels(data)
    if head and data == block(head, len(data)):
        if head.lba != expected.lba:
            return "misplaced", f"holds the data of LBA {head.lba}"
        if head.run != expected.run:
            return "stale", "holds an earlier run's data"
        return "stale", f"holds generation {head.generation}, not {expected.generation}"
    wrong = sum(ours != theirs for ours, theirs in zip(right, data, strict=True))
    # The write that tore it may be a later one, which was never acknowledged.
    begun = [label for label in (head, tail) if label and label[:2] == expected[:2]]
    if begun and head != tail and wrong > _LABEL_BYTES:
        return "torn", "only a part of it was written"
    return "corrupt", f"{wrong} of {len(data)} bytes differ"
