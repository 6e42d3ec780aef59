from collections.abc import Sequence
from pathlib import Path


def load(tables: Sequence[Path] = ()) -> object:
    return None
