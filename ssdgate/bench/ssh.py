"""Reaching another host, and what travels to it and back."""

import hashlib
import os
import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

from ssdgate import registry, tools
from ssdgate.bench.file import Host
from ssdgate.errors import Refused
from ssdgate.units import show

_PROBE_DEADLINE_S = 120
_MAX_SENT_BYTES = 32 * 2**20
# Without the last two, a host that loses its power would be waited for without end.
_SSH_OPTIONS = ("BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=15", "ServerAliveCountMax=8")


class Unreachable(Refused):
    """A drive or its host cannot be opened. A resumed lot goes on without it."""


@cache
def fingerprint(*plugins: str) -> str:
    """Of the installed code: two commits can share a version number and judge differently.

    Each plugin is written as GROUP.NAME, and counts with its version.
    """
    digest = hashlib.sha256()
    parts = ("ssdgate.plugins", "ssdgate.fixtures", "ssdgate.suites", "ssdgate")
    # In a checkout, the first three lie beside the package and not in it.
    folders = [Path(import_module(name).__path__[0]) for name in parts]
    for path in dict.fromkeys(path for folder in folders for path in sorted(folder.rglob("*"))):
        if path.suffix in (".py", ".toml"):
            digest.update(path.read_bytes())
    entries = (registry.entry_point(*plugin.split(".", 1)) for plugin in plugins)  # type: ignore[arg-type]
    return ", ".join([digest.hexdigest()[:16], *map(registry.package_of, entries)])


def ssh_words(host: Host) -> list[str]:
    port = ["-p", str(host.port)] if host.port else []
    return [*(word for option in _SSH_OPTIONS for word in ("-o", option)), *port, host.ssh]


def require_ready(host: Host) -> None:
    """xdist would end the whole session with a traceback."""
    plugins = tuple(registry.used())
    script = f"import xdist, {__name__} as it; print(it.fingerprint(*{plugins!r}))"
    config = ["-F", host.ssh_config] if host.ssh_config else []
    line = [tools.locate("ssh"), *config, *ssh_words(host), f"{host.python} -c {shlex.quote(script)}"]
    try:
        output = tools.run(line, _PROBE_DEADLINE_S)
    except TimeoutError:
        raise Unreachable(f"{host.name} does not answer. Check that `ssh {host.ssh}` works.") from None
    said = (output.stderr.strip().splitlines() or ["no message"])[-1].rstrip(".")
    if output.code == 255:
        raise Unreachable(f"cannot reach {host.name}: {said}. `ssh {host.ssh}` must work with no prompt.")
    if output.code:
        raise Refused(
            f"`{host.python}` on {host.name} cannot load ssdgate: {said}. "
            "Install it there, and give its Python as `python` in the bench file."
        )
    lines = output.stdout.decode(errors="replace").splitlines()
    if len(lines) > 1:
        raise Refused(f"logging in to {host.name} prints {lines[0]!r}. Silence its shell's start-up files.")
    if lines != [fingerprint(*plugins)]:
        raise Refused(
            f"{host.name} has another build of ssdgate or of a plugin. Install the same on every host."
        )


def _needed_by(target: Path) -> Iterator[Path]:
    if target.is_dir():
        for folder, inner, names in os.walk(target):
            hidden = (".", "__pycache__")
            if "pyvenv.cfg" in names or "result.json" in names:
                inner[:] = names = []
            inner[:] = [name for name in inner if not name.startswith(hidden)]
            yield from (Path(folder, name) for name in names if not name.startswith(hidden))
    else:
        yield target
    for above in target.parents:
        yield from (*above.glob("*.py"), *above.glob("*.fio"))


def read_to_send(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror}. Check the path.") from None


def files_to_send(paths: Sequence[str]) -> dict[str, bytes]:
    """The user's tests, with the modules, conftest files and fio jobs beside and above them."""
    files: dict[str, bytes] = {}
    total = 0
    for named in paths:
        target = Path(os.path.relpath(named))
        if ".." in target.parts:
            raise Refused(f"{named} is outside this folder, so it cannot be sent. Run from above it.")
        for path in _needed_by(target):
            if str(path) not in files and path.is_file():
                if (total := total + path.stat().st_size) > _MAX_SENT_BYTES:
                    raise Refused(
                        f"{named} needs over {show(_MAX_SENT_BYTES, 'B')} sent. Name the test files."
                    )
                files[str(path)] = read_to_send(path)
    return files
