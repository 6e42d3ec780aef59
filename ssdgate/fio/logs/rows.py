"""The rows of one fio log, in batches of numbers."""

import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ssdgate.errors import Refused
from ssdgate.fio.logs import cells, limits
from ssdgate.fio.logs.source import Block, blocks, count, long_line, refusal
from ssdgate.units import show

Integers = NDArray[np.int64]
_Table = tuple[list[Integers], Integers]
"""The columns, and the line of each row."""

_MAX_COLUMNS = 9
_ROW_START = re.compile(r'[\s"]*\d+(\.\d*)?([eE]\+?\d+)?"?([,;\t|]|\s+[,;|\d])')
_ROW_END = re.compile(r'([,;\t|][ "]*\d+"?){3}[\s,;]*$')  # a damaged first row is no banner
_OFFSET = re.compile(rb"[ ,;\t][1-9]\d{3,17}\n")  # a priority is 0, 1 or in hex
_HEAD_BYTES = 4096
_TIME = re.compile(r"(?<![a-z])time(stamp)?(?![a-z])", re.IGNORECASE)
_OTHER_UNIT = re.compile(r"[(\[_ ](s|secs?|seconds|min|[uµn]s(ec)?)[)\]]?$", re.IGNORECASE)
_SHAPE = "A fio log has rows like `1000, 4282, 0, 0`: time in ms, value, direction, block size."


@dataclass(frozen=True)
class Batch:
    line: Integers
    time_ms: Integers
    step_ms: Integers
    """Since the row before."""
    value: Integers
    direction: Integers
    size: Integers
    peak: Integers | None
    """Under log_window_value=both."""


