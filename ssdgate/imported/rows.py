"""The rows of one fio log, in batches of numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ssdgate.imported.source import blocks, refusal
from ssdgate.units import show

Integers = NDArray[np.int64]

DAY_MS = 86_400_000
_MAX_BANNER_LINES = 20
_MAX_COLUMNS = 9
_ROW_START = re.compile(rb'\s*"?\d+(\.0*)?"?\s*([,;\t|]|\s\d)')
_ROW_END = re.compile(rb"([,;\t] *\d+){3}\s*$")  # a damaged first row is no banner
_WHOLE = re.compile(rb"(0|[1-9]\d{0,17})(?:\.0{0,2})?")  # 001 and 1.000 come from thousands separators
_QUOTED = re.compile(rb'^"(.*)"$')
_SHAPE = "A fio log has rows like `1000, 4282, 0, 0`: time, value, direction, block size."


@dataclass(frozen=True)
class Batch:
    time_ms: Integers
    value: Integers
    direction: Integers
    size: Integers
    peak: Integers | None
    """Under log_window_value=both."""


class Rows:
    """Iterates once. `line` is then the last row's, and `cut_short` says that one more was dropped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.columns = self.line = 0
        self.cut_short = False
        self._separator: bytes | None = b","
        self._has_peak = False
        self._banner: list[tuple[int, bytes]] = []
        self._last_ms: int | None = None

    def __iter__(self) -> Iterator[Batch]:
        for line, block in blocks(self.path):
            if not self.columns:
                line, block = self._skip_banner(line, block)
            if not block.strip():
                continue
            if self.line and not block.endswith(b"\n") and len(self._fields(block)) < self.columns:
                self.cut_short = True
                continue
            columns, lines = self._parse_quickly(line, block) or self._parse_by_line(line, block)
            if len(lines):
                yield self._checked(columns, lines)
        if not self.line:
            raise self._foreign()

    def _foreign(self) -> Exception:
        if not self._banner:
            return refusal(self.path, 1, "the file is empty. Check that fio ran to its end.")
        line, text = self._banner[0]
        return refusal(self.path, line, f"{_quoted(text)} is not a row. {_SHAPE}")

    def _fields(self, text: bytes) -> list[bytes]:
        fields = [_QUOTED.sub(rb"\1", field.strip()) for field in text.split(self._separator)]
        while fields and not fields[-1]:
            fields.pop()
        return fields

    def _skip_banner(self, line: int, block: bytes) -> tuple[int, bytes]:
        at = 0
        while at < len(block):
            end = block.find(b"\n", at) + 1 or len(block)
            text = block[at:end]
            if _ROW_START.match(text) or _ROW_END.search(text[-200:]):
                self._learn_layout(line, text)
                break
            if text.strip():
                self._banner.append((line, text))
            if len(self._banner) > _MAX_BANNER_LINES:
                raise self._foreign()
            at, line = end, line + 1
        return line, block[at:]

    def _learn_layout(self, line: int, text: bytes) -> None:
        self._separator = next((mark for mark in (b";", b",", b"\t", b"|") if mark in text), None)
        fields = self._fields(text)
        if not 3 <= len(fields) <= _MAX_COLUMNS:
            raise refusal(self.path, line, f"this row has {len(fields)} columns. {_SHAPE}")
        self.columns = len(fields)
        # An averaged row's block size is 0, and a direction is at most 2.
        self._has_peak = (
            len(fields) >= 5
            and fields[3] in (b"0", b"1", b"2")
            and fields[4] == b"0"
            and fields[2].isdigit()
            and (len(fields[2]) > 1 or fields[2] > b"2" or fields[3] != b"0")
        )
        self._parse_by_line(line, text)  # stricter than polars

    @property
    def _used(self) -> int:
        return min(self.columns, 4 + self._has_peak)

    def _parse_quickly(self, line: int, block: bytes) -> tuple[list[Integers], Integers] | None:
        if self._separator is None:
            return None
        try:
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=self._separator.decode(),
                quote_char=None,
                schema={str(at): pl.Int64 if at < self._used else pl.String for at in range(self.columns)},
                columns=list(range(self._used)),
            )
        except pl.exceptions.PolarsError:
            return None
        text = np.frombuffer(block, np.uint8)
        lines, marks = (np.count_nonzero(text == ord(mark)) for mark in (b"\n", self._separator))
        if lines != frame.height or marks != lines * (self.columns - 1) or any(frame.null_count().row(0)):
            return None
        columns = [column.to_numpy() for column in frame]
        if any(column.min() < 0 for column in columns):
            return None
        return columns, np.arange(line, line + frame.height)

    def _parse_by_line(self, first: int, block: bytes) -> tuple[list[Integers], Integers]:
        """Takes what polars does not, and finds the line at fault."""
        rows, lines = [], []
        for line, text in enumerate(block.split(b"\n"), first):
            if not (fields := self._fields(text)):
                continue
            numbers = [int(match[1]) for field in fields[: self._used] if (match := _WHOLE.fullmatch(field))]
            if len(fields) != self.columns or len(numbers) != self._used:
                cause = f"{_quoted(text)} is not a row of {self.columns} whole numbers."
                raise refusal(self.path, line, f"{cause} The log is damaged, or is not fio's.")
            rows.append(numbers)
            lines.append(line)
        return list(np.array(rows, np.int64).T), np.array(lines, np.int64)

    def _checked(self, columns: list[Integers], lines: Integers) -> Batch:
        peak = columns.pop(2) if self._has_peak else None
        time, value, direction, *size = columns
        if direction.max() > 2:
            at = np.argmax(direction > 2)
            raise refusal(self.path, int(lines[at]), f"{direction[at]} is no direction (0, 1 or 2). {_SHAPE}")
        steps = np.diff(time, prepend=time[0] if self._last_ms is None else self._last_ms)
        if steps.max() > DAY_MS or steps.min() < -60 * DAY_MS:
            at = np.argmax((steps > DAY_MS) | (steps < -60 * DAY_MS))
            cause = f"the time jumps by {show(steps[at] / 1000, 's')}. The log is damaged, or joins two runs."
            raise refusal(self.path, int(lines[at]), cause)
        self._last_ms, self.line = int(time[-1]), int(lines[-1])
        return Batch(time, value, direction, size[0] if size else np.zeros_like(time), peak)


def _quoted(text: bytes) -> str:
    return repr(text.strip()[:60].decode(errors="replace"))
