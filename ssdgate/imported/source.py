"""A file's text as blocks of whole lines, whatever its compression, encoding and line ends."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.text import encoding_of

BLOCK_BYTES = 4 * 2**20
_MAX_LINE_BYTES = 2**20


def refusal(path: Path, line: int, cause: str) -> Refused:
    return Refused(f"{path}, line {line}: {cause}")


def _decoded(path: Path) -> Iterator[bytes]:
    with path.open("rb") as raw:
        file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        data = file.read(BLOCK_BYTES)
        encoding = encoding_of(data)
        decoder = None if encoding == "utf-8-sig" else codecs.getincrementaldecoder(encoding)("replace")
        data = data.removeprefix(codecs.BOM_UTF8)
        while data:
            yield decoder.decode(data).encode() if decoder else data
            data = file.read(BLOCK_BYTES)


def blocks(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each with the number of its first line. Only the last can lack a line end; it is then one line."""
    line, rest = 1, b""
    try:
        for data in _decoded(path):
            data, held = rest + data, b""
            if b"\r" in data:
                held = b"\r" * data.endswith(b"\r")  # its \n may open the next block
                data = data.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            if (at := data.find(b"\0")) >= 0:
                cause = "this is not text. Check the file; unpack a .fz log with `fio --inflate-log`."
                raise refusal(path, line + data.count(b"\n", 0, at), cause)
            cut = data.rfind(b"\n") + 1
            rest = data[cut:] + held
            if cut:
                yield line, data[:cut]
                line += data.count(b"\n")
            if len(rest) > _MAX_LINE_BYTES:
                raise refusal(path, line, "fio writes no line this long. Check that it is the right file.")
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise refusal(path, line, "the gzip data is cut off or damaged. Copy the file again.") from None
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror}. Check the path.") from None
    if rest:
        yield line, rest.replace(b"\r", b"\n")
