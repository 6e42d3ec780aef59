"""Compiles on the host what the guest will import: there it is many times slower, and cannot be kept."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from ci.guest.host import SOURCES


def compile_for_guest(scratch: Path) -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST"))}
    commands = [
        ["compileall", "-qq", *map(str, SOURCES), sysconfig.get_path("purelib")],
        # pytest rewrites the asserts of plugins and tests, and caches those modules apart.
        ["pytest", "--collect-only", "-p", "no:cacheprovider", "--pyargs", "ssdgate.suites"],
    ]
    for command in commands:
        # A failure here costs only time; broken code is for the tests to report.
        subprocess.run([sys.executable, "-m", *command], cwd=scratch, env=env, capture_output=True)
