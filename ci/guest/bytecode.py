"""Compiles on the host what the guest will import: there it is many times slower, and cannot be kept."""

import os
import subprocess
import sysconfig
from pathlib import Path

from ci.guest.host import SOURCES
from ci.guest.image import Image

UNUSED = r"packages/(.*/tests|plotly|scipy|pip|setuptools|mypyc?|playwright|hypothesis)/"
"""Large, and never imported in the guest."""


def compile_for_guest(image: Image, scratch: Path) -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "PYTEST"))}
    libraries = [sysconfig.get_path("purelib")] if image.root == Path("/") else []
    commands = [
        ["compileall", "-qq", "-x", UNUSED, *map(str, SOURCES), *libraries],
        # pytest rewrites the asserts of plugins and tests, and caches those modules apart.
        ["pytest", "--collect-only", "-p", "no:cacheprovider", "--pyargs", "ssdgate.suites"],
    ]
    for command in commands:
        # A failure here costs only time; broken code is for the tests to report.
        subprocess.run([*image.host_python, "-m", *command], cwd=scratch, env=env, capture_output=True)
