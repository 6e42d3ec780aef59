"""A file's text as blocks of whole lines, whatever its compression, encoding and line ends."""

import codecs
import gzip
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ssdgate.errors import Refused
from ssdgate.fio.logs import limits
from ssdgate.text import detect_encoding
from ssdgate.units import show

BLOCK_BYTES = 4 * 2**20
_HEAD_BYTES = 4096


class Block(NamedTuple):
    line: int
    """The number of its first."""
    text: bytes
    line_ends: int


def refusal(path: Path, line: int, cause: str) -> Refused:
    return Refused(f"{path}, line {line}: {cause}")


def require_few_jobs(path: Path, jobs: int) -> None:
    if jobs > limits.REPORT_JOBS:
        raise Refused(f"{path} reports on over {limits.REPORT_JOBS:,} jobs. Give only its last report.")


def count(mark: bytes, text: bytes) -> int:
    """Three times as fast as bytes.count."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(mark)))


def _decoded(path: Path, max_bytes: int) -> Iterator[bytes]:
    too_large = Refused(f"{path} holds over {show(max_bytes, 'B')}. Check that it is the right file.")
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):  # a pipe cannot be read twice, and may never end
        raise Refused(f"{path} is not a regular file. Save the data in one.")
    if status.st_size > max_bytes:
        raise too_large
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        data = file.read(BLOCK_BYTES)
        encoding = detect_encoding(data[:_HEAD_BYTES]) or ""
        # Rows are ASCII, which the other encodings leave as it is.
        decoder = codecs.getincrementaldecoder(encoding)("replace") if "utf_16" in encoding else None
        data = data.removeprefix(codecs.BOM_UTF8)
        while data:
            if file.tell() > max_bytes:
                raise too_large
            yield decoder.decode(data).encode() if decoder else data
            data = file.read(BLOCK_BYTES)


def _with_plain_line_ends(parts: Iterator[bytes]) -> Iterator[bytes]:
    split = False
    for part in parts:
        data, split = part.removeprefix(b"\n" if split else b""), part.endswith(b"\r")
        yield data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def blocks(
    path: Path, max_bytes: int = limits.LOG_BYTES, max_line_bytes: int = limits.LOG_LINE_BYTES
) -> Iterator[Block]:
    """Only the last can lack a line end; it is then one line."""
    line, rest = 1, b""
    try:
        for data in _with_plain_line_ends(_decoded(path, max_bytes)):
            if (at := data.find(b"\0")) >= 0:
                cause = "this is not text. Unpack it (.fz: `fio --inflate-log`), or save a workbook as CSV."
                raise refusal(path, line + data.count(b"\n", 0, at), cause)
            if cut := data.rfind(b"\n") + 1:
                text, rest = b"".join((rest, memoryview(data)[:cut])), b""
                yield (block := Block(line, text, count(b"\n", text)))
                line += block.line_ends
            rest += data[cut:]
            if len(rest) > max_line_bytes:
                raise long_line(path, line)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise refusal(path, line, "the gzip data is cut off or damaged. Copy the file again.") from None
    except UnicodeError:
        raise refusal(path, line, "the UTF-16 text is damaged. Copy the file again.") from None
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror}. Check the path.") from None
    if rest:
        yield Block(line, rest, 0)


def long_line(path: Path, line: int) -> Refused:
    return refusal(path, line, "fio writes no line this long. Check that it is the right file.")
