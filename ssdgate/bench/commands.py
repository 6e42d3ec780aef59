"""Running a command of the bench file: without a shell, and with a deadline."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from typing import IO

from ssdgate.errors import BenchError, Refused
from ssdgate.text import one_line
from ssdgate.units import show

_SHOWN = 300


def require_program(arguments: Sequence[str], owner: str) -> None:
    if not shutil.which(arguments[0]):
        raise Refused(
            f"{owner} needs {arguments[0]!r}, which is not a program. Give its full path, "
            "make it executable, and give each argument by itself."
        )


def run(arguments: Sequence[str], variables: Mapping[str, str], deadline_s: float, output: IO[bytes]) -> None:
    line = f"`{shlex.join(arguments)}`"
    try:
        # In a session of its own, so that Ctrl-C cannot stop it half-way.
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            env={**os.environ, **variables},
        )
    except OSError as error:
        raise BenchError(f"{line} does not start: {error.strerror}") from None
    try:
        code = process.wait(deadline_s)
    except subprocess.TimeoutExpired:
        # With its children: one of them could still cut the power later.
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGKILL)
            process.wait(1)
        raise BenchError(f"{line} did not end within {show(deadline_s, 's')}") from None
    if code:
        output.seek(max(0, output.seek(0, os.SEEK_END) - 4 * _SHOWN))
        said = one_line(output.read().decode(errors="replace").strip()[-_SHOWN:])
        raise BenchError(f"{line} exited with {code}{f': {said}' if said else ''}")
