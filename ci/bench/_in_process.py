"""Tests of the suites on a simulated drive, without the start of a process for each run."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from ssdgate.access.guard import Permissions
from ssdgate.policy import load
from ssdgate.run.open_drive import OpenDrive

_A = TypeVar("_A")
_R = TypeVar("_R")


@contextmanager
def simulated(options: str, seed: int, *settings: str) -> Iterator[OpenDrive]:
    """The seed is the run's and the drive's."""
    with tempfile.TemporaryDirectory() as folder:
        name = f"sim:steady,{'' if 'capacity' in options else 'capacity=1GB,'}seed={seed},{options}"
        with closing(OpenDrive(name, Permissions(), load.load(None, settings), seed, Path(folder))) as opened:
            opened.survey(recovers=False)
            yield opened


def on_all_cores(function: Callable[[_A], _R], cases: Iterable[_A]) -> list[_R]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(function, cases))