class Rows:
    """Iterates once. `line` is then the last row's, and `cut_line` that of one more that was dropped."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.columns = self.line = self.cut_line = self._count = 0
        self._separator = ","
        self._has_peak = self.has_offsets = False
        self._banner: list[tuple[int, str]] = []
        self._cut_text = ""
        self._last_ms: int | None = None

    def __iter__(self) -> Iterator[Batch]:
        for block in blocks(self.path):
            if block.line - 2 * self._count > limits.BLANK_LINES:
                cause = "nearly all lines are blank. Check that it is the right file."
                raise refusal(self.path, block.line, cause)
            if not self.columns:
                block = self._skip_banner(block)
            if not block.text or block.text.isspace():
                continue
            columns, lines = self._parse_quickly(block) or self._parse_by_line(block)
            if len(lines):
                yield self._checked(columns, lines)
        if not self.line:
            raise self._foreign()

    def ahead(self) -> Iterator[Batch]:
        """Parses the next batch while the caller works on this one."""
        batches = iter(self)
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(next, batches, None)
            while batch := coming.result():
                coming = pool.submit(next, batches, None)
                yield batch

    def _foreign(self) -> Refused:
        if not self._banner:
            return refusal(self.path, 1, "the file is empty. Check that fio ran to its end.")
        line, text = self._banner[0]
        return refusal(self.path, line, f"{_quoted(text)} is not a row. {_SHAPE}")

    def _lines(self, block: Block) -> Iterator[tuple[int, str]]:
        for line, raw in enumerate(io.BytesIO(block.text), block.line):
            if len(raw) > limits.LOG_LINE_BYTES:
                raise long_line(self.path, line)
            if raw.strip(b' \t\n,;"'):
                yield line, raw.decode(errors="replace").rstrip("\n")

    def _skip_banner(self, block: Block) -> Block:
        for line, text in self._lines(block):
            if _ROW_START.match(text) or _ROW_END.search(text[-200:]):
                self._learn_layout(line, text)
                skipped = line - block.line
                self.has_offsets = self.columns == 5 and bool(_OFFSET.search(block.text[:_HEAD_BYTES]))
                return Block(line, block.text.split(b"\n", skipped)[-1], block.line_ends - skipped)
            self._banner.append((line, text))
            if len(self._banner) > limits.BANNER_LINES:
                raise self._foreign()
        return Block(block.line, b"", 0)

    def _learn_layout(self, line: int, text: str) -> None:
        self._separator = cells.separator_of(text)
        row = cells.split(text, self._separator)
        if not 3 <= len(row) <= _MAX_COLUMNS:
            raise refusal(self.path, line, f"this row has {len(row)} columns. {_SHAPE}")
        if self._separator == "," and re.search(r"\d, ", text) and re.search(r"\d,\d", text):
            cause = f"{_quoted(text)} has commas both within and between numbers. Give fio's own log."
            raise refusal(self.path, line, cause)
        self.columns = len(row)
        first = [value for value, _ in self._numbers(line, row[:4])]  # stricter than polars
        # An averaged row's block size is 0, and a direction is at most 2.
        if len(row) >= 5 and first[3] <= 2 and (first[2] > 2 or first[3]):
            self._has_peak = not self._numbers(line, row[4:5])[0][0]
        if self._banner:
            self._check_header(*self._banner[-1])

    def _check_header(self, line: int, text: str) -> None:
        """Columns are read by their place, so a header must not say otherwise."""
        names = cells.split(text, self._separator)
        times = [at for at, name in enumerate(names) if _TIME.search(name)]
        if len(names) == self.columns and times and (times[0] or _OTHER_UNIT.search(names[0])):
            raise refusal(self.path, line, f"by this header, the columns are not fio's. {_SHAPE}")

    @property
    def _used(self) -> int:
        return min(self.columns, 4 + self._has_peak)

    def _parse_quickly(self, block: Block) -> _Table | None:
        if self._separator == " " or self.cut_line or not block.line_ends:
            return None
        schema = {str(at): pl.Int64 if at < self._used else pl.String for at in range(self.columns)}
        try:
            frame = pl.read_csv(
                block.text,
                has_header=False,
                separator=self._separator,
                quote_char=None,
                schema=schema,
                columns=list(range(self._used)),
            )
        except pl.exceptions.PolarsError:
            return None
        if frame.height != block.line_ends:
            return None
        lines = np.arange(block.line, block.line + frame.height)
        if frame["0"].null_count():
            filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            frame, lines = frame.filter(filled), lines[filled.to_numpy()]
        marks = count(self._separator.encode(), block.text)
        if marks != frame.height * (self.columns - 1) or any(column.null_count() for column in frame):
            return None
        columns = [column.to_numpy() for column in frame]
        if not frame.height or any(column.min() < 0 or column.max() >= 10**18 for column in columns):
            return None
        return columns, lines

    def _numbers(self, line: int, row: list[str]) -> list[tuple[int, int]]:
        try:
            return [cells.number(cell) for cell in row]
        except ValueError as error:
            raise refusal(self.path, line, str(error)) from None

    def _parse_by_line(self, block: Block) -> _Table:
        """Takes what polars does not, and finds the line at fault."""
        rows, lines = [], []
        for line, text in self._lines(block):
            if not (row := cells.split(text, self._separator)):
                continue
            if self.cut_line:  # it was not the last
                raise self._misshapen(self.cut_line, self._cut_text)
            if len(row) < self.columns and text.lstrip(' "')[:1].isdigit():
                self.cut_line, self._cut_text = line, text
            elif len(row) != self.columns:
                raise self._misshapen(line, text)
            else:
                rows.append(self._numbers(line, row[: self._used]))
                lines.append(line)
        values, digits = np.array(rows, np.int64).reshape(-1, self._used, 2).T
        # 2E+04 is exact only in a column that shows five digits elsewhere.
        lost = (digits > 0) & (values >= 10.0 ** digits.max(axis=1, initial=0, keepdims=True))
        if lost.any():
            at, column = np.argwhere(lost.T)[0]
            text = block.text.split(b"\n")[lines[at] - block.line].decode(errors="replace")
            cell = cells.split(text, self._separator)[column]
            cause = f"{cell!r} is in scientific notation and may have lost digits. {cells.REMEDY}"
            raise refusal(self.path, lines[at], cause)
        return list(values), np.array(lines, np.int64)

    def _misshapen(self, line: int, text: str) -> Refused:
        cause = f"{_quoted(text)} is not a row of {self.columns} numbers."
        return refusal(self.path, line, f"{cause} The log is damaged, or is not fio's.")

    def _checked(self, columns: list[Integers], lines: Integers) -> Batch:
        peak = columns.pop(2) if self._has_peak else None
        time, value, direction, *size = columns
        if direction.max() > 2:
            at = np.argmax(direction > 2)
            raise refusal(self.path, int(lines[at]), f"{direction[at]} is no direction (0, 1 or 2). {_SHAPE}")
        steps = np.ediff1d(time, to_begin=0 if self._last_ms is None else time[0] - self._last_ms)
        back = -limits.RUN_DAYS * limits.DAY_MS
        if steps.max() > limits.STEP_MS or steps.min() < back:
            at = np.argmax((steps > limits.STEP_MS) | (steps < back))
            cause = f"the time jumps by {show(steps[at] / 1000, 's')}. The log is damaged, or joins two runs."
            raise refusal(self.path, int(lines[at]), cause)
        if len(time) > limits.ROWS_AT_ONE_TIME and not steps[1:].any():
            cause = f"{len(time):,} rows have the same time. The log is damaged, or its times were rounded."
            raise refusal(self.path, int(lines[0]), cause)
        self._last_ms, self.line, self._count = int(time[-1]), int(lines[-1]), self._count + len(time)
        return Batch(lines, time, steps, value, direction, size[0] if size else np.zeros_like(time), peak)


def _quoted(text: str) -> str:
    return repr(text.strip()[:60])
