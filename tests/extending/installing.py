"""Plugins in folders of their own, so that the environment of the tests stays as it is."""

import textwrap
from pathlib import Path


def with_plugins(project, *folders):
    """Its runs are cold, since the fork server has read the entry points already."""
    project.server = None
    project._environment["PYTHONPATH"] = ":".join(map(str, folders))
    return project


def install_by_hand(folder: Path, package: str, entry_points: dict[str, str], files: dict[str, str]) -> None:
    groups = "".join(f"[ssdgate.{group}]\n{lines}\n" for group, lines in entry_points.items())
    about = {
        f"{package}-1.0.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n",
        f"{package}-1.0.dist-info/entry_points.txt": groups,
    }
    for name, text in (about | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
