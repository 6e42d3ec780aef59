"""Text from drives and users, kept harmless on its way in and out."""

import codecs
import difflib
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from ssdgate.errors import Refused

MAX_FILE_BYTES = 16 * 2**20


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey and XML cannot hold."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def file_name(text: str) -> str:
    """One harmless path component. Different texts give different names."""
    name = re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("._-")[:80]
    if name and name == text:
        return name
    return f"{name or 'unnamed'}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}"


def suggest(word: str, known: Iterable[str], noun: str) -> str:
    """The remedy for an unknown word: the nearest known one, or all of them."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(word, choices, n=1, cutoff=0.6):
        return f"Did you mean {nearest[0]!r}?"
    return f"Known {noun}: {', '.join(choices) or 'none'}."


def encoding_of(head: bytes) -> str:
    """Windows editors add a byte-order mark, and PowerShell redirects as UTF-16."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(head) >= 4 and head[0] and head[2] and not head[1] and not head[3]:
        return "utf-16-le"
    return "utf-8-sig"


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """A user's file, whatever its encoding and line ends."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise Refused(f"{path} is larger than {limit // 2**20} MiB. Check that it is the right file.")
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise Refused(f"{path} is not a text file. Check that it is the right file.")
    return text.replace("\r\n", "\n").replace("\r", "\n")
