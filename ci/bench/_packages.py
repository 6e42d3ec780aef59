"""The last commit as users get it, and environments to install it into."""

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parents[2]
_HANG_S = 1800
_STRAYS = ("runs/1/result.json", ".cache/kernel", "notes.txt", "tests/__pycache__/support.pyc")


def user_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHON"))}


def run(*words: str | Path, folder: Path | None = None, code: int = 0) -> str:
    done = subprocess.run(
        words, cwd=folder, env=user_environment(), capture_output=True, text=True, timeout=_HANG_S
    )
    if done.returncode != code:
        line = " ".join(map(str, words))
        raise RuntimeError(f"{line} exited with {done.returncode}, not {code}:\n{done.stdout}{done.stderr}")
    return done.stdout


class Environment:
    """A virtual environment that starts with nothing in it, not even pip."""

    def __init__(self, home: Path, python: str = sys.executable) -> None:
        run(python, "-m", "venv", "--clear", "--without-pip", home)
        self.bin = home / "bin"
        self.python = self.bin / "python"
        self.packages = next(home.glob("lib/python*/site-packages"))

    def install(self, *words: str | Path) -> None:
        run(sys.executable, "-m", "pip", "--python", self.python, "install", "-q", "--no-compile", *words)

    def borrow(self, requirements: Iterable[str]) -> None:
        """Links these, and what they need, from the running environment: quicker than a download."""
        for requirement in map(Requirement, requirements):
            if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
                continue
            found = metadata.distribution(requirement.name)
            tops = {file.parts[0] for file in found.files or ()} - {"..", "__pycache__"}
            if new := [top for top in tops if not (self.packages / top).exists()]:
                for top in new:
                    (self.packages / top).symlink_to(str(found.locate_file(top)))
                self.borrow(found.requires or ())

    def version(self, name: str) -> str:
        (found,) = metadata.distributions(name=name, path=[str(self.packages)])
        return found.version


@dataclass(frozen=True)
class Packages:
    clone: Path
    sdist: Path
    wheel: Path
    requires: list[str]

    def borrowing(self, home: Path) -> Environment:
        """The wheel, with nothing but the dependencies that it declares."""
        environment = Environment(home)
        environment.install("--no-deps", "--no-index", self.wheel)
        environment.borrow(self.requires)
        return environment


@functools.cache
def built() -> Packages:
    """The wheel is built from the sdist, and that from a clone with the litter of a working copy."""
    home = Path(tempfile.mkdtemp(prefix="ssdgate-packages-"))
    atexit.register(shutil.rmtree, home)
    clone, builder = home / "clone", Environment(home / "builder")
    run("git", "clone", "-q", CHECKOUT, clone)
    for stray in _STRAYS:
        (clone / stray).parent.mkdir(parents=True, exist_ok=True)
        (clone / stray).touch()
    builder.install("setuptools>=70.1")
    build = "import sys, setuptools.build_meta as backend; getattr(backend, sys.argv[1])(sys.argv[2])"
    run(builder.python, "-c", build, "build_sdist", home, folder=clone)
    (sdist,) = home.glob("*.tar.gz")
    run("tar", "xf", sdist, folder=home)
    source = home / sdist.name.removesuffix(".tar.gz")
    run(builder.python, "-c", build, "build_wheel", home, folder=source)
    (wheel,) = home.glob("*.whl")
    (found,) = metadata.distributions(path=[str(wheel)])
    return Packages(clone, sdist, wheel, found.requires or [])
