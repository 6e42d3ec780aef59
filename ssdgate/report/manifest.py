"""manifest.sha256: the sum of every file of a run, as `sha256sum -c` reads it."""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.record.folder import write_atomically

MANIFEST = "manifest.sha256"
_CHUNK_BYTES = 2**20
_LONGEST_LINE = 2**14
_LINE = re.compile(rb"(\\?)([0-9a-f]{64}) [ *](?:\./)?(.+)")
_ESCAPES = {b"\\": b"\\\\", b"\n": b"\\n", b"\r": b"\\r"}
_UNESCAPES = {escape: plain for plain, escape in _ESCAPES.items()}

Sums = dict[str, str]


def files(folder: Path, prefix: str = "") -> Iterator[str]:
    """Drafts and locks are hidden. A link could lead out of the folder, and a pipe would never end."""
    with os.scandir(folder) as listing:
        entries = sorted((each for each in listing if not each.name.startswith(".")), key=lambda it: it.name)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from files(Path(entry.path), f"{prefix}{entry.name}/")
        elif entry.is_file(follow_symlinks=False) and prefix + entry.name != MANIFEST:
            yield prefix + entry.name


def sum_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def _line(name: str, digest: str) -> bytes:
    # To sha256sum, a bare dash is its standard input.
    plain = os.fsencode("./-" if name == "-" else name)
    escaped = re.sub(rb"[\\\n\r]", lambda match: _ESCAPES[match[0]], plain)
    return (b"\\" if escaped != plain else b"") + digest.encode() + b"  " + escaped + b"\n"


def _store(folder: Path, sums: Iterable[tuple[str, str]]) -> None:
    """As bytes, since a file's name need not be UTF-8."""
    write_atomically(folder / MANIFEST, b"".join(_line(*each) for each in sums))


def write(folder: Path) -> None:
    """Vouches for every file as it is now."""
    _store(folder, ((name, sum_of(folder / name)) for name in files(folder)))


def renew(folder: Path, sums: Sums, names: Iterable[str]) -> None:
    """Only the named files get a new sum."""
    _store(folder, (sums | {name: sum_of(folder / name) for name in names}).items())


def read(folder: Path) -> Sums | None:
    """None where the folder has no manifest."""
    path, sums = folder / MANIFEST, {}
    if not path.is_file():
        return None
    with path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), start=1):
            if not (match := _LINE.fullmatch(line.rstrip(b"\r\n"))):
                raise Refused(f"line {number} of {path} is damaged. Copy the run's folder again.")
            escaped, digest, name = match.groups()
            if escaped:
                name = re.sub(rb"\\[\\nr]", lambda escape: _UNESCAPES[escape[0]], name)
            sums[os.fsdecode(name)] = digest.decode()
    return sums


def mismatches(folder: Path, sums: Sums, but: Collection[str] = ()) -> list[str]:
    """The listed files that are gone or differ, in words."""
    present = set(files(folder))
    return [
        f"{name} {'has changed' if name in present else 'is missing'}"
        for name, digest in sums.items()
        if name not in but and (name not in present or sum_of(folder / name) != digest)
    ]
