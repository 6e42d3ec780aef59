"""The blocks that fio's verification found wrong, from its messages and its dumps."""

import re
from collections.abc import Iterator
from pathlib import Path

from ssdgate.analysis.mismatch import Mismatch, WrongData
from ssdgate.errors import BenchError
from ssdgate.fio.buffers import HEADER_BYTES, noise_like

_COMPLAINT = re.compile(r"^(?P<what>.*?) at file \S+ offset (?P<offset>\d+), length (?P<length>\d+)", re.M)
_OTHER_OFFSET = re.compile(r"bad header offset (\d+)")
_DUMPS = (".received", ".hdr_fail", ".expected")
# These compare a block with fio's own count of its writes, which is wrong after loops and in mixed loads.
_OWN_LOGIC = re.compile(r"bad header (rand_seed|numberio)|bad header length")


def own_logic_failed(messages: str) -> str | None:
    """fio's words, if no complaint rests on the block alone."""
    complaints = [found["what"] for found in _COMPLAINT.finditer(messages)]
    return complaints[0] if complaints and all(map(_OWN_LOGIC.search, complaints)) else None


def require_none(name: str, found: list[Mismatch], doubt: str | None) -> None:
    if doubt:
        raise BenchError(
            f"fio's verification of {name} failed, but it can do so on a sound drive: {doubt}. "
            "Verify one pass of one job that only writes."
        )
    if found:
        raise WrongData(name, found)


def not_verified(name: str, job: str) -> BenchError:
    return BenchError(
        f"[{job}] of {name} ended before it had verified its writes. "
        "Add verify_backlog=1024, or remove time_based and runtime."
    )


def mismatches(messages: str, folder: Path, block_size: int) -> list[Mismatch]:
    """It removes the dumps: the evidence keeps the blocks in two files."""
    dumps: dict[tuple[int, str], bytes] = {}
    for path in [path for path in folder.iterdir() if path.suffix in _DUMPS]:
        dumps[int(path.suffixes[-2][1:]), path.suffix] = path.read_bytes()
        path.unlink()
    found = {
        mismatch.lba: mismatch
        for complaint in _COMPLAINT.finditer(messages)
        if not _OWN_LOGIC.search(complaint["what"])
        for mismatch in _blocks(complaint, dumps, block_size)
    }
    return [found[lba] for lba in sorted(found)]


def _as_written(received: bytes, guess: bytes) -> bytes:
    """fio cannot know the time in a header, and its guess is noise unless the read and the write align."""
    pieces = (slice(at, at + HEADER_BYTES) for at in range(HEADER_BYTES, len(guess), HEADER_BYTES))
    is_right = any(received[piece] == guess[piece] for piece in pieces)
    return received[:HEADER_BYTES] + guess[HEADER_BYTES:] if is_right else b""


def _blocks(complaint: re.Match[str], dumps: dict[tuple[int, str], bytes], size: int) -> Iterator[Mismatch]:
    offset, length = int(complaint["offset"]), int(complaint["length"])
    received, with_bad_header, expected = (dumps.get((offset, suffix), b"") for suffix in _DUMPS)
    received, other = received or with_bad_header, _OTHER_OFFSET.search(complaint["what"])
    if by_checksum := complaint["what"].endswith("verify failed"):
        expected = _as_written(received, noise_like(received) or expected)
    unknown = (
        f"the checksum of its {length} bytes is wrong" if by_checksum else "fio's header for it is wrong"
    )
    starts = range(-(offset % size), length, size)
    parts = {at: (received[max(0, at) : at + size], expected[max(0, at) : at + size]) for at in starts}
    for at in [at for at, (found, right) in parts.items() if found != right] or starts:
        lba, (found, right) = (offset + at) // size, parts[at]
        if other:
            yield Mismatch(lba, "misplaced", f"holds the data of LBA {(int(other[1]) + at) // size}", found)
        elif found and not any(found):
            yield Mismatch(lba, "zeroed", "", found, right)
        else:
            yield Mismatch(lba, "corrupt", "" if right else unknown, found, right)
