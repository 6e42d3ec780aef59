"""A recorded trace as a workload: a fio iolog, or the text that blkparse prints."""

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ssdgate.errors import Refused
from ssdgate.fio.job import IOLOG, MEASURING_OPTIONS, section
from ssdgate.text import one_line, read_text
from ssdgate.units import show
from ssdgate.workload.kinds import Region, Work
from ssdgate.workload.load import JobEnd, JobPlan, ResolvedWorkload

_MOST_FILE_BYTES, _MOST_COMMANDS, _LONGEST = 2**28, 2_000_000, 2**24
_SECTOR = 512
# fio gets a binary blktrace, since up to version 3.33 it drops the TRIMs of an iolog. It names no device.
_RECORD, _MAGIC = struct.Struct("=IIQQII16x"), 0x65617407
_QUEUED = {what: bit << 16 | 1 for what, bit in {"read": 1, "write": 2, "sync": 4, "trim": 1 << 13}.items()}
_IOLOG_HEAD = re.compile(r"fio version [23] iolog")
_IOLOG = re.compile(
    r"(?:\d+\s+)?(?P<file>.+?)\s+(?:add|open|close|(?P<what>read|write|trim|sync|datasync|wait)"
    r"(?:\s+(?P<offset>\d{1,20})\s+(?P<length>\d{1,20}))?)"
)
_EVENT = re.compile(
    r"(?P<file>\d+,\d+)\s+\d+\s+\d+\s+\d+[.,]\d+\s+\d+\s+(?P<action>[A-Za-z]+)\s+(?P<rest>.*)"
)
_REQUEST = re.compile(r"(?P<flags>[A-Z]+)\s+(?:(?P<sector>\d{1,18}) \+ (?P<sectors>\d{1,12})\s+)?.*\[.*\]")


class _Command(NamedTuple):
    line: int
    file: str
    what: str
    offset: int = 0
    length: int = 0


def _of_iolog(lines: list[str], start: int) -> Iterator[_Command]:
    for number, line in enumerate(lines[start:], start + 1):
        if not line or _IOLOG_HEAD.match(line):
            continue
        found = _IOLOG.fullmatch(line) if len(line) < 5000 else None
        if not found or (found["what"] in ("read", "write", "trim") and not int(found["length"] or 0)):
            raise ValueError(
                f"line {number} is not FILE ACTION OFFSET LENGTH: {one_line(line[:80])!r}. Correct it."
            )
        if found["what"] in ("sync", "datasync"):
            yield _Command(number, found["file"], "sync")
        elif found["what"] not in (None, "wait"):
            yield _Command(number, found["file"], found["what"], int(found["offset"]), int(found["length"]))


def _of_blkparse(lines: list[str]) -> Iterator[_Command]:
    """What was queued; or what was issued, where only that was traced."""
    wanted = "Q" if any((event := _EVENT.match(line)) and event["action"] == "Q" for line in lines) else "D"
    for number, line in enumerate(lines, 1):
        if not (event := _EVENT.match(line)) or event["action"] != wanted:
            continue
        if not (request := _REQUEST.fullmatch(event["rest"][:500])):
            raise ValueError(f"line {number} is cut short, or not in blkparse's default format. Correct it.")
        flags, file, length = request["flags"], event["file"], int(request["sectors"] or 0) * _SECTOR
        if flags.startswith("F"):
            yield _Command(number, file, "sync")
        what = next(
            (word for flag, word in (("D", "trim"), ("W", "write"), ("R", "read")) if flag in flags), ""
        )
        if what and length:
            yield _Command(number, file, what, int(request["sector"]) * _SECTOR, length)


def _read(path: Path) -> list[_Command]:
    lines = [line.strip() for line in read_text(path, _MOST_FILE_BYTES).split("\n")]
    head = next((at for at, line in enumerate(lines[:100]) if _IOLOG_HEAD.match(line)), None)
    commands: list[_Command] = []
    for each in _of_blkparse(lines) if head is None else _of_iolog(lines, head + 1):
        if commands and each.file != commands[0].file:
            raise ValueError(f"line {each.line} is for a second file or device. Keep the lines of one.")
        if each.what != "trim" and each.length > _LONGEST:
            raise ValueError(f"line {each.line} moves more than {_LONGEST >> 20} MiB. Split it.")
        if len(commands) == _MOST_COMMANDS:
            raise ValueError(f"it has more than {_MOST_COMMANDS:,} commands. Split it.")
        commands.append(each)
    if not any(each.what in ("read", "write") for each in commands):
        raise ValueError("it lists no read and no write. Give a fio iolog or blkparse's text that does.")
    return commands


class Replay(Work):
    """Sends the reads, writes, TRIMs and flushes of a trace to the drive, in order and without pauses.

    A command beyond the drive's end is refused. With `wrap`, its address starts again from 0.
    """

    def __init__(self, path: str | os.PathLike[str], *, queue_depth: int = 32, wrap: bool = False) -> None:
        if not (isinstance(queue_depth, int) and 1 <= queue_depth <= 1024):
            raise Refused(f"a queue_depth of {queue_depth!r} is out of range. Give 1 to 1024.")
        self._path, self._depth, self._wrap = Path(path), queue_depth, wrap
        try:
            self._commands = _read(self._path)
        except ValueError as error:
            raise Refused(f"{path}: {error}") from None

    def __repr__(self) -> str:
        return f"Replay({str(self._path)!r})"

    def _placed(self, each: _Command, whole: Region) -> _Command:
        where = f"{self._path}: line {each.line}"
        if each.offset % whole.block_size or each.length % whole.block_size:
            raise Refused(
                f"{where} is not in whole blocks of {whole.block_size} bytes. Use a trace of such a drive."
            )
        if self._wrap and each.length <= whole.size:
            return each._replace(offset=min(each.offset % whole.size, whole.size - each.length))
        if each.offset + each.length > whole.size:
            raise Refused(f"{where} reaches past the drive's {show(whole.size, 'B')}. Give wrap=True.")
        return each

    def resolve(self, whole: Region, seed: int, *, open_ended: bool) -> ResolvedWorkload:
        """:meta private:"""
        placed = [self._placed(each, whole) for each in self._commands]
        # fio gives every command a buffer of the longest one, even of a TRIM.
        records = (
            _RECORD.pack(_MAGIC, 0, 0, (offset + at) // _SECTOR, min(_LONGEST, length - at), _QUEUED[what])
            for _, _, what, offset, length in placed
            for at in range(0, length or 1, _LONGEST)
        )
        moving = [each for each in placed if each.what in ("read", "write")]
        moved, longest = sum(each.length for each in moving), max(each.length for each in moving)
        reads = sum(each.what == "read" for each in moving) / len(moving)
        changes = any(each.what in ("write", "trim") for each in placed)
        options = {"ioengine": "libaio", "iodepth": self._depth, "read_iolog": IOLOG, "refill_buffers": 1}
        return ResolvedWorkload(
            name=self._path.name,
            random=True,
            read_share=min(reads, 0.99) if changes else 1,  # the guard goes by it
            block_size=moved // len(moving) // whole.block_size * whole.block_size,
            queue_depth=self._depth,
            jobs=1,
            offset=0,
            span=whole.size,
            duration_s=None,
            total_bytes=moved,
            seed=seed,
            fio_job=section("replay", options | MEASURING_OPTIONS),
            plan=JobPlan((JobEnd(None, moved),), 0, (), 0, self._depth * longest, commands=len(moving)),
            iolog=b"".join(records),
        )
