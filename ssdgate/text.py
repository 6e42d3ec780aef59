"""Text from drives and users, kept harmless on its way in and out."""

import difflib
import functools
import hashlib
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from ssdgate.errors import Refused

MAX_FILE_BYTES = 2**20
_MAX_BANNER_LINES = 100
_MAX_KEY = 300
# The strictest first. Latin-1 is for the five bytes that Windows-1252 has on Windows and lacks in Python.
_ENCODINGS = ("utf_16", "utf_8", "cp1252", "latin_1", "utf_16_le")
_PROMPT = re.compile(r"\[[\w.-]+@[\w.-]+ [^\]]*\][#$]")
_SETTING = re.compile(
    r"""[^\w;/$%]*  # a bullet, a quote or a brace, but no comment or prompt
    (?: \w[^=]*=(?!=)
      | (?!\S*\.(?:toml|fio|txt)\b) [A-Za-z]{2,}(?:[._][A-Za-z]\w*)+ (?![\w.@/-])  # a_key, or table.key
      | [a-z]+ \W? \s* (?: [:=\]](?![/~]|==) | \s["'\[] | \s\d\S*(?:\ \S+)?$ )  # a word, then a value
      | [^:]+:\s*"?[\d.,]+\ ?[A-Za-z%/]{1,5}"?$  # words, then a quantity
    )""",
    re.VERBOSE,
)


def printable(text: str) -> str:
    """Spell out control characters, which a terminal would obey and XML cannot hold."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def and_more(names: Iterable[str]) -> str:
    first, *others = dict.fromkeys(names)
    return f"{first} and {len(others)} more" if others else first


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f", and {len(names) - most} more" if names[most:] else "")


def file_name(text: str) -> str:
    """One harmless path component. Different strings give different names."""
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


def detect_encoding(data: bytes) -> str | None:
    """`data` may stop in mid-character. None if it is no text."""
    from charset_normalizer import from_bytes  # slow to load

    whole = data.rstrip(bytes(range(0x80, 0xF5)))  # what a cut leaves of a UTF-8 character
    whole = whole.replace("\u200b".encode(), b"")  # pasted with text, and chaos to the library
    # The library ranks by likeness to prose, which misreads short settings. So it only rules out what does
    # not decode, and what begins as chaotically as UTF-16 does when it is read byte by byte.
    matches = from_bytes(
        whole[: len(whole) // 2 * 2],
        steps=1,
        chunk_size=4,
        threshold=3,
        cp_isolation=list(_ENCODINGS),
        preemptive_behaviour=False,
    )
    names = (name for match in matches for name in match.could_be_from_charset)
    return min(names, key=_ENCODINGS.index, default=None)


@functools.cache
def warn(message: str) -> None:
    """Once, however often the file is read."""
    print(f"ssdgate: warning: {one_line(message)}", file=sys.stderr)


def _read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            # `read` allocates all that it is asked for. A pipe has no size.
            data = b"" if size > limit else file.read(size or limit + 1)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise Refused(f"cannot read {path}: {cause}. Check the path.") from None
    if max(size, len(data)) > limit:
        raise Refused(f"{path} is larger than {limit // 2**20} MiB. Check that it is the right file.")
    return data


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """A user's file, whatever its encoding and line ends."""
    data = _read_bytes(path, limit)
    encoding = detect_encoding(data)
    if not encoding or "\0" in (text := data.decode(encoding, errors="replace")):
        raise Refused(f"{path} is not a text file. Check that it is the right file.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _may_be_a_setting(line: str, keys: Collection[str]) -> bool:
    if line.startswith("["):
        return not _PROMPT.match(line)
    word = re.match(r"\w*", line.lower())
    is_key = word and difflib.get_close_matches(word[0], keys, cutoff=0.8)
    return bool(is_key or re.match(r"[\w\"'][^=]*=", line) or _SETTING.match(line[:_MAX_KEY]))


def read_settings(path: Path, keys: Collection[str], comments: tuple[str, ...]) -> str:
    """A file that people edit and paste, less its banner or its Markdown fence. Lines keep their numbers.

    A line that begins like one of `keys` is never taken for a banner: it may be a mistyped setting.
    """
    lines = read_text(path).split("\n")
    banner = []
    for index, line in enumerate(map(str.strip, lines[:_MAX_BANNER_LINES])):
        if line and not line.startswith(comments):
            if _may_be_a_setting(line, keys):
                break
            banner.append(index)
    else:
        banner = []  # above nothing, it is no banner
    if banner:
        warn(f"{path}: the text above the settings, to line {banner[-1] + 1}, is skipped as a banner.")
        if any(lines[index].startswith("```") for index in banner):
            banner += [index for index, line in enumerate(lines) if line.strip() == "```"][-1:]
    for index in banner:
        lines[index] = ""
    return "\n".join(lines)


def warn_of_open_end(path: Path, text: str) -> None:
    if last := text.rpartition("\n")[2].strip():
        warn(f"{path}: the last line, {last[:80]!r}, has no line end. Check that the file was not cut short.")


def require_format(path: Path, written: object, known: int) -> None:
    if written != known:
        is_later = isinstance(written, int) and written > known
        remedy = "Upgrade ssdgate." if is_later else f"Write the format as {known}, without quotes."
        raise Refused(f"{path} has format {written!r}; this ssdgate reads {known}. {remedy}")
